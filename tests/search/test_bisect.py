import random

import jax.numpy as jnp
import numpy as np
import pytest

import faults
import irlens
import support
from irlens.engine.compiler import Compiler
from irlens.model import halving
from irlens.workers import limits
from support import function, patterns


@pytest.mark.parametrize("name", faults.SMALL)
def test_names_the_guilty(name):
    trace, finding = faults.small(name)
    blame = trace.bisect(finding)
    assert (blame.pass_name, blame.pattern, blame.op) == faults.SMALL[name][1:]
    assert bool(blame.rewrite) == bool(blame.pattern)


def test_the_rewrite_and_its_source_line():
    trace, finding = faults.small("abs")
    blame = trace.bisect(finding)
    assert blame.rewrite.removed == 1
    assert "stablehlo.abs" in str(blame.rewrite)
    assert blame.source == support.line_of(faults.absolute_product, "jnp.abs")


@pytest.mark.parametrize(
    ("middle", "ad", "pattern", "ops"),
    [
        (lambda x, a, b: x + jnp.sin(jnp.abs(a * b)), None, "abs_positive_simplify", 2),
        (lambda x, a, b: jnp.tan(x), "reverse", None, 1),
    ],
)
@pytest.mark.slow
def test_buried_in_twelve_layers(middle, ad, pattern, ops, monkeypatch):
    trace = faults.buried(middle, ad)
    finding = support.first_error(trace)
    assert len(trace[0].ops) > 1000

    runs, at_pattern, run = [], [], Compiler.run
    monkeypatch.setattr(Compiler, "run", lambda *a, **k: runs.append(1) or run(*a, **k))
    monkeypatch.setattr(
        limits, "report", lambda what: "rewrite" in what and at_pattern.append(len(runs))
    )
    blame = trace.bisect(finding)
    assert (blame.pattern, blame.op) == (pattern, finding.op)
    assert 0 < [*at_pattern, len(runs)][0] <= 30

    small = trace.reduce(finding)
    assert support.first_error(small).kind == finding.kind
    structure = ("func.func", "func.return", "enzyme.autodiff")
    assert len([op for op in small[0].ops if op.name not in structure]) == ops


def test_a_function_or_a_command_as_the_symptom():
    trace = irlens.trace(faults.absolute_product, jnp.ones(3), jnp.ones(3))
    by_function = trace.bisect(lambda t: "stablehlo.abs" not in t.final.text)
    by_command = trace.bisect('! grep -q stablehlo.abs "$2"')
    assert by_function.pattern == by_command.pattern == "abs_positive_simplify"
    assert trace.bisect(lambda t: True).pass_name is None
    with pytest.raises(irlens.InputError, match="false for this trace"):
        trace.bisect(lambda t: False)
    with pytest.raises(irlens.InputError, match="could not run"):
        trace.bisect("no-such-program-anywhere")


def test_nothing_is_guilty_of_a_convention():
    trace = irlens.trace(lambda x: jnp.maximum(x, 0).sum(), jnp.zeros(2), ad="reverse")
    blame = trace.bisect(trace.verify()[0])
    assert (blame.pass_name, blame.pattern, blame.op) == (None, None, None)
    with pytest.raises(irlens.InputError, match="Neither compiling nor running"):
        trace.bisect()


@pytest.mark.slow
def test_fixes_are_tried_first():
    titles = {
        name: [fix.title for fix in faults.small(name)[0].bisect().fixes]
        for name in ("tan", "scan", "unraised", "cycle")
    }
    assert titles["tan"] == []
    assert [title.split(".")[0] for title in titles["scan"]] == ["Enable x64"]
    assert titles["unraised"][0].startswith("Append arith-raise")
    assert len(titles["cycle"]) == 2


def test_a_pattern_step_opens_into_its_rewrites():
    text = function(
        "%a = stablehlo.multiply %x, %y", "%b = stablehlo.abs %a", "%c = stablehlo.negate %b",
        "%d = stablehlo.negate %c", "%e = stablehlo.multiply %y, %x", "%f = stablehlo.abs %e",
        "%g = stablehlo.add %d, %f",
    ) + function("%a = stablehlo.multiply %x, %y", "%b = stablehlo.abs %a", name="other")  # fmt: skip
    trace = irlens.load(text, patterns("abs_positive_simplify"))
    rewrites = trace[1].inner
    counts = [stage.text.count("stablehlo.abs") for stage in (trace[0], *rewrites)]
    assert counts == [3, 2, 1, 0]
    assert rewrites[-1].text == trace[1].text
    assert [stage.name for stage in rewrites] == ["remove abs"] * 3
    assert irlens.diff(rewrites[0], rewrites[1]).removed == 1
    assert rewrites[-1].ops[1].source == "<text>:2"


def test_the_last_rewrite_is_the_whole_step():
    step = faults.buried(lambda x, a, b: x, None, layers=1)["patterns"]
    assert len(step.inner) > 10
    assert step.inner[-1].text == step.text
    np.testing.assert_allclose(step.inner[5].run()[0], step.run()[0], rtol=1e-5)


def test_halving_finds_exactly_the_needed_items():
    generator = random.Random(0)
    for _ in range(200):
        items = list(range(generator.randint(1, 600)))
        wanted = set(generator.sample(items, generator.randint(0, min(3, len(items)))))
        tests = []

        def shows(some, wanted=wanted, tests=tests):
            tests.append(some)
            return wanted <= set(some)

        assert halving.needed(items, shows) == sorted(wanted)
        assert len(tests) <= 12 * max(1, len(wanted))
