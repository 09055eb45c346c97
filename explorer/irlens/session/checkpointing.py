"""The checkpointing settings, for the Cost tab."""

from irlens.analyses import loops
from irlens.api.trace import Trace
from irlens.session import answers
from irlens.surveys.bench.checkpointing import SettingRow


def of(trace: Trace, quotes_source: bool = True) -> answers.Checkpointing:
    """Without `quotes_source`, no line to paste holds the user's own code."""

    def paste(row: SettingRow) -> tuple[str, str]:
        return (row.paste if quotes_source else row.paste.unquoted or row.paste)[:2]

    latest = dict(trace.measured)
    found = []
    for loop in loops.candidates(trace.state.run):
        measured = None
        if (done := latest.get(loop.op)) is not None:
            measured = answers.Measured(
                plot=done.plot(),
                rows=[(done.cells(row), row.status, *paste(row)) for row in done],
                best=done.index(done.best) if done.best else None,
                checked=done.checked,
                advice=done.advice(),
            )
        found.append((loop.words, measured))
    return answers.Checkpointing(loops=found)
