"""Put a report's files together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from irlens.checks.compile import compile_time
from irlens.checks.run import verify
from irlens.engine import enzyme_home
from irlens.experiment import versions
from irlens.model.finding import Finding, inert
from irlens.record.run import Run
from irlens.report import issue, lit, rule, script
from irlens.report.privacy import Scrubber
from irlens.report.script import Files
from irlens.search import symptoms
from irlens.search.investigation import Investigation
from irlens.workers import limits


@dataclass(frozen=True, repr=False)
class Report:
    path: Path
    reproduced: bool | None
    """Whether its script showed the fault; None if it has no script."""
    files: tuple[str, ...]

    def __repr__(self) -> str:
        return inert(f"Wrote {self.path}: {', '.join(self.files)}.\n{sentence(self.reproduced)}")


def sentence(reproduced: bool | None) -> str:
    return {
        True: "Its script reproduced the fault.",
        False: "Its script did NOT reproduce the fault; issue.md has what it printed.",
        None: "It has no script, because there is no fault that a script could see.",
    }[reproduced]


def build(
    run: Run,
    investigation: Investigation | None,
    page: Callable[[Scrubber], str],
    keep_paths: bool,
    others: Sequence[Finding],
) -> tuple[Files, bool | None]:
    scrub = Scrubber(run, keep_paths)
    files: Files = {
        "original.mlir": f"// Pass pipeline:\n// {run.program.pipeline}\n{run.stages[0].text}"
    }
    if run.before_ad:
        files["before-ad.mlir"] = run.before_ad.text
    facts = issue.Facts(
        investigation.finding if investigation else None,
        None,
        None,
        None,
        None,
        (),
        {},
        run.compiler,
        keep_paths,
    )
    if investigation and investigation.symptom:
        facts = _about_fault(investigation, facts, files, scrub)
    limits.report("Writing the page")
    files = {name: scrub.text(c) if isinstance(c, str) else c for name, c in files.items()}
    files["explorer.html"] = page(scrub)
    contents = {
        name: about for name, about in issue.CONTENTS.items() if name in ("issue.md", *files)
    }
    files["issue.md"] = scrub.text(issue.markdown(facts._replace(contents=contents, others=others)))
    return {name: files[name] for name in contents}, facts.trial and facts.trial[0]


def _about_fault(
    investigation: Investigation, facts: issue.Facts, files: Files, scrub: Scrubber
) -> issue.Facts:
    verdict, reduced = investigation.verdict, investigation.reduced()
    limits.raise_if_cancelled()
    assert verdict.symptom and verdict.stage
    case, small = reduced.case, investigation.run_of(reduced)
    if isinstance(verdict.symptom, symptoms.Endless):
        small.cancel()
    small.wait()
    finding = _again(investigation.finding, small)
    files["before-failing-pass.mlir"] = verdict.stage.text
    files["test.mlir"] = test = lit.test(small, investigation.finding, [verdict.words])
    files |= script.files(verdict.symptom, case, small, finding or investigation.finding)
    if investigation.fixes:
        texts = (
            f"# {fix.title}\n\n{fix.python}\n\n{fix.julia or ''}" for fix in investigation.fixes
        )
        files["workarounds.txt"] = "\n\n".join(texts).strip() + "\n"
    original = (investigation.run, investigation.finding)
    right = rule.of(verdict, {"reduced": (small, finding), "original": original})
    if right and right.module:
        files["derivative.mlir"] = right.module
    scrubbed = {name: scrub.text(c) if isinstance(c, str) else c for name, c in files.items()}
    trial = script.trial(scrubbed, small.compiler.release) if "reproduce.py" in files else None
    return facts._replace(
        rule=right,
        releases=_releases(investigation),
        small=finding,
        verdict=verdict,
        test=test,
        trial=trial,
        fixes=investigation.fixes,
        without_fix=investigation.without_fix,
    )


def _releases(investigation: Investigation) -> str:
    """Under which of them the fault shows, if there are several."""
    if investigation.finding is None or len(enzyme_home.releases()) < 2:
        return ""
    return versions.verdict(versions.survey(investigation.run), investigation.finding)


def _again(finding: Finding | None, small: Run) -> Finding | None:
    """The finding as the reduced module gives it."""
    if finding is None:
        return None
    found = (
        compile_time.findings(small) if finding.inputs is None else verify.verify(small).findings
    )
    return next((other for other in found if other.kind == finding.kind), None)
