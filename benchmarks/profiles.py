"""How well a profile finds the line: on the suite, on planted lines, and against another run.

make benchmark NAME=profiles ARGS="[--full] [suite] [planted] [against]"
"""

import argparse
import tempfile
import time
from pathlib import Path

import jax

import irlens
import planted_costs
from irlens.engine import runtimes
from irlens.execute.runnable import Runnable
from irlens.surveys.bench.suite import MODELS
from planted_costs import LARGE, ONCE, SLOW, is_planted

TRIES = 20


def suite_traces(full: bool) -> list[tuple[str, irlens.Trace]]:
    traces = []
    for model in MODELS.values():
        with jax.enable_x64(model.x64):
            title, loss, arguments = model.build(full)
            for ad, direction in ((None, "forward"), ("reverse", "backward")):
                traces.append((f"{title}, {direction}", irlens.trace(loss, *arguments, ad=ad)))
    return traces


def compile_once(trace: irlens.Trace) -> None:
    runtimes.temporaries(Runnable(trace.final.record).lowered.text, 900)


def suite(full: bool, _folder: Path) -> None:
    print("| program | time with a line | buffers at the peak | before the runs, in compiles |")
    traces = suite_traces(full)
    compile_once(traces[0][1])  # so that no figure has the start of a worker in it
    for title, trace in traces:
        profile = trace.profile()
        placed = sum(row.seconds for row in profile if row.source) / profile.seconds
        held = sum(buffer.bytes for buffer in profile.peak if buffer.use != "gaps") / profile.bytes
        started = time.perf_counter()
        trace.profile(run=False)
        planned = time.perf_counter()
        compile_once(trace)
        cost = (planned - started) / (time.perf_counter() - planned)
        print(f"| {title} | {placed:.1%} | {held:.1%} | {cost:.1f} |", flush=True)


def planted(_full: bool, folder: Path) -> None:
    for lines, measure in ((SLOW, "seconds"), (LARGE, "bytes")):
        found = tried = 0
        for program in planted_costs.every(lines):
            trace = program.trace(folder)
            if trace.final is None:
                print(f"{program}: left out. {trace.findings[0].message}")
                continue
            profile = trace.profile(run=measure == "seconds")
            firsts = [
                max(rows, key=lambda row: getattr(row, measure))
                for rows in (profile, profile.lines)
            ]
            assert measure == "seconds" or firsts[0].bytes > 10**7, f"{program} is not large"
            tried += 1
            found += all(is_planted(first.source) for first in firsts)
            if not all(is_planted(first.source) for first in firsts):
                print(f"{program}: the first row is {firsts[0]}, and the first line {firsts[1]}")
        print(f"By {measure}, the planted line is first in {found} of {tried}.", flush=True)


def against(full: bool, folder: Path) -> None:
    def slower(ours: irlens.Trace, theirs: irlens.Trace) -> list[str]:
        lines = ours.profile(against=theirs).lines
        return [line.source for line in lines if line.verdict == "slower"]

    traces = suite_traces(full)
    traces += [(str(one), one.trace(folder)) for one in planted_costs.every(SLOW, ["loop"])]
    traces = [(title, trace) for title, trace in traces if trace.final][:TRIES]
    alarms = [(title, lines) for title, trace in traces if (lines := slower(trace, trace))]
    print(
        f"Against itself, a line is slower in {len(alarms)} of {len(traces)}.", *alarms, flush=True
    )

    shown = others = 0
    programs = planted_costs.every(ONCE)
    for program in programs:
        once, twice = (one.trace(folder) for one in planted_costs.once_and_twice(program))
        lines = slower(twice, once)
        shown += any(map(is_planted, lines))
        others += not all(map(is_planted, lines))
        if not (lines and all(map(is_planted, lines))):
            print(f"{program}: {[Path(line).name for line in lines]}", flush=True)
    print(f"Twice the work is shown in {shown} of {len(programs)}, and another line in {others}.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (suite, planted, against)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--full", action="store_true", help="the suite's full sizes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for part in options.parts:
            parts[part](options.full, Path(name))
