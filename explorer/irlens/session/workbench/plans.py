"""The plan that each of the user's changes leads to, and the text and steps that they change."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from irlens.api.trace import Trace
from irlens.model.program import EDIT
from irlens.pipeline import steps
from irlens.record.stage import StageRecord
from irlens.session.session import Session
from irlens.session.workbench.answers import Editable, Fault, Pipeline, StepChoice, StepRow
from irlens.surveys.experiment import branching, catalogue
from irlens.surveys.experiment.plan import Entry, Plan


def editable(session: Session, stage: str, _version: int = 0) -> Editable:
    """Long constants have their stand-ins. An edit comes back as it was typed."""
    record, trace = session.stage(stage), session.trace
    listed = _listed(record)
    is_typed = _is_the_edit(trace, record)
    text = trace.state.plan.text or "" if is_typed else listed
    faults = []
    for finding in session.findings:
        file, _, line = (finding.source or "").rpartition(":")
        is_here = (
            finding.stage is not None and session.run.stages[finding.stage].base is record.base
        )
        if is_here and finding.line and text.splitlines() == listed.splitlines():
            at = finding.line
        elif is_typed and file == EDIT:
            at = int(line)
        else:
            continue
        faults.append(Fault(line=at, severity=finding.severity, message=finding.message))
    rest = trace.state.family.onwards(trace.state, record, text).running()
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
    return Editable(text=text, digest=digest, faults=faults, rest=len(rest))


def pipeline(session: Session) -> Pipeline:
    plan = session.trace.state.plan
    made = {at: index for index, (at, _) in enumerate(plan.running(), 1)}
    rows = [
        StepRow(
            name=step.name,
            passes=str(step),
            origin=origin,
            on=is_on,
            stage=made.get(at),
            patterns=list(map(steps.pattern_name, steps.patterns(step.first))),
            despite=list(despite),
        )
        for at, (step, origin, is_on, despite) in enumerate(plan.entries)
    ]
    return Pipeline(steps=rows, leftOut=list(plan.left_out))


def edited(trace: Trace, stage: StageRecord, text: str) -> Plan:
    checked = branching.check_text(text, trust=False)
    if _is_the_edit(trace, stage) and trace.state.plan.like:  # which still lends its source lines
        return replace(trace.state.plan, text=checked)
    return trace.state.family.onwards(trace.state, stage, checked)


def rearranged(trace: Trace, chosen: Sequence[StepChoice], left_out: Sequence[str]) -> Plan:
    first = trace.state.family.first.run
    known = {str(entry.step): entry.step for entry in trace.state.plan.entries}

    def entries(one: StepChoice) -> Iterator[Entry]:
        if (origin := one["origin"]) is not None:
            found = [first.steps[origin]]
        elif one.get("typed"):
            added = _added(one["passes"], trace, left_out)
            return (entry._replace(is_on=one["on"]) for entry in added)
        elif one["passes"] in known:
            found = [known[one["passes"]]]
        else:
            found = catalogue.read(one["passes"], trace.state.run, trust=False, exact=True)
        despite = tuple(one.get("despite", ()))
        return (Entry(step, origin, one["on"], despite).within(left_out) for step in found)

    every = tuple(entry for one in chosen for entry in entries(one))
    return replace(trace.state.plan, entries=every, left_out=tuple(left_out))


def with_step_after(trace: Trace, stage: StageRecord, name: str) -> tuple[Plan, int]:
    """The rest of the pipeline follows it. Also gives the stage that the new step makes."""
    plan, cut = trace.state.plan, 0
    if stage.run is not trace.state.run or stage.run.from_dumps:
        plan = trace.state.family.onwards(trace.state, stage, _listed(stage))
    elif stage.index:
        cut = plan.running()[stage.index - 1][0] + 1
    new = _added(name, trace, plan.left_out)
    plan = replace(plan, entries=(*plan.entries[:cut], *new, *plan.entries[cut:]))
    return plan, 1 + sum(at < cut for at, _ in plan.running())


def _added(text: str, trace: Trace, left_out: Sequence[str]) -> Iterator[Entry]:
    """What the user asks for by name runs here, and stays left out of the other steps."""
    asked = set(re.findall(r"[\w-]+", text))
    for step in catalogue.read(text, trace.state.run, trust=False):
        if named := asked & Plan((Entry(step),)).names():
            named.add(step.name)  # for a pattern, also if all pattern steps are left out
        yield Entry(step, despite=tuple(sorted(named))).within(left_out)


def _listed(stage: StageRecord) -> str:
    return "\n".join(stage.listing.lines) + "\n"


def _is_the_edit(trace: Trace, stage: StageRecord) -> bool:
    return trace.state.plan.text is not None and stage is trace.state.run.stages[0]
