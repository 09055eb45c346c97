"""`irlens repair`."""

import json
import shlex
import sys
from argparse import Namespace
from pathlib import Path

from irlens.api import waiting
from irlens.api.repair import Repair
from irlens.cli import outputs
from irlens.cli.inputs import open_trace
from irlens.enzyme import julia
from irlens.model.errors import InputError, Refused
from irlens.model.finding import inert
from irlens.record import saving
from irlens.render.writers import text
from irlens.repair import handover, settings
from irlens.report import lit


def repair(options: Namespace) -> int:
    output = None if options.output is None else outputs.target(options.output, options, ".mlir")
    for_julia = options.for_julia and outputs.target(options.for_julia, options, ".mlir")
    if options.max_steps is not None and options.max_steps < 1:
        raise InputError(f"--max-steps must be positive, not {options.max_steps}.")
    chosen = settings.checked(options.max_steps, None, options.seconds)
    with waiting.progress(chosen.seconds):
        trace = open_trace(options.input, options, with_args=True)
        done = trace.repair(chosen.max_steps, None, chosen.seconds)
        is_cut_short = not (done.remaining or done.state.outcome.is_complete)
        failure = {"error": done.summary} if is_cut_short else {}
        said = (
            json.dumps(done.as_json() | failure, indent=2)
            if options.json
            else text.for_terminal(done.document())
        )
    if output:
        remarks = [done.summary, *(f"{change.what}." for change in done.changes)]
        saving.write(output, lit.with_header(done.trace.state.run, remarks))
    if for_julia and not (done.remaining or is_cut_short):
        _hand_over(done, for_julia)
    print(said)
    if output and not options.json:
        print(inert("\n".join(["", *_how_to_use(done, output, options)])))
    return 2 if is_cut_short else {"holds": 0, "fails": 1, "unknown": 3}[done.verdict]


def _how_to_use(done: Repair, output: Path, options: Namespace) -> list[str]:
    wrote = f"Wrote {output} with its pipeline."
    if done.remaining:
        return [f"{wrote} It still has what is listed above."]
    final = "final.mlir" if output.name != "final.mlir" else "compiled.mlir"
    show = f"irlens show {shlex.quote(str(output))} > {final}"
    shown = f"{wrote} `{show}` writes what that makes of it."
    if done.trace.state.run.program.host != "reactant" or not done.state.outcome.is_complete:
        return [shown]
    try:
        file = options.for_julia or _hand_over_beside(done, output, options)
    except (InputError, Refused) as why:
        return [shown, str(why)]
    return [
        wrote,
        f"Wrote {file}, which Julia calls on the module's arrays and numbers:",
        *(f"  {line}" for line in julia.calling(file)),
        "That gives a tuple of all its results. Julia was not run. @irlens_repair also handles "
        "nested and mutated arguments.",
    ]


def _hand_over_beside(done: Repair, output: Path, options: Namespace) -> str:
    name = str(output.with_suffix(".for-julia.mlir"))
    _hand_over(done, outputs.target(name, options, ".mlir"))
    return name


def _hand_over(done: Repair, file: Path) -> None:
    with waiting.progress():
        module, unchecked = handover.for_julia(done.trace.state.run)
    saving.write(file, module)
    for note in unchecked if done.verdict == "holds" else ():
        print(inert(f"In {file}, compiled again: {note.message}"), file=sys.stderr)
