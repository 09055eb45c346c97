"""Long constants, and functions too large to draw."""

import random
import re

import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import models
import support
from irlens.ir import literals
from irlens.render import drawing


def test_literals_are_set_aside_wherever_the_text_is_cut():
    generator = random.Random(0)
    for _ in range(60):
        values = [
            generator.randbytes(generator.choice([0, 3, 9000])).hex().upper() for _ in range(4)
        ]
        broken = generator.choice(["", 'dense<"0xZZ">', f'dense<"0x{"A" * 20001}">', 'dense<"0x12'])
        text = "".join(f'%c = dense<"0x{value}"> : t\n' for value in values) + broken
        cuts = sorted(
            generator.sample(range(len(text)), 20)
            + [m.end() + generator.randint(-3, 1) for m in re.finditer('0x|">', text)]
        )
        pieces = [text[a:b].encode() for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]
        store = {}
        short = literals.set_aside_in(pieces, store).decode()
        assert literals.restore(short, store) == text
        assert len(store) == sum(len(value) > 6 for value in values)


WEIGHTS = np.random.default_rng(0).normal(size=(1100, 1000)).astype("f")


@pytest.mark.parametrize("folds", ["none", "one", "all"])
@pytest.mark.slow
def test_large_constants_end_as_in_the_bare_pipeline(folds, tmp_path):
    def f(x):
        w = jnp.asarray(WEIGHTS)
        y = jnp.tanh(x @ (w.reshape(1000, 1100) if folds == "all" else w))
        return y @ jnp.asarray(WEIGHTS[:10]).reshape(1000, 10) if folds == "one" else y

    x = np.ones((2, 1000 if folds == "all" else 1100), "f") / 100
    text = irlens.trace(f, x, pipeline="none")[0].text
    (tmp_path / "big.mlir").write_text(text)
    trace = irlens.load(tmp_path / "big.mlir")
    assert len(trace) == 34
    assert len(trace.state.run.program.text) < 10_000
    assert support.plain(trace.final.text) == support.plain(support.bare((text, None))[0])
    np.testing.assert_allclose(trace.final.run(x)[0], f(x), atol=1e-4)


@pytest.mark.slow
def test_a_failure_beside_large_constants_has_the_real_module_before_it():
    def loss(x):
        return jnp.tan(x @ WEIGHTS @ jnp.asarray(WEIGHTS[:10]).reshape(1000, 10)).sum()

    trace = irlens.trace(loss, np.ones(1100, "f"), ad="reverse")
    [finding] = trace.findings
    assert (finding.op, finding.source) == ("stablehlo.tan", support.line_of(loss, "tan("))
    [expected] = support.bare((trace[0].text, ",".join(trace.steps[: len(trace) - 1])))
    assert support.plain(trace[-1].text) == support.plain(expected)


def test_a_run_that_is_made_again_is_the_same_and_its_own(tmp_path):
    for name in ("a.mlir", "b.mlir"):
        (tmp_path / name).write_text(support.TAN.read_text() + "// twice\n")
    first = irlens.load(tmp_path / "a.mlir")
    found = first.findings
    again = irlens.load(tmp_path / "b.mlir")
    assert [(s.text, s.seconds) for s in again] == [(s.text, s.seconds) for s in first]
    assert again.findings[0].source == found[0].source.replace("a.mlir", "b.mlir")
    assert irlens.load(tmp_path / "a.mlir", "cse").final.name == "cse"


def test_a_large_function_collapses_by_source_line():
    loss, args = models.transformer(6)
    stage = irlens.trace(loss, *args).final
    drawn = drawing.draw(stage.record, collapse=True)
    counts = [int(n.replace(",", "")) for n in re.findall(r"([\d,]+) ops?:", drawn.dot)]
    assert 3 < len(counts) <= 36
    assert sum(counts) == sum(
        op.name not in ("stablehlo.constant", "func.func") for op in stage.ops
    )
    assert "models.py:" in drawn.dot
