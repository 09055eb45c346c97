"""A program's way through a pipeline."""

import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from irlens.analyses import activity_saved
from irlens.api import listings, waiting
from irlens.api.activity import Activity, explain
from irlens.api.after_xla import Collective, XlaStages
from irlens.api.diff import Diff
from irlens.api.experiments import Experiments
from irlens.api.op import Op
from irlens.api.stage import Stage
from irlens.api.tape import Tape
from irlens.api.verified import Verified
from irlens.checks.compile import compile_time, reported
from irlens.execute import arguments
from irlens.experiment import versions
from irlens.experiment.plan import Plan
from irlens.model.errors import InputError
from irlens.model.finding import Finding, errors_first, fold_notes, inert, verdict
from irlens.record import archive, saving
from irlens.record.comparison import Comparison
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.render.words import plural
from irlens.repair import settings
from irlens.repair.evidence import Evidence
from irlens.repair.settings import Inputs

if TYPE_CHECKING:
    from irlens.api.blame import Blame
    from irlens.api.repair import Repair
    from irlens.api.showing import Explorer
    from irlens.checks.run.verify import Verification
    from irlens.report.bundle import Report
    from irlens.report.privacy import Scrubber
    from irlens.search.case import Symptom
    from irlens.search.investigation import Investigation

Fault = Union[Finding, "Symptom", Callable[["Trace"], object], str, None]

_LANDMARKS = ("before_ad", "after_ad", "final")


class NoSuchStage(InputError, IndexError):
    """Also an IndexError, which is what `trace[99]` is expected to raise."""


class Trace:
    """The run goes on in the background; whatever needs its end waits for it."""

    def __init__(self, run: Run, saved_findings: list[Finding] | None = None) -> None:
        self._run, self._saved_findings = run, saved_findings
        self._stages: dict[int, Stage] = {}
        self._verified: Verification | None = None
        self._evidence = Evidence()
        self._investigations: dict[Finding, Investigation] = {}
        self._repair: Repair | None = None
        self._has_saved_results = False
        """Whether it was opened from a file that held what verify or bisect had found."""
        self._plan = Plan.of(run)
        self.experiments = Experiments(self, Trace)
        """Those that were given a name. They are shown in the explorer, and saved."""

    @property
    def stages(self) -> list[Stage]:
        """The input, then one Stage for each step that finished."""
        self._run.wait()
        return list(map(self._stage, self._run.stages))

    @property
    def before_ad(self) -> Stage | None:
        return self._landmark("before_ad")

    @property
    def after_ad(self) -> Stage | None:
        return self._landmark("after_ad")

    @property
    def final(self) -> Stage | None:
        """None after a failure."""
        return self._landmark("final")

    @property
    def findings(self) -> list[Finding]:
        """What compiling showed, errors first."""
        return list(self._findings)

    @property
    def verified(self) -> Verified | None:
        """What `verify` found last, here or before the trace was saved. None if it has not run."""
        done = self._verified
        return self._as_verified(done) if done else None

    @property
    def pipeline(self) -> str:
        """The passes that were run, as text."""
        return self._run.program.pipeline

    @property
    def steps(self) -> list[str]:
        """The same step by step. `steps[n]` makes stage n + 1."""
        return list(map(str, self._run.steps))

    def without(self, *names: str) -> "Trace":
        """The same input, less these passes or patterns. Earlier steps are not run again."""
        return self.experiments._carry_out(self._plan.without(names), self)

    def recipe(self, language: str = "python") -> str:
        """This experiment as text to paste: "python", "julia", or "lit" for a RUN line."""
        return self.experiments._recipe(self, language)

    def find(self, text: str) -> listings.Table[listings.Found]:
        """The stages that hold an op of this name or, if none does, this text."""
        if not (isinstance(text, str) and text.strip()):
            raise InputError(f"find takes an op's name or some text, not {text!r}.")
        with waiting.progress():
            return listings.find(self.stages, text.strip())

    def versions(self) -> listings.Table[listings.Release]:
        """Compile and verify the input under each installed release of Enzyme."""
        with waiting.progress():
            tried = versions.survey(self._run)
        rows = (listings.Release(one, Trace(one.run) if one.run else None) for one in tried)
        return listings.Table(rows, versions.verdict(tried))

    def diff(self, a: int | str | Stage, b: int | str | Stage) -> Diff:
        old, new = (at if isinstance(at, Stage) else self[at] for at in (a, b))
        return Diff(Comparison(old._record, new._record))

    def activity(self, about: Op | Finding | None = None) -> Activity:
        """The path of the derivative through an op of the module that AD gets, or why it has none.

        A finding stands for its op. The default is the first missing derivative.
        """
        if about is None:
            about = next((one for one in self.findings if one.kind == "missing-derivative"), None)
        return explain(self._run, about)

    def verify(self, *args: Any, inputs: Inputs = None) -> Verified:
        """Run the stages against their references. Empty only if all was checked and is well.

        It tries the given arguments, else the traced ones, and then `inputs`, a list of argument
        tuples, or else generated ones.
        """
        from irlens.checks.run import verify

        listed = settings.listed(inputs)
        with waiting.progress():
            if self._no_module_note is None:
                done = verify.verify(self._run, args, (), arguments.for_inputs(self._run, listed))
            else:
                done = verify.Verification([reported.NOT_RUN])
            self._verified = self._evidence.with_verification(done, is_usual=not (args or listed))
            return self._as_verified(self._verified)

    def bisect(self, finding: Fault = None) -> "Blame":
        """Find the guilty pass, pattern and single rewrite.

        `finding` is a Finding, a function that says whether a Trace has the symptom, or a shell
        command that exits with 0 if it has. The default is the first error.
        """
        from irlens.api.blame import Blame

        with waiting.progress():
            investigation = self._investigation(finding)
            note, about = self._no_module_note, investigation.finding
            if note and about and about.kind == "not-compilable":
                raise InputError(f"The op alone cannot show which pass made it. {note.message}")
            return Blame(investigation)

    def reduce(self, finding: Fault = None, budget: float = 300) -> "Trace":
        """A smaller trace with the same symptom: the best so far after `budget` seconds."""
        if not (isinstance(budget, int | float) and 0 <= budget < math.inf):
            raise InputError(f"budget must be a number of seconds, not {budget!r}.")
        with waiting.progress():
            investigation = self._investigation(finding)
            return Trace(investigation.run_of(investigation.reduced(budget)))

    def repair(
        self, max_steps: int | None = None, inputs: Inputs = None, seconds: float | None = None
    ) -> "Repair":
        """Remove each fault in turn by the smallest change that does it, and verify the result.

        `max_steps` bounds a loop whose trip count is known only at run time. `inputs` are as for
        `verify`. It stops after `seconds`. A second call gives the same Repair, unless
        `max_steps` differs, either has `inputs`, the first was cut short, or `verify` has shown
        another error.
        """
        from irlens.api.repair import Repair

        chosen = settings.checked(max_steps, inputs, seconds)
        with waiting.progress(chosen.seconds):
            if not (self._repair and self._repair._still_answers(chosen, self._known())):
                self._repair = Repair(self, Trace, chosen)
            return self._repair

    def report(
        self,
        directory: str | os.PathLike[str],
        finding: Fault = None,
        *,
        overwrite: bool = False,
        keep_paths: bool = False,
    ) -> "Report":
        """Write a bug report into a new folder, or into one file if the name ends in .zip."""
        from irlens.report import bundle, folder

        if not isinstance(directory, str | os.PathLike):
            raise InputError("report takes the folder first: trace.report('bug', finding).")
        path = Path(directory)
        folder.check_target(path, overwrite)
        with waiting.progress():
            files, reproduced = self._report_files(finding, keep_paths)
        folder.write(files, path, overwrite)
        return bundle.Report(path, reproduced, tuple(files))

    def save_html(self, path: str | os.PathLike[str], *, keep_paths: bool = False) -> None:
        """Write the explorer as one page that opens offline, with nothing installed."""
        from irlens.report.privacy import Scrubber

        saving.check_target(Path(path), [self._run.program.file])
        saving.write(Path(path), self._page(Scrubber(self._run, keep_paths)))

    def xla(self, backend: str = "cpu") -> "XlaStages":
        """The final stage as HLO, then after each of XLA's passes."""
        from irlens.execute import xla_passes

        passes, estimates = xla_passes.follow(self._run, backend)
        return XlaStages([Stage(record, self) for record in passes.stages], **estimates)

    def tape(self) -> Tape:
        """What the reverse sweep reads of the forward one, largest first."""
        return self._tape

    def collectives(self) -> list[Collective]:
        """What XLA's partitioner adds to the final stage to move data between devices."""
        from irlens.analyses import collectives

        final = self.stages[-1]._record
        return [
            Collective(kind, type_, size, Op(final, op) if op > 0 else None)
            for kind, type_, size, op in collectives.find(self._run)
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `irlens.load` opens without a compiler.

        It keeps what `verify` found, what `bisect` found about findings, and the experiments.
        """
        from irlens.search import saved

        saving.check_target(Path(path), [self._run.program.file])

        def results(members: archive.Members) -> archive.Json:
            activity_saved.describe(self._run, members)
            found = saved.describe(
                self._evidence.to_save(self._verified), list(self._investigations.values()), members
            )
            named = self.experiments._describe() if self.experiments._first is self else {}
            return found | ({"experiments": named} if named else {})

        archive.save(self._run, self.findings, Path(path), results)

    def widget(self) -> "Explorer":
        """A new explorer. Its `stage` and `op` traits can be linked to other widgets."""
        from irlens.api.showing import Explorer

        return Explorer(self)

    def __getitem__(self, key: int | str) -> Stage:
        """By index, by a step's name (its first use), or `before-ad`, `after-ad` or `final`."""
        if key in (0, "input"):
            return self._stage(self._run.stages[0])
        stages = self.stages
        if not isinstance(key, str):
            if not -len(stages) <= key < len(stages):
                raise NoSuchStage(f"There is no stage {key}: they run from 0 to {len(stages) - 1}.")
            return stages[key]
        if (landmark := key.replace("-", "_")) in _LANDMARKS:
            found = self._landmark(landmark)
        else:
            found = next((stage for stage in stages if stage.name == key), None)
        if found is None:
            raise NoSuchStage(f"There is no stage {key!r}: {self._why_not(key)}.")
        return found

    def __len__(self) -> int:
        return len(self.stages)

    def __iter__(self) -> Iterator[Stage]:
        return iter(self.stages)

    def __repr__(self) -> str:
        lines = [self._headline(), *map(str, fold_notes(self.findings))]
        if self._has_saved_results:
            if self._verified:
                lines += ["From verify:", repr(self.verified)]
            for finding, search in self._investigations.items():
                if search.is_bisected:
                    lines.append(f"From bisect, on {finding.kind}: {search.conclusion.words}")
        return inert("\n".join(lines))

    def _ipython_display_(self) -> None:
        self.widget().show()

    @lazy
    def _tape(self) -> Tape:
        return Tape(self._run)

    @property
    def _measurements(self) -> int:
        """How often checkpointing was measured. It does not wait for the tape."""
        return len(self._tape._measured) if "_tape" in vars(self) else 0

    @lazy
    def _findings(self) -> list[Finding]:
        saved = self._saved_findings
        return compile_time.findings(self._run) if saved is None else saved

    @property
    def _no_module_note(self) -> Finding | None:
        """How to get the module, if the input held only an error message."""
        return next(filter(reported.says_no_module, self._saved_findings or ()), None)

    def _as_verified(self, done: "Verification") -> Verified:
        """What does not compile is not well either. A pasted error was not compiled here."""
        compiled = [
            finding
            for finding in self.findings
            if finding.severity == "error"
            or (finding.kind, finding.severity) == ("not-checked", "warning")
        ]
        every = errors_first(dict.fromkeys([*compiled, *done.findings]))
        listed = done.findings if self._no_module_note else every
        return Verified(listed, done.covered, verdict(every), bool(done.marks))

    def _known(self) -> list[Finding]:
        return [*self.findings, *(self._verified.findings if self._verified else ())]

    def _first_error(self) -> Finding | None:
        """Running is only tried if compiling shows none."""
        errors = [finding for finding in self.findings if finding.severity == "error"]
        shown = errors or (self._verified.findings if self._verified else self.verify())
        return next((finding for finding in shown if finding.severity == "error"), None)

    def _investigation(self, fault: Fault) -> "Investigation":
        from irlens.search import case, investigation, symptoms

        if fault is None and (fault := self._first_error()) is None:
            kinds = ", ".join(dict.fromkeys(finding.kind for finding in self._known()))
            only = f", only {kinds}" if kinds else ""
            raise InputError(
                f"Neither compiling nor running shows an error{only}; name a finding or a test."
            )
        if isinstance(fault, Finding):
            if fault.inputs is None and fault.severity == "error" and fault not in self._known():
                raise InputError("This is not a finding of this trace.")
            if (note := self._no_module_note) and (fault.stage is None or self._run.from_dumps):
                raise InputError(f"No stage of this trace shows that fault. {note.message}")
            if fault not in self._investigations:
                self._investigations[fault] = investigation.Investigation(
                    self._run, fault, symptoms.of(fault, self._run)
                )
            return self._investigations[fault]
        if isinstance(fault, case.Symptom):
            return investigation.Investigation(self._run, None, fault)
        if isinstance(fault, str):
            return investigation.Investigation(self._run, None, symptoms.Command(fault))
        if not callable(fault):
            raise InputError(
                f"A fault is a Finding, a function or a command, not a {type(fault).__name__}."
            )
        test = fault
        return investigation.Investigation(
            self._run, None, symptoms.Predicate(lambda run: test(Trace(run)))
        )

    def _report_files(
        self, fault: Fault, keep_paths: bool
    ) -> tuple[dict[str, str | bytes], bool | None]:
        from irlens.report import bundle

        fault = self._first_error() if fault is None else fault
        investigation = None if fault is None else self._investigation(fault)
        return bundle.build(self._run, investigation, self._page, keep_paths, self._known())

    def _page(self, scrub: "Scrubber") -> str:
        from irlens.api.showing import page_html

        return page_html(self, scrub)

    def _headline(self) -> str:
        program, steps = self._run.program, len(self._run.steps)
        if self._no_module_note and self._run.from_dumps:
            return f"{program.title}: an error message, with no module"
        changed = sum(stage.changed for stage in self.stages)
        mode = f", {program.mode} mode" if program.mode else ""
        ran = "" if self._run.final else f"{len(self) - 1} of "
        return f"{program.title}{mode}: {ran}{plural(steps, 'step')}, {changed} changed"

    def _stage(self, record: StageRecord) -> Stage:
        return self._stages.setdefault(record.index, Stage(record, self))

    def _landmark(self, name: str) -> Stage | None:
        self._run.wait()
        record = getattr(self._run, name)
        return self._stage(record) if record else None

    def _why_not(self, key: str) -> str:
        is_landmark = key.replace("-", "_") in _LANDMARKS
        if self._run.final is None and (is_landmark or key in (s.name for s in self._run.steps)):
            step = self._run.failed_step
            return f"the run ended in pass {step.name}" if step else "the input could not be read"
        if is_landmark:
            return "nothing was differentiated"
        return "the names are " + ", ".join(dict.fromkeys(stage.name for stage in self.stages))
