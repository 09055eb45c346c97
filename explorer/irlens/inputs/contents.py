"""What an input holds: the list of things in it that can be opened."""

from irlens.engine.compiler import Compiler
from irlens.inputs import dumps, files, modules, reading
from irlens.inputs.error_text import error_report
from irlens.inputs.error_text.error_report import ErrorReport
from irlens.inputs.files import File
from irlens.model.errors import InputError

Part = reading.Choice | dumps.Dumps | ErrorReport


def parts(name: str, packed: list[File], compiler: Compiler) -> list[Part]:
    texts = reading.texts(name, packed)
    with_ir = {file: text for file, text in texts.items() if reading.holds_ir(text)}
    for file, text in with_ir.items():
        modules.check_nesting(text, file)
    if len(with_ir) == 1:
        ((file, text),) = with_ir.items()
        dumped = dumps.from_log(text, file)
    else:
        dumped = dumps.from_files(with_ir)
    if dumped:
        return [dumped]
    found: list[Part] = []
    for file, text in texts.items():
        if report := error_report.read(text, file):
            found.append(report)
        elif file in with_ir:
            found += reading.choices_in(file, text, compiler)
    if not found:
        raise InputError(f"{name} holds no MLIR: no line looks like an op.")
    return found


def separate_inputs(folder: list[File]) -> list[File]:
    """The files of a folder that can be opened; none if they are dumps that belong together."""
    packed = {
        f.name for f in folder if f.data.startswith(files.BYTECODE) or files.is_packed(f.data)
    }
    texts = reading.texts("", [file for file in folder if file.name not in packed])
    with_ir = {file: text for file, text in texts.items() if reading.holds_ir(text)}
    if len(with_ir) > 1 and dumps.from_files(with_ir):
        return []
    errors = {file for file, text in texts.items() if error_report.read(text, file)}
    return [file for file in folder if file.name in {*with_ir, *packed, *errors}]
