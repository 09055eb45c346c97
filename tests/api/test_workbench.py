"""The workbench as a front end uses it. The references are the bare pipeline and numpy."""

import base64
import itertools
import json

import numpy as np
import pytest

import irlens
import support
from irlens.model.errors import Cancelled
from irlens.session.answers import Position
from irlens.session.workbench.branches import Workbench
from irlens.workers import limits

X = np.array([0.3, -0.5, 0.8, 0.1], np.float32)
ABS = support.function("%a = stablehlo.multiply %x, %y", "%b = stablehlo.abs %a")
PIPELINE = f"cse,{support.patterns('abs_positive_simplify', 'pad_pad')},canonicalize"


class User:
    def __init__(self, trace, other=None):
        self.bench = Workbench(trace, other=other)
        self.shown, self.at = self.bench.own, Position(0, -1, "code")
        self.shown.session.settle()

    @property
    def trace(self):
        return self.shown.session.trace

    @property
    def overview(self):
        return self.bench.overview(self.shown)

    def names(self):
        return [branch["name"] for branch in self.overview["branches"]]

    def ask(self, *question):
        return json.loads(json.dumps(self.bench.ask(self.overview["key"], *question)))

    def do(self, *change):
        self.shown, self.at = self.bench.change(self.shown, self.overview["key"], self.at, *change)
        self.shown.session.settle()

    def put(self, op):
        """Edit the input, so that its last op is this one."""
        self.do("edit", "0", ABS.replace("abs", op))


def run_as_python(recipe, first):
    exec(recipe, names := {"trace": first})
    return names["experiment"]


@pytest.fixture(autouse=True)
def _runs_end_before_they_are_shown(monkeypatch):
    monkeypatch.setattr("irlens.session.workbench.branches._PATIENCE_SECONDS", 60)


@pytest.fixture
def user():
    return User(irlens.load(ABS, PIPELINE))


def test_a_broken_edit_is_kept_and_mending_it_amends_the_experiment(user):
    first, text = user.trace, user.ask("editable", "1")["text"]
    broken = "// mine\n" + text.replace("stablehlo.abs", "stablehlo.nonsense")
    user.do("edit", "1", broken)
    editable = user.ask("editable", "0")
    [fault] = editable["faults"]
    assert editable["text"] == broken and "nonsense" in broken.split("\n")[fault["line"] - 1]

    user.do("edit", "0", mended := broken.replace("nonsense", "sine"))
    assert user.ask("editable", "0") | {"digest": ""} == {
        "text": mended, "faults": [], "rest": 2, "digest": ""
    }  # fmt: skip
    assert user.names() == ["First run", "experiment 1"]
    np.testing.assert_allclose(user.trace.final.run(X, -X)[0], np.sin(-X * X), rtol=1e-6)
    assert user.trace.final.ops[1].source == first.final.ops[1].source == "<text>:2"
    user.do("undo")
    assert user.ask("editable", "0")["text"] == broken


def test_long_constants_are_edited_as_stand_ins_and_come_back():
    values = np.arange(5000, dtype=np.float32)
    module = f"""func.func @main() -> tensor<5000xf32> {{
      %c = stablehlo.constant dense<"0x{values.tobytes().hex().upper()}"> : tensor<5000xf32>
      %r = stablehlo.abs %c : tensor<5000xf32>
      return %r : tensor<5000xf32>
    }}"""
    user = User(irlens.load(module, "cse"))
    text = user.ask("editable", "0")["text"]
    assert len(text) < 1000
    user.do("edit", "0", text.replace("stablehlo.abs", "stablehlo.negate"))
    np.testing.assert_array_equal(user.trace.final.run()[0], -values)


def test_steps_are_switched_moved_added_and_given_options(user):
    cse, patterns, canonicalize = user.ask("pipeline")["steps"]
    assert patterns["patterns"] == ["abs_positive_simplify", "pad_pad"]
    new = {"name": "", "origin": None, "on": True}
    steps = [
        canonicalize | {"origin": None, "passes": "canonicalize{max-iterations=3}"},
        patterns,
        cse | {"on": False},
        new | {"passes": "sccp", "typed": True},
    ]
    user.do("rearrange", steps, ["abs_positive_simplify"])
    assert user.trace.steps == [
        "canonicalize{max-iterations=3}",
        support.patterns("pad_pad"),
        "sccp",
    ]
    assert [step["stage"] for step in user.ask("pipeline")["steps"]] == [1, 2, None, 3]
    assert "stablehlo.abs" in user.trace.final.text

    before = user.overview
    for passes, why in (("cse{no-such=1}", "no-such"), ("snapshot-op-locations", "write files")):
        with pytest.raises(irlens.InputError, match=why):
            user.do("rearrange", [new | {"passes": passes}], [])
    assert user.overview == before


@pytest.mark.parametrize("how", ["apply", "rearrange"])
def test_what_is_switched_off_and_then_added_runs_at_that_stage_alone(how, tmp_path):
    both, one = (support.patterns("abs_positive_simplify<3>", *more) for more in (["pad_pad"], []))
    user = User(first := irlens.load(ABS, f"{both},cse,{both}"))
    off, without = ["abs_positive_simplify"], support.patterns("pad_pad")
    user.do("rearrange", steps := user.ask("pipeline")["steps"], off)
    if how == "apply":
        user.do("apply", "2", *off)
    else:
        steps.insert(2, {"name": "", "passes": off[0], "origin": None, "on": True, "typed": True})
        user.do("rearrange", steps, off)
    expected = [without, "cse", one, without]
    assert ["stablehlo.abs" in stage.text for stage in user.trace] == [True] * 3 + [False] * 2
    assert user.trace.steps == run_as_python(user.trace.recipe(), first).steps == expected
    assert user.trace.without(*off).steps.count(one) == 0

    first.save(tmp_path / "saved")
    again = User(irlens.load(tmp_path / "saved"))
    again.do("switch", "named:experiment 1")
    pipeline = again.ask("pipeline")
    assert [step["despite"] for step in pipeline["steps"]] == [[], [], off, []]
    again.do("rearrange", pipeline["steps"], [*pipeline["leftOut"], "cse"])
    assert again.trace.steps == [without, one, without]
    for left_out in ([], off):  # on, and then off again, is off everywhere
        again.do("rearrange", again.ask("pipeline")["steps"], left_out)
    assert "abs_positive_simplify" not in again.trace.pipeline


def test_a_pass_that_is_switched_off_is_applied_with_its_options():
    user = User(irlens.load(ABS, "canonicalize{max-iterations=2},cse,canonicalize"))
    user.do("rearrange", user.ask("pipeline")["steps"], ["canonicalize"])
    user.do("apply", "1", "canonicalize")
    assert user.trace.steps == ["cse", "canonicalize{max-iterations=2}"]


def test_experiments_are_named_duplicated_deleted_and_saved(user, tmp_path):
    first = user.trace
    first.experiments["from Python"] = first.without("cse")
    user.do("switch", "named:from Python")
    user.do("duplicate")
    user.do("rearrange", user.ask("pipeline")["steps"], ["canonicalize"])
    with pytest.raises(irlens.InputError, match="already"):
        user.do("rename", "from Python")
    user.do("rename", "mine")
    assert repr(first.experiments) == "from Python: without cse\nmine: without canonicalize"
    user.do("delete")
    assert user.trace is first and user.names() == ["First run", "from Python"]
    user.do("undo")
    (tmp_path / "saved").write_bytes(base64.b64decode(user.ask("saved")["base64"]))
    again = User(irlens.load(tmp_path / "saved"))
    again.do("switch", "named:mine")
    assert again.trace.steps == first.steps[:2]


def test_undo_and_redo_act_on_the_experiment_on_show(user):
    def results():
        return [one.final.run(X, X)[0] for one in user.trace.experiments.values()]

    user.put("sine"), user.put("cosine")
    user.do("switch", "first")
    user.put("tanh"), user.put("exponential")
    user.do("switch", "named:experiment 1")
    assert user.overview["undoes"] == "the last change to experiment 1"
    user.do("undo")
    assert (user.overview["shown"], user.overview["undoes"]) == ("named:experiment 1", None)
    np.testing.assert_allclose(results(), [np.sin(X * X), np.exp(X * X)], rtol=1e-5)
    user.do("redo")
    assert user.overview["redoes"] is None
    np.testing.assert_allclose(results(), [np.cos(X * X), np.exp(X * X)], rtol=1e-5)


def test_a_deleted_experiment_comes_back_as_it_was_and_overwrites_none(user):
    user.put("sine")
    deleted, first = user.trace, user.bench.own.session.trace
    user.do("delete")
    first.experiments["experiment 1"] = from_a_cell = first.without("cse")
    assert user.overview["undoes"] == "deleting experiment 1"
    user.do("undo")
    assert dict(first.experiments) == {"experiment 1": from_a_cell, "experiment 2": deleted}
    assert user.overview["redoes"] == "deleting experiment 2"
    user.do("redo")
    assert user.trace is first and list(first.experiments) == ["experiment 1"]


@pytest.mark.parametrize(
    "change",
    [
        ("edit", "0", ABS),
        ("rearrange", [], []),
        ("apply", "1", "cse"),
        ("switch", "first"),
        ("rename", "mine"),
        ("duplicate",),
        ("delete",),
        ("undo",),
        ("redo",),
    ],
    ids=lambda change: change[0],
)
def test_a_cancel_at_any_moment_leaves_all_as_it_was(user, change):
    class SetAtLook:
        """A Cancel that arrives just before the nth look at it."""

        def __init__(self, n):
            self.n, self.looks = n, 0

        def is_set(self):
            self.looks += 1
            return self.looks >= self.n

    user.put("sine"), user.put("cosine"), user.put("tanh"), user.do("undo")
    user.at = Position(1, 2, "code")
    before, named = user.overview, dict(user.trace.experiments)
    for n in itertools.count(1):
        try:
            with limits.cancellable(stop := SetAtLook(n)):
                user.bench.change(user.shown, before["key"], user.at, *change)
            break
        except Cancelled:
            assert user.overview == before and dict(user.trace.experiments) == named
            assert "cosine" in user.ask("text", "3")["text"]
    assert n > 1 and stop.looks < n


def test_a_change_to_a_run_that_is_no_longer_on_show_is_refused(user):
    key, text = user.overview["key"], user.ask("editable", "0")["text"]
    user.do("edit", "0", text.replace("abs", "sine"))
    with pytest.raises(irlens.InputError, match="Another run"):
        user.bench.change(user.shown, key, user.at, "edit", "1", text)


def test_two_traces_part_at_the_pattern_and_it_is_named(user):
    wrong = user.trace
    right = User(wrong.without("abs_positive_simplify"), other=wrong)
    assert (right.overview["against"], right.names()) == ("first", ["First run", "Unnamed"])
    key = right.overview["branches"][0]["key"]
    assert right.ask("compared", key)["parting"] == right.ask("compared_values", key)["row"] == 2
    assert right.ask("compared_row", key, 2)["diff"]["counts"]["added"] == 1
    user.ask("inner", 2, 60)
    assert user.ask("fired", 2, 60)["counts"] == [["abs_positive_simplify", 1]]
    assert user.ask("found", "abs")["rows"] == [["0", 1]]


def test_a_comparison_in_a_cell_leaves_a_static_copy(user, capsys):
    irlens.compare(user.trace, user.trace.without("abs_positive_simplify"))._ipython_display_()
    assert "They part at stage 2 (patterns)." in capsys.readouterr().out


@pytest.mark.slow
def test_what_applies_does_what_its_preview_shows():
    user = User(irlens.load(ABS, "cse,symbol-dce"))
    assert ["abs_positive_simplify", "pattern", -1] in user.ask("applicable", "1", -1)["rows"]
    preview = user.ask("effect", "1", "abs_positive_simplify")["codes"][1]["lines"]
    user.do("apply", "1", "abs_positive_simplify")
    assert [stage.name for stage in user.trace] == ["input", "cse", "patterns", "symbol-dce"]
    assert user.at.stage == 2 and user.trace[2].text.splitlines() == preview
