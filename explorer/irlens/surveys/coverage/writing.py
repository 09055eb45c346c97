"""How to write a probe. One line gives its types, the op's generic form and what feeds it."""

import re
from typing import Any

from irlens.surveys.coverage.probe import Probe

POSITIVE, ABOVE_ONE = (0.2, 0.9), (1.2, 3.0)


def tensor(short: str) -> str:
    """`2x3xf32` as a tensor type; `c64` is a complex element."""
    return f"tensor<{short.replace('c64', 'complex<f32>')}>"


def types(text: str) -> list[str]:
    return [tensor(short) for short in text.split()]


def constant(name: str, value: str, type_: str) -> str:
    return f"%{name} = stablehlo.constant dense<{value}> : {tensor(type_)}"


def region(op: str) -> str:
    """The body of a reduction, or with `compare` that of a comparator."""
    t = tensor("f32")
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
    """`before` defines more values. The `operands` are by default the arguments, then those."""
    arguments, results = map(types, signature.split("->"))
    known = dict(zip("abcdefg", arguments, strict=False))
    known |= {
        line.split()[0][1:]: line.rpartition(" : ")[2].rpartition("-> ")[2] for line in before
    }
    used = operands.split() or list(known)
    text = f'"{op}"({", ".join(f"%{name}" for name in used)})'
    text += f" <{{{properties}}}>" if properties else ""
    text += f" ({', '.join(regions)})" if regions else ""
    text += f" {{{attributes}}}" if attributes else ""
    text += f" : ({', '.join(known[name] for name in used)}) -> ({', '.join(results)})"
    names = ", ".join(f"%r{n}" for n in range(len(results)))
    return Probe(arguments, results, "\n".join([*before, f"{names} = {text}"]), domain, random)


def written(signature: str, body: str) -> Probe:
    """For an op that needs others around it. `<2x3xf32>` in the body is a tensor type."""
    arguments, results = map(types, signature.split("->"))
    return Probe(arguments, results, re.sub(r"(?<![\w>])<(\w*(?:f32|i\d+))>", r"tensor<\1>", body))


def add_alike(probes: dict[str, Probe], prefix: str, names: str, *how: str, **more: Any) -> None:
    """Add a probe for each of `names`, all with the same arguments of `probe`."""
    for name in names.split():
        probes[prefix + name] = probe(prefix + name, *how, **more)


def array(key: str, *numbers: int) -> str:
    return f"{key} = array<i64: {', '.join(map(str, numbers))}>"
