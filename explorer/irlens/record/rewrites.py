"""The single rewrites of a pattern step.

The greedy driver can be told to stop after N rewrites, but it counts them for each function and
each sweep over it. So a step is cut into sweeps, and each sweep is replayed from its start.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, cast

from irlens.ir import symbols
from irlens.model.snapshot import Snapshot
from irlens.pipeline import steps
from irlens.pipeline.steps import Step
from irlens.record import scripts
from irlens.record.run import Run
from irlens.record.scripts import SCRIPTED, Script, Trial
from irlens.record.stage import StageRecord
from irlens.workers import limits, parallel

_MOST_SWEEPS = 30
_FEWEST_IN_A_RUN = 3
"""Of trials. Starting the compiler costs more than so many do."""
_MOST_IN_A_RUN = 48
_MOST_AHEAD = 12
"""Of the rewrites that each core replays before it is known whether the sweep has so many."""


class Sweep(NamedTuple):
    start: StageRecord
    script: Script
    """Makes the whole sweep."""
    end: Snapshot | None
    """None if the compiler fails in it."""
    on_copies: bool = False
    """Whether it is known to end the same on a copy, so that one compiler run can make many trials.

    A copy may list a value's users in another order, which the driver follows.
    """

    def text(self, rewrites: int) -> str:
        return self.script._replace(rewrites=rewrites).into(self.start)

    def after(self, rewrites: int) -> Snapshot | None:
        run = self.start.run
        if rewrites == 0:
            return self.start.base.snapshot
        outcome, captured = run.compiler.capture(self.text(rewrites), SCRIPTED, run.seconds)
        outcome.raise_if_killed()
        run.literals.update(captured.literals if captured else {})
        return captured.snapshot if captured else None

    def up_to(self, number: int, patterns: Iterable[str]) -> Trial:
        """Its first rewrites, with only these of its patterns."""
        chosen = set(patterns)
        kept = [one for one in self.script.patterns if one in chosen]
        return [self.script._replace(patterns=kept, rewrites=number)] if number else []

    def results(self, trials: Sequence[Trial], to_keep: bool = False) -> list[Snapshot | None]:
        """What each makes of the sweep's start, or None if the compiler fails in it."""
        share = max(_FEWEST_IN_A_RUN, -(-len(trials) // parallel.width()))
        size = min(share, _MOST_IN_A_RUN) if self.on_copies else 1
        shares = [trials[at : at + size] for at in range(0, len(trials), size)]
        done = parallel.each(lambda some: self._in_turn(some, to_keep), shares, local=True)
        return [one for some in done for one in some]

    def _in_turn(self, trials: Sequence[Trial], to_keep: bool) -> list[Snapshot | None]:
        made: list[Snapshot | None] = []
        while len(made) < len(trials):
            if self.on_copies:
                made += scripts.on_copies(self.start, trials[len(made) :], to_keep)
            if len(made) < len(trials):
                made.append(self._alone(trials[len(made)]))
        return made

    def _alone(self, trial: Trial) -> Snapshot | None:
        stage = self.start
        for script in trial:
            if (module := Sweep(stage, script, None).after(script.rewrites)) is None:
                return None
            stage = as_run(stage, [module]).stages[0]
        return stage.base.snapshot


class Rewrite(NamedTuple):
    sweep: Sweep
    number: int
    """Its place in the sweep, counted from 1."""
    module: Snapshot
    """After it, with the folding and dead-code removal that led up to it."""


def rewrite_of(stage: StageRecord) -> Rewrite | None:
    """For `remember`. The stages of `inner_run` know theirs."""
    return None


def sweeps(before: StageRecord, patterns: Sequence[str]) -> Iterator[Sweep]:
    """Those that change something. A sweep that would never end is cut short."""
    start, most = before, 20 * before.op_count + 200
    for name, op in symbols.functions(before.table).items():
        for _ in range(_MOST_SWEEPS if op in before.table.blocks_of else 0):
            whole = Sweep(start, Script(patterns, most, function=name), None)
            if (end := whole.after(most)) is None:
                yield whole
                return
            if same(end, start.base.snapshot) and same(whole.after(1), end):
                break
            yield whole._replace(end=end)
            start = as_run(before, [end]).stages[0]


def same(a: Snapshot | None, b: Snapshot | None) -> bool:
    return a is not None and b is not None and a.fingerprint == b.fingerprint


def _rewrites(before: StageRecord, patterns: Sequence[str]) -> Iterator[Rewrite]:
    last = before.base.snapshot
    for one in map(_checked_on_a_copy, sweeps(before, patterns)):
        for number, state in _states(one):
            if state is None:
                return
            if not same(state, last):
                yield Rewrite(one, number, state)
            last = state
            if same(state, one.end):
                break


def _checked_on_a_copy(sweep: Sweep) -> Sweep:
    ends = scripts.on_copies(sweep.start, [[sweep.script]], to_keep=False) if sweep.end else []
    return sweep._replace(on_copies=any(same(end, sweep.end) for end in ends))


def _states(sweep: Sweep) -> Iterator[tuple[int, Snapshot | None]]:
    numbers = iter(range(1, sweep.script.rewrites + 1))
    ahead = _FEWEST_IN_A_RUN if sweep.on_copies else 1
    while batch := list(islice(numbers, ahead * parallel.width())):
        trials = [[sweep.script._replace(rewrites=number)] for number in batch]
        yield from zip(batch, sweep.results(trials, to_keep=True), strict=True)
        ahead = min(2 * ahead, _MOST_AHEAD) if sweep.on_copies else 1


def inner_run(run: Run, index: int, most: int | None = None) -> tuple[Run, bool]:
    """The rewrites of the step that makes stage `index`, and whether there are more."""
    if index in run.rewrites:
        return run.rewrites[index], False
    before, found = run.stages[index - 1], []
    patterns = steps.patterns(run.steps[index - 1].first)
    for rewrite in islice(_rewrites(before, patterns), most and most + 1):
        found.append(rewrite)
        limits.report(f"Replaying rewrite {len(found)}")
    inner = as_run(before, [rewrite.module for rewrite in found[:most]])
    for stage, rewrite in zip(inner.stages, found, strict=False):
        stage.know(rewrite_of, cast(Rewrite | None, rewrite))
    if len(found) > len(inner.stages):
        return inner, True
    return run.rewrites.setdefault(index, inner), False


def all_of(run: Run, index: int) -> Run:
    return inner_run(run, index)[0]


def has_rewrites(run: Run, index: int) -> bool:
    """Whether the step that makes stage `index`, or fails to, can be opened into them."""
    if not 0 < index <= min(len(run.steps), len(run.stages)) or run.from_dumps:
        return False
    step, changed = run.steps[index - 1], index == len(run.stages) or run.stages[index].changed
    return changed and step.name == "patterns" and bool(steps.patterns(step.first))


def as_run(before: StageRecord, modules: Sequence[Snapshot], names: Sequence[str] = ()) -> Run:
    assert before.snapshot is not None
    earlier = [before.snapshot, *modules]
    names = names or [_name(a, b) for a, b in zip(earlier, modules, strict=False)]
    program = before.run.program.derived("", "")
    return Run.finished(
        program,
        before.run.compiler,
        [Step(name, ()) for name in names[1:]],
        [replace(module, seconds=0.0) for module in modules],
        seconds=before.run.seconds,
        outer=before,
        input_name=next(iter(names), ""),
        replayed=True,
    )


def _name(before: Snapshot, after: Snapshot) -> str:
    """By what it did, since finding its pattern takes further runs."""
    old, new = Counter(before.counts), Counter(after.counts)
    gone, made = (
        ", ".join(sorted((name.rpartition(".")[2] for name in kinds), key="constant".__eq__)[:3])
        for kinds in (old - new, new - old)
    )
    if gone and made:
        return f"{gone} → {made}"
    if gone:
        return f"remove {gone}"
    return f"add {made}" if made else "rewrite in place"
