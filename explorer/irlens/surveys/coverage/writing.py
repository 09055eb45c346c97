"""How to write a probe. One line gives its types, the op's generic form and what feeds it."""

import re

from irlens.ir import syntax
from irlens.surveys.coverage.probe import Probe

POSITIVE, ABOVE_ONE = (0.2, 0.9), (1.2, 3.0)


def tensor(short: str) -> str:
    """`2x3xf32` as a tensor type; `c64` is a complex element."""
    return f"tensor<{short.replace('c64', 'complex<f32>')}>"


def types(text: str) -> list[str]:
    return [tensor(short) for short in text.split()]


def constant(name: str, value: str, type_: str) -> str:
    return f"%{name} = stablehlo.constant dense<{value}> : {tensor(type_)}"


def region(op: str, type_: str = "f32") -> str:
    """The body of a reduction, or with `compare` that of a comparator."""
    t = tensor(type_)
    result, how = (tensor("i1"), "GT, ") if op == "compare" else (t, "")
    return (
        f"{{\n^bb0(%p: {t}, %q: {t}):\n  %s = stablehlo.{op} {how}%p, %q : ({t}, {t}) -> {result}\n"
        f"  stablehlo.return %s : {result}\n}}"
    )


def probe(
    op: str,
    signature: str,
    properties: str = "",
    *,
    operands: str = "",
    before: tuple[str, ...] = (),
    regions: tuple[str, ...] = (),
    attributes: str = "",
    domain: tuple[float, float] = (-0.9, 0.9),
    random: bool = False,
) -> Probe:
    """`operands` lists names where they are not just the arguments; `before` defines the others."""
    arguments, results = map(types, signature.split("->"))
    known = dict(zip("abcdefg", arguments, strict=False))
    used = operands.split() or list(known)
    known |= {
        line.split()[0][1:]: line.rpartition(" : ")[2].rpartition("-> ")[2] for line in before
    }
    text = f'"{op}"({", ".join(f"%{name}" for name in used)})'
    text += f" <{{{properties}}}>" if properties else ""
    text += f" ({', '.join(regions)})" if regions else ""
    text += f" {{{attributes}}}" if attributes else ""
    text += f" : ({', '.join(known[name] for name in used)}) -> ({', '.join(results)})"
    names = ", ".join(f"%r{n}" for n in range(len(results)))
    return Probe(arguments, results, "\n".join([*before, f"{names} = {text}"]), domain, random)


def written(signature: str, body: str, domain: tuple[float, float] = (-0.9, 0.9)) -> Probe:
    """For an op that needs others around it. `<2x3xf32>` in the body is a tensor type."""
    arguments, results = map(types, signature.split("->"))
    return Probe(
        arguments, results, re.sub(r"(?<![\w>])<(\w*(?:f32|i\d+))>", r"tensor<\1>", body), domain
    )


def alike(
    dialect: str, names: str, signature: str, properties: str = "", **more: object
) -> dict[str, Probe]:
    ops = (f"{dialect}.{name}" for name in names.split())
    return {op: probe(op, signature, properties, **more) for op in ops}  # type: ignore[arg-type]


def array(key: str, *numbers: int) -> str:
    items = ", ".join(map(str, numbers))
    return syntax.dictionary({key: f"array<i64: {items}>" if numbers else "array<i64>"})
