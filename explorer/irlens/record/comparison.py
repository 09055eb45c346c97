"""The diff of two stages: one model for the terminal, the notebook and the explorer."""

from collections import Counter
from collections.abc import Iterator

from irlens.ir import literals
from irlens.matching import diff
from irlens.matching.diff import Row, Span
from irlens.model.table import NONE
from irlens.record import history
from irlens.record.stage import StageRecord


class Comparison:
    def __init__(self, old: StageRecord, new: StageRecord) -> None:
        self.old, self.new = old, new
        self.match = history.match_across(old, new)
        self.rows = diff.align(old.listing, new.listing, self.match)

    def counts(self) -> dict[str, int]:
        """How many ops were added, removed, changed or only moved."""
        changes = Counter(self.match.changes)
        stayed = {op for _, op in self.match.in_order}
        moved = (op for op, how in enumerate(self.match.changes) if how == "same")
        return {
            "added": changes["added"],
            "removed": self.match.newer.count(NONE),
            "changed": changes["changed"] + changes["rewired"],
            "moved": changes["moved"] + sum(op not in stayed for op in moved),
        }

    def texts(self, row: Row) -> tuple[str, str]:
        left = "" if row.left == NONE else self.old.listing.lines[row.left]
        right = "" if row.right == NONE else self.new.listing.lines[row.right]
        return literals.abridge(left), literals.abridge(right)

    def spans(self, row: Row) -> tuple[list[Span], list[Span]]:
        """The changed tokens of a changed row."""
        op = self.new.listing.owners[row.right]
        rewired: set[str] = set()
        if op != NONE and (was := self.match.older[op]) != NONE:
            old, new = self.old.table, self.new.table
            for a, b in zip(old.ops[was].operands, new.ops[op].operands, strict=False):
                before, after = old.values[a], new.values[b]
                if self.match.older[after.op] != before.op or before.position != after.position:
                    rewired.add(self.new.value_names[b])
        return diff.changed_spans(*self.texts(row), rewired)

    def unified(self, context: int = 3) -> Iterator[tuple[str, str]]:
        """Each line with its sign: ` `, `-`, `+`, `<` and `>` for a move, or `@` for a heading."""
        differing = [i for i, row in enumerate(self.rows) if row.kind != "same"]
        shown = sorted({j for i in differing for j in range(i - context, i + context + 1)})
        last = -2
        for index in (i for i in shown if 0 <= i < len(self.rows)):
            row = self.rows[index]
            if index != last + 1:
                sides = (f"{s}{n + 1}" for s, n in zip("-+", row[1:], strict=True) if n != NONE)
                yield "@", f"@ {' '.join(sides)} @@"
            last = index
            left, right = self.texts(row)
            if row.kind == "same":
                yield " ", right
                continue
            if row.left != NONE:
                yield "<" if row.kind == "moved" else "-", left
            if row.right != NONE:
                yield ">" if row.kind == "moved" else "+", right
