"""Edits and other pipelines. The reference is the bare pipeline, or numpy."""

import random

import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import support
from irlens.record import source_files
from support import EXAMPLES, bare, function, line_of, patterns, plain

X = np.array([0.3, -0.5, 0.8, 0.1], np.float32)
ABS = function("%a = stablehlo.multiply %x, %y", "%b = stablehlo.abs %a")


def loss(x):
    y = jnp.tan(x)
    return jnp.exp(y).sum()


@pytest.fixture(scope="module")
def failing():
    return irlens.trace(loss, X, ad="reverse")


@pytest.fixture(scope="module")
def edited(failing):
    return failing.before_ad.edit(failing.before_ad.text.replace(".tan ", ".sine "))


def test_an_edit_goes_through_the_rest_of_the_pipeline(failing, edited):
    assert edited.findings == edited.verify() == []
    assert edited.steps == failing.steps[failing.before_ad.index :]
    np.testing.assert_allclose(edited.final.run()[0], np.exp(np.sin(X)) * np.cos(X), rtol=1e-5)
    assert [finding.kind for finding in failing.findings] == ["missing-derivative"]


def test_edited_ops_keep_their_source_lines_and_new_ones_get_the_edits(failing, edited):
    sources = {op.name: op.source for op in edited.final.ops}
    assert sources["stablehlo.exponential"] == line_of(loss, "exp(")
    lines = edited[0].text.split("\n")
    at = next(n for n, line in enumerate(lines) if "stablehlo.sine" in line)
    lines[at : at + 1] = [
        f"%new = stablehlo.tan %arg0 : {support.T}",
        lines[at].replace("%arg0", "%new"),
    ]
    [finding] = edited[0].edit("\n".join(lines)).findings
    assert (finding.kind, finding.source) == ("missing-derivative", f"<edit>:{at + 1}")


def test_a_second_edit_moves_the_lines_of_the_first():
    first = irlens.load(ABS)[0]
    once = first.edit(first.text.replace("stablehlo.abs", "stablehlo.tan"))
    text = "// a remark\n\n" + once[0].text
    line = next(n for n, one in enumerate(text.split("\n"), 1) if "stablehlo.tan" in one)
    [tan] = [op for op in once[0].edit(text)[0].ops if op.name == "stablehlo.tan"]
    assert tan.source == f"<edit>:{line}"


def test_the_source_pane_has_the_input_and_the_edit_as_they_were_written(tmp_path):
    first = irlens.load(ABS)[0]
    text = first.text.replace("stablehlo.abs", "stablehlo.tan")
    edited = first.edit(text)
    edited.save(tmp_path / "edited.irlens")
    for trace in (edited, irlens.load(tmp_path / "edited.irlens")):
        files = source_files.of_run(trace.state.run)
        assert {file.name: "\n".join(file.lines.values()) for file in files} == {
            "<text>": ABS,
            "<edit>": text,
        }


def test_a_broken_edit_is_a_finding_at_its_line_and_is_kept(failing):
    text = failing[3].text.replace("stablehlo.tan", "stablehlo.tangent")
    line = next(n for n, one in enumerate(text.split("\n"), 1) if "tangent" in one)
    broken = failing[3].edit(text)
    [finding] = broken.findings
    assert (finding.kind, finding.line, finding.source) == ("invalid-ir", line, f"<edit>:{line}")
    assert broken[0].text == text and broken.final is None
    mended = broken[0].edit(text.replace("tangent", "sine"))
    assert mended.findings == [] and mended.steps == failing.steps[3:]


def test_without_a_pattern_the_value_is_right_and_earlier_steps_are_shared():
    trace = irlens.load(ABS)
    shared = trace["patterns"].index - 1  # which waits for the steps that are to be shared
    fewer = trace.without("abs_positive_simplify")
    assert "abs_positive_simplify" not in fewer.pipeline
    np.testing.assert_array_equal(fewer.final.run(X, -X)[0], X * X)
    assert [s.seconds for s in fewer.stages[: shared + 1]] == [
        s.seconds for s in trace.stages[: shared + 1]
    ]
    assert fewer.final.ops[2].source == "<text>:3"


@pytest.mark.slow
def test_any_pipeline_ends_as_the_bare_one_and_its_recipe_does_too():
    trace, generator = irlens.load(EXAMPLES / "wrong-gradient-atanh.mlir"), random.Random(0)
    made = []
    for _ in range(4):
        steps = trace.steps
        del steps[generator.randrange(len(steps))]
        steps.insert(generator.randrange(len(steps)), generator.choice(["cse", "sccp"]))
        made.append(trace[0].apply(",".join(steps)).without(generator.choice(["cse", "pad_pad"])))
    made.append(trace.after_ad.apply("cse, add_simplify;mul_simplify, canonicalize"))
    made.append(made[0][5].edit(made[0][5].text.replace("atanh", "asinh")).without("inline"))
    expected = bare(*((one[0].text, one.pipeline) for one in made))
    for one, text in zip(made, expected, strict=True):
        names = {"trace": trace}
        exec(one.recipe(), names)
        again = (names["experiment"], irlens.load(one.recipe("lit")))
        assert [plain(t.final.text) for t in (one, *again)] == [plain(text)] * 3
    assert len(made[0].recipe()) < 300


def test_the_julia_line_names_what_is_left_out():
    line = irlens.load(ABS).without("abs_positive_simplify", "pad_pad").recipe("julia")
    assert 'excluded_passes=["abs_positive_simplify", "pad_pad"]) f(args...)' in line
    assert "did not run Julia" in line and "\n" not in line


def test_named_experiments_are_saved(failing, edited, tmp_path):
    failing.experiments["sine"] = edited.without("cse")
    failing.experiments["broken"] = failing[0].edit("module { nonsense }")
    failing.save(tmp_path / "saved")
    opened = irlens.load(tmp_path / "saved").experiments
    assert opened["sine"].final.text == failing.experiments["sine"].final.text
    assert line_of(loss, "exp(") in [op.source for op in opened["sine"].final.ops]
    assert opened["broken"][0].text == "module { nonsense }\n"
    with pytest.raises(irlens.InputError, match="of this trace"):
        opened["stranger"] = edited


def test_a_stage_inside_a_step_can_be_edited(edited):
    for stage in (edited.after_ad.inner[1], irlens.load(ABS)["patterns"].inner[0]):
        assert stage.edit(stage.text).final is not None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t.without("pad_pda"), "nearest name is 'pad_pad'"),
        (lambda t: t.without(["cse"]), "one to an argument"),
        (lambda t: t[0].apply("pad_pda"), "no pattern 'pad_pda'"),
        (lambda t: t[0].apply("canonicalise"), "nearest name is 'canonicalize'"),
        (lambda t: t[0].apply(patterns("no_such")), "has no pattern no_such"),
        (lambda t: t[0].apply("snapshot-op-locations{filename=x}"), "can write files"),
        (lambda t: t[0].edit(" \n"), "empty"),
        (lambda t: t.recipe("c++"), "python, julia or lit"),
    ],
)
def test_a_wrong_call_names_its_cause(failing, change, words):
    with pytest.raises(irlens.InputError, match=words):
        change(failing)
