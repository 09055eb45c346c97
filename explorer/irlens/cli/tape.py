"""`irlens tape`."""

import json
from argparse import Namespace

from irlens.cli import outputs
from irlens.cli.inputs import open_trace, read_arrays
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
