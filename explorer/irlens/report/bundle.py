"""Put a report's files together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from irlens.checks.compile import compile_time
from irlens.checks.run import verify
from irlens.engine import enzyme_home
from irlens.execute.samples import Sample
from irlens.model.finding import Finding, inert
from irlens.model.kinds import Kind
from irlens.record.run import Run
from irlens.render.writers.markdown import markdown
from irlens.repair.investigation import Investigation
from irlens.report import issue, lit, rule, script
from irlens.report.privacy import Scrubber
from irlens.report.script import Files
from irlens.search import symptoms
from irlens.search.reduce import reducer
from irlens.surveys.experiment import versions
from irlens.workers import limits

_INPUTS_SECONDS = 120


@dataclass(frozen=True, repr=False)
class Report:
    """A bug report that was written."""

    path: Path
    """The folder or zip file."""
    reproduced: bool | None
    """Whether its script showed the fault; None if it has no script."""
    files: tuple[str, ...]
    """Their names."""
    own_values: int
    """How many values of the reduced inputs come from your arguments. It is 0 unless no made-up
    ones were found to show the fault."""

    def __repr__(self) -> str:
        said = outcome(self.reproduced, self.own_values)
        return inert(f"Wrote {self.path}: {', '.join(self.files)}.\n{said}")


class Bundle(NamedTuple):
    """A report that is yet to be written."""

    files: Files
    reproduced: bool | None
    own_values: int


def outcome(reproduced: bool | None, own_values: int) -> str:
    own = f" {issue.on_own_values(own_values, 'your')} Look before you share it."
    return sentence(reproduced) + (own if own_values else "")


def sentence(reproduced: bool | None) -> str:
    return {
        True: "Its script reproduced the fault.",
        False: "Its script did NOT reproduce the fault; issue.md has what it printed.",
        None: "It has no script, because Enzyme and JAX alone cannot show this.",
    }[reproduced]


def build(
    run: Run,
    investigation: Investigation | None,
    page: Callable[[Scrubber], str],
    keep_paths: bool,
    others: Sequence[Finding],
) -> Bundle:
    scrub = Scrubber(run, keep_paths)
    files: Files = {
        "original.mlir": f"// Pass pipeline:\n// {run.program.pipeline}\n{run.stages[0].text}"
    }
    if run.before_ad:
        files["before-ad.mlir"] = run.before_ad.text
    finding = investigation.finding if investigation else None

    others = list(map(scrub.finding, others))
    facts = issue.Facts(finding and scrub.finding(finding), run.compiler, keep_paths, others)
    if investigation and investigation.can_follow and investigation.bisection.symptom:
        facts = _about_fault(investigation, facts, files, scrub)
    elif finding and finding.kind == Kind.NON_FINITE and not scrub.hides_values_of(finding):
        # Nothing has reduced its inputs, so the user's own would be there whole.
        files |= script.for_non_finite(run, finding)
        facts = facts._replace(trial=_trial(files, scrub, run))
    limits.report("Writing the page")
    files = {name: scrub.text(c) if isinstance(c, str) else c for name, c in files.items()}
    files["explorer.html"] = page(scrub)
    contents = {
        name: about for name, about in issue.CONTENTS.items() if name in ("issue.md", *files)
    }
    files["issue.md"] = scrub.text(markdown(issue.document(facts, contents)))
    reproduced = facts.trial[0] if facts.trial else None
    return Bundle({name: files[name] for name in contents}, reproduced, facts.own_values)


def _about_fault(
    investigation: Investigation, facts: issue.Facts, files: Files, scrub: Scrubber
) -> issue.Facts:
    reduced, bisection = investigation.reduced(), investigation.bisection
    limits.raise_if_cancelled()
    assert bisection.symptom and bisection.stage
    reduced = reducer.with_fewest_own_values(bisection, reduced, _INPUTS_SECONDS)
    case, small = reduced.case, investigation.run_of(reduced)
    if isinstance(bisection.symptom, symptoms.Endless):
        small.cancel()
    small.wait()
    finding = _again(investigation.fault, small)
    files["before-failing-pass.mlir"] = bisection.stage.text
    with_arguments = bisection.symptom.needs_inputs or scrub.keeps_paths
    test = lit.test(small, investigation.fault, [bisection.words], with_arguments)
    files["test.mlir"] = test
    files |= script.files(bisection.symptom, case, small, finding or investigation.fault)
    if fixes := investigation.workarounds.fixes:
        texts = (f"# {fix.title}\n\n{fix.python}\n\n{fix.julia or ''}" for fix in fixes)
        files["workarounds.txt"] = "\n\n".join(texts).strip() + "\n"
    original = (investigation.run, investigation.fault)
    right = rule.of(bisection, {"reduced": (small, finding), "original": original})
    if right and right.module:
        files["derivative.mlir"] = right.module
    return facts._replace(
        rule=right,
        own_values=reduced.own_values,
        releases=_releases(investigation),
        small=finding,
        bisection=bisection,
        test=test,
        sizes=investigation.sizes(small),
        trial=_trial(files, scrub, small),
        workarounds=investigation.workarounds,
    )


def _trial(files: Files, scrub: Scrubber, run: Run) -> tuple[bool, str] | None:
    scrubbed = {name: scrub.text(c) if isinstance(c, str) else c for name, c in files.items()}
    return script.trial(scrubbed, run.compiler.release) if "reproduce.py" in files else None


def _releases(investigation: Investigation) -> str:
    """Under which of them the fault shows, if there are several."""
    finding, symptom = investigation.finding, investigation.bisection.symptom
    if not (finding and symptom and symptom.involves_enzyme) or len(enzyme_home.releases()) < 2:
        return ""
    return versions.verdict(versions.survey(investigation.run), finding)


def _again(finding: Finding | None, small: Run) -> Finding | None:
    """The finding as the reduced module gives it."""
    if finding is None:
        return None
    if finding.inputs is None:
        found = compile_time.findings(small)
    else:
        inputs = Sample("the reduced inputs", list(small.program.arguments), kind="given")
        found = verify.verify(small, samples=[inputs] if inputs.arrays else []).findings
    # A module from after AD shows a wrong gradient as a wrong value.
    kinds = (finding.kind, Kind.WRONG_VALUE if finding.kind == Kind.WRONG_GRADIENT else None)
    return next((other for kind in kinds for other in found if other.kind == kind), None)
