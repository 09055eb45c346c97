"""The checkpointing settings, for the Tape tab."""

from irlens.analyses import loops
from irlens.api.session import answers
from irlens.api.tape import Tape
from irlens.benchmark.checkpoint_lines import Paste, without_source


def of(tape: Tape, quotes_source: bool = True) -> answers.Checkpointing:
    paste = Paste if quotes_source else without_source
    latest = dict(tape._measured)
    found = []
    for loop in loops.candidates(tape._run):
        measured = None
        if (done := latest.get(loop.op)) is not None:
            measured = answers.Measured(
                plot=done._plot(),
                rows=[(done._cells(row), row.status, *paste(row.line, row.where)) for row in done],
                best=done.index(done.best) if done.best else None,
                checked=done.checked,
                advice=done._advice(),
            )
        found.append((loop.words, measured))
    return answers.Checkpointing(loops=found)
