"""The commands that follow one fault: bisect, reduce and report."""

import json
import os
import sys
from argparse import Namespace
from pathlib import Path

from irlens.api import symptoms, waiting
from irlens.api.trace import Fault, Trace, reduced_run
from irlens.cli import outputs
from irlens.cli.inputs import open_trace, other_run, read_arrays
from irlens.model.document import Sentence
from irlens.model.errors import InputError
from irlens.model.finding import Finding, inert
from irlens.record import saving
from irlens.render import terminal
from irlens.report import folder, lit

_NO_ERROR = "Neither compiling nor running shows an error."
_IN_JSON = ("pass_name", "pattern", "op", "part", "source", "summary")


def bisect(options: Namespace) -> int:
    with waiting.progress():
        trace, fault = _fault(options) if options.slower_than is None else _slower(options)
        blame = trace.bisect(fault) if fault else None
        fixes = blame.fixes if blame and not options.json else []
    if options.json:
        names = {key: getattr(blame, key, None) for key in _IN_JSON}
        print(json.dumps(names, indent=2))
    if blame is None:
        unchecked = (f"{note.kind}: {note.in_full}" for note in trace.verified or ())
        print(inert(" ".join([_NO_ERROR, *unchecked])), file=sys.stderr)
    elif not options.json:
        if isinstance(fault, Finding):
            outputs.show(fault, Sentence(""))
        outputs.show(blame.document())
        if blame.why_no_fix:
            outputs.show(Sentence(""), Sentence(blame.why_no_fix))
    for fix in fixes:
        outputs.show(Sentence(""), fix.document(instead="irlens report gives its text."))
    return 0


def reduce(options: Namespace) -> int:
    if options.output is not None:
        saving.check_target(Path(options.output), [options.args])
        if os.path.lexists(options.output) and not options.overwrite:
            raise InputError(f"{options.output} exists; choose another name, or pass --overwrite.")
    with waiting.progress():
        trace, fault = _fault(options)
        investigation, small = reduced_run(trace, fault, options.budget)
    small.cancel()  # only its input is wanted
    text = lit.test(small, fault if isinstance(fault, Finding) else None)
    if options.output:
        saving.write(Path(options.output), text)
    else:
        print(terminal.code(text))
    print(
        investigation.sizes(small), *(note.message for note in small.program.notes), file=sys.stderr
    )
    return 0


def report(options: Namespace) -> int:
    folder.check_target(Path(options.output), options.overwrite)
    with waiting.progress():
        trace, fault = _fault(options)
        done = trace.report(
            options.output, fault, overwrite=options.overwrite, keep_paths=options.keep_paths
        )
    print(done)
    return 0


def _fault(options: Namespace) -> tuple[Trace, Fault]:
    trace = open_trace(options.input, options)
    trace.state.run.compiler.require()
    expected = read_arrays(getattr(options, "expect", None))
    if (options.args or expected) and not options.test:
        trace.verify(*read_arrays(options.args), expect=expected or None)
    return trace, options.test or trace.state.first_error()


def _slower(options: Namespace) -> tuple[Trace, Fault]:
    if options.test:
        raise InputError("Give --test or --slower-than, and not both.")
    trace = open_trace(options.input, options, with_args=True)
    return trace, symptoms.slower_than(other_run(trace, options.slower_than, options))
