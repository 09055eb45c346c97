"""Random ops that have a counterpart in JAX, each with its operands."""

import itertools
from typing import NamedTuple

import numpy as np

from irlens.ir import dense, tensors

S = "tensor<f64>"
NEUTRAL = {"add": 0.0, "multiply": 1.0, "maximum": -np.inf, "minimum": np.inf}


class Case(NamedTuple):
    name: str
    operands: list
    results: list
    """Their types."""
    properties: str = ""
    region: str = ""
    attributes: str = ""

    def line(self, operands, result="%r"):
        inputs = ", ".join(map(tensors.type_of, self.operands))
        region = f" ({{ {self.region} }})" if self.region else ""
        properties = f"<{{{self.properties}}}>" if self.properties else ""
        return (
            f'{result}:{len(self.results)} = "{self.name}"({", ".join(operands)}) '
            f"{properties}{region} {{{self.attributes}}} "
            f": ({inputs}) -> ({', '.join(self.results)})"
        )


def of_shape(shape, dtype=float):
    return tensors.type_of(np.empty(shape, dtype))


def ints(numbers):
    return f"array<i64: {', '.join(map(str, numbers))}>" if len(numbers) else "array<i64>"


def flag(on):
    return "true" if on else "false"


def region(*lines, types=(S, S), returns="%c", result=S):
    """Its arguments are %a, %b, %a1, %b1 and so on."""
    names = ["%a", "%b", "%a1", "%b1"]
    head = ", ".join(f"{name}: {type_}" for name, type_ in zip(names, types, strict=False))
    body = "".join(f"{line}{'' if ' : ' in line else f' : {types[0]}'}\n" for line in lines)
    return f"^bb0({head}):\n{body}stablehlo.return {returns} : {result}"


def combining(op, rng=None):
    pair = "%b, %a" if rng and rng.random() < 0.5 else "%a, %b"
    return region(f"%c = stablehlo.{op} {pair}")


LOGADDEXP = region(
    "%m = stablehlo.maximum %a, %b",
    "%d = stablehlo.subtract %a, %b",
    f"%n = stablehlo.compare NE, %d, %d, FLOAT : ({S}, {S}) -> tensor<i1>",
    "%s = stablehlo.add %a, %b",
    "%e = stablehlo.abs %d",
    "%f = stablehlo.negate %e",
    "%g = stablehlo.exponential %f",
    "%h = stablehlo.log_plus_one %g",
    "%i = stablehlo.add %m, %h",
    f"%c = stablehlo.select %n, %s, %i : tensor<i1>, {S}",
)


OF_CHLO = """
    acos acosh asin asinh atan atanh bessel_i1e cosh digamma erf erf_inv erfc lgamma polygamma sinh
    square zeta
"""
UNARY = """
    abs acos acosh asin asinh atan atanh bessel_i1e cbrt cosh cosine digamma erf erf_inv erfc
    exponential exponential_minus_one lgamma log log_plus_one logistic rsqrt sine sinh sqrt square
    tan tanh
"""


def elementwise(rng):
    def on(name, *operands):
        dialect = "chlo" if name in OF_CHLO.split() else "stablehlo"
        return Case(f"{dialect}.{name}", list(operands), [tensors.type_of(operands[-1])])

    for name in UNARY.split():
        yield on(name, rng.uniform(0.1, 0.9, 3) + (name == "acosh"))
    for name in ("atan2", "divide", "maximum", "minimum", "remainder"):
        yield on(name, *rng.normal(size=(2, 5)))
    for name in ("power", "zeta"):
        yield on(name, *rng.uniform(1.5, 3, (2, 3)))
    yield on("polygamma", np.array([1.0, 2.0]), rng.uniform(1, 3, 2))
    yield on("clamp", *rng.normal(size=(3, 12)))
    yield on("clamp", np.array(-0.3), rng.normal(size=5), np.full(5, 0.4))


def reduce(rng):
    for op in NEUTRAL:
        x, axes = rng.normal(size=(2, 3, 2)), rng.permutation(3)[: rng.integers(1, 4)].tolist()
        result, how = of_shape(np.delete(x.shape, axes)), f"dimensions = {ints(axes)}"
        operands = [x, np.array(rng.normal())]
        yield Case("stablehlo.reduce", operands, [result], how, combining(op, rng))
    yield Case("stablehlo.reduce", operands, [result], how, LOGADDEXP)
    both = region(
        "%c = stablehlo.add %a, %a1",
        "%d = stablehlo.maximum %b1, %b",
        types=[S] * 4,
        returns="%c, %d",
        result=f"{S}, {S}",
    )
    yield Case("stablehlo.reduce", [x, -x, np.array(0.0), np.array(0.5)], [result] * 2, how, both)


def window(x, start, body, sizes, pads, strides=None, base=None, dilations=None):
    strides, base, dilations = (one or [1] * x.ndim for one in (strides, base, dilations))
    padded = (np.array(x.shape) - 1) * base + 1 + np.sum(pads, axis=1)
    shape = np.maximum((padded - (np.array(sizes) - 1) * dilations - 1) // strides + 1, 0)
    how = (
        f"window_dimensions = {ints(sizes)}, window_strides = {ints(strides)}, "
        f"base_dilations = {ints(base)}, window_dilations = {ints(dilations)}, "
        f"padding = dense<{pads}> : tensor<{x.ndim}x2xi64>"
    )
    return Case("stablehlo.reduce_window", [x, np.array(start)], [of_shape(shape)], how, body)


def reduce_window(rng):
    for op, neutral in NEUTRAL.items():
        x, body = rng.normal(size=(4, 6)), combining(op, rng)
        start = rng.normal() if op.endswith("imum") else neutral
        sizes, strides, base, dilations = rng.integers(1, 3, (4, 2)).tolist()
        pads = rng.integers([0, -1], 3, (2, 2)).tolist()
        yield window(x, start, body, sizes, pads, strides, base, dilations)
        yield window(x, rng.normal(), body, [2, 3], [[0, 0], [0, 0]], strides)
        # Cumulative, and each near miss of that.
        pads = [[[3, 0], [0, 0]], [[0, 3], [0, 0]], [[3, 1], [0, 0]], [[3, 0], [1, 0]]]
        yield window(x, start, body, [4, 1], pads[rng.integers(2)])
        yield window(x, start, body, [4, 1], pads[rng.integers(2, 4)])
        other = {rng.choice(["strides", "base", "dilations"]): rng.permutation([1, 2]).tolist()}
        yield window(x, start, body, [4, 1], pads[0], **other)
    yield window(x, -np.inf, LOGADDEXP, [4, 1], pads[1])
    yield window(rng.normal(size=150), 1.0, combining("maximum"), [70], [[1, 1]], dilations=[2])


def _batched_indices(rng, low, high, dtype):
    """Two batches of three index vectors of one element. Also the axes of vector and batch."""
    order = rng.permutation(3).tolist()
    indices = np.stack([rng.permutation(np.arange(low, high))[:3] for _ in range(2)])
    return indices[..., None].transpose(order).astype(dtype), order.index(2), order.index(0)


def gather(rng):
    for dtype in (np.int64, np.int8, np.uint32):
        x = rng.normal(size=(2, 130 if dtype == np.int8 else 4, 3))
        at, vector, batch = _batched_indices(rng, 0 if dtype == np.uint32 else -1, 6, dtype)
        how = (
            "dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [1], "
            f"operand_batching_dims = [0], start_indices_batching_dims = [{batch}], "
            f"start_index_map = [1], index_vector_dim = {vector}>, slice_sizes = {ints([1, 1, 2])}"
        )
        yield Case("stablehlo.gather", [x, at], [of_shape([*np.delete(at.shape, vector), 2])], how)
    how = (
        "dimension_numbers = #stablehlo.gather<offset_dims = [0], start_index_map = [0], "
        f"index_vector_dim = 1>, slice_sizes = {ints([2])}"
    )
    yield Case("stablehlo.gather", [x[0, 0], rng.integers(-1, 4, 4)], [of_shape((2, 4))], how)


UPDATES = {
    "keeps": region(returns="%a"),
    "replaces": region(returns="%b"),
    **{op: combining(op) for op in (*NEUTRAL, "subtract")},
    "doubles the old": region("%c = stablehlo.add %a, %a"),
    "subtracts from the new": region("%c = stablehlo.subtract %b, %a"),
    "divides": combining("divide"),
    "ignores its sum": region("%c = stablehlo.add %a, %b", returns="%b"),
    "sets a constant": region("%c = stablehlo.constant dense<2.5>"),
}


def scattering(x, at, new, body, is_unique=True):
    how = (
        "scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], "
        f"scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = {flag(is_unique)}"
    )
    return Case("stablehlo.scatter", [x, at, new], [tensors.type_of(x)], how, body)


def scatter(rng):
    for body in UPDATES.values():
        x, (at, vector, batch) = rng.normal(size=(2, 4, 3)), _batched_indices(rng, -1, 5, np.int64)
        new = rng.normal(size=[*np.delete(at.shape, vector), 2])
        how = (
            "scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [2], "
            "inserted_window_dims = [1], input_batching_dims = [0], "
            f"scatter_indices_batching_dims = [{batch}], scatter_dims_to_operand_dims = [1], "
            f"index_vector_dim = {vector}>, unique_indices = true"
        )
        yield Case("stablehlo.scatter", [x, at, new], [tensors.type_of(x)], how, body)
    crossed = region(
        "%c = stablehlo.add %a, %b1", types=[S] * 4, returns="%c, %a1", result=f"{S}, {S}"
    )
    pair = [x, -x, at, new, 2 * new]
    yield Case("stablehlo.scatter", pair, [tensors.type_of(x)] * 2, how, crossed)
    for name in ("keeps", "subtract", *NEUTRAL):
        x, new = rng.normal(size=(2, 4))
        yield scattering(x, rng.integers(0, 3, 4), new, UPDATES[name], is_unique=False)


def comparing(*lines, direction="LT", pair="%a, %b", order="FLOAT", types=(S, S)):
    last = f"%c = stablehlo.compare {direction}, {pair}, {order} : ({S}, {S}) -> tensor<i1>"
    return region(*lines, last, types=types, result="tensor<i1>")


BY_MAGNITUDE = comparing("%p = stablehlo.abs %a", "%q = stablehlo.abs %b", pair="%p, %q")


def sort(rng):
    def of(body, *operands):
        # On a dimension below -1, XLA now and then leaves the operands unsorted.
        how = f"dimension = {rng.integers(-1, 2)} : i64, is_stable = true"
        return Case("stablehlo.sort", list(operands), [*map(tensors.type_of, operands)], how, body)

    x, ties = rng.normal(size=(3, 5)), rng.integers(0, 2, (3, 5)).astype(float)
    yield of(BY_MAGNITUDE, x)
    for direction, pair in itertools.product(("LT", "GT"), ("%a, %b", "%b, %a", "%a1, %b1")):
        yield of(comparing(direction=direction, pair=pair, types=[S] * 4), ties, x)
    odd = rng.choice([np.nan, -np.nan, 0.0, -0.0, -1.0, -2.0, np.inf], (3, 5))
    yield of(comparing(order="TOTALORDER", types=[S] * 4), odd, x)
    by_both = region(
        f"%l = stablehlo.compare LT, %a, %b : ({S}, {S}) -> tensor<i1>",
        f"%e = stablehlo.compare EQ, %a, %b : ({S}, {S}) -> tensor<i1>",
        "%g = stablehlo.compare GT, %a1, %b1 : (tensor<i64>, tensor<i64>) -> tensor<i1>",
        "%t = stablehlo.and %e, %g : tensor<i1>",
        "%c = stablehlo.or %l, %t : tensor<i1>",
        types=[S, S, "tensor<i64>", "tensor<i64>"],
        result="tensor<i1>",
    ).replace("tensor<i64>):", f"tensor<i64>, %a2: {S}, %b2: {S}):")
    yield of(by_both, ties, rng.integers(0, 9, (3, 5)), x)


def _matrices(rng, dtype):
    """Two, each triangle of which stands for a positive definite matrix of its own."""
    parts = rng.normal(size=(2, 2, 3, 3))
    return (parts[0] + 1j * parts[1] if dtype is complex else parts[0]) + 9 * np.eye(3)


def linear_algebra(rng):
    for dtype, lower in itertools.product((float, complex), (True, False)):
        a, b = _matrices(rng, dtype), _matrices(rng, dtype)
        hermitian = a - 1j * a.imag * np.eye(3) if dtype is complex else a
        types = [tensors.type_of(a)]
        yield Case("stablehlo.cholesky", [hermitian], types, f"lower = {flag(lower)}")
        left, unit = map(flag, rng.integers(0, 2, 2))
        how = (
            f"left_side = {left}, lower = {flag(lower)}, unit_diagonal = {unit}, transpose_a = "
            f"#stablehlo<transpose {rng.choice(['NO_TRANSPOSE', 'TRANSPOSE', 'ADJOINT'])}>"
        )
        yield Case("stablehlo.triangular_solve", [a, b], types, how)


def lapack_call(routine, operands, results, layout=(1, 2, 0), **options):
    def layouts(types):
        ranks = (len(tensors.parse(type_).shape) for type_ in types)
        orders = (layout if rank == 3 else range(rank)[::-1] for rank in ranks)
        return ", ".join(f"dense<{list(one)}> : tensor<{len(one)}xindex>" for one in orders)

    letter = "z" if operands[0].dtype == complex else "d"
    how = (
        f'call_target_name = "lapack_{letter}{routine}_ffi", backend_config = "", '
        f"operand_layouts = [{layouts(map(tensors.type_of, operands))}], "
        f"result_layouts = [{layouts(results)}]"
    )
    config = ", ".join(f"{key} = {ord(value)} : ui8" for key, value in options.items())
    attributes = f"mhlo.backend_config = {{{config}}}"
    return Case("stablehlo.custom_call", operands, results, how, attributes=attributes)


def lapack(rng):
    for dtype, uplo in itertools.product((float, complex), "LU"):
        a, b = _matrices(rng, dtype), _matrices(rng, dtype)
        matrix, info = tensors.type_of(a), "tensor<2xi32>"
        yield lapack_call("potrf", [a], [matrix, info], uplo=uplo)
        yield lapack_call("getrf", [a[:, ::-1].copy()], [matrix, "tensor<2x3xi32>", info])
        eigh, results = "heevd" if dtype is complex else "syevd", [matrix, of_shape((2, 3)), info]
        yield lapack_call(eigh, [a], results, uplo=uplo, mode="V")
        side, diag, transpose = (rng.choice(list(letters)) for letters in ("LR", "UN", "NTC"))
        options = {"side": side, "uplo": uplo, "diag": diag, "trans_x": transpose}
        yield lapack_call("trsm", [a, b], [matrix], **options)


def others(rng):
    x = rng.normal(size=(3, 4))
    low, high, gaps = rng.integers([[-1], [-1], [0]], 3, (3, 2))
    how = (
        f"edge_padding_low = {ints(low)}, edge_padding_high = {ints(high)}, "
        f"interior_padding = {ints(gaps)}"
    )
    shape = low + high + x.shape + gaps * (np.array(x.shape) - 1)
    yield Case("stablehlo.pad", [x, np.array(rng.normal())], [of_shape(shape)], how)
    how = f"exponent_bits = {rng.integers(2, 9)} : i32, mantissa_bits = {rng.integers(9)} : i32"
    yield Case("stablehlo.reduce_precision", [x], [of_shape(x.shape)], how)
    yield Case("chlo.top_k", [x], [of_shape((3, 2)), of_shape((3, 2), np.int32)], "k = 2 : i64")
    axis = rng.integers(2)
    scale, offset = rng.normal(size=(2, x.shape[axis]))
    results = [*map(tensors.type_of, (x, scale, scale))]
    how = f"epsilon = 0.3 : f32, feature_index = {axis} : i64"
    yield Case("stablehlo.batch_norm_training", [x, scale, offset], results, how)


FAMILIES = {
    family.__name__: family
    for family in (
        elementwise,
        reduce,
        reduce_window,
        gather,
        scatter,
        sort,
        linear_algebra,
        lapack,
        others,
    )
}


def module(cases):
    """Its `@main` takes all their operands, and returns their floating-point results."""
    arguments, lines, results = [], [], []
    for number, case in enumerate(cases):
        names = [f"%x{number}_{n}" for n in range(len(case.operands))]
        types = map(tensors.type_of, case.operands)
        arguments += (f"{name}: {type_}" for name, type_ in zip(names, types, strict=True))
        lines.append(case.line(names, f"%r{number}"))
        results += (
            (f"%r{number}#{n}", t)
            for n, t in enumerate(case.results)
            if t.endswith("f64>") or "complex" in t
        )
    values, types = (", ".join(side) for side in zip(*results, strict=True))
    body = "\n".join(lines)
    return f"func.func @main({', '.join(arguments)}) -> ({types}) {{\n{body}\nreturn {values} : {types}\n}}\n"


def gradient(case, varied=(0,)):
    """Its `@main` takes the varied operands and a seed for the first result."""
    names = [f"%x{n}" for n in range(len(case.operands))]
    types = [tensors.type_of(operand) for operand in case.operands]
    constants = "".join(
        f"{names[n]} = stablehlo.constant {dense.literal(operand, types[n])}\n"
        for n, operand in enumerate(case.operands)
        if n not in varied
    )
    head = ", ".join(f"{names[n]}: {types[n]}" for n in varied)
    given, inputs = (", ".join(side[n] for n in varied) for side in (names, types))
    activity = ", ".join(["#enzyme.activity<enzyme_active>"] * len(varied))
    result = case.results[0]
    return f"""func.func private @f({head}) -> {result} {{
{constants}{case.line(names)}
return %r#0 : {result}
}}
func.func @main({head}, %seed: {result}) -> ({inputs}) {{
%g:{len(varied)} = "enzyme.autodiff"({given}, %seed) <{{fn = @f, activity = [{activity}], ret_activity = [#enzyme.activity<enzyme_activenoneed>]}}> : ({inputs}, {result}) -> ({inputs})
return {", ".join(f"%g#{n}" for n in range(len(varied)))} : {inputs}
}}
"""
