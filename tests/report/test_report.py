import json
import re
import zipfile

import jax.numpy as jnp
import pytest

import faults
import irlens
import support
from irlens.engine.compiler import Compiler
from irlens.render.writers.markdown import markdown
from irlens.report import issue
from support import command, function

ALONE = "import runpy, sys; sys.modules['irlens'] = None; runpy.run_path(sys.argv[1], run_name='__main__')"


def everything_in(folder):
    texts = {path.name: path.read_text(errors="replace") for path in folder.iterdir()}
    return "".join(texts.values()) + support.unpacked(texts["explorer.html"])


@pytest.mark.parametrize("name", support.slow_except(["tan", "abs"], faults.SMALL))
def test_script_and_lit_test_show_the_fault(name, tmp_path):
    trace, finding = faults.small(name)
    report = trace.report(tmp_path / "report")
    assert report.reproduced, (report.path / "issue.md").read_text()
    assert {
        "issue.md",
        "test.mlir",
        "original.mlir",
        "before-failing-pass.mlir",
        "explorer.html",
    } <= set(report.files)

    checked = command("check", "--verify", "--json", "--timeout", 3, report.path / "test.mlir")
    again = json.loads(checked.stdout)["findings"][0]
    assert (checked.returncode, again["kind"], again["op"]) == (1, finding.kind, finding.op)
    assert str(support.ROOT) not in everything_in(report.path)


def test_the_script_tells_when_the_fault_is_gone(tmp_path):
    faults.small("abs")[0].report(tmp_path)
    assert support.python("-c", ALONE, tmp_path / "reproduce.py").returncode == 1
    case = json.loads((tmp_path / "case.json").read_text())
    (tmp_path / "case.json").write_text(json.dumps({**case, "pipeline": "cse"}))
    done = support.python("-c", ALONE, tmp_path / "reproduce.py")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "The fault did not show.")
    assert "jnp.abs" not in everything_in(tmp_path)


def test_paths_stay_on_request(tmp_path):
    faults.small("abs")[0].report(tmp_path, keep_paths=True)
    assert faults.__file__ in (tmp_path / "issue.md").read_text()
    assert "jnp.abs" in everything_in(tmp_path)


def test_paths_in_locations_with_spaces_are_left_out(tmp_path):
    text = support.TAN.read_text()
    text = re.sub(
        r"(stablehlo.tan .*)", r'\1 loc("/Users/some one/secret project/model.jl":7:0)', text
    )
    irlens.load(text).report(tmp_path)
    assert "model.jl:7" in (tmp_path / "issue.md").read_text()
    assert "secret" not in everything_in(tmp_path)


def test_nothing_is_overwritten_unasked(tmp_path):
    trace = faults.small("tan")[0]
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(irlens.InputError, match="overwrite"):
        trace.report(tmp_path)
    report = trace.report(tmp_path, overwrite=True)
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", *report.files}

    packed = trace.report(tmp_path / "bug.zip")
    assert zipfile.ZipFile(packed.path).namelist() == list(report.files)
    with pytest.raises(irlens.InputError, match="overwrite"):
        trace.report(tmp_path / "bug.zip")


def test_a_trace_without_a_fault_says_so(tmp_path):
    report = irlens.trace(jnp.sin, 1.0).report(tmp_path)
    assert report.reproduced is None
    assert "found no error" in (tmp_path / "issue.md").read_text()


def test_markdown_keeps_text_as_text_and_fits():
    hostile = "``` @someone <img src=x>\n" * 20_000
    finding = irlens.Finding("crash", "error", hostile, op="a`b", detail=hostile)
    facts = issue.Facts(finding, Compiler(), False, test=hostile, trial=(False, hostile))
    text = markdown(issue.document(facts, {}))
    assert len(text) < issue.MOST_CHARACTERS
    outside = re.sub(r"(?ms)^````\w*\n.*?^````$", "", text)
    assert "@someone" in text
    assert "@someone" not in outside


def test_commands(tmp_path):
    pad = support.EXAMPLES / "wrong-value-pad.mlir"
    names = json.loads(command("bisect", pad, "--json").stdout)
    assert names.pop("source").endswith("demo.jl:4") and "pad_pad" in names.pop("summary")
    assert names == {
        "pass_name": "patterns",
        "pattern": "pad_pad",
        "op": "stablehlo.pad",
        "part": "pattern",
    }

    small = tmp_path / "small.mlir"
    assert command("reduce", pad, "-o", small).returncode == 0
    assert irlens.load(small).pipeline == support.patterns("pad_pad<1>")
    assert "given arguments" in irlens.load(small).verify()[0].in_full
    assert command("reduce", pad, "-o", small).returncode == 2

    assert "reproduced the fault" in command("report", support.TAN, "-o", tmp_path / "out").stdout
    fine = command("bisect", "-", "--json", stdin=function("%s = stablehlo.sine %x"))
    assert (fine.returncode, set(json.loads(fine.stdout).values())) == (0, {None})


def test_an_argument_comment_that_cannot_be_read():
    text = "// RUN: mlir-opt %s --cse\n// ARGUMENT: dense<[1.0, 2.0]> : tensor<4xf32>\n"
    with pytest.raises(irlens.InputError, match="<text>:2"):
        irlens.load(text + function("%s = stablehlo.sine %x"))
