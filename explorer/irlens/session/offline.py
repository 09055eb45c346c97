"""What an offline page holds: the answers that a kernel would give, made ahead."""

import json
import time
from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise

from irlens.analyses import activity
from irlens.api.trace import Trace
from irlens.model.errors import EngineError
from irlens.model.table import NONE
from irlens.record import source_files
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.render import drawing, overlays
from irlens.report.privacy import Scrubber
from irlens.session import checkpointing, source_pane
from irlens.session.answers import Json, Question, key_of, words_of
from irlens.session.session import Session, comes_with_code
from irlens.session.stages import id_of, opens
from irlens.workers import limits

_EXTRAS_SECONDS = 12
"""For what a reader can do without: more graphs, more diffs and the stages inside steps."""
_FIRST_REWRITES = 60
"""As many as the explorer asks for when a pattern step is opened."""


def contents(trace: Trace, scrub: Scrubber) -> Json:
    session = Session(trace)
    session.settle()
    summary, position = session.summary(), session.opening()
    answers: dict[str, Json] = {}
    errors: dict[str, str] = {}

    def answer(question: Question) -> None:
        limits.report("Writing the page")
        found = answers[key_of(question)] = session.ask(*question)
        if question[0] == "code" and not scrub.keeps_paths:
            for places in (found["sources"]["pool"], found["stacks"]["frames"]):
                places[:] = [at and (at[0], at[0], "", *at[3:]) for at in places]

    def answer_in_time(questions: Iterable[Question]) -> bool:
        for question in questions:
            if time.monotonic() > deadline:
                return False
            try:
                answer(question)
            except EngineError as error:
                errors[key_of(question)] = str(error)
                if question[0] == "inner":
                    break
        return True

    for question in _stepping(session, session.run):
        answer(question)
    files = [source_pane.for_page(f, scrub.keeps_paths) for f in source_files.of_run(session.run)]
    answers[key_of(["sources"])] = {"files": files}
    answer(_graph(session.run.stages[position.stage].base))
    if session.run.before_ad:
        answer(["tape"])
        settings = checkpointing.of(trace, scrub.keeps_paths)
        answers[key_of(["checkpointing", summary["measurements"]])] = settings
    if summary["profiles"]:
        answer(["profile", summary["profiles"], summary["lineBlames"]])
    for number, finding in enumerate(summary["findings"]):
        if finding["progress"]:
            case = session.faults.case(session.findings[number], page=scrub)
            answers[key_of(["case", number, finding["progress"]])] = case
        public = words_of(scrub.finding(session.findings[number]))
        summary["findings"][number] = {**finding, **public}

    deadline = time.monotonic() + _EXTRAS_SECONDS
    answer_in_time(_most_useful(session.run))
    answer_in_time(_other_layouts(answers))
    for index, step in enumerate([*summary["stages"], summary["failure"]]):
        if step and opens(session.run, index):
            step["opens"] = answer_in_time(_inside(session, index))
    answer_in_time(_diff(old, new) for old, new in combinations(_distinct(session.run), 2))
    data = {
        "summary": summary,
        "position": position._asdict(),
        "answers": answers,
        "errors": errors,
    }
    return dict(scrub.json(data))


def _distinct(run: Run) -> list[StageRecord]:
    return [stage for stage in run.stages if stage.base is stage]


def _diff(old: StageRecord, new: StageRecord) -> Question:
    return ["diff", id_of(old.base), id_of(new.base)]


def _graph(stage: StageRecord, function: int = NONE) -> Question:
    return ["graph", id_of(stage), function, NONE, NONE, ""]


def _other_layouts(answers: dict[str, Json]) -> list[Question]:
    """For each graph that has two layouts, the one that it is not drawn in."""
    graphs = ((json.loads(key)[:-1], one) for key, one in answers.items() if one.get("hasSweeps"))
    return [
        [*asked[:2], one["function"], *asked[3:], "flow" if one["layout"] == "sweeps" else "sweeps"]
        for asked, one in graphs
    ]


def _stepping(session: Session, run: Run) -> Iterator[Question]:
    for stage in _distinct(run):
        yield from (["code", id_of(stage)], ["links", id_of(stage)], _diff(stage, stage))
        if stage.previous:
            yield _diff(stage.previous, stage)
        for overlay in overlays.REGISTRY:
            if overlay.depends_on == "profile":
                if version := session.trace.state.profiles:
                    yield ["marks", id_of(stage), overlay.name, NONE, version]
            elif overlay.depends_on != "values" and not comes_with_code(overlay):
                yield ["marks", id_of(stage), overlay.name, NONE, len(session.findings)]


def _most_useful(run: Run) -> Iterator[Question]:
    yield from (
        ["activity", id_of(stage)] for stage in _distinct(run) if activity.goes_to_ad(stage)
    )
    if run.before_ad and run.after_ad:
        yield ["rules", id_of(run.before_ad.base)]
    landmarks = [s for s in (run.stages[0], run.before_ad, run.after_ad, run.stages[-1]) if s]
    for old, new in (*pairwise(landmarks), (landmarks[0], landmarks[-1])):
        yield _diff(old, new)
    if run.stages[0].is_sharded and run.final:
        yield ["collectives"]
    yield from map(_graph, _distinct(run))
    if run.before_ad:
        yield ["temporaries"]
    for stage in _distinct(run):
        if len(functions := drawing.functions(stage.table)) > 1:
            yield from (_graph(stage, function) for function in functions.values())


def _inside(session: Session, index: int) -> Iterator[Question]:
    yield ["inner", index, _FIRST_REWRITES]
    yield from _stepping(session, session.inside(index))
