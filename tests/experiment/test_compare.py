"""Two traces, and one input under two releases."""

import json

import jax
import jax.numpy as jnp
import pytest

import irlens
import support
from support import EXAMPLES, function

ABS = function("%a = stablehlo.multiply %x, %y", "%b = stablehlo.abs %a")

THREE_BRANCHES = """\
func.func private @f(%k: tensor<i32>, %x: tensor<f32>) -> tensor<f32> {
  %0 = "stablehlo.case"(%k) ({
    %a = stablehlo.exponential %x : tensor<f32>
    stablehlo.return %a : tensor<f32>
  }, {
    %b = stablehlo.tanh %x : tensor<f32>
    stablehlo.return %b : tensor<f32>
  }, {
    %c = stablehlo.sine %x : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<i32>) -> tensor<f32>
  return %0 : tensor<f32>
}
func.func @main(%k: tensor<i32>, %x: tensor<f32>, %seed: tensor<f32>) -> tensor<f32> {
  %0 = "enzyme.autodiff"(%k, %x, %seed) <{fn = @f, activity = [#enzyme.activity<enzyme_const>, #enzyme.activity<enzyme_active>], ret_activity = [#enzyme.activity<enzyme_activenoneed>]}> : (tensor<i32>, tensor<f32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
"""


def test_two_pipelines_part_at_the_step_that_differs():
    a = irlens.load(ABS)
    b = a.without("abs_positive_simplify")
    compared = irlens.compare(a, b)
    assert compared.parting == (a["patterns"], b["patterns"]) == compared.parting_in_values()
    assert compared.diff.added == 1 and len(compared.pairs) == len(a)
    same = irlens.compare(a, a.without("cse"))
    assert same.parting is same.parting_in_values() is None and "the same" in repr(same)


def test_a_failure_is_a_parting_even_if_no_text_differs():
    a = irlens.load(support.TAN)
    compared = irlens.compare(a, a.without("enzyme"))
    assert compared.parting.a is a[-1] and "where A fails, in enzyme" in compared.summary
    assert irlens.compare(a, irlens.load(support.TAN)).parting is None
    with pytest.raises(irlens.EngineError, match="has no values"):
        compared.parting_in_values()


def test_an_edit_is_set_beside_the_stage_that_it_was_made_from():
    a = irlens.load(ABS)
    b = a[3].edit(a[3].text.replace("abs", "sine"))
    assert irlens.compare(a, b).parting == (a[3], b[0])
    assert irlens.compare(a[3].edit(a[3].text), a).parting is None
    assert irlens.compare(a, b.without("cse")).parting.a is a[3]


def test_enzymes_gradient_against_jaxs():
    def compared(f):
        x = jnp.array([0.1, 0.4])
        return irlens.compare(irlens.trace(f, x, ad="reverse"), irlens.trace(jax.grad(f), x))

    assert compared(lambda x: jnp.sin(x).sum()).parting_in_values() is None
    assert compared(lambda x: jnp.arctanh(x).sum()).parting_in_values().a.index == 0


def test_the_command():
    path = EXAMPLES / "wrong-value-pad.mlir"
    done = support.command("compare", path, path, "--without-b", "pad_pad", "--values")
    assert done.returncode == 1 and "Their values part at stage" in done.stdout
    done = support.command("compare", path, path, "--json")
    assert (done.returncode, json.loads(done.stdout)) == (0, {"parting": None})


@pytest.mark.slow
def test_a_fault_that_a_release_fixed(tmp_path, monkeypatch):
    monkeypatch.setenv("IRLENS_ENGINE_DIR", str(tmp_path / "engines"))
    with pytest.raises(irlens.InputError, match=r"irlens engine install 0\.0\.15"):
        irlens.load(THREE_BRANCHES, engine="0.0.15")
    assert "0.0.15" in support.command("engine", "install", "0.0.15").stdout

    (path := tmp_path / "case.mlir").write_text(THREE_BRANCHES)
    done = support.command("versions", path, "--json")
    assert json.loads(done.stdout)["verdict"] == "It fails in 0.0.15. It is fixed in 0.0.16."
    old = irlens.load(path, engine="0.0.15")
    assert irlens.compare(old, irlens.load(path)).parting.a.index > 0
    report = old.report(tmp_path / "report")
    assert report.reproduced and "fixed in 0.0.16" in (report.path / "issue.md").read_text()
    written = support.TAN.read_text()
    noted = written.replace("]}>", "], strong_zero = true}> {note = 1}")
    for text in (written, noted, irlens.load(written)[0].text, irlens.load(noted)[0].text):
        releases = irlens.load(text).versions()
        assert releases.summary == "It fails in 0.0.15, 0.0.16."
        assert {one.findings[0].op for one in releases} == {"stablehlo.tan"}


def test_versions_with_no_verdict_is_no_success(tmp_path):
    (path := tmp_path / "cut.mlir").write_text("func.func @main() {\n  %0 = stablehlo.add\n}\n")
    done = support.command("versions", path)
    assert done.returncode == 2 and "could not tell" in done.stdout
