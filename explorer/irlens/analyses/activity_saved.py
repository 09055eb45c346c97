"""What Enzyme said about activity, kept in a saved trace so that showing it needs no compiler."""

import json
from contextlib import suppress
from typing import Any

from irlens.analyses import activity
from irlens.analyses.activity import CallSite, Context, Judged
from irlens.model.errors import EngineError
from irlens.record.archive import Members, Opened
from irlens.record.run import Run


def describe(run: Run, home: str, members: Members) -> None:
    """What Enzyme could not tell is left out, and asked again when it is wanted."""
    for stage in (stage for stage in run.stages if stage.base is stage):
        with suppress(EngineError):
            if found := activity.of(stage):
                facts = [list(found.contexts.items()), stage.remember(activity.blockers)]
                members[home + _member(stage.index)] = json.dumps(facts, default=sorted)


def restore(opened: Opened) -> None:
    for stage in opened.run.stages:
        if (data := opened.reader.members.get(_member(stage.index))) is None:
            continue
        rows, blockers = json.loads(data)
        contexts = {_context(*context): _judged(*judged) for context, judged in rows}
        named = [*blockers, *(op for c, j in contexts.items() for op in (c.function, *j.ops))]
        if not all(0 < op < len(stage.listing.starts) for op in named):
            raise ValueError("its activity points past its stage")
        stage.know(activity.judge, contexts)
        stage.know(activity.blockers, frozenset(blockers))


def _member(index: int) -> str:
    return f"run/{index}.activity.json"


def _context(function: int, arguments: list[int], results: list[int]) -> Context:
    return Context(function, frozenset(arguments), frozenset(results))


def _judged(ops: list[int], values: list[int], caller: list[Any] | None) -> Judged:
    call = CallSite(_context(*caller[0]), caller[1]) if caller else None
    return Judged(frozenset(ops), frozenset(values), call)
