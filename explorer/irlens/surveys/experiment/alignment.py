"""Two runs step by step, and where they first part: in their text, or in their values."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel

from irlens.execute import arguments
from irlens.execute.closeness import Noise
from irlens.execute.reference import Difference, EarlierStage
from irlens.execute.runnable import parsed, with_ad
from irlens.execute.samples import Sample
from irlens.ir import generic, syntax
from irlens.model import halving
from irlens.model.errors import InputError, Refused
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.workers import limits


class AlignedStep(NamedTuple):
    """A side that has no step here stays at the stage that it had reached."""

    a: StageRecord
    b: StageRecord
    steps: tuple[str, str]
    """The name of each side's step, or ""."""
    failed: tuple[bool, bool]
    """Whether each side's run ends in that step."""

    @property
    def differs(self) -> bool:
        return self.failed[0] != self.failed[1] or not _same(self.a, self.b)

    @property
    def is_idle(self) -> bool:
        """Whether its step neither changes anything nor fails, on either side."""
        changes = (step and at.changed for step, at in zip(self.steps, self[:2], strict=True))
        return not (any(self.failed) or any(changes))


class ValuesParting(NamedTuple):
    row: AlignedStep
    difference: Difference
    sample: Sample


def rows(a: Run, b: Run, starts: tuple[int, int] | None = None) -> list[AlignedStep]:
    """An experiment that begins at a later stage is set beside the last steps of the other.

    `starts` are the stages that stand side by side first, where that is known.
    """
    a.wait(), b.wait()
    names = [[step.name for step in run.steps] for run in (a, b)]
    pairs: list[tuple[int | None, int | None]] = []
    skipped = starts or (_skipped(a, b), _skipped(b, a))
    ours, theirs = (range(n, len(own)) for n, own in zip(skipped, names, strict=True))
    for part in Indel.opcodes(names[0][skipped[0] :], names[1][skipped[1] :]):
        here, there = slice(part.src_start, part.src_end), slice(part.dest_start, part.dest_end)
        pairs += zip_longest(ours[here], theirs[there])
    at = [run.stages[min(n, len(run.stages) - 1)] for run, n in zip((a, b), skipped, strict=True)]
    found = [AlignedStep(at[0], at[1], (at[0].name, at[1].name), (not a.began, not b.began))]
    for pair in pairs:
        steps, failed = ["", ""], [False, False]
        for side, (run, step) in enumerate(zip((a, b), pair, strict=True)):
            if step is not None and step < len(run.stages) and run.began:
                steps[side], failed[side] = names[side][step], step + 1 == len(run.stages)
                at[side] = run.stages[min(step + 1, len(run.stages) - 1)]
        if any(steps):
            found.append(AlignedStep(at[0], at[1], (steps[0], steps[1]), (failed[0], failed[1])))
    return found


def in_values(aligned: Sequence[AlignedStep], args: Sequence[Any]) -> ValuesParting | None:
    """None if the last stages agree on every input. Else the first row from which they do not."""
    last = aligned[-1]
    for side, stage in zip("AB", last[:2], strict=True):
        if stage.run.final is None:
            raise Refused(f"{side} does not reach the end of its pipeline, so it has no values.")
    wanted = [[one.type for one in arguments.parameters(parsed(stage))] for stage in last[:2]]
    if wanted[0] != wanted[1]:
        ours, theirs = (", ".join(types[:6]) for types in wanted)
        raise InputError(f"Their values cannot be compared: A takes ({ours}), and B ({theirs}).")
    distinct = list({(row.a.base, row.b.base): row for row in aligned[::-1]}.values())[::-1]
    for sample in arguments.for_stage(parsed(last.a), args):
        if found := _difference(last, sample):
            return _first(distinct, sample, found)
    return None


def _first(distinct: list[AlignedStep], sample: Sample, at_end: Difference) -> ValuesParting:
    seen = {len(distinct) - 1: at_end}

    def differs(at: int) -> bool:
        with suppress(Refused):  # a stage that cannot run shows no difference: a later one is named
            if found := _difference(distinct[at], sample):
                seen[at] = found
        return at in seen

    at = halving.boundary(differs, -1, len(distinct) - 1)
    return ValuesParting(distinct[at], seen[at], sample)


def _difference(row: AlignedStep, sample: Sample) -> Difference | None:
    if _same(row.a, row.b):
        return None
    limits.report(f"Running stages {row.a.index} and {row.b.index} on {sample.label}")
    ours, theirs = with_ad(row.a), with_ad(row.b)
    expected, got = (one.execute(sample.arrays).results for one in (ours, theirs))
    reference = EarlierStage(Noise(ours, sample.arrays, expected), "in A it is")
    return reference.confirmed(theirs, got) or reference.undefined(got)


def _skipped(longer: Run, shorter: Run) -> int:
    """How many steps of one run lie before the stage that the other was edited at."""
    extra = len(longer.steps) - len(shorter.steps)
    is_later = shorter.input_name == "edited" or (
        0 < extra < len(longer.stages)
        and not _same(longer.stages[0], shorter.stages[0])
        and _same(longer.stages[extra], shorter.stages[0])
    )
    tail = [step.name for step in longer.steps[max(extra, 0) :]]
    return extra if extra > 0 and is_later and tail == [s.name for s in shorter.steps] else 0


def _same(a: StageRecord, b: StageRecord) -> bool:
    if a.snapshot and b.snapshot:
        if a.snapshot.fingerprint == b.snapshot.fingerprint:
            return True
        is_alike = a.run.compiler != b.run.compiler and a.counts == b.counts
        return is_alike and a.remember(_in_one_spelling) == b.remember(_in_one_spelling)
    return syntax.without_locations(a.text).split() == syntax.without_locations(b.text).split()


def _in_one_spelling(stage: StageRecord) -> str:
    return generic.fingerprint(generic.parts(syntax.in_one_spelling(stage.generic)))
