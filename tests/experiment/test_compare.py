"""Two traces, and one input under two releases."""

import json
import re

import jax
import jax.numpy as jnp
import pytest

import hunting
import irlens
import support
from irlens.session.workbench.branches import Workbench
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

    # That release drops the last turn of a loop that tests at its end.
    tripling = """func.func @main(%x: i64) -> i64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c3 = arith.constant 3 : i64
  %last:2 = scf.while (%n = %c0, %v = %x) : (i64, i64) -> (i64, i64) {
    %grown = arith.muli %v, %c3 : i64
    %turns = arith.addi %n, %c1 : i64
    %again = arith.cmpi slt, %turns, %c3 : i64
    scf.condition(%again) %turns, %grown : i64, i64
  } do {
  ^bb0(%a: i64, %b: i64):
    scf.yield %a, %b : i64, i64
  }
  return %last#1 : i64
}"""
    found = irlens.load(tripling, "canonicalize-scf-for", engine="0.0.15").verify(2)[0]
    assert (found.kind, found.op, found.source) == ("wrong-value", "scf.while", "<text>:5")
    assert "is 18 but should be 54" in found.in_full
    written = support.TAN.read_text()
    noted = written.replace("]}>", "], strong_zero = true}> {note = 1}")
    for text in (written, noted, irlens.load(written)[0].text, irlens.load(noted)[0].text):
        releases = irlens.load(text).versions()
        assert releases.summary == "It fails in 0.0.15, 0.0.16."
        assert {one.findings[0].op for one in releases} == {"stablehlo.tan"}


def test_two_traces_of_one_file_have_names_that_differ():
    a = irlens.load(ABS, "cse")
    for b in (a, a.without("cse"), irlens.load(ABS, "sccp")):
        assert len(set(irlens.compare(a, b).names)) == 2
    assert irlens.compare(a, irlens.load(support.TAN)).names[1] == support.TAN.name


@pytest.fixture(scope="class")
def older_release(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IRLENS_ENGINE_DIR", str(tmp_path_factory.mktemp("engines")))
        assert support.command("engine", "install", "0.0.15").returncode == 0
        yield


@pytest.mark.slow
@pytest.mark.usefixtures("older_release")
class TestUnderTwoReleases:
    OLD_PASTE = """\
module @reactant_f attributes {mhlo.num_partitions = 1 : i64, mhlo.num_replicas = 1 : i64} {
  func.func private @"Const{typeof(f)}(Main.f)_autodiff"(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = stablehlo.sine %x {enzymexla.no_nan = [#enzymexla<guaranteed NOTGUARANTEED>]} : tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @main(%x: tensor<4xf32>, %seed: tensor<4xf32>) -> tensor<4xf32> {
    %0 = enzyme.autodiff @"Const{typeof(f)}(Main.f)_autodiff"(%x, %seed) {activity = [#enzyme<activity enzyme_active>], ret_activity = [#enzyme<activity enzyme_activenoneed>]} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}
"""

    def test_a_respelled_attribute_is_no_parting_and_no_change(self):
        module = function("%a = stablehlo.subtract %x, %y", "%b = stablehlo.abs %a")
        marking = support.patterns("abs_positive_simplify")
        old, new = (irlens.load(module, marking, engine=e) for e in ("0.0.15", None))
        assert "<guaranteed " in old.final.text and ".guaranteed<" in new.final.text
        assert irlens.compare(old, new).parting is None

        more = irlens.load(module, f"{marking},symbol-privatize")
        compared = irlens.compare(old, more)
        assert compared.parting.b is more.final and compared.diff.changed == 1  # the function

        bench = Workbench(more, other=old)
        branches = bench.overview(bench.own)["branches"]
        for branch, release in zip(branches, ("0.0.16", "0.0.15"), strict=True):
            assert release in branch["name"] and release in branch["about"]
        assert bench.ask(branches[0]["key"], "compared", branches[1]["key"])["parting"] == 2
        assert re.match(r"A: .*0\.0\.15.*\nB: .*0\.0\.16", repr(compared))

    def test_a_result_that_the_older_release_cannot_read_back(self, tmp_path):
        kernel = """\
func.func private @keep(%to: memref<f64, 1>, %from: memref<f64, 1>, %asked: memref<i1, 1>) {
  %yes = affine.load %asked[] : memref<i1, 1>
  %new = affine.load %from[] : memref<f64, 1>
  scf.if %yes {
    affine.store %new, %to[] : memref<f64, 1>
  }
  return
}
func.func @main(%a: tensor<f64>, %b: tensor<f64>, %c: tensor<i1>) -> tensor<f64> {
  %r = enzymexla.jit_call @keep (%a, %b, %c) {output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>]} : (tensor<f64>, tensor<f64>, tensor<i1>) -> tensor<f64>
  return %r : tensor<f64>
}
"""
        pipeline = "cse,raise-affine-to-stablehlo,symbol-dce,cse"
        old = irlens.load(kernel, pipeline, engine="0.0.15")
        assert irlens.load(old.final.text, "none", engine="0.0.15").final is None
        found = old.findings[0]
        assert (found.kind, found.pass_name) == ("invalid-ir", "raise-affine-to-stablehlo")
        assert (found.op, found.source) == ("stablehlo.dynamic_slice", "<text>:5")
        assert old.bisect().pass_name == found.pass_name
        assert old.reduce(budget=5).findings[0].op == found.op
        assert old.report(tmp_path).reproduced
        assert all(f.severity == "note" for f in irlens.load(kernel, pipeline).findings)

    @pytest.mark.parametrize(
        ("text", "releases"),
        [(hunting.CROP_THEN_PAD, ["0.0.15", "0.0.16"]), (hunting.CONSTANT_CLAMP, ["0.0.15"])],
    )
    def test_a_hunt_says_which_releases_show_a_cause(self, text, releases):
        (fault,) = irlens.hunt(1e-6, ad="none", engine="0.0.15", near=text, pipeline=hunting.TWO)
        assert fault.releases == releases

    def test_the_older_release_reads_a_paste_and_what_it_lacks_is_one_line(self):
        bench = Workbench(irlens.load(self.OLD_PASTE))
        answer = bench.ask(bench.overview(bench.own)["key"], "releases")
        assert answer["summary"] == "It passes in 0.0.15, 0.0.16."
        assert json.dumps(answer["rows"]).count("were left out") == 1
        assert "was left out" not in json.dumps(answer["rows"])

    def test_the_older_release_reads_todays_syntax_with_julias_names(self):
        today = irlens.load(re.sub(r" \{enzymexla.*?\}", "", self.OLD_PASTE))[0].text
        assert irlens.load(today, "enzyme", engine="0.0.15").after_ad is not None


def test_versions_with_no_verdict_is_no_success(tmp_path):
    (path := tmp_path / "cut.mlir").write_text("func.func @main() {\n  %0 = stablehlo.add\n}\n")
    done = support.command("versions", path)
    assert done.returncode == 2 and "could not tell" in done.stdout
