"""Apply upgrade rules one parser error at a time. Text that parses is never touched."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from irlens.engine.compiler import Compiler
from irlens.enzyme import diagnostics
from irlens.inputs import safety
from irlens.inputs.upgrade import edits, rules
from irlens.inputs.upgrade.rules import UpgradeRule
from irlens.ir import literals
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.program import Program
from irlens.model.table import INPUT_FILE
from irlens.model.words import plural

_MOST_STEPS = 200


class _Attempt(NamedTuple):
    text: str
    message: str | None
    """The parser's first error; None if it has none."""
    line: int
    """0 if the error names an op's own location, as a verifier's does."""
    offset: int
    notes: tuple[Finding, ...] = ()


def upgraded(program: Program, compiler: Compiler, seconds: float | None) -> Program:
    """The program as far as it can be upgraded, with a note for each change beyond spelling."""
    table = list(rules.RULES)
    if program.as_text.allows_unregistered:
        table.append(rules.UNREGISTERED)
    upgrader = _Upgrader(table, compiler, seconds, program.file or "")
    attempt = upgrader.parse(program.text)
    for _ in range(_MOST_STEPS):
        if attempt.message is None or (better := upgrader.advance(attempt)) is None:
            break
        attempt = better
    if attempt.text != program.text and not program.is_trusted:
        # The check of the text as it was given could not read what is only now a string.
        safety.check_module(attempt.text, program.file or program.title)
    if compiler.program and diagnostics.kind_of(attempt.message or "") == "unknown-dialect":
        return _in_generic_form(program, seconds)
    return replace(program, text=attempt.text, notes=program.notes + attempt.notes)


def _in_generic_form(program: Program, seconds: float | None) -> Program:
    """An opt tool reads any dialect in generic form, and the wheel may be able to print that."""
    newer = upgraded(program, Compiler(), seconds)
    _, captured = Compiler().capture(newer.text, seconds=seconds)
    if captured is None:
        return program
    text = literals.restore(captured.snapshot.text, captured.literals)
    message = "The module was put in generic form, because this compiler lacks one of its dialects."
    return replace(
        newer, text=text, notes=(*newer.notes, Finding(Kind.SYNTAX_UPGRADE, "note", message))
    )


class _Upgrader:
    def __init__(
        self, table: Sequence[UpgradeRule], compiler: Compiler, seconds: float | None, file: str
    ) -> None:
        self._table, self._compiler, self._seconds, self._file = table, compiler, seconds, file
        self._tries = _MOST_STEPS * 3

    def parse(self, text: str) -> _Attempt:
        outcome = self._compiler.run(text, (), seconds=self._seconds)
        outcome.raise_if_killed()
        errors = diagnostics.errors(outcome.log)
        if outcome.status == "ok" or not errors:
            return _Attempt(text, None if outcome.status == "ok" else "", 0, 0)
        first = errors[0]
        line = next((at.line for at in first.positions if at.file == INPUT_FILE), 0)
        lines = text.split("\n", line)[:line]
        left = lines[-1].encode()[: max(0, first.column - 1)] if lines else b""
        column = len(left.decode(errors="ignore"))
        return _Attempt(
            text, first.message, line, sum(map(len, lines[:-1])) + len(lines[:-1]) + column
        )

    def advance(self, stuck: _Attempt, depth: int = 0) -> _Attempt | None:
        """Get the parser past the line where it is stuck, which may take several rules."""
        for rule, changes in self._proposals(stuck):
            self._tries -= 1
            if self._tries < 0:
                break
            text = edits.apply(stuck.text, changes)
            notes = (*stuck.notes, self._note(rule, stuck, changes)) if rule.why else stuck.notes
            attempt = self.parse(text)._replace(notes=notes)
            # Only the verifier starts with an op's name, and it runs after the parser is through.
            verified = (attempt.message or "").startswith("'") or not stuck.line
            moved_on = attempt.line != stuck.line or (verified and attempt.message != stuck.message)
            if attempt.message is None or (moved_on and not self._broke(attempt, stuck, changes)):
                return attempt
            if depth < 12 and not moved_on and (further := self.advance(attempt, depth + 1)):
                return further
        return None

    def _broke(self, attempt: _Attempt, stuck: _Attempt, changes: list[edits.Edit]) -> bool:
        """Whether the parser now stumbles, for no known reason, on what was just written."""
        message = attempt.message or ""
        if next(self._proposals(attempt), None) or not message.startswith("expected"):
            return False
        spans = (
            (stuck.text.count("\n", 0, e.start), stuck.text.count("\n", 0, e.end))
            for e in changes[:50]
        )
        return any(first < attempt.line <= last + 1 for first, last in spans)

    def _proposals(self, stuck: _Attempt) -> Iterator[tuple[UpgradeRule, list[edits.Edit]]]:
        for rule in self._table:
            if error := re.search(rule.error, stuck.message or ""):
                for changes in rule.fix(edits.ParseError(stuck.text, error, stuck.offset)):
                    if changes:
                        yield rule, changes

    def _note(self, rule: UpgradeRule, stuck: _Attempt, changes: list[edits.Edit]) -> Finding:
        text = stuck.text
        old, new = text.split("\n"), edits.apply(text, changes).split("\n")
        pairs = zip(old, new, strict=False)
        changed = [(n, a.strip(), b.strip()) for n, (a, b) in enumerate(pairs, 1) if a != b]
        line = changed[0][0] if changed else 1
        first = max(sorted(changes)[:2], key=lambda edit: edit.end > edit.start)
        both = text[first.start : first.end], first.text
        skipped = max(0, Prefix.similarity(*both) - 20) if max(map(len, both)) > 60 else 0
        was, now = (("…" if skipped else "") + _short(part[skipped:]) for part in both)
        if not now:
            now = _short(
                " ".join(edit.text for edit in sorted(changes)[:2] if edit.start == edit.end)
            )
        others = f" and on {plural(len(changed) - 1, 'more line')}" if len(changed) > 1 else ""
        action = f"was read as `{now}`" if now else "was left out"
        op = _op_name(new[line - 1], stuck.message or "")
        inside = f" in {op}" if op and op not in now else ""
        return Finding(
            Kind.SYNTAX_UPGRADE,
            "note",
            f"`{was}` {action}{inside} at {PurePath(self._file).name}:{line}{others}: {rule.why}.",
            op=op,
            source=f"{self._file}:{line}",
            detail="\n".join(f"{n} - {a[:400]}\n{n} + {b[:400]}" for n, a, b in changed),
        )


def _op_name(line: str, message: str) -> str | None:
    """The op that the parser's message names if the line holds it, else the line's first op."""
    named = re.match(r"(?:custom op )?'(\w+\.[\w.]+)'", message)
    first = re.match(r'\s*(?:%[^=]*=\s*)?"?([a-z]\w*\.[\w.]+)', line)
    if named and (named[1] in line or not first):
        return named[1]
    return first[1] if first else None


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 60 else text[:59] + "…"
