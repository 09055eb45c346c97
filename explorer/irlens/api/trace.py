"""A program's way through a pipeline."""

import math
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Union

from irlens.api import listings, waiting
from irlens.api.activity import Activity, explain
from irlens.api.after_xla import Collective, XlaStages
from irlens.api.diff import Diff
from irlens.api.experiments import Experiments
from irlens.api.findings import Findings, Verified
from irlens.api.op import Op
from irlens.api.stage import Stage
from irlens.api.tape import Tape
from irlens.model.document import Block, Document, Sentence
from irlens.model.errors import InputError
from irlens.model.finding import Finding, fold_notes
from irlens.model.kinds import Kind
from irlens.record import saving
from irlens.record.comparison import Comparison
from irlens.record.lazy import lazy
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.render.writers.text import plain
from irlens.repair import settings
from irlens.repair.settings import Inputs
from irlens.state import saved_trace, stage_keys
from irlens.state.trace_state import TraceState
from irlens.surveys.experiment import versions

if TYPE_CHECKING:
    from irlens.api.blame import Blame
    from irlens.api.checkpointing import Checkpointing
    from irlens.api.profile import Profile
    from irlens.api.repair import Repair
    from irlens.api.showing import Explorer
    from irlens.repair.investigation import Investigation
    from irlens.report.bundle import Report
    from irlens.search.case import Symptom

Fault = Union[Finding, "Symptom", Callable[["Trace"], object], str, None]


class Trace:
    """A program's way through a pipeline, as a sequence of stages.

    `trace[key]` takes an index, a step's name (its first use), "input", "before-ad", "after-ad"
    or "final". The run goes on in the background; whatever needs its end waits for it, and an
    interrupt stops it.
    """

    def __init__(self, state: TraceState) -> None:
        self.state, self._run = state, state.run
        self._stages: dict[int, Stage] = {}
        self.last_repair: Repair | None = None
        self.measured: list[tuple[int, Checkpointing]] = []  # each with the input's loop

    @staticmethod
    def of(state: TraceState | Run) -> "Trace":
        state = TraceState(state) if isinstance(state, Run) else state
        if not isinstance(state.face, Trace):
            state.face = Trace(state)
        return state.face

    @lazy
    def experiments(self) -> Experiments:
        """The experiments that were given a name. All experiments on one trace share them."""
        family = self.state.family
        is_first = family.first is self.state
        return Experiments(family, Trace.of) if is_first else Trace.of(family.first).experiments

    @property
    def stages(self) -> list[Stage]:
        """The input, then one Stage for each step that finished."""
        self._run.wait()
        return list(map(self.stage_of, self._run.stages))

    @property
    def before_ad(self) -> Stage | None:
        """The last stage before AD. None if the run did not come to any."""
        return self._landmark("before_ad")

    @property
    def after_ad(self) -> Stage | None:
        """The first stage in which all AD is done, or None."""
        return self._landmark("after_ad")

    @property
    def final(self) -> Stage | None:
        """The stage after the last step. None after a failure."""
        return self._landmark("final")

    @property
    def findings(self) -> Findings:
        """What compiling showed, errors first."""
        return Findings(self.state.findings)

    @property
    def verified(self) -> Verified | None:
        """What `verify` found last, here or before the trace was saved. None if it has not run."""
        done = self.state.verification
        return Verified(self.state, done) if done else None

    @property
    def profiled(self) -> "Profile | None":
        """The latest profile, taken here or before the trace was saved. None if there is none."""
        from irlens.api.profile import Profile

        return Profile(self.state, self.state.profiling) if self.state.profiling else None

    @property
    def pipeline(self) -> str:
        """The passes that were run, as text."""
        return self._run.program.pipeline

    @property
    def steps(self) -> list[str]:
        """The pipeline, step by step. `steps[n]` makes stage n + 1."""
        return list(map(str, self._run.steps))

    @property
    def function(self) -> Callable[..., Any]:
        """The JAX function that was traced, with its static arguments filled in."""
        traced = self._run.program.traced
        if not (traced and traced.call):
            raise InputError("This trace has a module, and no JAX function that it was made from.")
        function: Callable[..., Any] = traced.call.with_static_arguments()
        return function

    def without(self, *names: str) -> "Trace":
        """The same input, less these passes or patterns. Earlier steps are not run again."""
        return Trace.of(self.state.family.carry_out(self.state.plan.without(names), self.state))

    def recipe(self, language: str = "python") -> str:
        """This experiment as text to paste: "python", "julia", or "lit" for a RUN line.

        Julia's is one short `@compile` line. Where there is none, as for an edit, it raises
        InputError with the reason. A lit test holds the whole module and the traced arguments.
        """
        return self.state.family.recipe(self.state, language)

    def find(self, text: str) -> listings.Rows[listings.Found]:
        """The stages that hold an op of this name or, if none does, this text.

        Rows have `stage`, `count` and `ops`; the list's `summary` says where it appears and goes.
        """
        if not (isinstance(text, str) and text.strip()):
            raise InputError(f"find takes an op's name or some text, not {text!r}.")
        with waiting.progress():
            return listings.find(self.stages, text.strip())

    def versions(self) -> listings.Rows[listings.Release]:
        """Compile and verify the input under each installed release of Enzyme.

        Rows have `release`, `status`, `findings` and `trace`. A release "passes" if it compiles,
        runs and verifies, and is "unknown" if it cannot read or run the input.
        """
        with waiting.progress():
            tried = versions.survey(self._run)
        rows = [listings.Release(one, Trace.of(one.run) if one.run else None) for one in tried]
        return listings.Rows(rows, versions.verdict(tried), (row.document() for row in rows))

    def diff(self, a: int | str | Stage, b: int | str | Stage) -> Diff:
        """What differs between two stages, each a Stage or given as for `trace[key]`."""
        old, new = (at if isinstance(at, Stage) else self[at] for at in (a, b))
        return Diff(Comparison(old.record, new.record))

    def activity(self, about: Op | Finding | None = None) -> Activity:
        """The path of the derivative through an op of the module that AD gets, or why it has none.

        A finding stands for its op. The default is the first missing derivative.
        """
        if about is None:
            about = next(
                (one for one in self.findings if one.kind == Kind.MISSING_DERIVATIVE), None
            )
        return explain(self._run, about)

    def verify(self, *args: Any, inputs: Inputs = None, expect: Any = None) -> Verified:
        """Run the stages against their references. Empty only if all was checked and is well.

        It tries the given arguments, else the traced ones, and then `inputs`, a list of argument
        tuples, or else generated ones. The errors of compiling are among the findings. Up to 15
        other public functions are verified too. No inputs are generated for arguments over 256 MB,
        and one on which the program does not end is left out. Above 48 parameters, finite
        differences go along random directions. For a plain function, it warns if
        `jax.grad(enzyme_jax_ir()(f))` would fail, since that uses another pass. A saved error that
        needs the function, such as `dropped-rule`, stays in the result.

        `expect` is the results that you expect on those first arguments, as a pytree or a list.
        They may differ by rounding alone, so give all their digits. `repair` is held to them too.
        """
        listed = settings.listed(inputs)
        with waiting.progress():
            return Verified(self.state, self.state.verify(args, listed, expect))

    def bisect(self, finding: Fault = None) -> "Blame":
        """Find the guilty pass, pattern and single rewrite.

        `finding` is a Finding, a function that says whether a Trace has the symptom, or a shell
        command that exits with 0 if it has. The default is the first error. It verifies first if
        compiling shows none. For a failure of AD, it names a pattern only if that made the op and
        AD succeeds without it.
        """
        from irlens.api.blame import Blame

        with waiting.progress():
            investigation = self.state.investigation(_as_symptom(finding))
            kind = investigation.finding and investigation.finding.kind
            if kind in (Kind.NOT_COMPILABLE, Kind.UNRAISED_OP):
                self.state.require_module("The op alone cannot show which pass made it.")
            return Blame(investigation)

    def reduce(self, finding: Fault = None, budget: float = 300) -> "Trace":
        """A smaller trace with the same symptom: the best so far after `budget` seconds.

        It starts from the guilty pass's input and uses all cores; call it on the result to go on.
        It does not lower ranks, and in a kernel removes only unused ops. Text that does not parse
        loses lines.
        """
        return Trace.of(reduced_run(self, finding, budget)[1])

    def repair(
        self, max_steps: int | None = None, inputs: Inputs = None, seconds: float | None = None
    ) -> "Repair":
        """Remove each fault in turn by the smallest change that does it, and verify the result.

        `max_steps` bounds a loop whose trip count is known only at run time. `inputs` are as for
        `verify`. It also verifies on each input that has shown an error, and stops after `seconds`,
        by default 100. Enzyme's conventions for ties and out-of-range indices count as faults where
        they differ from JAX's.

        A second call gives the same Repair, unless `max_steps` differs, either has `inputs`, the
        first was cut short, or `verify` has shown another error.
        """
        from irlens.api.repair import Repair
        from irlens.state.repaired import Repaired

        chosen = settings.checked(max_steps, inputs, seconds)
        with waiting.progress(chosen.seconds):
            last = self.last_repair
            if not (last and last.state.still_answers(chosen, self.state.known)):
                done = Repaired(self.state, chosen)
                last = self.last_repair = Repair(done, Trace.of(done.state))
            return last

    def report(
        self,
        directory: str | os.PathLike[str],
        finding: Fault = None,
        *,
        overwrite: bool = False,
        keep_paths: bool = False,
    ) -> "Report":
        """Write a bug report into a new folder, or into one file if the name ends in .zip.

        `overwrite` replaces only the files that an earlier report lists; if another is in the way,
        nothing is written. `keep_paths` keeps paths, source lines and your arguments. There is no
        script for a symptom of your own, or for a kernel that stops. For `non-finite` on your
        own arguments there is one only with `keep_paths`.
        """
        from irlens.api.showing import page_html
        from irlens.report import bundle, folder

        if not isinstance(directory, str | os.PathLike):
            raise InputError("report takes the folder first: trace.report('bug', finding).")
        path = Path(directory)
        folder.check_target(path, overwrite)
        with waiting.progress():
            made = self.state.report(_as_symptom(finding), partial(page_html, self), keep_paths)
        folder.write(made.files, path, overwrite)
        return bundle.Report(path, made.reproduced, tuple(made.files), made.own_values)

    def save_html(self, path: str | os.PathLike[str], *, keep_paths: bool = False) -> None:
        """Write the explorer as one page that opens offline, with nothing installed.

        It holds every stage's code, lineage and diff; graphs and inner stages are added for up to
        12 seconds. Paths, source lines and your arguments are left out unless `keep_paths`.
        """
        from irlens.api.showing import page_html
        from irlens.report.privacy import Scrubber

        saving.check_target(Path(path), [self._run.program.file])
        saving.write(Path(path), page_html(self, Scrubber(self._run, keep_paths)))

    def xla(self, backend: str = "cpu") -> "XlaStages":
        """The final stage as HLO, then after each of XLA's passes.

        Only passes that changed it are listed. The list has XLA's estimates `flops`,
        `bytes_accessed` and `memory`.
        """
        from irlens.execute import xla_passes

        passes, estimates = xla_passes.follow(self._run, backend)
        return XlaStages([Stage(record, self) for record in passes.stages], **estimates)

    def tape(self) -> Tape:
        """What the reverse sweep reads of the forward one, largest first."""
        return self._tape

    def profile(
        self,
        *args: Any,
        run: bool = True,
        against: "Trace | Stage | Literal['jax'] | None" = None,
        backend: str | None = None,
    ) -> "Profile":
        """The final stage's time and memory, by op and by source line.

        It runs on the given arguments, else on the traced ones, else on random ones, and on JAX's
        default backend unless you name one. Without `run`, or if the program is too large to run,
        there is only the memory. `against` is "jax", for JAX's own derivative, or another trace or
        stage; the two are then timed in turns. No call may run more than a million ops.
        """
        from irlens.analyses.profile.measuring import Other
        from irlens.api.profile import Profile
        from irlens.state import profiling

        with waiting.progress():
            other = None
            if isinstance(against, Trace | Stage):
                stage = (against["final"] if isinstance(against, Trace) else against).record
                other = Other(self.state.family.words_for(stage), stage)
            elif isinstance(against, str) and against.lower() == "jax":
                other = profiling.by_jax(self._run)
            elif against is not None:
                raise InputError(f'against is "jax", a trace or a stage, not {against!r:.60}.')
            return Profile(self.state, profiling.take(self.state, args, run, backend, other))

    def collectives(self) -> list[Collective]:
        """What XLA's partitioner adds to the final stage to move data between devices.

        Each has `kind`, `type`, `bytes` (on each device, each time it runs) and `op`, its cause.
        """
        from irlens.analyses import collectives

        final = self.stages[-1].record
        return [
            Collective(kind, type_, size, Op(final, op) if op > 0 else None)
            for kind, type_, size, op in collectives.find(self._run)
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `irlens.load` opens without a compiler.

        It keeps your arguments and source lines, what `verify` found, what `bisect` found about
        findings, the latest profile, and each named experiment with its own results. An experiment
        is saved with the trace that it was made from. A reduced module is not kept, and the
        rewrites of a pattern step need a compiler later.
        """
        saved_trace.save(self.state, Path(path))

    def widget(self) -> "Explorer":
        """A new explorer. Its `stage` and `op` traits can be linked to other widgets.

        `stage` is an index, `op` an index into that stage's `ops` or None, and `view` a view's
        name. They are about the run on show.
        """
        from irlens.api.showing import Explorer

        return Explorer(self)

    def __getitem__(self, key: int | str) -> Stage:
        """By index, by a step's name (its first use), or `before-ad`, `after-ad` or `final`."""
        return self.stage_of(stage_keys.find(self._run, key))

    def __len__(self) -> int:
        return len(self.stages)

    def __iter__(self) -> Iterator[Stage]:
        return iter(self.stages)

    def document(self) -> Document:
        state = self.state
        blocks: list[Block] = [*fold_notes(state.findings)]
        if state.has_saved_results:
            if (verified := self.verified) is not None:
                blocks.append(Document("From verify:", [verified.document()]))
            for finding, search in state.investigations.items():
                if search.known:
                    blocks.append(
                        Sentence(search.known.words, label=f"From bisect, on {finding.kind}")
                    )
            if (profiled := self.profiled) is not None:
                blocks.append(Sentence(profiled.headline, label="From profile"))
        return Document(state.headline, blocks)

    def __repr__(self) -> str:
        return plain(self.document())

    def _ipython_display_(self) -> None:
        self.widget().show()

    @lazy
    def _tape(self) -> Tape:
        return Tape(self._run, self.measured)

    def stage_of(self, record: StageRecord) -> Stage:
        return self._stages.setdefault(record.index, Stage(record, self))

    def _landmark(self, name: str) -> Stage | None:
        self._run.wait()
        record = getattr(self._run, name)
        return self.stage_of(record) if record else None


def reduced_run(trace: Trace, fault: Fault, budget: float) -> tuple["Investigation", Run]:
    if not (isinstance(budget, int | float) and 0 <= budget < math.inf):
        raise InputError(f"budget must be a number of seconds, not {budget!r}.")
    with waiting.progress():
        investigation = trace.state.investigation(_as_symptom(fault))
        return investigation, investigation.run_of(investigation.reduced(budget))


def _as_symptom(fault: Fault) -> "Finding | Symptom | None":
    from irlens.search import case, symptoms

    if fault is None or isinstance(fault, Finding | case.Symptom):
        return fault
    if isinstance(fault, str):
        return symptoms.Command(fault)
    if not callable(fault):
        raise InputError(
            f"A fault is a Finding, a function or a command, not a {type(fault).__name__}."
        )
    return symptoms.Predicate(lambda run: fault(Trace.of(run)))
