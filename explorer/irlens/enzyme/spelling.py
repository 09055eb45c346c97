"""How Enzyme wrote an AD op up to release 0.0.15, which reads no other spelling."""

import re

from irlens.ir.syntax import SYMBOL

ACTIVITY = "#enzyme.activity<"
PROBE = f"module attributes {{irlens.probe = {ACTIVITY}enzyme_const>}} {{}}"
_PROPERTIES = re.compile(
    rf"(\benzyme\.\w+\s+{SYMBOL}\s*\([^()]*\)\s*)"  # the op, its function and its operands
    r"<\{?([^{}%]*?)\}?>"  # its properties, with or without braces
    r"(?:\s*\{([^{}]*)\})?(?=\s*:)"  # its other attributes
)


def older(text: str) -> str:
    """An op's properties join its other attributes, and each activity has the dialect's prefix."""
    text = _PROPERTIES.sub(
        lambda op: f"{op[1]}{{{', '.join(filter(None, op.groups()[1:]))}}}", text
    )
    return re.sub(r"#enzyme\.activity<(?=enzyme_)", "#enzyme<activity ", text)
