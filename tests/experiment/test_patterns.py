"""What applies to a stage, and which pattern made a rewrite."""

import json
from itertools import pairwise

import pytest

import irlens
import support
from irlens.pipeline import steps, tree
from irlens.record import rewrites, scripts
from irlens.surveys.experiment import pattern_names
from support import bare, function, patterns, plain

MODULE = function(
    "%a = stablehlo.multiply %x, %y", "%b = stablehlo.abs %a", "%c = stablehlo.negate %b",
    "%d = stablehlo.add %x, %c", "%e = stablehlo.multiply %y, %x", "%f = stablehlo.abs %e",
    "%s = stablehlo.sine %f", "%t = stablehlo.sine %f", "%u = stablehlo.divide %s, %t",
    "%g = stablehlo.add %d, %u",
)  # fmt: skip


@pytest.fixture(scope="module")
def trace():
    return irlens.load(MODULE)


def test_each_row_does_what_it_says(trace):
    rows = trace[0].applicable()
    assert {"cse", "abs_positive_simplify"} <= {row.name for row in rows}
    for row in rows:
        after = trace[0].apply(row.name).final
        assert len(after.ops) - len(trace[0].ops) == row.ops and after.changed and row.diff
    sine = [op for op in trace[0].ops if op.name == "stablehlo.sine"][1]
    at_sine = {row.name for row in trace[0].applicable(sine)}
    assert "cse" in at_sine and "abs_positive_simplify" not in at_sine


@pytest.mark.slow
def test_no_pattern_that_applies_is_missed(trace):
    every = steps.patterns(tree.parse(trace.steps[trace["patterns"].index - 1])[0])
    unchanged, *results = bare(*((MODULE, patterns(one)) for one in ["", *every]))
    changing = {
        steps.pattern_name(p) for p, r in zip(every, results, strict=True) if r != unchanged
    }
    listed = {row.name for row in trace[0].applicable()}
    assert listed & set(map(steps.pattern_name, every)) == changing != set()


def test_passes_that_undo_each_other_are_each_listed():
    passes = ["mark-func-memory-effects", "drop-unsupported-attributes"]
    marked, dropped, same = bare((MODULE, passes[0]), (MODULE, ",".join(passes)), (MODULE, "sccp"))
    assert marked != dropped == same
    assert passes[0] in {row.name for row in irlens.load(MODULE, ",".join(passes))[0].applicable()}


@pytest.mark.slow
def test_passes_are_tried_with_each_of_their_options_and_also_when_left_out():
    module = MODULE + function("%a = stablehlo.sine %x", name="g").replace("private ", "")
    idle, busy = (f"symbol-privatize{{exclude={names}}}" for names in ("main,g", "main"))
    assert ["private @g" in text for text in bare((module, idle), (module, busy))] == [False, True]
    trace = irlens.load(module, f"{idle},{busy},mark-func-memory-effects")
    stage = trace.without("mark-func-memory-effects")[0]
    assert {busy, "mark-func-memory-effects"} <= {row.name for row in stage.applicable()}
    assert stage.apply(busy).steps == [busy]


def test_each_named_pattern_makes_its_rewrite(trace):
    step = trace["patterns"]
    befores = [trace[step.index - 1], *step.inner]
    assert any(rewrite.pattern for rewrite in step.inner)
    for before, rewrite in zip(befores, step.inner, strict=False):
        if rewrite.pattern:
            replayed = before.apply(rewrite.pattern)[1].inner
            assert plain(rewrite.text) in [plain(stage.text) for stage in replayed]
    assert step.fired()["abs_positive_simplify"] >= 1 and step.fired().total() == len(step.inner)
    made = {op.name: op.pattern for op in trace.final.ops}
    assert made["stablehlo.subtract"] in step.fired() and made["func.return"] is None


def chain(count):
    """Each link needs two patterns, so both fire again and again, and in turns."""
    lines = ["%v0 = stablehlo.sine %x"]
    for n in range(count):
        lines += [f"%a{n} = stablehlo.multiply %v{n}, %v{n}", f"%b{n} = stablehlo.abs %a{n}"]
        lines += [f"%c{n} = stablehlo.negate %b{n}", f"%v{n + 1} = stablehlo.add %y, %c{n}"]
    return function(*lines)


def test_patterns_that_fire_again_and_again_among_all_the_others(monkeypatch):
    monkeypatch.setattr(pattern_names, "_PAGE", 7)
    step = irlens.load(chain(9))["patterns"]
    assert step.fired() == {"abs_positive_simplify": 9, "replace_neg_add_with_subtract": 9}
    for before, rewrite in pairwise(step.inner):
        fewer_abs = rewrite.text.count("stablehlo.abs") < before.text.count("stablehlo.abs")
        assert fewer_abs == (rewrite.pattern == "abs_positive_simplify")


@pytest.mark.parametrize("text", [chain(2), f"module {{ module @inner {{ {chain(2)} }} }}"])
def test_trials_in_one_run_give_what_each_gives_alone(text):
    first = irlens.load(text, "none")[0].record
    script = scripts.Script(["abs_positive_simplify"], 1)
    trials = [[script], [script, script], [script._replace(patterns=[])], []]
    together = scripts.on_copies(first, trials, to_keep=True)
    assert [one.counts.get("stablehlo.abs", 0) for one in together] == [1, 0, 2, 2]
    alone = rewrites.Sweep(first, script, None).results(trials)
    assert [one.fingerprint for one in together] == [one.fingerprint for one in alone]


def test_a_trial_that_fails_does_not_take_the_later_ones_with_it():
    first = irlens.load(chain(2), "none")[0].record
    sound = scripts.Script(["abs_positive_simplify"], 1)
    trials = [[sound], [sound._replace(must_converge=True)], [sound, sound]]
    one, failed, two = rewrites.Sweep(first, sound, None, on_copies=True).results(trials)
    assert (one.counts["stablehlo.abs"], failed, two.counts.get("stablehlo.abs")) == (1, None, None)


def test_a_fold_has_no_pattern():
    text = function("%dead = stablehlo.sine %x", "%a = stablehlo.cosine %y")
    [fold] = irlens.load(text, patterns("pad_pad"))[1].inner
    assert fold.pattern is None and "sine %" not in fold.text.replace("cosine", "")


def test_find_says_where_an_op_comes_and_goes(trace):
    rows = trace.find("subtract")
    assert rows[0].stage is trace["patterns"] and rows[0].ops[0].name == "stablehlo.subtract"
    assert "gone from stage" in trace.find("abs").summary
    assert trace.find("4XF32")[0].stage.index == 0 and trace.find("transpose") == []


def test_commands(tmp_path):
    (path := tmp_path / "m.mlir").write_text(MODULE)
    listed = json.loads(support.command("applicable", path, "--json").stdout)["applicable"]
    assert {"name": "abs_positive_simplify", "kind": "pattern", "ops": -2} in listed
    assert "abs_positive_simplify" in support.command("rewrites", path).stdout
    assert support.command("find", path, "abs", "--without", "patterns").returncode == 0
    assert support.command("find", path, "transpose").returncode == 1
