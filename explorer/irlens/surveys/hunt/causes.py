"""Put a suspect to `verify` and `bisect`, and name what is behind its fault."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from irlens.checks.compile import compile_time
from irlens.checks.run import verify, wording
from irlens.engine import enzyme_home, runtimes
from irlens.engine.compiler import Compiler
from irlens.enzyme import diagnostics
from irlens.execute import xla_passes
from irlens.execute.samples import GIVEN, Sample
from irlens.ir import syntax
from irlens.model.errors import Cancelled
from irlens.model.finding import Finding, errors
from irlens.model.kinds import Kind
from irlens.model.program import FromText, Program
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.record import sources
from irlens.record.changes import UseRelease
from irlens.record.run import Run
from irlens.repair.investigation import Investigation
from irlens.search import symptoms
from irlens.search.case import Case
from irlens.search.run_symptoms import INTERPRETER, AbortsTheInterpreter, WrongOnXla
from irlens.surveys.hunt.screening import Sieve
from irlens.surveys.hunt.specimen import Mode, Specimen, trait
from irlens.workers.job import explain

FILE = "program.mlir"
SECONDS = 4.0
"""For one run of a compiler. These programs take a few hundredths."""
_PATIENT_SECONDS = 20.0
"""Where a busy machine could pass for a compiler that hangs, or that lacks a fault."""
_REDUCING_SECONDS = 10
_LONGEST_NAME = 120
_NO_CAUSES = (Kind.MISSING_DERIVATIVE, Kind.UNBATCHABLE_OP, Kind.NON_FINITE)
"""The op table shows the first two. The last is the function's own, as of a root at zero."""


Header = Callable[[Program], str]
"""The lines above a module in its file. It is examined with them, so that line numbers hold."""


class Cause(NamedTuple):
    kind: str
    pass_name: str
    pattern: str | None
    op: str | None
    mode: Mode
    summary: str
    words: str = ""
    """The gist of what the compiler said as it failed."""
    releases: Sequence[str] = ()
    """Those that show it, oldest first, if several are installed."""

    @property
    def patterns(self) -> list[str]:
        return self.pattern.split(",") if self.pattern else []

    @property
    def guilty(self) -> str:
        if self.pass_name in steps.AD_PASSES:
            return f"pass {self.pass_name}, {self.mode} mode"
        others = {"xla": "XLA", INTERPRETER: "the interpreter"}
        return ", ".join(self.patterns) or others.get(self.pass_name, f"pass {self.pass_name}")

    @property
    def name(self) -> str:
        mode = self.mode if self.pass_name in steps.AD_PASSES else None
        op = self.op and self.op.partition(".")[2]
        parts = self.patterns or [part for part in (self.pass_name, mode, op, self.kind) if part]
        return re.sub(r"[^\w-]", "-", "-".join(parts))[:_LONGEST_NAME]

    def among(self, known: Iterable["Cause"]) -> "Cause | None":
        """A pattern is one cause, whatever it does wrong. So is one failure, on whatever op."""
        failure = self.words and not self.pattern and (self.guilty, self.words)
        same = (k for k in known if k.name == self.name or failure == (k.guilty, k.words))
        return next(same, None)


class Caught(NamedTuple):
    cause: Cause
    text: str
    """Of the program's file, with its inputs and pipeline."""


class Outcome(NamedTuple):
    caught: Caught | None = None
    trait: str | None = None
    """Of the op that lacks a rule, or has a fault that cannot be left out."""
    why_not: str = ""
    """If the suspect could not be judged."""


def examine(
    specimen: Specimen, whole: list[Step], sieve: Sieve, known: Collection[Cause], header: Header
) -> Outcome:
    """The sieve's pipeline lacks the patterns that are known to be guilty.

    It is only used where those hide another pattern. A pass may rightly fail without them.
    """
    compiler, fewer = sieve.compiler, sieve.steps

    def under(pipeline: Sequence[Step]) -> Outcome:
        program = _program(specimen, compiler, pipeline)
        with_header = replace(program, text=header(program) + program.text)
        return _examined(with_header, specimen.mode, compiler, known)

    try:
        if not sieve.suspects([specimen]):
            return Outcome()
        if specimen.caller and sieve.suspects([specimen.plain()]):  # a smaller report
            plain = examine(specimen.plain(), whole, sieve, known, header)
            if plain.caught and plain.caught.cause.patterns:
                return plain
        first = under(whole)
        if first == Outcome() and not specimen.caller:  # XLA may be wrong on the input alone
            first = under(steps.split(tree.parse("cse")))
        cause = first.caught and first.caught.cause
        if fewer == whole or (cause and not cause.among(known)) or first.trait:
            return first
        second = under(fewer)
        is_a_pattern = second.caught and second.caught.cause.patterns
        return second if is_a_pattern else first._replace(trait=second.trait)
    except Cancelled:
        raise
    except Exception as error:  # noqa: BLE001 (one odd program must not end a night's hunt)
        return Outcome(why_not=explain(error))


def _examined(
    program: Program, mode: Mode, compiler: Compiler, known: Collection[Cause]
) -> Outcome:
    run = Run(program, compiler, SECONDS).start()
    if _timed_out(run):
        again = Run(run.program, compiler, _PATIENT_SECONDS).start()
        run = run if _timed_out(again) else again
    found = findings(run)
    if not errors(found) or _is_no_cause(found[0]):
        return Outcome(trait=_trait(run, found[0].source) if found else None)
    finding = found[0]
    investigation = Investigation(run, finding, symptoms.of(finding, run), _REDUCING_SECONDS)
    blame = investigation.bisection
    own = None if blame.patterns else _trait(run, blame.source or finding.source)
    if blame.pass_name is None:
        return Outcome(trait=own)
    words = blame.symptom.words if isinstance(blame.symptom, symptoms.Reported) else ""
    pattern = ",".join(blame.patterns) or None
    cause = Cause(finding.kind, blame.pass_name, pattern, blame.op, mode, blame.words, words)
    if not cause.among(known) and cause.pass_name not in ("xla", INTERPRETER):
        cause = cause._replace(releases=_releases(investigation))
    return Outcome(Caught(cause, program.text), own)


def _timed_out(run: Run) -> bool:
    run.wait()
    return run.outcome is not None and run.outcome.status == "timeout"


def _is_no_cause(finding: Finding) -> bool:
    said = diagnostics.last_words(finding.detail or "")
    is_declined = finding.kind == Kind.PASS_FAILURE and diagnostics.declines(said)
    return finding.kind in _NO_CAUSES or (is_declined and finding.pass_name in steps.AD_PASSES)


def findings(run: Run) -> list[Finding]:
    """Errors first. `verify` only overrules the interpreter, which is a fault here."""
    found = errors(compile_time.findings(run)) or verify.verify(run).findings
    return found if errors(found) else [*_of_the_interpreter(run), *found]


def _of_the_interpreter(run: Run) -> list[Finding]:
    """Only without AD or batching, which would put Enzyme's work before it."""
    first, inputs = run.stages[0], run.program.arguments
    if any(name.startswith("enzyme.") for name in first.counts):
        return []
    case = Case.at(first, [], inputs)
    if said := AbortsTheInterpreter.said(case):
        message = f"StableHLO's interpreter aborts on a module that XLA runs: {said}"
        return [
            Finding(Kind.CRASH, "error", message, None, INTERPRETER, 0, detail=said, inputs=inputs)
        ]
    with runtimes.without_passes(*xla_passes.OPTIMISING):
        witness = WrongOnXla().shown(case)
    if witness is None or witness.difference.nature != "differs":
        return []
    message = "StableHLO's interpreter differs from XLA, even without its optimising passes."
    sample = Sample(GIVEN, list(inputs), kind="given")
    difference = witness.difference._replace(says="the interpreter gives")
    found = wording.differing(Kind.WRONG_VALUE, message, first, difference, sample)
    return [replace(found, pass_name=INTERPRETER)]


def _releases(investigation: Investigation) -> list[str]:
    """Empty if there is only one, or if another cannot read the module or does not end."""
    releases, blame = list(enzyme_home.releases()), investigation.bisection
    symptom, whole = blame.symptom, blame.nearest or blame.case
    if len(releases) < 2 or investigation.run.compiler.program or not (symptom and whole):
        return []

    def shows(case: Case, release: str) -> bool | None:
        is_a_hang = isinstance(symptom, symptoms.Hang | symptoms.Endless)
        case = case if is_a_hang else replace(case, seconds=_PATIENT_SECONDS)
        other = case.run().with_(UseRelease(release))
        if _timed_out(other) and not is_a_hang:
            return None
        theirs = replace(case, program=other.program, compiler=other.compiler)
        return bool(symptom.seen_in(theirs)) if other.began else None

    # A release may miss it in the whole module for another reason, such as an attribute.
    seen = [
        shows(whole, release) or shows(investigation.reduced(_REDUCING_SECONDS).case, release)
        for release in releases
    ]
    return [] if None in seen else list(compress(releases, seen))


def _program(specimen: Specimen, compiler: Compiler, pipeline: Sequence[Step]) -> Program:
    """As people write it, and not in generic form."""
    outcome = compiler.run(specimen.text(), (), want_text=True)
    outcome.raise_unless_definite()
    text = syntax.without_locations(outcome.text).replace("private @main", "@main").strip()
    passes, inputs = tree.unparse(steps.join(list(pipeline))), tuple(specimen.inputs)
    return Program(text + "\n", passes, FILE, FromText(FILE), arguments=inputs)


def _trait(run: Run, source: str | None) -> str | None:
    first = run.stages[0]
    ops = first.draft().ops if source else []
    at_source = (op for op in ops[1:] if str(sources.source(first, op.origin)) == source)
    return next(map(trait, at_source), None)
