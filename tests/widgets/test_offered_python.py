"""The Python of the Repair and Cause documents is run as it is offered."""

import json
import time
from argparse import ArgumentParser

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from enzyme_ad.jax import enzyme_jax_ir

import irlens
import support
from irlens.cli import inputs
from irlens.cli.options import add_input_options
from irlens.report.privacy import Scrubber
from irlens.session import offline
from irlens.session.session import Session

X = np.array([-1.0, 4.0], np.float32)

CROP_THEN_PAD = """\
func.func @main(%x: tensor<3xf32>, %z: tensor<f32>) -> tensor<3xf32> {
  %0 = stablehlo.pad %x, %z, low = [-1], high = [0], interior = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<2xf32>
  %1 = stablehlo.pad %0, %z, low = [1], high = [0], interior = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}
"""
PADDED = "fixed.final.run(np.array([1, 2, 3], 'f4'), np.float32(9))[0].tolist()"


def guarded(x, scale=1):
    return scale * jnp.where(x > 0, jnp.sqrt(jnp.where(x > 0, x, 1.0)), 0.0).sum()


def after(session, task, *about):
    session.start(task, *about)
    while session.tasks.current["state"] in ("waiting", "running"):
        time.sleep(0.02)
    assert session.tasks.current["error"] is None
    return session


def copies(document, label):
    found = [document["copies"][label]] if label in document.get("copies", ()) else []
    return found + [text for block in document.get("blocks", ()) for text in copies(block, label)]


def for_repair(trace):
    return copies(after(Session(trace), "repair").ask("repaired", 1), "Copy")[0]


def for_workaround(trace):
    session = after(after(Session(trace), "verify"), "bisect", 0)
    return copies({"blocks": session.ask("case", 0, 1)["workarounds"]}, "Copy for JAX")[0]


def as_under_view(*words):
    parser = ArgumentParser()
    parser.add_argument("input")
    add_input_options(parser)
    options = parser.parse_args(words)
    trace = inputs.open_trace(options.input, options)
    trace.state.family.loading = inputs.in_python(trace, options)
    return trace


def test_repair_is_of_the_trace_on_show_whatever_the_names_hold():
    first = irlens.trace(lambda x: jnp.sin(x).sum(), X, ad="reverse")
    second = irlens.trace(lambda x: jnp.tan(x).sum(), X, ad="reverse")
    text = for_repair(second)
    for names in ({"trace": first, "other": second}, {"trace": first}, {}):
        before = dict(names)
        exec(text, names)
        np.testing.assert_allclose(names["repair"].function(X), 1 / np.cos(X) ** 2, rtol=1e-5)
        assert all(names[name] is value for name, value in before.items())


def test_repair_of_an_experiment_on_a_loaded_module():
    first = irlens.load(CROP_THEN_PAD)
    experiment = first.without("pad_pad")
    exec(for_repair(experiment), names := {"trace": first})
    assert (names["repair"].changes, names["repair"].trace) == ([], experiment)
    exec(for_repair(first), names)
    assert "pad_pad" in names["repair"].changes[0].what


def test_a_key_never_stands_for_another_trace():
    text = for_repair(irlens.load(CROP_THEN_PAD, "cse"))
    done = support.python("-c", text)
    assert "InputError: No trace has the key" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("static", [(), (3,)], ids=["plain", "static"])
def test_a_workaround_is_for_the_traced_function(static):
    trace = irlens.trace(guarded, X, *static, ad="reverse", static_argnums=[1] if static else ())
    exec(for_workaround(trace), names := {"f": jnp.sin, "guarded": jnp.cos})
    gradient = jax.grad(names["guarded_fixed"])(X)
    np.testing.assert_allclose(gradient, [0, 0.75 if static else 0.25], rtol=1e-6)
    assert (names["f"], names["guarded"]) == (jnp.sin, jnp.cos)


@pytest.mark.slow
def test_a_workaround_for_a_function_that_calls_enzyme_itself():
    trace = irlens.trace(enzyme_jax_ir()(guarded), X, ad="reverse")
    exec(for_workaround(trace), names := {})
    assert [f for f in names["fixed"].verify() if f.severity == "error"] == []


@pytest.mark.slow
def test_a_workaround_for_a_loaded_module_and_its_page():
    trace = irlens.load(CROP_THEN_PAD)
    exec(for_workaround(trace), names := {"np": np})
    assert eval(PADDED, names) == [9, 2, 3]

    page = offline.contents(trace, Scrubber(trace.state.run, False))
    assert "irlens.recall" not in json.dumps(page)
    (case,) = (one for key, one in page["answers"].items() if json.loads(key)[0] == "case")
    exec(copies({"blocks": case["workarounds"]}, "Copy for JAX")[0], names := {})
    assert callable(names["with_workaround"])


@pytest.mark.slow
def test_a_workaround_that_adds_a_pass():
    module = support.function("%0 = arith.addf %x, %y")
    exec(for_workaround(irlens.load(module, "cse")), names := {})
    assert names["fixed"].findings == []
    assert names["fixed"].final.run(*np.ones((2, 4), "f4"))[0].tolist() == [2] * 4


@pytest.mark.slow
@pytest.mark.parametrize("source", ["pad.mlir", "-"])
def test_with_no_kernel_the_code_runs_in_another_process(source, tmp_path, monkeypatch):
    (path := tmp_path / "pad.mlir").write_text(CROP_THEN_PAD)
    monkeypatch.chdir(tmp_path)
    with path.open() as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        trace = as_under_view(source, "--without", "cse")
    script = [
        "import numpy as np",
        for_workaround(trace),
        f"print({PADDED}, 'cse' in [stage.name for stage in fixed])",
        for_repair(trace),
        "print(repair.verdict, repair.changes[0].what)",
    ]
    done = support.python("-", stdin="\n".join(script), cwd=tmp_path.parent)
    assert done.stdout.splitlines() == [
        "[9.0, 2.0, 3.0] False",
        "holds Leave out the pattern pad_pad",
    ], done.stderr
