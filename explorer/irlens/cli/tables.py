"""The commands that measure a table: `ops` and `bench`."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from irlens.api import op_table
from irlens.api.bench import Bench, settings_for
from irlens.cli import outputs
from irlens.cli.inputs import open_trace, read_arrays
from irlens.model.errors import InputError
from irlens.model.finding import inert
from irlens.render.writers.text import plain
from irlens.surveys.bench import entries, exports, tables


def ops(options: Namespace) -> int:
    only = open_trace(options.input, options) if options.input else None
    table = op_table.ops(only, engine=options.engine, refresh=options.refresh)
    if options.against:
        table = table.compare(op_table.ops(only, engine=options.against, refresh=options.refresh))
    table = table.search(options.search)
    if options.json:
        print(json.dumps({"ops": table.as_json()}, indent=2))
    else:
        print(table.markdown() if options.markdown else table)
    return 0


def bench(options: Namespace) -> int:
    if (options.input is None) == (options.suite is None):
        raise InputError("bench takes either INPUT or --suite NAME.")
    if options.without:
        raise InputError("bench has no use for --without; give a --variant such as DisablePad.")
    if options.threshold is not None and not (options.previous and options.threshold > 0):
        raise InputError("--threshold is a ratio above 0, and needs --previous.")
    paths = [outputs.target(name, options, ".csv", ".json") for name in options.output or ()]
    earlier = exports.read_earlier(Path(options.previous)) if options.previous else None
    settings = settings_for(options.engine, options.backend, options.timeout, options.seconds)
    specs = [*(options.variant or ()), *filter(None, [options.pipeline])] or None
    if options.suite:
        groups = entries.of_suite(
            options.suite, options.size == "full", specs, settings.compiler, settings.backend
        )
    else:
        options.pipeline = "none"
        run, args = open_trace(options.input, options).state.run, read_arrays(options.args)
        groups = [entries.of_module(run, specs, settings.compiler, args)]
    table = Bench(groups, settings)
    changes = None if earlier is None else exports.changes(table, earlier)
    if not options.json:
        print(table)
    for row in table:
        if options.json and row.finding:
            print(inert(f"{row.name}: {row.finding}"), file=sys.stderr)
    for path in paths:
        table.save(path)
    status = 0 if changes is None else _compare(changes, options)
    if options.json:  # last, so that an error's JSON is never a second document
        print(exports.as_text(table, ".json").rstrip())
    return status or (0 if any(row.seconds is not None for row in table) else 2)


def _compare(changes: list[exports.Timings], options: Namespace) -> int:
    """A variant that had a time and now has a fault is past any threshold."""
    print(f"\n{plain(tables.comparison(changes))}", file=sys.stderr if options.json else sys.stdout)
    if options.threshold is None:
        return 0
    if not (known := [change for change in changes if change.previous]):
        raise InputError(
            f"No name in {options.previous} is in these results, so none was compared."
        )
    past = [c.name for c in known if c.ratio is None or c.ratio > options.threshold]
    if past:
        print(
            inert(f"Past the threshold of {options.threshold:g}: {', '.join(past)}"),
            file=sys.stderr,
        )
    return int(bool(past))
