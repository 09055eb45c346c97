"""What an input holds: the list of things in it that can be opened."""

from typing import NamedTuple

from irlens.engine.compiler import Compiler
from irlens.enzyme import reactant_dumps
from irlens.inputs import files
from irlens.inputs.error_text import error_report
from irlens.inputs.error_text.error_report import ErrorReport
from irlens.inputs.files import File
from irlens.inputs.text import dumps, modules, reading
from irlens.model.errors import InputError


class Compilation(NamedTuple):
    """One of those in a folder of Reactant's dumps."""

    label: str
    dumped: dumps.Dumps | None
    """Its files as stages; None if there is only one."""
    last_input: reading.Choice | None
    """If it failed, the module and the pipeline to run again."""


Part = reading.Choice | dumps.Dumps | Compilation | ErrorReport


def parts(name: str, packed: list[File], compiler: Compiler) -> list[Part]:
    texts = reading.texts(name, packed)
    with_ir = {file: text for file, text in texts.items() if reading.holds_ir(text)}
    for file, text in with_ir.items():
        modules.check_nesting(text, file)
    found: list[Part] = []
    if len(with_ir) == 1:
        ((file, text),) = with_ir.items()
        if logged := dumps.from_log(text, file):
            found.append(logged)
            del texts[file]
    elif compilations := _reactant_compilations(with_ir):
        found += (_compilation(one, with_ir, compiler) for one in compilations)
        texts = {file: text for file, text in texts.items() if not reactant_dumps.parse_name(file)}
    elif numbered := dumps.from_files(with_ir):
        found.append(numbered)
        texts = {file: text for file, text in texts.items() if file not in with_ir}
    for file, text in texts.items():
        if report := error_report.read(text, file):
            found.append(report)
        elif file in with_ir:
            found += reading.choices_in(file, text, compiler)
    if not found:
        if why := next(filter(None, map(error_report.before_any_module, texts.values())), None):
            raise InputError(f"{name} holds no MLIR. {why}")
        raise InputError(f"{name} holds no MLIR: no line looks like an op.")
    return found


def _reactant_compilations(texts: dict[str, str]) -> list[reactant_dumps.DumpedCompilation]:
    """Empty unless the files have Reactant's names and, where a pipeline ran, its header."""
    found = reactant_dumps.compilations(texts)
    files = [file for compilation in found for file in compilation.files]
    headed = (
        reactant_dumps.is_input_of_xla(file.path) or "Pass pipeline:" in texts[file.path]
        for file in files
    )
    return found if any(headed) else []


def _compilation(
    one: reactant_dumps.DumpedCompilation, texts: dict[str, str], compiler: Compiler
) -> Compilation:
    dumped = dumps.from_files({file.path: texts[file.path] for file in one.files})
    if dumped and not one.ended_early:
        return Compilation(one.label, dumped, None)
    path = one.last_input.path
    choice = next(iter(reading.choices_in(path, texts[path], compiler)), None)
    return Compilation(
        one.label, dumped, choice or reading.Choice(modules.Placed(texts[path]), path)
    )


class Sorted(NamedTuple):
    separate: list[File]
    """The files that can be opened; none if they are dumps that belong together."""
    unknown: list[File]


def sort_folder(folder: list[File]) -> Sorted:
    packed = {
        f.name for f in folder if f.data.startswith(files.BYTECODE) or files.is_packed(f.data)
    }
    texts = reading.texts("", [file for file in folder if file.name not in packed])
    with_ir = {file: text for file, text in texts.items() if reading.holds_ir(text)}
    errors = {file for file, text in texts.items() if error_report.read(text, file)}
    known = {*with_ir, *packed, *errors}
    unknown = [file for file in folder if file.name not in known]
    if len(with_ir) > 1 and (_reactant_compilations(with_ir) or dumps.from_files(with_ir)):
        return Sorted([], unknown)
    return Sorted([file for file in folder if file.name in known], unknown)
