"""The spelling of Enzyme up to release 0.0.15 and of Reactant 0.2.280, which read no other."""

import re

from irlens.ir.syntax import STRING, SYMBOL

ACTIVITY = "#enzyme.activity<"
PROBE = f"module attributes {{irlens.probe = {ACTIVITY}enzyme_const>}} {{}}"
_PROPERTIES = re.compile(
    rf"(\benzyme\.\w+\s+{SYMBOL}\s*\([^()]*\)\s*)"  # the op, its function and its operands
    r"<\{?([^{}%]*?)\}?>"  # its properties, with or without braces
    r"(?:\s*\{([^{}]*)\})?(?=\s*:)"  # its other attributes
)

_ENUMS = re.compile(
    rf"{STRING}|#(enzyme(?=\.activity)|enzymexla(?=\.(?:guaranteed|gelu_approximation)))\.(\w+)<"
)
"""Those that were written after the dialect's bracket. The other enums have not changed."""


def older(text: str) -> str:
    """An op's properties join its other attributes, and an enum has its dialect's prefix."""
    text = _PROPERTIES.sub(
        lambda op: f"{op[1]}{{{', '.join(filter(None, op.groups()[1:]))}}}", text
    )
    return _ENUMS.sub(lambda enum: f"#{enum[1]}<{enum[2]} " if enum[1] else enum[0], text)
