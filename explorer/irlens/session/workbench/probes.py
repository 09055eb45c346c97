"""Questions about one run that take further runs of the compiler, and so wait to be asked."""

from collections import Counter
from typing import Literal

from irlens.api import listings
from irlens.model.document import Document
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.render.writers.tree import tree
from irlens.session import snippets, stages
from irlens.session.session import Session
from irlens.session.workbench import answers
from irlens.surveys.experiment import applicable as trials
from irlens.surveys.experiment import catalogue, pattern_names
from irlens.workers import limits


def choices(session: Session) -> answers.Choices:
    passes, patterns = catalogue.passes(session.run), catalogue.patterns(session.run)
    return {"passes": sorted(passes), "patterns": sorted(patterns)}


def recipe(session: Session, language: Literal["python", "julia", "lit"]) -> answers.Recipe:
    trace = session.trace
    return {"text": snippets.experiment(trace) if language == "python" else trace.recipe(language)}


def applicable(session: Session, stage: str, op: int) -> answers.Applicable:
    table = listings.what_applies(session.stage(stage), op if op > 0 else None)
    return {"rows": [(row.name, row.kind, row.ops) for row in table], "summary": table.summary}


def effect(session: Session, stage: str, name: str) -> answers.SideBySide:
    """What one of `applicable` would do."""
    record = session.stage(stage)
    (after,) = (one.after for one in trials.of(record).effects if one.name == name)
    return side_by_side(record, after)


def fired(session: Session, index: int, _count: int) -> answers.Fired:
    """For the rewrites of a pattern step, as far as it has been opened."""
    names = list(map(pattern_names.of, session.inside(index).stages))
    return {"names": names, "counts": Counter(filter(None, names)).most_common()}


def maker(session: Session, stage: str, op: int) -> answers.Maker:
    name = pattern_names.maker(session.stage(stage), op)
    words = {
        None: "No pattern: it came with the input, or from a pass.",
        pattern_names.FOLD: "No pattern: folding made it.",
        pattern_names.UNKNOWN: "A pattern step made it, but irlens could not tell which pattern.",
    }
    return {"pattern": pattern_names.plain(name), "words": words.get(name)}


def found(session: Session, text: str) -> answers.Found:
    wait_for(session.run)
    table = session.trace.find(text)
    return {"rows": [(str(row.stage.index), row.count) for row in table], "summary": table.summary}


def releases(session: Session) -> answers.Releases:
    wait_for(session.run)
    table = session.trace.versions()
    return {"rows": tree(Document("", (row.document() for row in table))), "summary": table.summary}


def side_by_side(old: StageRecord, new: StageRecord) -> answers.SideBySide:
    return {"codes": (stages.code(old), stages.code(new)), "diff": stages.diff(old, new)}


def wait_for(run: Run) -> None:
    """Unlike `run.wait()`, this leaves the run going if the question is withdrawn."""
    while not run.wait(0.1):
        limits.raise_if_cancelled()
