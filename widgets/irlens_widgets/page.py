"""The explorer as one page: the answers that a kernel would give are made ahead and embedded."""

import base64
import contextlib
import gzip
import json
import time
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import Any

from irlens.api.trace import Trace
from irlens.model.errors import EngineError
from irlens.model.table import NONE
from irlens.record.stage import StageRecord
from irlens.render import drawing
from irlens.report.privacy import Scrubber
from irlens.workers import limits
from irlens_widgets import assets, still
from irlens_widgets.answers import FIRST_REWRITES, Answers
from irlens_widgets.wire import Json, key_of

_EXTRAS_SECONDS = 12
"""For what a reader can do without: more graphs, more diffs and the stages inside steps."""

Question = list[Any]


def page_html(trace: Trace, scrub: Scrubber) -> str:
    answers = Answers(trace)
    answers.settle()
    stages = [stage for stage in answers.run.stages if stage.base is stage]
    made: dict[str, Json] = {}

    def answer(question: Question) -> None:
        limits.report("Writing the page")
        made[key_of(question)] = answers.ask(*question)

    for question in _essential(answers, stages):
        answer(question)
    deadline = time.monotonic() + _EXTRAS_SECONDS
    opened = set()
    for index, questions in _extras(answers, stages):
        with contextlib.suppress(EngineError):
            for question in questions:
                if time.monotonic() > deadline:
                    break
                answer(question)
            else:
                opened.add(index)
        if time.monotonic() > deadline:
            break

    summary = answers.summary()
    for entry in summary["stages"]:
        entry["opens"] = int(entry["id"]) in opened
    if summary["failure"]:
        summary["failure"]["opens"] = len(summary["stages"]) in opened
    for number, finding in enumerate(summary["findings"]):
        if finding["progress"]:
            answer(["case", number, finding["progress"]])
        if not scrub.keeps_paths and finding["kind"].startswith(("wrong-", "gradient-")):
            finding["detail"] = None  # the user's own arguments
    for code in (code for key, code in made.items() if key.startswith('["code"')):
        for places in (code["sources"]["pool"], code["stacks"]["frames"]):
            if not scrub.keeps_paths:
                places[:] = [s and (s[0], s[0], "", *s[3:]) for s in places]
    stage, op, view = answers.opening()
    data = {
        "summary": {**summary, "task": None},
        "position": {"stage": stage, "op": op, "view": view},
        "answers": made,
    }
    packed = gzip.compress(json.dumps(scrub.json(data), separators=(",", ":")).encode(), mtime=0)
    return still.templates.get_template("page.html").render(
        title=scrub.text(summary["title"]),
        styles=assets.styles(),
        script=assets.page_module(),
        data=base64.b64encode(packed).decode(),
    )


def _stepping(answers: Answers, stages: list[StageRecord]) -> Iterator[Question]:
    for stage in stages:
        yield from (["code", answers.id(stage)], ["links", answers.id(stage)])
        yield ["diff", answers.id(stage), answers.id(stage)]
        if stage.previous:
            yield ["diff", answers.id(stage.previous.base), answers.id(stage)]


def _essential(answers: Answers, stages: list[StageRecord]) -> Iterator[Question]:
    yield from _stepping(answers, stages)
    opening = answers.run.stages[answers.opening()[0]].base
    yield ["graph", answers.id(opening), NONE, NONE, NONE]


def _extras(
    answers: Answers, stages: list[StageRecord]
) -> Iterator[tuple[int, Iterator[Question]]]:
    """Groups of questions, the most useful first, each with the step that it opens, if any."""
    run = answers.run
    marks = [s.base for s in (run.stages[0], run.before_ad, run.after_ad, run.stages[-1]) if s]
    ids = list(map(answers.id, stages))
    for old, new in (*pairwise(marks), (marks[0], marks[-1])):
        yield NONE, iter([["diff", answers.id(old), answers.id(new)]])
    yield NONE, iter([["collectives"]] * (run.stages[0].is_sharded and run.final is not None))
    yield NONE, (["graph", name, NONE, NONE, NONE] for name in ids)
    for stage in stages:
        functions = drawing.functions(stage.table).values()
        yield (
            NONE,
            (
                ["graph", answers.id(stage), op, NONE, NONE]
                for op in functions
                if len(functions) > 1
            ),
        )

    def inside(index: int) -> Iterator[Question]:
        yield ["inner", index, FIRST_REWRITES]
        yield from _stepping(answers, [s for s in answers.inside(index).stages if s.base is s])

    for index in filter(answers.opens, range(1, len(run.stages) + 1)):
        yield index, inside(index)
    yield NONE, (["diff", old, new] for old, new in combinations(ids, 2))
