"""How Enzyme wrote an activity up to release 0.0.15, which reads no other spelling."""

import re

ACTIVITY = "#enzyme.activity<"
PROBE = f"module attributes {{irlens.probe = {ACTIVITY}enzyme_const>}} {{}}"


def older(text: str) -> str:
    return re.sub(r"#enzyme\.activity<(?=enzyme_)", "#enzyme<activity ", text)
