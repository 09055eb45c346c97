"""What verify, bisect and profile found, as an optional part of a saved trace."""

from dataclasses import replace
from typing import get_args

from irlens.analyses.profile import saved as saved_profile
from irlens.checks.run import out_of_memory
from irlens.checks.run.verify import Verification
from irlens.ir import tensors
from irlens.model.finding import Finding
from irlens.record import archive, rewrites
from irlens.record.archive import Json, Members, Opened
from irlens.record.comparison import Comparison
from irlens.repair.investigation import Investigation
from irlens.repair.workarounds import Fix, Workarounds
from irlens.search import symptoms
from irlens.search.bisect import Bisection, Part
from irlens.state.profiling import Profiling
from irlens.state.trace_state import TraceState, less_unexpected


def describe(state: TraceState, home: str, members: Members) -> Json:
    """The manifest's keys. Arrays and modules are added to `members`."""
    keys: Json = {}
    if verified := state.evidence.to_save(state.verification):
        keys["verified"] = {
            "findings": [
                _describe_finding(finding, f"{home}verified/{number}", members)
                for number, finding in enumerate(verified.findings)
            ],
            "marks": verified.marks,
            "covered": verified.covered,
        }
    if bisected := [one for one in list(state.investigations.values()) if one.known]:
        keys["bisected"] = [
            _describe_bisection(one, f"{home}bisected/{number}", members)
            for number, one in enumerate(bisected)
        ]
    if state.profiling:
        keys["profile"] = saved_profile.describe(state.profiling.profiled)
    return keys


def restore(state: TraceState, opened: Opened) -> None:
    state.verification = _verification(opened)
    state.evidence.restore(state.verification and less_unexpected(state.verification))
    state.investigations, state.has_saved_results = _investigations(opened), True
    if "profile" in opened.saved:
        final = opened.run.stages[-1]
        op_count = final.op_count if final.snapshot else None
        profiled = saved_profile.restored(opened.saved["profile"], op_count)
        state.profiling = Profiling(profiled, out_of_memory.finding(final, profiled))
        state.profiles = 1


def _verification(opened: Opened) -> Verification | None:
    if (saved := opened.saved.get("verified")) is None:
        return None
    findings = [
        _finding(fields, f"verified/{number}", opened)
        for number, fields in enumerate(saved["findings"])
    ]
    marks = {int(index): mark for index, mark in saved["marks"].items()}
    if not set(marks.values()) <= {"same", "differs"}:
        raise ValueError("a stage's mark is malformed")
    return Verification(findings, marks, list(map(archive.text, saved["covered"])))


def _investigations(opened: Opened) -> dict[Finding, Investigation]:
    found = {}
    for number, saved in enumerate(opened.saved.get("bisected", ())):
        folder = f"bisected/{number}"
        finding = _finding(saved["finding"], folder, opened)
        bisection = Bisection(
            archive.text(saved["words"]),
            pass_name=_optional_text(saved["pass_name"]),
            patterns=tuple(map(archive.text, saved["patterns"])),
            op=_optional_text(saved["op"]),
            source=_optional_text(saved["source"]),
            rewrite=saved["rewrite"] and _rewrite(saved["rewrite"], folder, opened),
            part=saved["part"] if saved.get("part") in get_args(Part) else None,
        )

        found[finding] = Investigation(opened.run, finding, symptoms.of(finding, opened.run))
        found[finding].known = bisection
        if saved["fixes"] is not None:
            fixes = [_fix(fix, opened) for fix in saved["fixes"]]
            found[finding].known_workarounds = Workarounds(
                fixes, _optional_text(saved["without_fix"])
            )
    return found


def _describe_finding(finding: Finding, folder: str, members: Members) -> Json:
    arrays = finding.inputs
    for number, array in enumerate(arrays or ()):
        members[f"{folder}/inputs/{number}"] = array.tobytes()
    return {
        **archive.describe_finding(finding, folder, members),
        "cause": finding.cause,
        "signal": finding.signal,
        "function": finding.function,
        "inputs": None if arrays is None else list(map(tensors.type_of, arrays)),
    }


def _finding(fields: Json, folder: str, opened: Opened) -> Finding:
    finding = opened.reader.finding(fields, folder, opened.run)
    if fields["inputs"] is None:
        return finding
    arrays = (
        archive.read_array(type_, opened.reader.members[f"{folder}/inputs/{number}"])
        for number, type_ in enumerate(fields["inputs"])
    )
    return replace(finding, inputs=tuple(arrays))


def _describe_bisection(investigation: Investigation, folder: str, members: Members) -> Json:
    bisection, workarounds = investigation.known, investigation.known_workarounds
    assert investigation.finding and bisection
    return {
        "finding": _describe_finding(investigation.finding, folder, members),
        "words": bisection.words,
        "pass_name": bisection.pass_name,
        "patterns": bisection.patterns,
        "part": bisection.part,
        "op": bisection.op,
        "source": bisection.source,
        "rewrite": bisection.rewrite and _describe_rewrite(bisection.rewrite, folder, members),
        "fixes": workarounds and list(map(vars, workarounds.fixes)),
        "without_fix": workarounds and workarounds.why_none,
    }


def _describe_rewrite(rewrite: Comparison, folder: str, members: Members) -> Json:
    replay = rewrite.new.run
    assert replay.outer is not None
    stages = [
        archive.describe_stage(stage, f"{folder}/{stage.index}", members) for stage in replay.stages
    ]
    return {"outer": replay.outer.index, "stages": stages}


def _rewrite(saved: Json, folder: str, opened: Opened) -> Comparison:
    """A step's first rewrite has one stage: the one before it is the step's input."""
    outer = opened.run.stages[saved["outer"]]
    snapshots = opened.reader.snapshots(saved["stages"], folder, outer)
    replay = rewrites.as_run(outer, snapshots)
    opened.reader.add_listings(replay, folder)
    *_, old, new = outer, *replay.stages
    return Comparison(old, new)


def _fix(fields: Json, opened: Opened) -> Fix:
    opened.reader.check_pipeline(fields["pipeline"])
    title, pipeline, python = (
        archive.text(fields[name]) for name in ("title", "pipeline", "python")
    )
    return Fix(title, pipeline, python, _optional_text(fields["julia"]), opened.run.program.host)


def _optional_text(value: object) -> str | None:
    return None if value is None else archive.text(value)
