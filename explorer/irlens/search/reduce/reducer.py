"""Try smaller candidates until none keeps the symptom, or time is up."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from irlens.checks.run import gradients
from irlens.execute import samples
from irlens.execute.watching import WatchedRun
from irlens.ir import generic, symbols
from irlens.ir.draft import Draft
from irlens.model import halving
from irlens.model.errors import Bug, Cancelled, EngineError, InputError, PipelineRefused, Refused
from irlens.model.kinds import Kind
from irlens.model.table import NONE
from irlens.model.words import plural
from irlens.record.stage import StageRecord
from irlens.search import symptoms
from irlens.search.bisect import Bisection
from irlens.search.case import Case, Symptom, source_location
from irlens.search.reduce import cuts, guilty, inputs, shrinks
from irlens.search.reduce.subject import Caller, Subject
from irlens.search.run_symptoms import WrongBatch, WrongRule
from irlens.workers import limits, parallel


class Reduced(NamedTuple):
    case: Case
    finished: bool
    """False if it was stopped, so that a smaller case may exist."""
    tests: int
    untold: int = 0
    """How many of the tests had no answer, because a worker was killed or passed a limit."""
    own_values: int = 0
    """How many elements of the inputs that show the symptom come from the user's arguments."""


def reduce(bisection: Bisection, seconds: float, start: Case | None = None) -> Reduced:
    """`start` is where an earlier reduction was stopped."""
    if bisection.symptom is None or bisection.case is None:
        raise InputError("This finding is not a fault of a module, so there is nothing to reduce.")
    start = start or bisection.nearest or bisection.case
    search = _Search(bisection, bisection.symptom.exploring(start), start)
    stop = threading.Event()
    timer = threading.Timer(seconds, stop.set)
    timer.start()
    try:
        with limits.cancellable(stop):
            search.shrink()
    except (Cancelled, KeyboardInterrupt):
        return search.result(finished=False)
    finally:
        timer.cancel()
    return search.result(finished=True)


def with_fewest_own_values(bisection: Bisection, reduced: Reduced, seconds: float) -> Reduced:
    """For a reduction that was stopped before it came to the inputs."""
    if reduced.finished or not reduced.own_values or bisection.symptom is None:
        return reduced
    search = _Search(bisection, bisection.symptom, reduced.case)
    with limits.deadline(seconds):
        search.make_up_inputs(may_start_again=False)
    return reduced._replace(case=search.best, own_values=search.result(False).own_values)


def _seen(symptom: Symptom, case: Case) -> Case | EngineError | None:
    """A shrunk loop may never end, so one candidate that cannot be told must not end the search."""
    try:
        return symptom.seen_in(case)
    except (PipelineRefused, Refused):
        return None
    except Bug:
        raise
    except EngineError as error:
        return error


class _Search:
    def __init__(self, bisection: Bisection, symptom: Symptom, case: Case) -> None:
        self._bisection, self._symptom = bisection, symptom
        self.best, self.tests, self.untold = case, 0, 0
        self._refuted: set[bytes] = set()
        self._counted: tuple[Case | None, int] = None, 0
        given = bisection.case.inputs if bisection.case and symptom.needs_inputs else ()
        self._own_values: int | None = None if given and not samples.are_generated(given) else 0
        """None while any element of the best case's inputs may come from the user's arguments."""

    def result(self, finished: bool) -> Reduced:
        own = inputs.size(self.best) if self._own_values is None else self._own_values
        return Reduced(self.best, finished, self.tests, self.untold, own)

    def shrink(self) -> None:
        # Only the input is wanted, and the rest of the pipeline may never end.
        wraps = [step for step in self.best.steps if step.is_wrap]
        first = self.best.with_steps(wraps).run().stages[0]
        if first.snapshot is None or not first.op_count:
            self._shrink_lines()
            return
        self._shrink_module(first)
        self.make_up_inputs(may_start_again=True)

    def make_up_inputs(self, may_start_again: bool) -> None:
        """They may be posted in public, so the user's stay only where no others show it."""
        exact, whole = self._bisection.symptom, self._bisection.nearest or self._bisection.case
        if not (exact and whole and exact.needs_inputs):
            return
        if self._own_values is None and self.best.inputs:
            if made := inputs.made_up(exact, self.best):
                self._take(made, 0)
            elif may_start_again and whole != self.best and (made := inputs.made_up(exact, whole)):
                self._take(made, 0)  # the module was cut to fit the user's values
                self.shrink()
                return
            else:
                inputs.fewer_own(exact, self.best, self._take)
        if self._own_values == 0:
            self.best = inputs.plainer(exact, self.best)
        self.best = inputs.rounded(exact, self.best)

    def _take(self, case: Case, own_values: int) -> None:
        self.best, self._own_values = case, own_values

    def _first(self, cases: Iterable[tuple[Case, Subject | None]]) -> Subject | bool | None:
        """Make the first case that shows it the best. The order, not the timing, decides."""
        for batch in parallel.batches(self._untried(cases)):
            self.tests += len(batch)
            test, asked = partial(_seen, self._symptom), [case for case, _ in batch]
            for (case, subject), shown in zip(
                batch, parallel.each(test, asked, self._symptom.local), strict=True
            ):
                if isinstance(shown, EngineError):
                    self.untold += 1
                elif shown:
                    self.best = shown
                    return subject or True
                self._refuted.add(_key(case))
        return None

    def _untried(
        self, cases: Iterable[tuple[Case, Subject | None]]
    ) -> Iterator[tuple[Case, Subject | None]]:
        offered = {_key(self.best)}
        for case, subject in cases:
            limits.raise_if_cancelled()
            if (key := _key(case)) not in self._refuted and key not in offered:
                offered.add(key)
                yield case, subject

    def _shrink_module(self, stage: StageRecord) -> None:
        subject, start = _subject(stage, self.best, self._symptom), self.best
        suspects = guilty.suspects(stage, self._bisection.op, self._bisection.source)
        keeps_the_guilty = guilty.keeper(stage, self._bisection)
        symptom = self._symptom
        survives = isinstance(symptom, symptoms.Reported) and symptom.kind == Kind.UNRAISED_OP
        clean = survives or symptom.local or symptom.needs_inputs
        strategies: list[Callable[[Subject], Iterator[Subject]]] = [
            partial(cuts.other_functions, suspects=suspects),
            partial(cuts.around_suspects, suspects=suspects),
            cuts.fewer_results,
            cuts.fewer_ops,
            cuts.opened,
            cuts.fewer_carried,
            cuts.bypassed,
            shrinks.fewer_attributes,
            shrinks.smaller_shapes,
            shrinks.plainer_constants,
        ]
        if not isinstance(symptom, WrongRule | WrongBatch):
            strategies.append(partial(shrinks.shorter_pipeline, keep_clean_up=bool(clean)))

        def render(draft: Draft) -> str:
            return stage.whole(draft.text(partial(source_location, stage)))

        def smaller(candidates: Iterator[Subject]) -> Iterator[tuple[Case, Subject]]:
            size = subject.size()
            for candidate in candidates:
                self._report()
                if candidate.size() < size and keeps_the_guilty(candidate):
                    yield candidate.case(start, render, symptom.needs_inputs), candidate

        before = None
        while before != (before := subject.size()):
            for strategy in strategies:
                while isinstance(better := self._first(smaller(strategy(subject))), Subject):
                    subject = better
                    subject.adopt(self.best.inputs)
                    self._report()

    def _report(self) -> None:
        """Of the whole module, as a stage counts. A subject lacks the function that calls it."""
        if self._counted[0] is not self.best:
            self._counted = self.best, generic.op_counts(self.best.program.text).total()
        limits.report(f"Down to {plural(self._counted[1], 'op')}, after {self.tests} tests")

    def _shrink_lines(self) -> None:
        """For text that the compiler does not parse."""

        def shorter() -> Iterator[tuple[Case, None]]:
            lines = self.best.program.text.split("\n")
            for chunk in halving.chunks(range(len(lines))):
                limits.report(f"Down to {len(lines)} lines, after {self.tests} tests")
                kept = (line for number, line in enumerate(lines) if number not in chunk)
                yield self.best.with_text("\n".join(kept)), None

        while self._first(shorter()):
            pass


def _key(case: Case) -> bytes:
    parts = [case.program.text.encode(), case.program.pipeline.encode()]
    return hashlib.sha1(b"\0".join([*parts, *(a.tobytes() for a in case.inputs)])).digest()


def _subject(stage: StageRecord, case: Case, symptom: Symptom) -> Subject:
    table, draft = stage.table, stage.draft()
    entry = symbols.entry(table)
    if entry == NONE:
        holders = (op for op in draft.module.body.ops if op.regions and op.regions[0])
        function = next(holders, draft.module.body.ops[0])
        return Subject(draft, function, Caller("fixed"), case.steps, set(), {})

    caller, varied = Caller(), {}
    wraps = [step for step in case.steps if step.is_wrap]
    for request in gradients.requests(stage):
        if layout := request.derivative and request.derivative.layout:
            varied[request.function] = layout.given if layout.mode == "forward" else layout.derived
            caller = Caller("wrap", layout.mode) if request.op == NONE else caller
    names_functions = any("@" in str(step) or "fn=" in str(step) for step in case.steps)
    public = [
        op for op in symbols.functions(table).values() if not symbols.is_private(table.ops[op])
    ]
    several = len(wraps) > 1 or (len(public) > 1 and not symptom.needs_inputs)
    if several or (names_functions and caller.kind != "wrap"):
        caller = Caller("fixed")
    active = {v for f, at in varied.items() for v in gradients.active_values(table, f, list(at))}

    data = {}
    if symptom.needs_inputs:
        limits.report("Recording the values that show it")
        try:
            seen = WatchedRun(stage, case.inputs).seen
            data = {draft.values[value]: s.arrays[0] for value, s in seen.items() if s.arrays}
        except Refused:
            data = dict(zip(draft.ops[entry].body.arguments, case.inputs, strict=False))
    return Subject(
        draft, draft.ops[entry], caller, case.steps, {draft.values[v] for v in active}, data
    )
