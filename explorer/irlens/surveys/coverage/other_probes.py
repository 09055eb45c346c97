"""A probe for each CHLO op, and for the EnzymeXLA ops that work on tensors."""

from functools import partial

from irlens.surveys.coverage.probe import Probe
from irlens.surveys.coverage.writing import ABOVE_ONE, POSITIVE, add_alike, constant, written

PROBES: dict[str, Probe] = {}
_chlo, _xla = (partial(add_alike, PROBES, dialect) for dialect in ("chlo.", "enzymexla."))
_V, _M, _SQUARE = "4xf32", "3x4xf32", "3x3xf32"

_chlo(
    "acos asin asinh atan atanh bessel_i1e cosh erf erf_inv erfc sinh square tan", f"{_V} -> {_V}"
)
_chlo("acosh digamma lgamma", f"{_V} -> {_V}", domain=ABOVE_ONE)
_chlo("conj _asin_acos_kernel", "4xc64 -> 4xc64")
_chlo("is_inf is_neg_inf is_pos_inf", f"{_V} -> 4xi1")
_chlo("next_after", f"{_V} {_V} -> {_V}")
_chlo("zeta", f"{_V} {_V} -> {_V}", domain=ABOVE_ONE)
_chlo(
    "polygamma broadcast_polygamma",
    f"{_V} -> {_V}",
    operands="n a",
    before=(constant("n", "2.0", _V),),
    domain=ABOVE_ONE,
)
_chlo("mulhi", "4xi32 4xi32 -> 4xi32")
_chlo("top_k", f"{_V} -> 2xf32 2xi32", "k = 2 : i64")
_chlo("constant_like", f"{_V} -> {_V}", "value = 2.0 : f32")
_chlo(
    "ragged_dot",
    "4x2xf32 2x2x3xf32 -> 4x3xf32",
    "ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], "
    "rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>",
    before=(constant("n", "[1, 3]", "2xi32"),),
)
_chlo(
    "scan",
    f"{_V} f32 -> {_V} f32",
    "dimension = 0 : i64, operandSegmentSizes = array<i32: 1, 1>, "
    "resultSegmentSizes = array<i32: 1, 1>",
    regions=(
        "{\n^bb0(%p: tensor<f32>, %q: tensor<f32>):\n  %s = stablehlo.add %p, %q : tensor<f32>\n"
        "  stablehlo.return %s, %s : tensor<f32>, tensor<f32>\n}",
    ),
)
PROBES["chlo.constant"] = written(
    f"{_V} -> {_V}",
    "%k = chlo.constant dense<2.0> : <4xf32>\n%r0 = stablehlo.multiply %a, %k : <4xf32>",
)
_broadcast = partial(add_alike, PROBES, "chlo.broadcast_")
_broadcast(
    "add atan2 divide maximum minimum multiply next_after remainder subtract", f"{_M} {_V} -> {_M}"
)
_broadcast(
    "and or xor shift_left shift_right_arithmetic shift_right_logical", "3x4xi32 4xi32 -> 3x4xi32"
)
_broadcast("power zeta", f"{_M} {_V} -> {_M}", domain=ABOVE_ONE)
_broadcast("complex", f"{_M} {_V} -> 3x4xc64")
_broadcast("select", f"4xi1 {_M} {_M} -> {_M}")
_broadcast(
    "compare", f"{_M} {_V} -> 3x4xi1", "comparison_direction = #chlo<comparison_direction LT>"
)

_xla("math.cosc math.relu math.sinc math.softplus", f"{_V} -> {_V}")
_xla("math.lgamma math.tgamma special.jinc", f"{_V} -> {_V}", domain=ABOVE_ONE)
_xla("math.gelu", f"{_V} -> {_V}", "gelu_approximation = #enzymexla.gelu_approximation<TANH>")
_xla("math.hypot", f"{_V} {_V} -> {_V}")
_xla("math.fmuladd", f"{_V} {_V} {_V} -> {_V}")
_special = partial(add_alike, PROBES, "enzymexla.special.")
_special(
    "besseli besselix besselj besseljx besselk besselkx bessely besselyx "
    "sphericalbesselj sphericalbessely",
    f"{_V} -> {_V}",
    operands="n a",
    before=(constant("n", "1.0", _V),),
    domain=ABOVE_ONE,
)
_xla("rotate", f"{_M} -> {_M}", "amount = 1 : i32, dimension = 1 : i32")
_xla("extend wrap", f"{_M} -> 3x7xf32", "dimension = 1 : i64, lhs = 1 : i64, rhs = 2 : i64")
_xla(
    "multi_rotate",
    f"{_V} -> {_V} {_V} {_V}",
    "dimension = 0 : i32, left_amount = 1 : i32, right_amount = 1 : i32",
)
_xla(
    "multi_slice",
    f"{_V} -> 3xf32 3xf32",
    "amount = 1 : i32, dimension = 0 : i32, start_indices = array<i64: 0>, "
    "limit_indices = array<i64: 3>, strides = array<i64: 1>",
)
_xla(
    "update_without_corners",
    "4x4xf32 4x4xf32 -> 4x4xf32",
    "dimensionX = 0 : i64, dimensionY = 1 : i64, x1 = 1 : i64, x2 = 3 : i64, "
    "y1 = 1 : i64, y2 = 3 : i64",
)
_xla("piecewise_select", f"{_V} {_V} -> {_V}", "boxes = [[1, 3]]")

_UPPER, _LEFT = "uplo = #enzymexla.uplo<U>", "side = #enzymexla.side<left>"
_PLAIN = "transpose = #enzymexla.transpose<none>"
_xla("blas.symm", f"{_SQUARE} {_M} {_M} f32 f32 -> {_M}", f"{_LEFT}, {_UPPER}")
_xla(
    "blas.syrk",
    f"{_M} {_SQUARE} f32 f32 -> {_SQUARE}",
    f"uplo = #enzymexla.uplo<F>, output_uplo = #enzymexla.uplo<F>, {_PLAIN}",
)
_xla("blas.trmm", f"{_SQUARE} {_M} f32 -> {_M}", f"{_LEFT}, {_UPPER}, {_PLAIN}")
_xla("linalg.lu lapack.getrf", f"{_SQUARE} -> {_SQUARE} 3xi32 3xi32 i32", domain=POSITIVE)
_xla("linalg.qr", f"{_SQUARE} -> {_SQUARE} {_SQUARE} i32")
_xla(
    "linalg.svd lapack.gesvd lapack.gesdd lapack.gesvj",
    f"{_SQUARE} -> {_SQUARE} 3xf32 {_SQUARE} i64",
)
_xla("lapack.geqrf", f"{_SQUARE} -> {_SQUARE} 3xf32 i64")
_xla("lapack.potrf", f"{_SQUARE} -> {_SQUARE} i64", _UPPER)
