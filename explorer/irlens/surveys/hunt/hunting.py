"""The search: rounds of new programs, beside the examination of the last round's suspects.

A round's results are taken in by their order and not by their timing, so that a seed gives the
same programs again.
"""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from irlens.engine.compiler import Compiler
from irlens.model.errors import InputError
from irlens.pipeline import steps
from irlens.pipeline.steps import Step
from irlens.search.run_symptoms import INTERPRETER
from irlens.surveys.hunt import causes, firing
from irlens.surveys.hunt.causes import Caught, Cause
from irlens.surveys.hunt.screening import Sieve
from irlens.surveys.hunt.specimen import Mode, Specimen, any_element, generated
from irlens.surveys.hunt.steering import Maker, Steering
from irlens.workers import limits, parallel

OnCaught = Callable[[Caught, Cause | None], None]
"""It is also given the known cause that is the same, if there is one."""

_BATCHES_EACH = 12
"""In a round, for each core."""
_WATCHED = 0.45
"""The share of batches in which newly fired patterns are looked for."""
_TURNS: tuple[Mode, ...] = ("none", "reverse", "none", "forward", "none", "batch")
_TOGETHER = {"none": 24, "reverse": 12, "forward": 12, "batch": 12}
"""A module is compiled again in halves if it fails, as it more often does with AD."""
_NEEDS = {"reverse": "enzyme", "forward": "enzyme", "batch": "enzyme-batch"}


class _Screened(NamedTuple):
    suspects: list[int]
    fired: dict[str, int]


class _Job(NamedTuple):
    work: Callable[[], Any]
    """It may go to another machine."""
    take_in: Callable[[Any], None]


class Search:
    def __init__(
        self,
        compiler: Compiler,
        pipeline: Sequence[Step],
        mode: Mode | None,
        seed: int,
        header: causes.Header,
    ) -> None:
        self._compiler, self._pipeline, self._header = compiler, list(pipeline), header
        self._modes, self._steering = _modes(mode, pipeline), Steering(seed)
        self.make: Maker = generated
        self._causes: list[Cause] = []
        self._end = 0.0
        self._misread: set[str] = set()
        self._suspects: dict[int, Specimen] = {}
        """Those that wait for their examination, by the number of the program."""
        self.patterns = {name for step in pipeline for name in firing.names(step)}
        self.fired: set[str] = set()
        self.programs = 0
        self.unexamined: list[str] = []
        """Why suspects could not be judged."""

    def run(self, seconds: float, known: Iterable[Cause], on_caught: OnCaught) -> None:
        """`known` causes are from an earlier hunt.

        However short the time, the first round is whole and the last suspects are examined.
        """
        self._causes, self._end = list(known), time.time() + seconds
        batches = parallel.width()
        self._round(batches, on_caught)
        while time.time() < self._end:
            batches = min(2 * batches, _BATCHES_EACH * parallel.width())
            self._round(batches, on_caught)
        self._round(0, on_caught)

    def _report(self) -> None:
        left = self._end - time.time()
        limits.report(f"{left:.0f} s left" if left > 0 else "Examining the last suspects")

    def _round(self, batches: int, on_caught: OnCaught) -> None:
        self._report()
        left_out = {name for cause in self._causes for name in cause.patterns}
        fewer = [steps.without_patterns(left_out, step) for step in self._pipeline]
        sieve = Sieve(self._compiler, fewer, frozenset(self._misread))
        jobs = [self._examination(number, sieve, on_caught) for number in self._suspects]
        jobs += [self._batch(sieve) for _ in range(batches)]
        done = {}
        try:
            for (number, _), result in parallel.as_done(_do, enumerate(job.work for job in jobs)):
                done[number] = result
                self._report()
        finally:
            with limits.shielded():
                for number in sorted(done):
                    jobs[number].take_in(done[number])

    def _batch(self, sieve: Sieve) -> _Job:
        random, pipeline = self._steering.random, sieve.steps
        mode = random.choice(self._modes)
        specimens = self._steering.specimens(self.make, mode, _TOGETHER[mode])
        ends = [n for n, step in enumerate(pipeline, 1) if steps.patterns(step.first)] or [0]
        end = random.choice(_worth_watching(ends, mode)) if random.random() < _WATCHED else 0

        def take_in(screened: _Screened | None) -> None:
            if screened is None:
                return
            self._suspects |= {self.programs + n: specimens[n] for n in screened.suspects}
            self.programs += len(specimens)
            for pattern, number in screened.fired.items():
                self.fired.add(pattern)
                self._steering.reached_a_pattern(specimens[number])

        known, until = frozenset(self.fired), self._end if self.programs else math.inf
        return _Job(partial(_screen, specimens, sieve, pipeline[:end], known, until), take_in)

    def _examination(self, number: int, sieve: Sieve, on_caught: OnCaught) -> _Job:
        specimen = self._suspects[number]

        def take_in(outcome: causes.Outcome) -> None:
            del self._suspects[number]
            caught = outcome.caught
            if outcome.trait and caught and caught.cause.pass_name == INTERPRETER:
                self._misread.add(any_element(outcome.trait))
            elif outcome.trait:
                self._steering.wasted(specimen, outcome.trait)
            self.unexamined += filter(None, [outcome.why_not])
            if caught:
                self.fired.update(self.patterns.intersection(caught.cause.patterns))
                same = caught.cause.among(self._causes)
                self._causes += [] if same else [caught.cause]
                on_caught(caught, same)

        known = tuple(self._causes)
        work = partial(causes.examine, specimen, self._pipeline, sieve, known, self._header)
        return _Job(work, take_in)


def _do(numbered: tuple[int, Callable[[], Any]]) -> Any:
    return numbered[1]()


def _screen(
    specimens: list[Specimen],
    sieve: Sieve,
    head: list[Step],
    known: frozenset[str],
    end: float,
) -> _Screened | None:
    """None if the search's time is over."""
    if time.time() > end:
        return None
    suspects = sieve.suspects(specimens)
    sound = [n for n in range(len(specimens)) if n not in suspects]
    fired = (
        firing.newly_fired([specimens[n] for n in sound], sieve.compiler, head, known)
        if head
        else {}
    )
    return _Screened(suspects, {name: sound[number] for name, number in fired.items()})


def _worth_watching(ends: list[int], mode: Mode) -> list[int]:
    """Of the pattern steps. Without AD the first does most, and the last has some of its own."""
    return [ends[0], ends[0], ends[-1]] if mode == "none" else [ends[0], *ends[1:3]]


def _modes(wanted: Mode | None, pipeline: Sequence[Step]) -> list[Mode]:
    names = {step.name for step in pipeline}
    if steps.WRAP in names:
        raise InputError(f"Pass {steps.WRAP} names one function, so a hunt cannot use it.")
    possible = [mode for mode in _TURNS if mode == "none" or _NEEDS[mode] in names]
    if wanted is None:
        return possible
    if wanted not in _TURNS:
        raise InputError(f"ad is one of none, reverse, forward and batch, not {wanted!r}.")
    if wanted not in possible:
        raise InputError(f"For ad={wanted} the pipeline needs the pass {_NEEDS[wanted]}.")
    return [wanted]
