"""`irlens tape` and `irlens profile`."""

import json
from argparse import Namespace

from irlens.api import waiting
from irlens.cli import outputs
from irlens.cli.inputs import open_trace, other_run, read_arrays
from irlens.model.errors import InputError


def tape(options: Namespace) -> int:
    if not options.checkpointing and (options.args or options.loop is not None):
        raise InputError("--loop and --args go with --checkpointing.")
    trace = open_trace(options.input, options)
    kept = trace.tape()
    if options.checkpointing:
        measured = kept.checkpointing(*read_arrays(options.args), loop=options.loop or 0)
        outputs.answer(options, measured.document(), measured.as_json())
        return 0
    if kept.bytes is None and not kept:
        errors = (finding.in_full for finding in trace.findings if finding.severity == "error")
        raise InputError(f"{kept.note} {next(errors, '')}".strip())
    if options.json:
        rows = [row.as_json() for row in kept]
        totals = {"bytes": kept.bytes, "xla_bytes": kept.xla_bytes, "note": kept.note or None}
        print(json.dumps({"rows": rows, **totals}, indent=2))
    else:
        outputs.show(kept.document(most=len(kept)))
    return 0


def profile(options: Namespace) -> int:
    trace = open_trace(options.input, options, with_args=True)
    with waiting.progress():
        other = None if options.against is None else other_run(trace, options.against, options)
        done = trace.profile(run=not options.no_run, against=other, backend=options.backend)
    outputs.answer(options, done.document(), done.as_json())
    if done.findings:
        return 1
    return 0 if options.no_run or done.seconds is not None else 2
