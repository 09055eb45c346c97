"""From a module that was read to a Program: settle which pipeline it gets."""

import re
from pathlib import PurePath

from irlens.engine.compiler import Compiler
from irlens.inputs import pipelines, safety
from irlens.inputs.reading import Choice
from irlens.model.finding import Finding
from irlens.model.program import Program

_PRIVATE_MAIN = re.compile(
    r'(?<=func\.func )private (?=@main\()|(?<=sym_name = "main"), sym_visibility = "private"'
)


def program(choice: Choice, pipeline: str | None, compiler: Compiler, trust: bool) -> Program:
    named = choice.pipeline if pipeline is None else None
    if named and not named.certain and not pipelines.is_pipeline(named.text, compiler):
        named = None
    wanted = named.text if named else "all" if pipeline is None else pipeline
    if not trust:
        if isinstance(wanted, str):
            safety.check_pipeline(
                wanted, f"The pipeline in {choice.file}" if named else "The pipeline"
            )
        safety.check_module(choice.text, choice.file)
    text, notes = pipelines.resolve(wanted, compiler, from_file=named is not None)

    module = choice.text
    if text and not named and module.count("@main") <= 1:
        module, count = _PRIVATE_MAIN.subn("", module)
        message = (
            "@main was read as public: Enzyme-JAX prints it private, and passes would delete it."
        )
        notes += (Finding("syntax-upgrade", "note", message),) * count
    return Program(
        module,
        text,
        PurePath(choice.file).name,
        choice.file,
        notes=choice.notes + notes,
        allows_unregistered=choice.allows_unregistered,
    )
