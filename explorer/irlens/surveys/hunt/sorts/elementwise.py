"""Ops that work on each element alone."""

from collections.abc import Iterator
from functools import partial

from irlens.ir import surgery
from irlens.ir.draft import Value
from irlens.surveys.hunt.building import ANY, Node, Sort

_DIRECTIONS = ("EQ", "NE", "LT", "LE", "GT", "GE")
_WITH_A_BRANCH_CUT = ("log", "log_plus_one", "sqrt", "rsqrt", "power")
"""On a cut the sign of a zero decides, so a complex operand of these is an argument."""


def _plain(name: str, arity: int, node: Node) -> Value:
    if node.kind == "c" and name in _WITH_A_BRANCH_CUT:
        return node.emit(name, [node.argument() for _ in range(arity)])
    return node.emit(name, node.operands(*[node.type] * arity))


def _with_a_constant(name: str, node: Node) -> Value:
    pair = [node.operand(), node.some_constant()]
    return node.emit(name, pair[:: node.sketch.choice([1, -1])])


def _by_a_constant(name: str, numbers: tuple[float, ...], node: Node) -> Value:
    return node.emit(name, [node.operand(), node.constant(node.draw.choice(numbers))])


def _sharing(node: Node) -> Value:
    """As in `a * b + a * c` and `(a - b) + b`."""
    names = ["add", "subtract", "multiply", *["divide"] * (node.kind != "i")]
    outer, inner = node.sketch.choices(names, k=2)
    shared = node.operand()

    def side() -> Value:
        return node.emit(inner, [shared, node.operand()][:: node.sketch.choice([1, -1])])

    pair = [side(), side() if node.sketch.random() < 0.6 else shared]
    return node.emit(outer, pair[:: node.sketch.choice([1, -1])])


def _atan2(node: Node) -> Value:
    first = node.argument() if node.sketch.random() < 0.7 else node.constant(1.5)
    return node.emit("atan2", [first, node.operand()])


def _part(name: str, node: Node) -> Value:
    is_complex = node.type.element in ("f32", "f64") and node.sketch.random() < 0.85
    element = f"complex<{node.type.element}>" if is_complex else None
    return node.emit(name, [node.operand(element=element)])


def _complex(node: Node) -> Value:
    part = node.like(element=node.type.element[len("complex<") : -1])
    return node.emit("complex", node.operands(part, part))


def _convert(node: Node) -> Value:
    """A float that no integer can hold has no defined result."""
    element = node.some_element("ffib" + "c" * (node.kind in "fc"))
    if node.kind == "i" and element.startswith("f"):
        return node.emit("convert", [node.argument(node.like(element=element))])
    return node.emit("convert", [node.operand(element=element)])


def _comparison(node: Node) -> Value:
    compared = node.like(element=node.some_element("ffiib"))
    left, right = node.operands(compared, compared)
    if node.sketch.random() < 0.4:
        right = node.some_constant(compared)
    return node.compare(node.draw.choice(_DIRECTIONS), left, right)


def _mask(node: Node) -> Value:
    axis, counted = node.axis(), node.like(element=node.some_element("iiif"))
    iota = node.emit("iota", [], counted, iota_dimension=axis)
    if node.sketch.random() < 0.25:
        shift = node.constant(node.draw.randint(-2, 2), counted)
        iota = node.emit(node.sketch.choice(["add", "multiply"]), [iota, shift], counted)
    pair = [iota, node.constant(node.near_an_end(node.shape[axis]), counted)]
    return node.compare(node.draw.choice(_DIRECTIONS), *pair[:: node.draw.choice([1, 1, -1])])


def _select(node: Node) -> Value:
    how = node.sketch.choice(["any", "any", "scalar", "mask", "mask", "band", "own", "twice"])
    pair = node.operands(node.type, node.type)
    if how in ("mask", "band") and node.rank:
        test = _mask(node)
        if how == "band":
            test = node.emit(node.sketch.choice(["and", "or"]), [test, _mask(node)], test.type)
    elif how == "own" and node.kind != "c":
        test = node.compare(node.draw.choice(_DIRECTIONS), *pair[:: node.draw.choice([1, -1])])
    else:
        test = node.operand(() if how == "scalar" else None, "i1")
    if how == "twice":
        again = node.draw.choice([test, test, node.operand(element="i1")])
        again = node.emit("not", [again], again.type) if node.draw.random() < 0.4 else again
        inner = [pair[0], node.draw.choice([pair[1], node.operand()])]
        pair[0] = node.emit("select", [again, *inner[:: node.draw.choice([1, -1])]])
    return node.emit("select", [test, *pair[:: node.draw.choice([1, -1])]])


def _clamp(node: Node) -> Value:
    bound = node.like(node.sketch.choice([(), None]))
    low, high = (node.constant(node.draw.randint(*span), bound) for span in ((-2, 1), (0, 3)))
    return node.emit("clamp", [low, node.operand(), high])


def _is_finite(node: Node) -> Value:
    return node.emit("is_finite", [node.operand(element=node.some_element("f"))])


def _twins(node: Node) -> Value:
    """Two ops that become equal only once a pattern has run, and so after the pass `cse`."""
    first = node.operand()
    op = node.builder.ops[-1] if node.builder.ops else None
    if op is None or op.results != [first] or not op.operands:
        return first
    inner = {value for block in op.blocks() for value in block.arguments}
    inner |= {value for one in (op, *op.walk()) for value in one.results}
    fresh = {value: Value(value.type) for value in inner}
    twin = surgery.clone(op, lambda value: fresh.get(value, value))
    twin.operands[0] = node.emit("reverse", op.operands[:1], op.operands[0].type, dimensions=[])
    node.builder.ops.append(twin)
    return node.emit("xor" if node.kind == "b" else "multiply", [first, twin.results[0]])


def _each(names: str, arity: int, kinds: str, weight: float) -> Iterator[Sort]:
    return (Sort(partial(_plain, name, arity), kinds, weight) for name in names.split())


SORTS = (
    *_each("add multiply", 2, ANY, 4),
    *_each("subtract", 2, "fci", 3),
    *_each("divide", 2, "fc", 2),
    *_each("maximum minimum", 2, "fib", 1),
    *_each("power", 2, "fc", 0.5),
    *_each("remainder", 2, "f", 0.3),
    *_each("and or xor", 2, "ib", 1),
    *_each("not", 1, "ib", 1),
    *_each("negate", 1, "fci", 2),
    *_each("abs sign", 1, "fi", 0.8),
    *_each("exponential log sqrt tanh", 1, "fc", 0.7),
    *_each("exponential_minus_one log_plus_one rsqrt sine cosine logistic", 1, "fc", 0.3),
    *_each("cbrt tan floor ceil round_nearest_afz round_nearest_even", 1, "f", 0.25),
    *_each("chlo.conj", 1, "c", 2),
    *(Sort(partial(_with_a_constant, name), "fci") for name in ("add", "subtract", "multiply")),
    *(Sort(partial(_with_a_constant, name), "fi", 0.4) for name in ("maximum", "minimum")),
    Sort(partial(_by_a_constant, "divide", (1, 2, 3, -1, -2)), "fci"),
    Sort(partial(_by_a_constant, "remainder", (1, 2, 3, -2)), "fi", 0.4),
    Sort(partial(_by_a_constant, "power", (0, 1, 2, 3, -1, -2, 0.5, -0.5)), "f"),
    *(
        Sort(partial(_by_a_constant, f"shift_{way}", (0, 1, 3)), "i", 0.2)
        for way in ("left", "right_logical", "right_arithmetic")
    ),
    *(Sort(partial(_part, name), "f", 0.7) for name in ("real", "imag", "abs")),
    Sort(_sharing, "fci", 2),
    Sort(_atan2, "f", 0.3),
    Sort(_complex, "c", 1.5),
    Sort(_convert, weight=3),
    Sort(_comparison, "b", 4),
    Sort(_mask, "b", 2, least_rank=1),
    Sort(_select, weight=5),
    Sort(_clamp, "fi", 0.7),
    Sort(_is_finite, "b", 0.5),
    Sort(_twins, weight=4),
)
