"""Programs from hunts on which irlens itself once went wrong."""

import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import support
from hunting import SHORT_LOOP, written
from support import function


def loaded(text, mode="none", pipeline=None):
    return irlens.load(written(text, mode).text(), pipeline)


def test_bisect_names_the_pattern_that_first_breaks_the_module():
    text = """\
func.func @main(%b: tensor<2xi1>, %x: tensor<2xf32>) -> tensor<4xf32> {
  %c = stablehlo.convert %b : (tensor<2xi1>) -> tensor<2xcomplex<f32>>
  %r = stablehlo.real %c : (tensor<2xcomplex<f32>>) -> tensor<2xf32>
  %z = stablehlo.constant dense<0.0> : tensor<2xf32>
  %y = stablehlo.concatenate %r, %z, dim = 0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
"""
    assert irlens.load(text).bisect().pattern == "real_convert_simplify"


def test_reducing_starts_just_before_the_guilty_rewrite():
    text = function(
        "%n = stablehlo.negate %x",
        "%p = stablehlo.multiply %x, %y",
        "%r = stablehlo.reverse %p, dims = []",
        "%a = stablehlo.abs %r",
    )
    trace = irlens.load(text, support.patterns("noop_reverse<16>", "abs_positive_simplify"))
    small = trace.reduce()
    assert "noop_reverse" not in small.pipeline and "reverse" not in small[0].text
    assert small.bisect().pattern == "abs_positive_simplify"


def test_a_wrong_gradient_from_after_ad_is_reduced():
    update = "stablehlo.dynamic_update_slice {} : (tensor<4xf32>, tensor<4xf32>, tensor<i32>) -> tensor<4xf32>"
    text = function(
        "%far = stablehlo.constant dense<4> : tensor<i32>",
        "%further = stablehlo.constant dense<8> : tensor<i32>",
        "%s = stablehlo.sine %x",
        "%c = stablehlo.cosine %y",
        "%u = " + update.format("%s, %c, %far"),
        "%v = " + update.format("%u, %s, %further"),
    )
    after_ad = irlens.load(support.TAN, "only_enzyme").pipeline + ",inline,"
    trace = loaded(text, "reverse", after_ad + support.patterns("dus_dynamic_slice_simplify"))
    finding = support.first_error(trace)
    assert (finding.kind, finding.pass_name) == ("wrong-gradient", "patterns")
    assert len(trace.reduce(finding)[0].ops) <= 7


def test_many_jumps_within_a_step_are_not_taken_for_a_slope():
    text = function("%r = stablehlo.remainder %x, %y").replace("4xf32", "2xf64")
    x, y = np.array([1.5005, 1.0]), np.array([1e-3, 2 - 1e-3])
    # Each step of the differences goes over one jump, and a little further.
    tangents = np.zeros(2), np.array([0.673, 1.0])
    trace = loaded(text, "forward")
    assert not [f for f in trace.verify(x, tangents[0], y, tangents[1]) if f.severity == "error"]


GATHER = """\
func.func @main(%x: tensor<3xf64>) -> tensor<f64> {
  %c = stablehlo.constant dense<-2> : tensor<1xi64>
  %g = "stablehlo.gather"(%x, %c) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 1>}> : (tensor<3xf64>, tensor<1xi64>) -> tensor<f64>
  return %g : tensor<f64>
}
"""


def test_a_pattern_that_removes_a_wrong_rule_is_not_blamed():
    trace = loaded(GATHER, "reverse")
    assert trace.final.run(np.ones(3), np.float64(1))[0].tolist() == [1, 0, 0]
    assert not [f for f in trace.verify() if f.severity == "error"]


def test_no_pass_is_blamed_for_xlas_mistake_where_the_interpreter_aborts():
    text = SHORT_LOOP.replace(
        "  return %r#1",
        """\
  %image = stablehlo.constant dense<0.0> : tensor<2x2x1xf64>
  %kernel = stablehlo.constant dense<1.0> : tensor<1x1x1xf64>
  %c = stablehlo.convolution(%image, %kernel) dim_numbers = [b, 0, f]x[o, i, 0]->[f, 0, b], window = {stride = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x2x1xf64>, tensor<1x1x1xf64>) -> tensor<1x1x2xf64>
  %d = stablehlo.reshape %c : (tensor<1x1x2xf64>) -> tensor<2xf64>
  %s = stablehlo.add %r#1, %d : tensor<2xf64>
  return %s""",
    )
    trace = irlens.load(text, support.patterns("enzyme_hlo_unroll(4)"))
    assert trace.final.run(np.zeros(2), np.ones(2))[0].tolist() == [1, 1]
    assert trace.verify().verdict == "unknown"


def test_a_nan_of_the_function_is_no_fault_of_batching():
    text = """\
func.func @main(%x: tensor<1x13x1xf32>) -> tensor<1x5x3xf32> {
  %one = stablehlo.constant dense<1.0> : tensor<3x2x1xf32>
  %ones = stablehlo.constant dense<1.0> : tensor<1x13x1xf32>
  %inf = stablehlo.constant dense<0x7F800000> : tensor<1x1x1xf32>
  %k = stablehlo.convolution(%one, %inf) dim_numbers = [b, 0, f]x[i, 0, o]->[b, 0, f], window = {pad = [[0, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<3x2x1xf32>, tensor<1x1x1xf32>) -> tensor<3x3x1xf32>
  %y = stablehlo.convolution(%ones, %k) dim_numbers = [b, 0, f]x[0, o, i]->[b, 0, f], window = {stride = [2], pad = [[-1, 0]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x13x1xf32>, tensor<3x3x1xf32>) -> tensor<1x5x3xf32>
  return %y : tensor<1x5x3xf32>
}
"""
    found = loaded(text, "batch", "enzyme-batch").verify()
    assert "enzyme-batch" not in [f.pass_name for f in found if f.severity == "error"]


@pytest.mark.slow
def test_a_crash_that_names_no_op_is_located_and_repaired():
    text = """\
func.func @main(%u: tensor<1xcomplex<f64>>) -> tensor<3xcomplex<f64>> {
  %x = stablehlo.constant dense<[(1.0, 2.0), (3.0, -1.0), (0.0, 2.0)]> : tensor<3xcomplex<f64>>
  %at = stablehlo.constant dense<1> : tensor<1x1xi32>
  %y = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = true}> ({
  ^bb0(%a: tensor<complex<f64>>, %b: tensor<complex<f64>>):
    %p = stablehlo.multiply %a, %b : tensor<complex<f64>>
    stablehlo.return %p : tensor<complex<f64>>
  }) : (tensor<3xcomplex<f64>>, tensor<1x1xi32>, tensor<1xcomplex<f64>>) -> tensor<3xcomplex<f64>>
  return %y : tensor<3xcomplex<f64>>
}
"""
    trace = loaded(text, "reverse", "only_enzyme")
    assert (trace.findings[0].kind, trace.findings[0].op) == ("crash", None)
    assert trace.bisect().op == "stablehlo.scatter"
    (gradient,) = trace.repair().trace.final.run(np.array([2 + 1j]), np.ones(3, complex))
    np.testing.assert_allclose(gradient, [3 + 1j])


@pytest.mark.slow
def test_a_report_where_the_first_rewrite_fails_and_there_are_no_arguments(tmp_path):
    text = """\
func.func @main() -> tensor<1xf32> {
  %a = stablehlo.iota dim = 0 : tensor<1xf32>
  %b = stablehlo.iota dim = 0 : tensor<1x1xf32>
  %d = stablehlo.dot_general %a, %b, contracting_dims = [0] x [1] : (tensor<1xf32>, tensor<1x1xf32>) -> tensor<1xf32>
  %s = stablehlo.slice %d [0:1:2] : (tensor<1xf32>) -> tensor<1xf32>
  return %s : tensor<1xf32>
}
"""
    report = irlens.load(text, support.patterns("slice_dot_general<1>")).report(tmp_path)
    assert report.reproduced and "workarounds.txt" in report.files


def test_a_refusal_that_names_no_op_is_bisected_and_gets_a_script(tmp_path):
    text = function('%s = stablehlo.sine %x {mhlo.sharding = "{devices=[2]<=[2]}"}')
    trace = loaded(text, "batch", "cse,enzyme-batch,inline,canonicalize")
    finding = support.first_error(trace)
    assert (finding.kind, trace.bisect(finding).pass_name) == ("not-compilable", "enzyme-batch")
    assert trace.report(tmp_path, finding).reproduced


@pytest.mark.slow
def test_a_nan_gets_a_script_unless_it_would_hold_your_arguments(tmp_path):
    trace = irlens.trace(
        lambda x: jnp.where(x > 1, jnp.sqrt(x), x).sum(), jnp.array([-3.0, 7.25]), ad="reverse"
    )
    finding = next(f for f in trace.verify() if f.kind == "non-finite")
    assert "inputs.npz" not in trace.report(tmp_path / "plain", finding).files
    assert trace.report(tmp_path / "whole", finding, keep_paths=True).reproduced
