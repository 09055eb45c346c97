"""An input that has been read, and the traces that can be opened from it."""

import math
import os
from dataclasses import replace
from pathlib import PurePath

from irlens.api import error_trace
from irlens.api.trace import Trace
from irlens.engine.compiler import Compiler
from irlens.inputs import contents, programs, reading
from irlens.inputs.dumps import Dumps
from irlens.inputs.error_text.error_report import ErrorReport
from irlens.model.errors import InputError
from irlens.model.finding import Finding
from irlens.model.program import Program
from irlens.pipeline.steps import Step
from irlens.record import archive
from irlens.record.run import Run
from irlens.record.starting import start

Engine = str | os.PathLike[str] | None


def compiler_for(engine: Engine, timeout: float | None) -> Compiler:
    if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
        raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}.")
    return Compiler() if engine is None else Compiler.at(engine)


class Input:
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
        self._recorded: Trace | None = None
        self.choices: list[reading.Choice] = []
        if len(files) == 1 and archive.is_saved_trace(files[0].data):
            self._recorded = Trace(*archive.open_saved(files[0], self._compiler, trust))
        else:
            parts = contents.parts(self.name, files, self._compiler)
            self.choices = [part for part in parts if isinstance(part, reading.Choice)]
            if isinstance(parts[0], Dumps):
                self._recorded = Trace(self._run_of(parts[0]))
            elif isinstance(parts[0], ErrorReport) and not self.choices:
                self._recorded = error_trace.of_report(parts[0], self._compiler, timeout)

    def __len__(self) -> int:
        return len(self.choices) or 1

    def open(self, module: int = 0, pipeline: str | None = None) -> Trace:
        if not isinstance(module, int) or not -len(self) <= module < len(self):
            options = "only module 0" if len(self) == 1 else f"modules 0 to {len(self) - 1}"
            raise InputError(f"There is no module {module!r}: {self.name} has {options}.")
        if self._recorded is None:
            choice = self.choices[module]
        elif pipeline is None:
            return self._recorded
        else:
            first = self._recorded._run
            choice = reading.Choice(
                first.stages[0].whole(first.program.text), first.program.file or self.name
            )
        program = programs.program(choice, pipeline, self._compiler, self._trust)
        program = replace(program, literals=self._literals)
        if self._recorded is not None:
            saved = self._recorded._run.program
            program = replace(
                saved, text=program.text, pipeline=program.pipeline, notes=program.notes
            )
        elif len(self) > 1:
            program = replace(
                program,
                title=f"{program.title} (module={module % len(self)}, one of {len(self)})",
            )
        run = start(program, self._compiler, self._timeout)
        run.arguments = (
            list(choice.arguments) if self._recorded is None else self._recorded._run.arguments
        )
        return Trace(run)

    def _run_of(self, dumps: Dumps) -> Run:
        first, *later = dumps.stages
        message = (
            "These stages were read from dumps. No pass was run, and their IR was not verified."
        )
        note = Finding("not-checked", "note", message)
        text = "\n" * first.module.skipped + first.module.text
        program = Program(
            text,
            "",
            PurePath(self.name).name,
            first.module.file,
            notes=(note,),
            literals=self._literals,
        )
        run = Run(program, self._compiler, self._timeout, input_name=first.name)
        names = [*(dump.name for dump in later), *filter(None, [dumps.failed_pass])]
        run.steps = [Step(name, ()) for name in names]
        for dump in dumps.stages:
            run.add(dump.module)
        run.finish(dumps.outcome)
        return run
