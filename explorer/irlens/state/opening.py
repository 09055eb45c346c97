"""An input that has been read, and the traces that can be opened from it."""

import math
import os
from dataclasses import replace
from pathlib import PurePath

from irlens.engine.compiler import Compiler
from irlens.enzyme import hosts
from irlens.inputs import contents, programs
from irlens.inputs.contents import Compilation
from irlens.inputs.error_text.error_report import ErrorReport
from irlens.inputs.files import MOST_BYTES
from irlens.inputs.text import reading
from irlens.inputs.text.dumps import Dumps
from irlens.inputs.text.modules import Placed
from irlens.model.errors import InputError
from irlens.model.finding import not_checked
from irlens.model.program import FromDumps, Program
from irlens.model.words import plural
from irlens.pipeline.steps import Step
from irlens.record import archive
from irlens.record.run import Run
from irlens.record.starting import start
from irlens.state import error_trace, saved_trace
from irlens.state.trace_state import TraceState

Engine = str | os.PathLike[str] | None


def compiler_for(engine: Engine, timeout: float | None) -> Compiler:
    if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
        raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}.")
    return Compiler() if engine is None else Compiler.at(engine)


class Input:
    most_bytes = MOST_BYTES

    def __init__(
        self,
        source: reading.Source,
        timeout: float | None = None,
        trust: bool = False,
        engine: Engine = None,
    ) -> None:
        self._compiler, self._timeout, self._trust = compiler_for(engine, timeout), timeout, trust
        self._literals: dict[str, bytes] = {}
        self.name, files = reading.fetch(source, self._literals)
        self._parts: list[contents.Part | TraceState]
        if len(files) == 1 and archive.is_saved_trace(files[0].data):
            self._parts = [saved_trace.open_saved(files[0], self._compiler, trust)]
        else:
            self._parts = [*contents.parts(self.name, files, self._compiler)]

    def __len__(self) -> int:
        return len(self._parts)

    @property
    def choices(self) -> list[reading.Choice]:
        """The modules that stand on their own."""
        return [part for part in self._parts if isinstance(part, reading.Choice)]

    @property
    def labels(self) -> list[str]:
        """A few words for each thing that can be opened."""
        return [_label(part) for part in self._parts]

    @property
    def default(self) -> int:
        """The last compilation that failed, else the first thing."""
        parts = enumerate(self._parts)
        return max((n for n, p in parts if isinstance(p, Compilation) and p.last_input), default=0)

    @property
    def summary(self) -> str:
        if self.listing:
            return f"{self.name} holds {plural(len(self), 'compilation')}"
        return f"{self.name} holds {len(self)} modules or RUN lines"

    @property
    def listing(self) -> str:
        """For a folder of Reactant's dumps, a line for each compilation."""
        if not isinstance(self._parts[0], Compilation):
            return ""
        return "".join(f"\n  {number}: {label}" for number, label in enumerate(self.labels))

    def open(self, module: int | None = None, pipeline: str | None = None) -> TraceState:
        module = self.default if module is None else module
        if not isinstance(module, int) or not -len(self) <= module < len(self):
            options = "only module 0" if len(self) == 1 else f"modules 0 to {len(self) - 1}"
            raise InputError(f"There is no module {module!r}: {self.name} has {options}.")
        which = f" (module={module % len(self)}, one of {len(self)})" if len(self) > 1 else ""
        part = self._parts[module]
        if isinstance(part, reading.Choice):
            return self._compile(part, pipeline, which)
        if isinstance(part, Compilation):
            return self._open_compilation(part, pipeline, which)
        if isinstance(part, ErrorReport):
            return error_trace.of_report(part, self._compiler, self._timeout, pipeline)
        if isinstance(part, Dumps):
            part = self._read_dumps(part, which)
        return part if pipeline is None else self._compile_again(part, pipeline)

    def _open_compilation(self, part: Compilation, pipeline: str | None, which: str) -> TraceState:
        if part.last_input is None or (pipeline is not None and part.dumped):
            assert part.dumped is not None
            dumped = self._read_dumps(part.dumped, which)
            return dumped if pipeline is None else self._compile_again(dumped, pipeline)
        sign = None
        if pipeline is None:
            sign = f"Reactant's dumps break off as they do when it fails ({part.label})."
        return self._compile(part.last_input, pipeline, which, failed_before=sign)

    def _compile(
        self,
        choice: reading.Choice,
        pipeline: str | None,
        which: str,
        failed_before: str | None = None,
    ) -> TraceState:
        program = programs.program(choice, pipeline, self._compiler, self._trust)
        program = replace(
            program,
            title=program.title + which,
            arguments=choice.arguments,
            literals=self._literals,
            origin=program.as_text._replace(
                failed_before=program.as_text.failed_before or failed_before
            ),
        )
        return TraceState(start(program, self._compiler, self._timeout))

    def _compile_again(self, recorded: TraceState, pipeline: str) -> TraceState:
        """The first module of a trace that was only read, through another pipeline."""
        if recorded.no_module_note:
            raise InputError(f"{self.name} was saved from an error message, and has no module.")
        old = recorded.run
        placed = Placed(old.stages[0].whole(old.program.text))
        choice = reading.Choice(placed, old.program.file or self.name)
        new = programs.program(choice, pipeline, self._compiler, self._trust)
        program = replace(
            new,
            title=old.program.title,
            origin=old.program.derived("", "").origin,
            mode=old.program.mode,
            sources=old.program.sources,
            made_from=old.program.made_from,
            arguments=old.program.arguments,
        )
        return TraceState(start(program, self._compiler, self._timeout))

    def _read_dumps(self, dumps: Dumps, which: str) -> TraceState:
        first, *later = dumps.stages
        message = "These stages were read from dumps: no pass was run, and no IR was verified."
        program = Program(
            "\n" * first.module.skipped + first.module.text,
            "",
            PurePath(self.name).name + which,
            FromDumps(first.module.file or self.name),
            notes=(not_checked(message),),
            host=hosts.of(first.module.text),
            pipeline_choice="read from dumps, with no pass run",
            literals=self._literals,
            is_trusted=self._trust,
        )
        names = [*(dump.name for dump in later), *filter(None, [dumps.failed_pass])]
        run = Run.finished(
            program,
            self._compiler,
            [Step(name, ()) for name in names],
            [dump.module for dump in dumps.stages],
            dumps.outcome,
            seconds=self._timeout,
            input_name=first.name,
        )
        return TraceState(run)


def _label(part: contents.Part | TraceState) -> str:
    if isinstance(part, reading.Choice):
        where = f"{PurePath(part.file).name}:{part.line}"
        named = part.pipeline and part.pipeline.certain and part.pipeline.text
        return f"{where}, {named[:40]}" if named else where
    return part.label if isinstance(part, Compilation | ErrorReport) else "recorded stages"
