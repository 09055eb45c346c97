"""How many single rewrites get a pattern's name, and whether that pattern alone makes them.

make benchmark NAME=rewrite_names ARGS="path/to/Enzyme-JAX/test/lit_tests [COUNT]"

It takes the first COUNT (50) files, by name, in which a pattern step changes something. Most list
one or two patterns, so each module is also given Enzyme-JAX's whole list. Of each step it takes
the first ten rewrites.

With no folder, it times the naming of all the rewrites that follow AD in the gradient of a
one-layer transformer, against the bare pipeline.
"""

import statistics
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import speed

import irlens
from irlens.pipeline import steps
from irlens.surveys.experiment import pattern_names

_MOST_REWRITES = 10


def outcomes(trace: irlens.Trace) -> Iterator[str]:
    for step in (stage for stage in trace if stage.name == "patterns" and stage.changed):
        inner = step.inner[:_MOST_REWRITES]
        for before, rewrite in zip([trace[step.index - 1], *inner], inner, strict=False):
            if rewrite.pattern is None:
                yield pattern_names.of(rewrite.record) or ""
            elif replays(before, rewrite):
                yield "named, and replays"
            else:
                yield "named, and does not replay"


def replays(before: irlens.Stage, rewrite: irlens.Stage) -> bool:
    """Whether the pattern alone, on the module before, replaces the same ops by the same kinds."""

    def effect(old: irlens.Stage, new: irlens.Stage) -> object:
        old, new = (one.apply(steps.pattern_run([]))[-1] for one in (old, new))
        kinds = [Counter((op.name, op.types) for op in one.ops) for one in (old, new)]
        return kinds[0] - kinds[1], kinds[1] - kinds[0]

    alone = before.apply(rewrite.pattern)
    made = [alone[0], *(alone[1].inner if len(alone) > 1 else ())]
    if any(stage.text == rewrite.text for stage in made[1:]):
        return True
    return effect(before, rewrite) in map(effect, made, made[1:])


def main(folder: Path, wanted: int) -> None:
    whole = next(step for step in irlens.load("module {}\n").steps if "generate-td" in step)
    counts = {"own patterns": Counter[str](), "all patterns": Counter[str]()}
    files = 0
    for file in sorted(folder.rglob("*.mlir")):
        if files == wanted or "generate-td" not in file.read_text():
            continue
        trace = irlens.load(file, timeout=20)
        if own := Counter(outcomes(trace)):
            every = Counter(outcomes(trace[0].apply(whole)))
            counts["own patterns"] += own
            counts["all patterns"] += every
            files += 1
            print(file.name, dict(own), dict(every), flush=True)
    for name, count in counts.items():
        print(f"{files} files, {name}: {dict(count)}")


def cost(file: Path) -> None:
    ratios = []
    for _ in range(3):
        speed.afresh()
        trace = irlens.load(file)
        after_ad = list(trace)[trace.after_ad.index :]
        step = next(stage for stage in after_ad if stage.name == "patterns" and stage.changed)
        ours = speed.timed(lambda step=step: [rewrite.pattern for rewrite in step.inner])
        ratios.append(ours / speed.bare(file, trace.pipeline))
    ops, named = trace[step.index - 1].record.op_count, sum(bool(r.pattern) for r in step.inner)
    print(f"{ops} ops, {len(step.inner)} rewrites, {named} named")
    print(f"naming / bare: {statistics.median(ratios):.0f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:]:
        main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 50)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            cost(speed.transformer(Path(scratch), 1))
