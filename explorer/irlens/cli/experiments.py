"""The commands that ask what if: `applicable`, `rewrites`, `find`, `compare` and `versions`."""

from argparse import Namespace

from irlens.api import comparing
from irlens.cli import outputs
from irlens.cli.inputs import open_trace, read_arrays, stage_of
from irlens.model.document import Document, Sentence
from irlens.model.errors import InputError


def applicable(options: Namespace) -> int:
    rows = stage_of(open_trace(options.input, options), options.stage).applicable()
    listed = [{"name": row.name, "kind": row.kind, "ops": row.ops} for row in rows]
    outputs.answer(options, rows.document(), {"applicable": listed})
    return 0


def rewrites(options: Namespace) -> int:
    trace = open_trace(options.input, options)
    chosen = [stage_of(trace, options.stage)] if options.stage else trace.stages
    fired = {stage.index: stage.fired() for stage in chosen if stage.name == "patterns"}
    if not fired:
        raise InputError("Only a step named patterns has rewrites; `irlens stages` lists them.")
    parts = [
        Document(f"Stage {at}:", [counts.document()]) for at, counts in fired.items() if counts
    ]
    steps = [{"index": index, "fired": counts} for index, counts in fired.items()]
    outputs.answer(
        options, Document("", parts or [Sentence("No pattern fired.")]), {"steps": steps}
    )
    return 0


def find(options: Namespace) -> int:
    rows = open_trace(options.input, options).find(options.text)
    stages = [{"index": r.stage.index, "name": r.stage.name, "count": r.count} for r in rows]
    outputs.answer(options, rows.document(), {"stages": stages})
    return 0 if rows else 1


def compare(options: Namespace) -> int:
    """B has A's options, but for those that are given for it alone."""
    own = {name: getattr(options, f"{name}_b") for name in ("pipeline", "engine", "without")}
    of_b = Namespace(**vars(options) | {name: v for name, v in own.items() if v is not None})
    compared = comparing.compare(open_trace(options.input, options), open_trace(options.b, of_b))
    parting: comparing.Pair | None = compared.parting
    document = compared.document()
    if compared.diff and not options.json:
        document.blocks += [Sentence(""), compared.diff.document()]
    if options.values or options.args:
        parting = compared.parting_in_values(*read_arrays(options.args))
        words = str(parting or "Their last stages agree on every input that was tried.")
        document.blocks += [Sentence(""), Sentence(words)]
    place = parting and [{"index": stage.index, "name": stage.name} for stage in parting]
    outputs.answer(options, document, {"parting": place})
    return 1 if parting else 0


def versions(options: Namespace) -> int:
    rows = open_trace(options.input, options, with_args=True).versions()
    listed = [
        {"release": r.release, "status": r.status, "findings": [f.as_json() for f in r.findings]}
        for r in rows
    ]
    outputs.answer(options, rows.document(), {"releases": listed, "verdict": rows.summary})
    statuses = {row.status for row in rows}
    return 1 if "fails" in statuses else 0 if "passes" in statuses else 2
