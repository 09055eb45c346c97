"""The trace of a paste that holds only an error message."""

from irlens.api.trace import Trace
from irlens.engine.compiler import Compiler
from irlens.inputs.error_text.error_report import ErrorReport
from irlens.model.errors import InputError


def of_report(report: ErrorReport, compiler: Compiler, timeout: float | None) -> Trace:
    raise InputError(f"{report.file} holds an error message, but no module.")
