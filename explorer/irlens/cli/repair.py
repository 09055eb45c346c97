"""`irlens repair`."""

import json
import shlex
from argparse import Namespace
from pathlib import Path

from irlens.api import waiting
from irlens.api.repair import Repair
from irlens.cli import outputs
from irlens.cli.inputs import open_trace
from irlens.ir import symbols
from irlens.model.errors import InputError
from irlens.model.finding import inert
from irlens.model.table import Table
from irlens.record import saving
from irlens.render.writers import text
from irlens.repair import settings
from irlens.report import lit


def repair(options: Namespace) -> int:
    output = None if options.output is None else outputs.target(options.output, options, ".mlir")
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
    print(said)
    if output and not options.json:
        print(inert("\n".join(["", *_how_to_use(done, output)])))
    return 2 if is_cut_short else int(bool(done.remaining))


def _how_to_use(done: Repair, output: Path) -> list[str]:
    if done.remaining:
        return [f"Wrote {output} with its pipeline. It still has what is listed above."]
    final = "final.mlir" if output.name != "final.mlir" else "compiled.mlir"
    show = f"irlens show {shlex.quote(str(output))} > {final}"
    lines = [f"Wrote {output} with its pipeline. `{show}` writes what that makes of it."]
    run = done.trace.state.run
    if run.program.host == "reactant" and run.final:
        lines.append(_in_julia(run.final.table, final))
    return lines


def _in_julia(table: Table, file: str) -> str:
    name = symbols.symbol(table.ops[symbols.entry(table)]) or "main"
    quoted = json.dumps(name, ensure_ascii=False).replace("$", r"\$")
    call = f'Reactant.Ops.hlo_call(read("{file}", String), args...; func_name={quoted})'
    return (
        f"In Julia, `@jit {call}` calls that; Reactant writes a module's arguments and results "
        "with their axes reversed. Julia was not run."
    )
