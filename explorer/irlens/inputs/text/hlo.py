"""XLA's HLO text, which jaxlib converts to StableHLO."""

import re
from collections.abc import Iterator

from irlens.engine import tools
from irlens.inputs.text import brackets, strings
from irlens.ir import syntax

_START = re.compile(rf"^(?:{strings.OPENED})?[ \t]*+(?:HloModule [\w%]|ENTRY \S++ [({{])", re.M)
_BETWEEN_COMPUTATIONS = re.compile(
    r"$|//|[\w%][\w.\-]*+(?: [\w%][\w.\-]*+)? ?(?:\(.*)?\{$|ENTRY |"
    r'(?:File|Function|Stack)\w++$|\d++ ["{]'
)
_IN_COMPUTATION = re.compile(r"$|//|/\*|[\w%.\- ]++=|[})\]{(]|ROOT\b|%|\w++\[|.*,$")
_INSTRUCTION = re.compile(r"\s*+(?:ROOT )?%?([\w.\-]++) = ")
_METADATA = re.compile(rf',? metadata=\{{(?>{syntax.STRING}|[^{{}}"\n])*+\}}')
_FUSION = re.compile(r" fusion\((.*)\), kind=\w++, calls=")
_NAME_AS_LOCATION = re.compile(r'loc\("([\w.\-]++)"\)')


def is_in(text: str) -> bool:
    return ("HloModule " in text or "ENTRY " in text) and bool(_START.search(text))


def starts(text: str) -> bool:
    return bool(_START.match(text.lstrip()))


def modules(lines: list[str]) -> Iterator[range]:
    """The lines of each HLO module."""
    number = 0
    while number < len(lines):
        if _START.match(lines[number]):
            end = _end(lines, number)
            yield range(number, end)
            number = end
        else:
            number += 1


def _end(lines: list[str], first: int) -> int:
    depth = brackets.depth_change(lines[first])
    has_entry = "ENTRY " in lines[first]
    for number in range(first + 1, len(lines)):
        line = lines[number].strip()
        is_entry = line.startswith("ENTRY ")
        belongs = (_IN_COMPUTATION if depth > 0 else _BETWEEN_COMPUTATIONS).match(line)
        if not belongs or line.startswith("HloModule ") or (is_entry and has_entry):
            return number
        has_entry |= is_entry
        depth += brackets.depth_change(line)
    return len(lines)


def to_stablehlo(text: str, file: str, skipped: int = 0) -> str:
    """An op is located at its instruction's line, unless its metadata names a source file."""
    # XLA locates an op that has no metadata by its instruction's name.
    text = _METADATA.sub(lambda found: found[0] if "source_file=" in found[0] else "", text)
    # StableHLO has no fusions, and a call computes the same.
    text = _FUSION.sub(r" call(\1), to_apply=", text)
    rows = {
        found[1]: row
        for row, line in enumerate(text.split("\n"), skipped + 1)
        if (found := _INSTRUCTION.match(line))
    }

    def located(name: re.Match[str]) -> str:
        if name[1] not in rows:
            return name[0]
        return f'loc("{name[1]}"({syntax.quote(file)}:{rows[name[1]]}:0))'

    return _NAME_AS_LOCATION.sub(located, tools.read_hlo(text))
