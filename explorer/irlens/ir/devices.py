"""How many devices a module is written for."""

import math
import re

from irlens.ir.syntax import STRING


def device_count(text: str) -> int:
    """How many devices a module's text needs."""
    if "sharding" not in text and "num_partitions" not in text:
        return 1
    counts = [int(n) for n in re.findall(r"mhlo\.num_partitions = (\d+)", text)]
    counts += [
        math.prod(map(int, tiles.split(","))) for tiles in re.findall(r"devices=\[([\d,]+)\]", text)
    ]
    for axes in re.findall(r"\{mesh\[([^\]\n]*)\]", text):
        counts.append(math.prod(map(int, re.findall(r"=(\d+)", axes))))
    for line in re.findall(r"sdy\.mesh[^\n]*?<\[[^\n>]*>", text):
        counts.append(math.prod(map(int, re.findall(rf"{STRING}\s*=\s*(\d+)", line))))
    return max(counts, default=1)
