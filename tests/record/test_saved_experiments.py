"""An experiment is saved whole: its stages, its source lines, its results and its family."""

import numpy as np
import pytest

import irlens
from irlens.engine.compiler import Compiler
from support import function

MODULE = function("%p = stablehlo.multiply %x, %y", "%a = stablehlo.abs %p")
X, Y = np.float32([-2, 3, 1, 1]), np.float32([3, 4, 1, 1])


def lines(trace):
    return [[(op.name, op.source) for op in stage.ops] for stage in trace]


def results(trace):
    return trace.verified and [finding.as_json() for finding in trace.verified]


@pytest.fixture(scope="module")
def first():
    trace = irlens.load(MODULE)
    once = trace[0].edit(trace[0].text.replace("stablehlo.multiply", "stablehlo.add"))
    twice = once[0].edit(once[0].text.replace("stablehlo.abs", "stablehlo.negate"))
    still_wrong = trace.without("pad_pad")
    assert still_wrong.verify(X, Y).verdict == "fails"
    assert still_wrong.bisect().pattern == "abs_positive_simplify"
    assert twice.verify().verdict == "holds"
    trace.experiments.update({"twice": twice, "still wrong": still_wrong})
    return trace


def test_named_experiments_open_with_no_compiler(first, tmp_path, monkeypatch):
    first.save(tmp_path / "a")
    expected = {name: (lines(one), results(one)) for name, one in first.experiments.items()}
    monkeypatch.setattr(Compiler, "run", None)
    opened = irlens.load(tmp_path / "a").experiments
    assert {name: (lines(one), results(one)) for name, one in opened.items()} == expected
    assert opened["twice"].verified.verdict == "holds"
    assert opened["still wrong"].verified[0].evidence == (
        "On the given arguments, result 0 at [0] is -6 but should be 6.",
    )
    assert opened["still wrong"].bisect().pattern == "abs_positive_simplify"


def test_an_edit_of_an_edit_keeps_the_lines_of_the_input(tmp_path):
    trace = irlens.load(function("%s = stablehlo.sine %x", "%c = stablehlo.cosine %s"), "cse")
    once = trace[0].edit(trace[0].text.replace("stablehlo.cosine", "stablehlo.tanh"))
    twice = once.final.edit(once.final.text.replace("stablehlo.tanh", "stablehlo.negate"))
    trace.experiments["twice"] = twice
    trace.save(tmp_path / "a")
    opened = irlens.load(tmp_path / "a").experiments["twice"]
    assert ("stablehlo.sine", "<text>:2") in lines(opened)[0]
    assert lines(opened) == lines(twice)
    thrice = opened[0].edit(opened[0].text.replace("stablehlo.negate", "stablehlo.abs"))
    assert ("stablehlo.sine", "<text>:2") in lines(thrice)[0]


@pytest.mark.parametrize("name", ["twice", "still wrong", None])
def test_an_experiment_that_is_saved_stays_one(first, name, tmp_path):
    experiment = first.experiments[name] if name else first.without("cse")
    experiment.save(tmp_path / "a")
    irlens.load(tmp_path / "a").save(tmp_path / "b")
    opened = irlens.load(tmp_path / "b")
    assert (lines(opened), results(opened)) == (lines(experiment), results(experiment))
    assert list(opened.experiments) == ["twice", "still wrong"]
    assert name is None or opened.experiments[name] is opened
    assert opened.recipe() == experiment.recipe() != first.recipe()
    assert opened.without("inline").recipe() == experiment.without("inline").recipe()
