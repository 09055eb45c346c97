"""What a trace shows through the public interface, as JSON."""

import hashlib
import warnings

FINDING_FIELDS = (
    *("kind", "severity", "message", "op", "pass_name"),
    *("stage", "line", "excerpt", "source", "detail"),
)


def _op(op):
    return {
        "name": op.name,
        "line": op.line,
        "types": list(op.types),
        "source": op.source,
        "history": [step for step, _ in op.history],
        "phase": op.phase,
        "primal": op.primal and op.primal.name,
        "shardings": [s and [list(s.tiles), list(map(list, s.devices))] for s in op.shardings],
    }


def _stage(stage):
    shown = {"name": stage.name, "changed": stage.changed}
    if stage.changed or stage.index == 0:
        shown["text"] = stage.text
        shown["ops"] = [_op(op) for op in stage.ops]
    return shown


def stages(trace):
    """The rewrites of a pattern step are not saved but replayed, so they are left out."""
    return [
        {**_stage(stage), "inner": [_stage(inner) for inner in stage.inner]}
        if stage.name != "patterns"
        else _stage(stage)
        for stage in trace
    ]


def contents(trace):
    landmarks = (trace.before_ad, trace.after_ad, trace.final)
    return {
        "pipeline": trace.pipeline,
        "landmarks": [stage and stage.index for stage in landmarks],
        "findings": [{name: getattr(f, name) for name in FINDING_FIELDS} for f in trace.findings],
        "stages": stages(trace),
    }


def results(trace):
    """Of the final stage, on the arguments that were saved with it."""
    with warnings.catch_warnings(action="error", category=UserWarning):
        return [result.tolist() for result in trace.final.run()]


def _digest(pipeline):
    """The default one has 60,000 characters."""
    return hashlib.sha256(pipeline.encode()).hexdigest()


def _finding(finding):
    inputs = [[array.dtype.name, array.tolist()] for array in finding.inputs or ()]
    return {name: getattr(finding, name) for name in FINDING_FIELDS} | {"inputs": inputs}


def _blame(blame):
    counts = ("added", "removed", "changed", "moved")
    return {
        **{name: getattr(blame, name) for name in ("pass_name", "pattern", "op", "source")},
        "rewrite": [getattr(blame.rewrite, name) for name in counts],
        "fixes": [[fix.title, _digest(fix.pipeline), fix.python, fix.julia] for fix in blame.fixes],
    }


def investigation(trace):
    """What verify and bisect had found when it was saved, and its experiments."""
    return {
        "verified": [_finding(finding) for finding in trace.verified],
        "covered": list(trace.verified.covered),
        "blame": _blame(trace.bisect(trace.verified[0])),
        "experiments": [
            [name, _digest(one.pipeline), one.final.text] for name, one in trace.experiments.items()
        ],
    }
