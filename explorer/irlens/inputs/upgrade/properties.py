"""Move an op's own attribute out of its `{...}`, where newer parsers no longer take it."""

import re
from collections.abc import Iterator

from irlens.inputs.upgrade.edits import Edit, ParseError, in_code
from irlens.ir import syntax

KEYWORDS = {
    "nonNeg": ("nneg",),
    "isExact": ("exact",),
    "isDisjoint": ("disjoint",),
    "volatile_": ("volatile",),
    "nontemporal": ("nontemporal",),
    "fastmath": ("fastmath<{}>",),
    "fastmathFlags": ("fastmath<{}>",),
    "overflowFlags": ("overflow<{}>",),
    "alignment": ("alignment({})", "alignment = {}"),
    "loop_annotation": ("loop_annotation = {}",),
}
"""Attributes that some ops now spell as a keyword. All others go into `<{...}>`."""

_OP_NAME = re.compile(r"\s*([\w.$]+)")
_LANDMARK = re.compile(rf"{syntax.STRING}|<\{{|[{{(\[]|(?<=\w)<|\s:\s|\n\s*(?:%[^\n=]*=|\}})")


def fix(problem: ParseError) -> Iterator[list[Edit]]:
    text, key = problem.text, problem.error["key"]
    named = _OP_NAME.match(text, problem.offset)
    op = problem.error.groupdict().get("op") or (named[1] if named else "")
    uses = in_code(re.compile(rf'(?<![\w."#!]){re.escape(op)}(?![\w.])'), text) if op else ()
    sites = []
    for found in uses:
        spans = _dictionaries(text, found.end())
        if spans and key in syntax.entries(text[spans[1].start + 1 : spans[1].stop - 1]):
            sites.append((found.end(), *spans, *_take(text[spans[1]], key)))

    for keyword in KEYWORDS.get(key, ()):
        for after_name in (False, True):
            edits = []
            for name_end, properties, attributes, value, rest in sites:
                if key != "loop_annotation":
                    value = re.sub(r"^#[\w.]+<(.*)>$|^(\w+) : \w+$", r"\1\2", value)
                word = keyword.format(value)
                at = name_end if after_name else properties.start
                edits += [Edit(at, at, f" {word} "), Edit(attributes.start, attributes.stop, rest)]
            yield edits

    edits = []
    for _, properties, attributes, value, rest in sites:
        entries = {**syntax.entries(text[properties][2:-2]), key: value}
        moved = f"<{{{syntax.dictionary(entries)}}}> {rest}".rstrip()
        edits.append(Edit(properties.start, attributes.stop, moved))
    yield edits


def _take(dictionary: str, key: str) -> tuple[str, str]:
    """An entry's value, and the dictionary without it."""
    entries = syntax.entries(dictionary[1:-1])
    return entries.pop(key), f"{{{syntax.dictionary(entries)}}}" if entries else ""


def _dictionaries(text: str, position: int) -> tuple[slice, slice] | None:
    """The `<{...}>`, maybe empty, and the `{...}` of the op named just before `position`."""
    properties = None
    while found := _LANDMARK.search(text, position):
        token, position = found[0], found.end()
        if token[0] == '"':
            continue
        end = None if token[0].isspace() else syntax.closing(text, found.start())
        if end is None:
            break
        if token == "{":
            return properties or slice(found.start(), found.start()), slice(found.start(), end)
        if token == "<{":
            properties = slice(found.start(), end)
        position = end
    return None
