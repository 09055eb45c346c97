"""The commands that show or run a stage: `stages`, `show`, `diff`, `graph` and `run`."""

import json
import sys
from argparse import Namespace

import numpy as np

from irlens.cli import outputs
from irlens.cli.inputs import open_trace, read_arrays, stage_of
from irlens.ir import tensors
from irlens.model.finding import inert
from irlens.record import saving
from irlens.render import terminal
from irlens.session.session import Session

_DOT = (".dot", ".gv")


def stages(options: Namespace) -> int:
    trace = open_trace(options.input, options)
    counts = [stage.record.op_count for stage in trace]
    failure = {} if trace.final is not None else {"error": trace.findings[0].in_full}
    if options.json:
        rows = [
            {"index": s.index, "name": s.name, "ops": counts[s.index], "changed": s.changed}
            for s in trace
        ]
        print(json.dumps({"stages": rows, **failure}, indent=2))
    else:
        width = max(len(stage.name) for stage in trace)
        for stage, count, before in zip(trace, counts, [counts[0], *counts], strict=False):
            line = f"{stage.index:>3}  {stage.name:<{width}}  {count:>6} ops"
            if count != before:
                line += f"  {count - before:+}"
            elif stage.changed:
                line += "  changed"
            print(terminal.paint(line, None if stage.changed or not stage.index else "faint"))
    if failure:
        print(inert(f"The run ended here. {failure['error']}"), file=sys.stderr)
    return 0


def show(options: Namespace) -> int:
    session = Session(open_trace(options.input, options, with_args=True))
    stage = stage_of(session.trace, options.stage)
    if options.overlay:
        if {"time", "memory"} & {*options.overlay} and session.trace.profiled is None:
            session.trace.profile(run="time" in options.overlay)
        session.settle()
        record = session.run.stages[stage.index]
        print(terminal.overlaid(record.listing, session.marked(record, options.overlay)))
    else:
        print(terminal.code(stage.text))
    return 0


def diff(options: Namespace) -> int:
    trace = open_trace(options.input, options)
    outputs.show(trace.diff(stage_of(trace, options.a), stage_of(trace, options.b)).document())
    return 0


def graph(options: Namespace) -> int:
    output = None
    if options.output is not None:
        output = outputs.target(options.output, options, ".svg", *_DOT)
    stage = stage_of(open_trace(options.input, options), options.stage)
    drawn = stage.graph(options.function, limit=options.limit, layout=options.layout)
    if output is None:
        print(drawn.svg)
    else:
        saving.write(output, drawn.dot if output.suffix.lower() in _DOT else drawn.svg)
    if drawn.left_out:
        print(f"{drawn.left_out} nodes are not drawn; --limit shows more.", file=sys.stderr)
    return 0


def run(options: Namespace) -> int:
    from irlens.execute import naming, running

    output = None if options.output is None else outputs.target(options.output, options, ".npz")
    stage = stage_of(open_trace(options.input, options), options.stage).record
    results, notes = running.run(stage, read_arrays(options.args), options.backend)
    if not options.args and not stage.run.program.arguments:
        notes.append("No --args were given, so any arguments are seeded random values.")
    for note in notes:
        print(inert(note), file=sys.stderr)
    if output:
        with saving.replacing(output) as file:
            np.savez(file, *results)
    else:
        names = naming.results(stage.run.stages[0])
        for number, array in enumerate(results):
            name = f" ({inert(names[number])})" if number in names else ""
            print(f"result {number}{name}, {tensors.type_of(array)}:\n{array}")
    return 0
