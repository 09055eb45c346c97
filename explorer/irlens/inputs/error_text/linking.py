"""What pass `lower-jit` prints when it cannot make machine code of a kernel and load it."""

import re
from dataclasses import dataclass

HINT = re.compile(
    r"JIT session error: |lookupError |addIRModuleError |Symbol define Error |enzymejitdl"
    r"|jit (?:host detection|creating) error: |^could not convert to LLVM IR"
    r"|could not find binary object in submod",
    re.MULTILINE,
)
"""Each line of such a report holds one of these."""

_ANY_JIT = "JIT session error: "
_OURS = re.compile(r"enzymejitdl|lookupError|Reactant|enzyme_ad|pass manager|__nv_")
_NOT_FOUND = re.compile(r"Symbols not found: \[([^\]]*+)")
_NOT_MADE = re.compile(r"Failed to materialize symbols: \{ \(\w++, \{([^}]*+)")
_ENTRY_POINTS = ("entry", "nv_func_init")


@dataclass(frozen=True)
class LinkError:
    line: int
    """In the paste, counted from 1."""
    words: str
    missing: tuple[str, ...]
    """The symbols that the kernel uses and the process lacks."""
    unmade: tuple[str, ...]
    """The kernel's own symbols that the JIT gave up on, less its entry points."""
    text: str


def find(lines: list[str]) -> LinkError | None:
    """Every program with LLVM's JIT can print a session error, so it needs a sign of ours."""
    said = {number: line for number, line in enumerate(lines, 1) if HINT.search(line)}
    is_anyones = all(_ANY_JIT in line for line in said.values())
    if not said or (is_anyones and not any(map(_OURS.search, lines))):
        return None
    first, text = min(said), "\n".join(said.values())
    unmade = tuple(name for name in _symbols(_NOT_MADE, text) if name not in _ENTRY_POINTS)
    return LinkError(first, said[first], _symbols(_NOT_FOUND, text), unmade, text)


def _symbols(form: re.Pattern[str], text: str) -> tuple[str, ...]:
    lists = (found for line in text.split("\n") for found in form.findall(line))
    names = (name.strip(' "') for found in lists for name in found.split(","))
    return tuple(dict.fromkeys(filter(None, names)))
