"""`irlens tape`."""

import json
from argparse import Namespace

from irlens.cli.inputs import open_trace
from irlens.model.errors import InputError


def tape(options: Namespace) -> int:
    trace = open_trace(options.input, options)
    kept = trace.tape()
    if kept.bytes is None and not kept:
        errors = (finding.message for finding in trace.findings if finding.severity == "error")
        raise InputError(f"{kept.note} {next(errors, '')}".strip())
    if options.json:
        rows = [row.as_json() for row in kept]
        totals = {"bytes": kept.bytes, "xla_bytes": kept.xla_bytes, "note": kept.note or None}
        print(json.dumps({"rows": rows, **totals}, indent=2))
    else:
        print(kept._text(len(kept)))
    return 0
