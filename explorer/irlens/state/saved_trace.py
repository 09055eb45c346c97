"""A trace as one file: its run, its results, and the first run and experiments that it is among."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from irlens.analyses import activity_saved
from irlens.engine.compiler import Compiler
from irlens.inputs.files import File
from irlens.record import archive, saving
from irlens.record.archive import Json, Members, Opened
from irlens.state.family import Family
from irlens.state.trace_state import TraceState
from irlens.surveys.experiment import branching
from irlens.surveys.experiment.plan import Plan
from irlens.workers import parallel

_FIRST = "first/"


def save(state: TraceState, path: Path) -> None:
    """An experiment is saved as the trace itself, so that any reader opens what was asked for."""
    saving.check_target(path, [state.run.program.file])
    members: Members = {}
    keys, first = _describe(state, "", members), state.family.first
    named = _describe_named(state, members)
    if first is state:
        keys |= named
    else:
        keys["plan"] = state.plan.as_json()
        keys["first"] = _describe(first, _FIRST, members) | named
    archive.save(path, state.run.program, keys, members)


def open_saved(file: File, compiler: Compiler, trust: bool) -> TraceState:
    opened = archive.open_saved(file, compiler, trust)
    reader, saved = opened.reader, opened.saved
    with archive.naming_damage(file):
        state = _restored(opened)
        if "first" in saved:
            first = _restored(reader.within(_FIRST).opened(saved["first"]))
            _adopt(first.family, state, _plan(saved["plan"], first.family, reader))
        family, named = state.family, saved.get("first", saved).get("experiments", {})
        for number, (name, fields) in enumerate(named.items()):
            family.named[name] = plan = _plan(fields, family, reader)
            if fields.get("is_this_trace"):
                family.named[name] = state
            elif "trace" in fields:
                own = reader.within(f"experiments/{number}/").opened(fields["trace"])
                family.named[name] = _adopt(family, _restored(own), plan)
    return state


def _describe(state: TraceState, home: str, members: Members) -> Json:
    from irlens.state import saved_results

    findings = state.findings
    work: list[Callable[[], Any]] = [
        partial(archive.describe, state.run, findings, home, members),
        partial(activity_saved.describe, state.run, home, members),
    ]
    keys: Json = parallel.each(operator.call, work, local=True)[0]
    return keys | saved_results.describe(state, home, members)


def _describe_named(state: TraceState, members: Members) -> Json:
    described = {}
    for number, (name, one) in enumerate(list(state.family.named.items())):
        described[name] = (one if isinstance(one, Plan) else one.plan).as_json()
        if one is state:
            described[name]["is_this_trace"] = True
        elif isinstance(one, TraceState) and not _was_stopped(one):
            described[name]["trace"] = _describe(one, f"experiments/{number}/", members)
    return {"experiments": described} if described else {}


def _was_stopped(state: TraceState) -> bool:
    state.run.wait()
    return state.run.outcome is not None and state.run.outcome.status == "cancelled"


def _restored(opened: Opened) -> TraceState:
    state = TraceState(opened.run, opened.findings)
    activity_saved.restore(opened)
    if opened.saved.keys() & {"verified", "bisected", "profile"}:
        from irlens.state import saved_results

        saved_results.restore(state, opened)
    return state


def _plan(fields: Json, family: Family, reader: archive.Reader) -> Plan:
    plan = Plan.from_json(fields, family.first.run)
    reader.check_pipeline(",".join(str(entry.step) for entry in plan.entries))
    if plan.text is not None:
        branching.check_text(plan.text, reader.trust)
    return plan


def _adopt(family: Family, state: TraceState, plan: Plan) -> TraceState:
    """The stage that an edit was made from is gone, but the edit's own ops have its lines."""
    return family.adopt(state, replace(plan, like=state.run.stages[0]) if plan.text else plan)
