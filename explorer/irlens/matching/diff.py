"""Two listings side by side, aligned by op."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

from irlens.ir.syntax import STRING, USE, VALUE
from irlens.matching.match import Match, longest_run
from irlens.model.table import NONE, Listing

Span = tuple[int, int]
RowKind = Literal["same", "added", "removed", "changed", "moved"]

_TOKEN = re.compile(rf"{STRING}|{USE}|[\w.+\-]+|\S")
_NAME = re.compile(rf"{VALUE}|[#^][A-Za-z_]+\d*\b(?![.<])|//.*")


class Row(NamedTuple):
    """A line of either listing, or one of each. A moved op has a row where it left and arrived."""

    kind: RowKind
    left: int
    right: int


def align(left: Listing, right: Listing, matched: Match) -> list[Row]:
    left_lines = {key: line for line, key in enumerate(_line_keys(left, None))}
    pairs = [
        (left_lines[key], line)
        for line, key in enumerate(_line_keys(right, matched.older))
        if key in left_lines
    ]
    paired_left, paired_right = {a for a, _ in pairs}, {b for _, b in pairs}

    # An op that is not printed shows its change on the line of the op that holds it.
    edited = [how not in ("same", "moved") for how in matched.changes]
    changed_right = {right.starts[op] for op, differs in enumerate(edited) if differs}
    changed_left = {left.starts[op] for op, new in enumerate(matched.newer) if new == NONE}

    rows: list[Row] = []
    next_left = next_right = 0
    for a, b in [*longest_run(pairs), (len(left.lines), len(right.lines))]:
        for line in range(next_left, a):
            rows.append(Row("moved" if line in paired_left else "removed", line, NONE))
        for line in range(next_right, b):
            moved = line in paired_right and line not in changed_right
            rows.append(Row("moved" if moved else "added", NONE, line))
        if a < len(left.lines):
            owner = right.owners[b]
            differs = b in changed_right or a in changed_left
            if not differs and owner != NONE and edited[owner]:
                differs = _masked(left.lines[a]) != _masked(right.lines[b])
            rows.append(Row("changed" if differs else "same", a, b))
        next_left, next_right = a + 1, b + 1

    # An op that both moved and changed is simply gone from its old place.
    arrived = {b for kind, _, b in rows if kind == "added"}
    gone = {a for a, b in pairs if b in arrived}
    return [row._replace(kind="removed") if row.left in gone else row for row in rows]


def _line_keys(listing: Listing, counterparts: list[int] | None) -> Iterator[object]:
    """For each line, a key that the corresponding line of the other listing shares."""
    seen: Counter[object] = Counter()
    for number, (line, owner) in enumerate(zip(listing.lines, listing.owners, strict=True)):
        key: object
        if owner == NONE:
            key = _masked(line)
        else:
            op = owner if counterparts is None else counterparts[owner]
            part = "head" if listing.starts[owner] == number else line.lstrip()[:2]
            key = (op, part) if op != NONE else object()
        seen[key] += 1
        yield key, seen[key]


def _masked(line: str) -> str:
    return _NAME.sub("%", line).strip()


def changed_spans(left: str, right: str, rewired: set[str]) -> tuple[list[Span], list[Span]]:
    """The tokens in which two lines differ. Of value names, only those in `rewired` count."""
    old, new = list(_TOKEN.finditer(left)), list(_TOKEN.finditer(right))
    spans: tuple[list[Span], list[Span]] = [], []

    def words(tokens: list[re.Match[str]]) -> list[str]:
        return ["%" if token[0].startswith("%") else token[0] for token in tokens]

    for run in Indel.opcodes(words(old), words(new)):
        olds, news = old[run.src_start : run.src_end], new[run.dest_start : run.dest_end]
        if run.tag == "equal":
            for before, after in zip(olds, news, strict=True):
                if after[0] in rewired:
                    spans[0].append(before.span())
                    spans[1].append(after.span())
            continue
        for side, tokens in zip(spans, (olds, news), strict=True):
            if tokens:
                side.append((tokens[0].start(), tokens[-1].end()))
    return spans
