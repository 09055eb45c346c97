"""What the source pane is told of the user's files, and what leaves the machine."""

import json
import runpy
import zipfile

import jax.numpy as jnp
import pytest

import irlens
from irlens.report.privacy import Scrubber
from irlens.session import offline
from irlens.session.session import Session

LAYERS = """\
import jax.numpy as jnp
def layer(x):
    # a secret
    return jnp.tanh(x)
"""
MODEL = """\
def loss(x):
    return layer(x).sum()
"""
PASTED = """\
func.func @main(%x: tensor<f32>) -> tensor<f32> {{ // a secret
  %a = stablehlo.sine %x : tensor<f32> loc("{folder}/model.jl":2:0)
  %b = stablehlo.cosine %a : tensor<f32> loc("{folder}/gone.jl":7:0)
  %c = stablehlo.abs %b : tensor<f32> loc("{folder}/notes.txt":1:0)
  %d = stablehlo.negate %c : tensor<f32>
  return %d : tensor<f32>
}}"""


def files_of(trace):
    return {file["label"]: file for file in Session(trace).ask("sources")["files"]}


def page_of(trace, keep_paths):
    return json.dumps(offline.contents(trace, Scrubber(trace.state.run, keep_paths)))


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("sources"), {}
    for name, text in (("layers.py", LAYERS), ("model.py", MODEL)):
        (folder / name).write_text(text)
        names = runpy.run_path(str(folder / name), {"layer": names.get("layer")})
    return irlens.trace(names["loss"], jnp.ones(3), pipeline="cse"), folder


def test_each_file_is_shown_as_it_was_when_traced(traced):
    files = files_of(traced[0])
    assert files["layers.py"]["lines"] == LAYERS.splitlines()
    assert files["model.py"]["lines"] == MODEL.splitlines()


def test_a_page_holds_no_source_unless_asked_and_then_only_lines_with_ops(traced):
    trace, folder = traced
    private, open_ = page_of(trace, False), page_of(trace, True)
    assert "jnp.tanh" not in private
    assert str(folder) not in private
    assert "    return jnp.tanh(x)" in open_
    assert "secret" not in open_


def test_a_saved_trace_keeps_the_lines_with_ops_and_notices_a_changed_file(traced):
    trace, folder = traced
    trace.save(path := folder / "saved.irlens")
    assert b"secret" not in b"".join(map((saved := zipfile.ZipFile(path)).read, saved.namelist()))
    reopened = irlens.load(path)
    files = files_of(reopened)
    assert (files["layers.py"]["numbers"], files["layers.py"]["lines"]) == (
        [4],
        ["    return jnp.tanh(x)"],
    )
    place = list(files).index("layers.py")
    assert "    # a secret" in Session(reopened).ask("source_on_disk", place)["lines"]
    (folder / "layers.py").write_text(LAYERS.replace("tanh", "sin"))
    with pytest.raises(irlens.InputError, match="has changed: line 4"):
        Session(reopened).ask("source_on_disk", place)


def test_a_file_that_a_module_names_is_read_only_on_request(tmp_path):
    (tmp_path / "model.jl").write_text("function f(x)\n    sin(x)\nend")
    (tmp_path / "notes.txt").write_text("not source")
    trace = irlens.load(PASTED.format(folder=tmp_path), "cse")
    files = files_of(trace)
    assert {label: file["canRead"] for label, file in files.items()} == {
        "model.jl": True,
        "gone.jl": False,
        "notes.txt": False,
        "<text>": False,
    }
    assert files["model.jl"]["lines"] == [""]
    assert "not available" in files["gone.jl"]["note"]
    assert "  %d = stablehlo.negate %c : tensor<f32>" in files["<text>"]["lines"]
    assert Session(trace).ask("source_on_disk", 0)["lines"][1] == "    sin(x)"
    with pytest.raises(irlens.InputError, match="no Python or Julia file"):
        Session(trace).ask("source_on_disk", 2)
    page = page_of(trace, False)
    assert "%d = stablehlo.negate %c" in page
    assert not any(private in page for private in ("secret", "sin(x)", str(tmp_path)))
