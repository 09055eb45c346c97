"""A probe for each StableHLO op. What Enzyme makes of them is measured, never written here."""

from functools import partial

from irlens.surveys.coverage.probe import Probe
from irlens.surveys.coverage.writing import (
    POSITIVE,
    add_alike,
    array,
    constant,
    probe,
    region,
    written,
)

PROBES: dict[str, Probe] = {}
_add = partial(add_alike, PROBES, "stablehlo.")
_V, _M = "4xf32", "3x4xf32"
_ZERO = constant("z", "0.0", "f32")
_SUM = (region("add"),)
_ONE_REPLICA = "replica_groups = dense<0> : tensor<1x1xi64>"
_NORM = "epsilon = 1.0e-3 : f32, feature_index = 1 : i64"
_CONVOLUTION = (
    "dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, "
    "feature_group_count = 1 : i64, batch_group_count = 1 : i64"
)
_GATHER = (
    "dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], "
    "start_index_map = [0], index_vector_dim = 1>"
)
_ROWS = constant("i", "[[2], [0]]", "2x1xi32")
_BRANCHES = tuple(
    f"{{\n  %s = stablehlo.{op} %b : tensor<{_V}>\n  stablehlo.return %s : tensor<{_V}>\n}}"
    for op in ("sine", "cosine")
)


def _sizes(name: str, *numbers: int) -> str:
    return constant(name, str(list(numbers)), f"{len(numbers)}xi64")


_add(
    "abs cbrt ceil cosine exponential exponential_minus_one floor log_plus_one logistic",
    f"{_V} -> {_V}",
)
_add(
    "negate optimization_barrier round_nearest_afz round_nearest_even sign sine tan tanh",
    f"{_V} -> {_V}",
)
_add("log rsqrt sqrt", f"{_V} -> {_V}", domain=POSITIVE)
_add("add atan2 divide maximum minimum multiply remainder subtract", f"{_V} {_V} -> {_V}")
_add("power", f"{_V} {_V} -> {_V}", domain=POSITIVE)
_add("clamp", f"{_V} {_V} {_V} -> {_V}")
_add("select", f"4xi1 {_V} {_V} -> {_V}")
_add("and or xor shift_left shift_right_arithmetic shift_right_logical", "4xi32 4xi32 -> 4xi32")
_add("count_leading_zeros not popcnt", "4xi32 -> 4xi32")
_add("compare", f"{_V} {_V} -> 4xi1", "comparison_direction = #stablehlo<comparison_direction LT>")
_add("is_finite", f"{_V} -> 4xi1")
_add("convert", f"{_V} -> 4xf64")
_add("bitcast_convert", f"{_V} -> 4xi32")
_add("reduce_precision", f"{_V} -> {_V}", "exponent_bits = 11 : i32, mantissa_bits = 52 : i32")
_add("complex", f"{_V} {_V} -> 4xc64")
_add("real imag", f"4xc64 -> {_V}")
_add("fft", "4xc64 -> 4xc64", f"fft_type = #stablehlo<fft_type FFT>, {array('fft_length', 4)}")

_add("broadcast", f"{_V} -> {_M}", array("broadcast_sizes", 3))
_add("broadcast_in_dim", f"{_V} -> {_M}", array("broadcast_dimensions", 1))
_add("concatenate", f"{_M} {_M} -> 6x4xf32", "dimension = 0 : i64")
_add("reshape", f"{_M} -> 2x6xf32")
_add("reverse", f"{_M} -> {_M}", array("dimensions", 0))
_add("transpose", f"{_M} -> 4x3xf32", array("permutation", 1, 0))
_add(
    "slice",
    f"{_V} -> 2xf32",
    f"{array('start_indices', 1)}, {array('limit_indices', 4)}, {array('strides', 2)}",
)
_add(
    "pad",
    f"{_V} -> 7xf32",
    f"{array('edge_padding_low', 2)}, {array('edge_padding_high', 1)}, "
    f"{array('interior_padding', 0)}",
    before=(_ZERO,),
)
_add("dynamic_slice", f"{_V} i32 -> 2xf32", array("slice_sizes", 2))
_add("dynamic_update_slice", f"{_V} 2xf32 i32 -> {_V}")
_add("gather", f"{_M} -> 2x4xf32", f"{_GATHER}, {array('slice_sizes', 1, 4)}", before=(_ROWS,))
_add(
    "scatter",
    f"{_M} 2x4xf32 -> {_M}",
    "scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], "
    "inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>",
    operands="a i b",
    before=(_ROWS,),
    regions=_SUM,
)
_add("torch_index_select", f"{_M} 2xi32 -> 2x4xf32", "dim = 0 : i64, batch_dims = 0 : i64")
_add("get_dimension_size", f"{_M} -> i32", "dimension = 1 : i64")
_add(
    "set_dimension_size",
    f"{_V} -> {_V}",
    "dimension = 0 : i64",
    before=(constant("n", "4", "i32"),),
)

_add(
    "dynamic_broadcast_in_dim",
    f"{_V} -> {_M}",
    array("broadcast_dimensions", 1),
    before=(_sizes("n", 3, 4),),
)
_add("dynamic_reshape", f"{_M} -> 2x6xf32", before=(_sizes("n", 2, 6),))
_add(
    "dynamic_pad",
    f"{_V} f32 -> 6xf32",
    operands="a b n n m",
    before=(_sizes("n", 1), _sizes("m", 0)),
)
_add("dynamic_gather", f"{_M} -> 2x4xf32", _GATHER, before=(_ROWS, _sizes("n", 1, 4)))
_add(
    "real_dynamic_slice",
    f"{_V} -> 2xf32",
    operands="a n m n",
    before=(_sizes("n", 1), _sizes("m", 3)),
)
_add(
    "dynamic_conv",
    "1x4x2xf32 2x2x3xf32 -> 1x3x3xf32",
    _CONVOLUTION,
    before=(constant("n", "0", "1x2xi64"),),
)

_add("dot", f"{_M} 4x2xf32 -> 3x2xf32")
_add(
    "dot_general",
    f"{_M} 4x2xf32 -> 3x2xf32",
    "dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], "
    "rhs_contracting_dimensions = [0]>",
)
_add("einsum", f"{_M} 4x2xf32 -> 3x2xf32", 'einsum_config = "ij,jk->ik"')
_add("unary_einsum", f"{_M} -> 3xf32", 'einsum_config = "ij->i"')
_add("convolution", "1x4x2xf32 2x2x3xf32 -> 1x3x3xf32", _CONVOLUTION)
_add("batch_norm_training", f"{_M} {_V} {_V} -> {_M} {_V} {_V}", _NORM)
_add("batch_norm_inference", f"{_M} {_V} {_V} {_V} {_V} -> {_M}", _NORM, domain=POSITIVE)
_add("batch_norm_grad", f"{_M} {_V} {_V} {_V} {_M} -> {_M} {_V} {_V}", _NORM, domain=POSITIVE)
_add(
    "triangular_solve",
    f"3x3xf32 {_M} -> {_M}",
    "left_side = true, lower = true, unit_diagonal = false, "
    "transpose_a = #stablehlo<transpose NO_TRANSPOSE>",
    domain=POSITIVE,
)

_add("reduce", f"{_M} -> 3xf32", array("dimensions", 1), before=(_ZERO,), regions=_SUM)
_add(
    "reduce_window", f"{_V} -> 3xf32", array("window_dimensions", 2), before=(_ZERO,), regions=_SUM
)
_add(
    "select_and_scatter",
    f"{_V} 2xf32 -> {_V}",
    f"{array('window_dimensions', 2)}, {array('window_strides', 2)}",
    before=(_ZERO,),
    regions=(region("compare"), region("add")),
)
_add("sort", f"{_V} -> {_V}", "dimension = 0 : i64", regions=(region("compare"),))
_add("map", f"{_V} {_V} -> {_V}", array("dimensions", 0), regions=(region("multiply"),))
_add("if", f"i1 {_V} -> {_V}", operands="a", regions=_BRANCHES)
_add("case", f"i32 {_V} -> {_V}", operands="a", regions=_BRANCHES)
_add(
    "custom_call",
    f"{_V} -> {_V}",
    'call_target_name = "mhlo.erf"',
    attributes="mhlo.attributes = {}, mhlo.version = 1",
)
_add(
    "rng",
    f"f32 f32 -> {_V}",
    "rng_distribution = #stablehlo<rng_distribution NORMAL>",
    before=(_sizes("n", 4),),
    random=True,
)
_add(
    "rng_bit_generator",
    "2xui64 -> 2xui64 4xui32",
    "rng_algorithm = #stablehlo<rng_algorithm THREE_FRY>",
    random=True,
)

_add("all_reduce", f"{_V} -> {_V}", _ONE_REPLICA, regions=_SUM)
_add("all_gather", f"{_V} -> {_V}", f"all_gather_dim = 0 : i64, {_ONE_REPLICA}")
_add(
    "reduce_scatter", f"{_V} -> {_V}", f"scatter_dimension = 0 : i64, {_ONE_REPLICA}", regions=_SUM
)
_add(
    "all_to_all",
    f"{_V} -> {_V}",
    f"split_dimension = 0 : i64, concat_dimension = 0 : i64, split_count = 1 : i64, {_ONE_REPLICA}",
)
_add("collective_reduce", f"{_V} -> {_V}", _ONE_REPLICA, regions=_SUM)
_add("cross-replica-sum collective_broadcast", f"{_V} -> {_V}", _ONE_REPLICA)
_add("collective_permute", f"{_V} -> {_V}", "source_target_pairs = dense<0> : tensor<1x2xi64>")

_AROUND = {
    "constant": "%k = stablehlo.constant dense<[1.0, 2.0, 3.0, 4.0]> : <4xf32>",
    "iota": "%k = stablehlo.iota dim = 0 : <4xf32>",
    "dynamic_iota": _sizes("n", 4)
    + "\n%k = stablehlo.dynamic_iota %n, dim = 0 : (<1xi64>) -> <4xf32>",
}
for _name, _maker in _AROUND.items():
    _body = f"{_maker}\n%r0 = stablehlo.multiply %a, %k : <4xf32>"
    PROBES[f"stablehlo.{_name}"] = written(f"{_V} -> {_V}", _body)

PROBES["stablehlo.tuple"] = PROBES["stablehlo.get_tuple_element"] = written(
    f"{_V} {_V} -> {_V}",
    """%t = stablehlo.tuple %a, %b : tuple<tensor<4xf32>, tensor<4xf32>>
%r0 = stablehlo.get_tuple_element %t[1] : (tuple<tensor<4xf32>, tensor<4xf32>>) -> <4xf32>""",
)
PROBES["stablehlo.async_start"] = PROBES["stablehlo.async_done"] = written(
    f"{_V} -> {_V}",
    """%f = "stablehlo.async_start"(%a) ({
^bb0(%x: <4xf32>):
  %y = "stablehlo.collective_permute"(%x) <{source_target_pairs = dense<0> : <1x2xi64>}>
    : (<4xf32>) -> <4xf32>
  stablehlo.return %y : <4xf32>
}) : (<4xf32>) -> !stablehlo.future<tensor<4xf32>>
%r0 = "stablehlo.async_done"(%f) : (!stablehlo.future<tensor<4xf32>>) -> <4xf32>""",
)
_QUANTISED = "tensor<4x!quant.uniform<i8:f32, 0.01>>"
PROBES["stablehlo.uniform_quantize"] = PROBES["stablehlo.uniform_dequantize"] = written(
    f"{_V} -> {_V}",
    f"""%q = stablehlo.uniform_quantize %a : (<4xf32>) -> {_QUANTISED}
%r0 = stablehlo.uniform_dequantize %q : ({_QUANTISED}) -> <4xf32>""",
)
PROBES["stablehlo.cholesky"] = written(
    "3x3xf32 -> 3x3xf32",
    """%t = stablehlo.transpose %a, dims = [1, 0] : (<3x3xf32>) -> <3x3xf32>
%d = stablehlo.constant dense<[[6.0, 0.0, 0.0], [0.0, 6.0, 0.0], [0.0, 0.0, 6.0]]> : <3x3xf32>
%s = stablehlo.add %a, %t : <3x3xf32>
%p = stablehlo.add %s, %d : <3x3xf32>
%l = stablehlo.cholesky %p, lower = true : <3x3xf32>
%m = stablehlo.constant dense<[[1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [1.0, 1.0, 1.0]]> : <3x3xf32>
%r0 = stablehlo.multiply %l, %m : <3x3xf32>""",
)
PROBES["stablehlo.while"] = PROBES["stablehlo.return"] = written(
    f"{_V} -> {_V}",
    """%zero = stablehlo.constant dense<0> : <i64>
%one = stablehlo.constant dense<1> : <i64>
%six = stablehlo.constant dense<6> : <i64>
%n, %r0 = stablehlo.while(%i = %zero, %x = %a) : <i64>, <4xf32> cond {
  %go = stablehlo.compare LT, %i, %six : (<i64>, <i64>) -> <i1>
  stablehlo.return %go : <i1>
} do {
  %j = stablehlo.add %i, %one : <i64>
  %y = stablehlo.sine %x : <4xf32>
  stablehlo.return %j, %y : <i64>, <4xf32>
}""",
)
PROBES["stablehlo.composite"] = probe(
    "stablehlo.composite", f"{_V} -> {_V}", 'name = "probe.sine", decomposition = @sine'
)._replace(
    helpers="""func.func private @sine(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = stablehlo.sine %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
"""
)
