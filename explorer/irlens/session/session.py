"""One user's look at one Trace: the questions that a front end asks, and the tasks it starts."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, Literal, TypeVar

from irlens.analyses import collectives, rules
from irlens.api.trace import Trace
from irlens.checks import blame
from irlens.execute import xla_passes
from irlens.model.errors import InputError
from irlens.model.finding import Finding, errors_first, fold_notes
from irlens.model.table import NONE
from irlens.record import derivatives, rewrites, source_files
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.render import drawing, overlays
from irlens.render.graph import Layout
from irlens.render.overlays.overlay import Mark, Marked, MarkedStage, Overlay
from irlens.render.writers.tree import Section, tree
from irlens.report.privacy import Scrubber
from irlens.session import activity, answers, checkpointing, repairs, source_pane, stages, tape
from irlens.session.answers import Json, Pooled, Position, Question, pooled
from irlens.session.faults import Faults
from irlens.session.pages import Page
from irlens.session.preparing import Preparer
from irlens.session.profile import Profiles
from irlens.session.tasks import Tasks
from irlens.session.values import StageValues, Values
from irlens.workers import limits

Method = TypeVar("Method", bound=Callable[..., Json])

QUESTIONS: dict[str, Callable[..., Json]] = {}


def question(method: Method) -> Method:
    """Let a front end ask for this method by its name."""
    QUESTIONS[method.__name__] = method
    return method


def comes_with_code(overlay: Overlay) -> bool:
    return overlay.is_on and overlay.depends_on in ("module", "step")


def _estimates(flops: float | None, bytes_accessed: float | None, memory: float | None) -> str:
    parts = ((flops, "FLOPs"), (bytes_accessed, "bytes accessed"), (memory, "bytes of memory"))
    known = [f"{count:,.0f} {unit}" for count, unit in parts if count is not None and count >= 0]
    return f"XLA estimates {', '.join(known)}."


class Session:
    """Stages go by their ids, findings by their place in `findings`, inputs by their number."""

    def __init__(self, trace: Trace, on_change: Callable[[], None] = lambda: None) -> None:
        """`on_change` is called, from any thread, when a task has changed the summary."""
        self.trace, self.run = trace, trace.state.run
        self.findings: list[Finding] = []
        self.is_settled = False
        """Whether the run has ended and been checked."""
        self.tasks = Tasks(on_change)
        self._values, self.faults = StageValues(self.run), Faults(trace)
        self._profiles = Profiles(trace)
        self.preparer = Preparer(self._compute)
        self._rewrites: dict[int, Run] = {}
        self._repairs: list[Section] = []

    def settle(self) -> None:
        """Wait for the run, and take in all that has been found about it."""
        found = [*self.trace.state.known, *self.trace.state.investigations]
        self.findings, self.is_settled = fold_notes(errors_first(found)), True

    def summary(self) -> answers.Summary:
        run, made = self.run, list(self.run.stages)
        landmarks: dict[answers.Landmark, StageRecord | None] = {
            "input": made[0],
            "before": run.before_ad,
            "after": run.after_ad,
            "final": run.final,
        }
        return answers.Summary(
            title=run.program.title,
            mode=run.program.mode,
            pipeline=run.program.pipeline_choice,
            state="done" if self.is_settled else "running",
            error=None,
            stages=list(map(stages.entry, made)),
            pending=[step.name for step in run.steps[len(made) - 1 :]],
            failure=stages.failure(run),
            landmarks={name: stages.id_of(at) if at else None for name, at in landmarks.items()},
            verified=self.trace.state.verification.marks if self.trace.state.verification else None,
            covered=self.trace.state.verification.covered if self.trace.state.verification else [],
            sharded=made[0].is_sharded,
            stem=self.faults.stem,
            filesMade=len(self.faults.downloads),
            measurements=len(self.trace.measured),
            profiles=self.trace.state.profiles,
            lineBlames=self._profiles.blames,
            others=list(self._profiles.others()),
            repairs=len(self._repairs),
            findings=list(map(self.about, self.findings)),
            overlays=[
                answers.ShownOverlay(
                    name=one.name,
                    about=one.about,
                    dependsOn=one.depends_on,
                    paints=one.paints,
                    isOn=one.is_on,
                )
                for one in overlays.REGISTRY
            ],
            task=self.tasks.current,
        )

    def opening(self) -> Position:
        """Where to open: on the first error, else on what AD did."""
        for finding in self.findings:
            if finding.severity == "error" and finding.stage is not None:
                op = blame.op_of(self.run.stages[finding.stage], finding)
                return Position(finding.stage, op, "code")
        if self.run.after_ad:
            return Position(self.run.after_ad.index, NONE, "ad")
        return Position(len(self.run.stages) - 1, NONE, "code")

    def ask(self, name: str, *arguments: Any) -> Json:
        if name not in QUESTIONS:
            raise InputError(f"There is no question {name!r}.")
        if name in Preparer.QUESTIONS:
            return self.preparer.answer([name, *arguments])
        return self._compute(name, *arguments)

    def _compute(self, name: str, *arguments: Any) -> Json:
        limits.raise_if_cancelled()
        return QUESTIONS[name](self, *arguments)

    def first_screen(self, stage: StageRecord, view: str) -> list[Question]:
        """The questions that showing a stage leads to."""
        new = stages.id_of(stage.base)
        questions: list[Question] = [["code", new]]
        for overlay in overlays.REGISTRY:
            if overlay.is_on and overlay.depends_on == "findings" and self.findings:
                questions.append(["marks", new, overlay.name, NONE, len(self.findings)])
        if view == "edit":
            questions.append(["editable", stages.id_of(stage), len(self.findings)])
        if view == "ad" and stage.previous:
            questions += [*self.first_screen(stage.previous, "code"), ["sources"]]
        return questions

    def start(self, task: str, *about: Any) -> None:
        """Begin a task. `bisect`, `reduce` and `report` are about a finding, by its number.

        `measure` is about a loop, `bisect line` about a slower line, and `profile` may be about
        the name of what it is set against.
        """
        works: dict[str, Callable[..., object]] = {
            "verify": self.trace.verify,
            "repair": lambda: self._repairs.append(tree(repairs.repair(self.trace))),
            "page": self._write_page,
            "measure": lambda loop=0: self.trace.tape().checkpointing(loop=loop),
            "profile": self._profiles.take,
            "measure memory": partial(self.trace.profile, run=False),
            "bisect line": self._profiles.bisect,
        }
        on_findings: dict[str, Callable[..., object]] = {
            "bisect": self.faults.bisect,
            "reduce": self.faults.reduce,
            "report": self.faults.report,
        }

        def work() -> None:
            try:
                if task in on_findings:
                    on_findings[task](*(self.findings[number] for number in about))
                else:
                    works[task](*about)
            finally:
                with limits.shielded():
                    self.settle()

        self.tasks.start("write the page" if task == "page" else task, work)

    @question
    def code(self, stage: str) -> answers.Code:
        code = stages.code(self.stage(stage))
        for overlay in filter(comes_with_code, overlays.REGISTRY):
            code["overlays"][overlay.name] = self.marks(stage, overlay.name)
        return code

    @question
    def marks(
        self, stage: str, overlay: str, sample: int = 0, _version: int = 0
    ) -> Pooled[Mark | None]:
        """By op. A front end that caches answers tells outdated ones apart by `_version`."""
        record = self.stage(stage)
        [(_, marks)] = self.marked(record, [overlay], sample)
        return pooled(map(marks.get, range(len(record.table.ops))))

    @question
    def text(self, stage: str) -> dict[str, str]:
        return {"text": self.stage(stage).text}

    @question
    def sources(self) -> dict[str, list[answers.SourceFile]]:
        files = source_files.of_run(self.run)
        return {"files": [source_pane.live(self.run, file) for file in files]}

    @question
    def source_on_disk(self, file: int) -> answers.SourceFile:
        """One of `sources`, which the user has asked us to open."""
        read = source_files.read(self.run, source_files.of_run(self.run)[file])
        return source_pane.live(self.run, read)

    @question
    def links(self, stage: str) -> answers.Links:
        return stages.links(self.stage(stage))

    @question
    def rules(self, stage: str) -> Pooled[str | None]:
        """By op of the module that AD got."""
        record = self.stage(stage)
        return pooled(map(rules.all_of(record).get, range(len(record.table.ops))))

    @question
    def diff(self, old: str, new: str) -> answers.Diff:
        return stages.diff(self.stage(old), self.stage(new))

    @question
    def graph(
        self,
        stage: str,
        function: int,
        around: int,
        sample: int,
        layout: Layout | Literal[""],
        *toggled: str,
    ) -> answers.Graph:
        """`toggled` names the overlays that the user has turned on or off."""
        record = self.stage(stage)
        marked = self.marked(record, set(overlays.usual()) ^ set(toggled), sample)
        drawn = drawing.draw(record, marked, function, around, collapse=True, layout=layout or None)
        return answers.Graph(
            svg=drawn.svg(),
            function=drawn.function,
            ops=drawn.ops,
            leftOut=drawn.left_out,
            collapsed=drawn.collapsed,
            layout=drawn.layout,
            hasSweeps=drawn.has_sweeps,
        )

    @question
    def activity(self, stage: str) -> dict[str, answers.Activity | None]:
        return activity.answer(self.stage(stage))

    @question
    def inner(self, index: int, most: int) -> answers.Inner:
        """The stages inside a step: of a pattern step, its first `most` rewrites."""
        more = False
        if rewrites.has_rewrites(self.run, index):
            self._rewrites[index], more = rewrites.inner_run(self.run, index, most)
        run = self.inside(index)
        note = _estimates(**self._xla[1]) if index > len(self.run.steps) else ""
        entries = list(map(stages.entry, run.stages))
        return answers.Inner(stages=entries, failure=stages.failure(run), note=note, more=more)

    @question
    def values(self, stage: str, sample: int) -> Values:
        return self._values.overview(self.stage(stage), sample)

    @question
    def value(self, stage: str, sample: int, op: int, result: int, page: int) -> Page:
        return self._values.value(self.stage(stage), sample, op, result, page)

    @question
    def parting(self, old: str, new: str, sample: int) -> answers.Parting:
        return self._values.parting(self.stage(old), self.stage(new), sample)

    @question
    def case(self, finding: int, _version: int) -> answers.Case:
        return self.faults.case(self.findings[finding])

    @question
    def repaired(self, number: int) -> Section:
        """What a Repair gave, counted from 1."""
        return self._repairs[number - 1]

    @question
    def file(self, number: int) -> answers.Download:
        """One that a task has made, counted from 1."""
        return self.faults.downloads[number - 1]

    @question
    def tape(self) -> answers.Tape:
        return tape.rows(self.trace.tape())

    @question
    def temporaries(self) -> answers.Temporaries:
        return tape.temporaries(self.trace.tape())

    @question
    def checkpointing(self, _version: int) -> answers.Checkpointing:
        return checkpointing.of(self.trace)

    @question
    def profile(self, _version: int, _blames: int) -> answers.Profile:
        return self._profiles.answer()

    @question
    def collectives(self) -> dict[str, list[answers.Collective]]:
        rows = []
        for one in collectives.find(self.run):
            cause = blame.subject(self.run.stages[-1], one.op) if one.op > 0 else "no op"
            cause = cause.removeprefix("stablehlo.")
            rows.append(
                answers.Collective(
                    kind=one.kind, type=one.type, bytes=one.bytes, op=one.op, cause=cause
                )
            )
        return {"collectives": rows}

    def marked(self, stage: StageRecord, names: Collection[str], sample: int = 0) -> Marked:
        values = partial(self._values.watched, stage, max(sample, 0))
        profile = self._profiles.latest if stage.run is self.run else None
        return overlays.apply(names, MarkedStage(stage, self.findings, values, profile))

    def stage(self, name: str) -> StageRecord:
        index, _, inner = name.partition(".")
        return self.inside(int(index)).stages[int(inner)] if inner else self.run.stages[int(index)]

    def inside(self, index: int) -> Run:
        """XLA is the step after the last."""
        if index in self._rewrites:
            return self._rewrites[index]
        is_xla = index > len(self.run.steps)
        run = self._xla[0] if is_xla else derivatives.inner_run(self.run, index)
        run.wait()
        return run

    @lazy
    def _xla(self) -> tuple[Run, dict[str, float | None]]:
        return xla_passes.follow(self.run)

    def _write_page(self) -> None:
        page = self.faults.page(Scrubber(self.run, False))
        self.faults.offer(".html", page.encode())

    def about(self, finding: Finding) -> answers.ShownFinding:
        stage = None if finding.stage is None else self.run.stages[finding.stage]
        return {
            **answers.words_of(finding),
            "passName": finding.pass_name,
            "stage": finding.stage,
            "line": finding.line,
            "at": blame.op_of(stage, finding) if stage else NONE,
            "input": self._values.sample_of(finding),
            "followable": self.faults.can_follow(finding),
            "progress": self.faults.progress(finding),
        }
