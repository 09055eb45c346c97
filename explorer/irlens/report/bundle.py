"""Put a report's files together, and write them without overwriting anything."""

import io
import os
import shutil
import uuid
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from irlens.checks.compile import compile_time
from irlens.checks.run import verify
from irlens.model.errors import InputError
from irlens.model.finding import Finding, inert
from irlens.record.run import Run
from irlens.report import issue, lit, script
from irlens.report.privacy import Scrubber
from irlens.report.script import Files
from irlens.search import symptoms
from irlens.search.investigation import Investigation
from irlens.workers import limits

_CONTENTS = {
    "issue.md": "this text",
    "test.mlir": "the reduced module as a lit test, with its pipeline and any inputs",
    "reproduce.py": "the script; it reads `case.json`",
    "case.json": "the pipeline, and what the script looks for",
    "inputs.npz": "inputs for the reduced module, which may be cut from the reporter's own data",
    "expected.npz": "the reference interpreter's results",
    "primal.mlir": "the reduced function in float64, for finite differences",
    "runnable.mlir": "the reduced module with values for its elided constants",
    "original.mlir": "the whole module **with all its constants**, and its pipeline",
    "before-ad.mlir": "the whole module before AD",
    "before-failing-pass.mlir": "the whole module before the guilty pass",
    "workarounds.txt": "each workaround, for Enzyme-JAX and for Reactant",
    "explorer.html": "every stage of the whole module, as a page that opens offline",
}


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
    contents = {name: about for name, about in _CONTENTS.items() if name in ("issue.md", *files)}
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
    scrubbed = {name: scrub.text(c) if isinstance(c, str) else c for name, c in files.items()}
    trial = script.trial(scrubbed) if "reproduce.py" in files else None
    return facts._replace(
        small=finding, verdict=verdict, test=test, trial=trial, fixes=investigation.fixes
    )


def _again(finding: Finding | None, small: Run) -> Finding | None:
    """The finding as the reduced module gives it."""
    if finding is None:
        return None
    found = (
        compile_time.findings(small) if finding.inputs is None else verify.verify(small).findings
    )
    return next((other for other in found if other.kind == finding.kind), None)


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def check_target(path: Path, overwrite: bool) -> None:
    """Before the long work, so that none of it is lost."""
    is_empty_folder = path.is_dir() and not any(path.iterdir())
    if os.path.lexists(path) and not is_empty_folder and not overwrite:
        raise InputError(
            f"{path} exists; choose another name, or pass overwrite=True or --overwrite."
        )
    if path.exists() and path.is_dir() == (path.suffix == ".zip"):
        raise InputError(
            f"{path} is {'a folder' if path.is_dir() else 'a file'}, and cannot become the report."
        )
    if not next(folder for folder in path.absolute().parents if folder.exists()).is_dir():
        raise InputError(f"Cannot write {path}: a part of that path is a file.")


def write(files: Mapping[str, str | bytes], path: Path, overwrite: bool) -> None:
    """In a folder that is overwritten, only the files of a report are touched."""
    check_target(path, overwrite)
    whole = {path.name: zipped(files)} if path.suffix == ".zip" else files
    folder = path.parent if path.suffix == ".zip" else path
    staging = folder / f".{uuid.uuid4().hex}.partial"
    try:
        staging.mkdir(parents=True)
        for name, content in whole.items():
            (staging / name).write_bytes(content.encode() if isinstance(content, str) else content)
        for name in whole if path.suffix == ".zip" else _CONTENTS:
            if name in whole:
                (staging / name).replace(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
