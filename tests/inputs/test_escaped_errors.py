"""Exceptions that were printed as values, by `show`, `repr` or interpolation."""

import json
import time

import pytest

import irlens
import support
from irlens.inputs.error_text import error_report

V = "tensor<5xf64>"
NO_RULE = "could not compute the adjoint for this operation"
TAN = f'{NO_RULE} %9 = "stablehlo.tan"(%4) : ({V}) -> {V}'
FRAMES = [
    ("tan/tan", "/u/.julia/packages/Reactant/AbCdE/src/TracedRNumber.jl:791:0"),
    ("named only", ""),
    ('var"#height#3"(::TracedRArray{Float64, 1})', "/lab/$tide.jl:12:0"),
]


def literal(text):
    return json.dumps(text, ensure_ascii=False).replace("$", "\\$")


def shown(*diagnostics, key="all", of="Reactant.Compiler."):
    """As Julia shows a struct: each field in order, and an array after its element's type."""

    def one(severity, message, frames):
        stack = ", ".join(f"{of}StackFrame({literal(a)}, {literal(b)})" for a, b in frames)
        fields = f"Reactant.MLIR.API.MlirDiagnostic{severity}, {literal(message)}"
        return f"{of}DiagnosticMessage({fields}, {of}StackFrame[{stack}])"

    messages = ", ".join(one(*diagnostic) for diagnostic in diagnostics)
    return f"{of}CompilationError({literal(key)}, {of}DiagnosticMessage[{messages}])"


ERROR = shown(("Error", TAN, FRAMES))
AS_THROWN = (
    f'CompilationError: MLIR pass pipeline "all" failed\n\nerror: {TAN}\n'
    "Stacktrace:\n  [1] height\n    @ /lab/$tide.jl:12:0\n"
)
FORMS = {
    "interpolated": ERROR,
    "from a web page": ERROR.replace(" ", "\xa0"),
    "imported": shown(("Error", TAN, FRAMES), of=""),
    "@show": f"e = {ERROR}",
    "@warn": f"┌ Warning: step 3 failed: {ERROR}\n└ @ Main REPL[2]:1",
    "LoadError": f'LoadError("/lab/run.jl", 3, {ERROR})',
    "repr": literal(ERROR),
    "rethrown": f"ErrorException({literal(f'No luck. Original error: {ERROR}')})",
    "sprint(showerror)": literal(AS_THROWN),
    "after a warning": shown(("Warning", "slow", [("f", "/lab/b.jl:1:0")]), ("Error", TAN, FRAMES)),
}


def errors(text):
    return [f for f in irlens.load(text).findings if f.severity == "error"]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_it_reads_as_the_error_that_was_thrown(form):
    (error,) = errors(f"julia> run()\n{form}\n")
    assert (error.kind, error.op) == ("missing-derivative", "stablehlo.tan")
    assert error.source == "/lab/$tide.jl:12" and "still fails" in error.in_full


def test_each_diagnostic_has_its_own_stack_and_else_the_line_of_the_paste():
    sine = ("Error", TAN.replace("tan", "cbrt"), [("f", "C:\\lab\\new.jl:5:0")])
    found = errors("\n\n" + shown(("Error", TAN, []), sine) + "\n")
    assert [(f.op, f.source) for f in found] == [
        ("stablehlo.tan", "<text>:3"),
        ("stablehlo.cbrt", "C:\\lab\\new.jl:5"),
    ]


def test_a_note_on_a_line_of_its_own_gives_the_op():
    op = f'%2 = "stablehlo.add"(%0, %1) : ({V}, tensor<6xf64>) -> {V}'
    message = f"'stablehlo.add' op requires the same shape for all operands and results\n  note: see current operation: {op}"
    (error,) = errors(shown(("Error", message, FRAMES)) + "\n")
    assert error.kind == "invalid-ir" and "rejects this op too" in error.in_full


def test_with_no_diagnostic_the_pipeline_is_named():
    (error,) = errors(shown(key="only_enzyme") + "\n")
    assert error.kind == "pass-failure" and '"only_enzyme"' in error.message


def test_one_that_is_cut_off_is_still_an_error():
    for end in range(ERROR.index("Reactant.Compiler.DiagnosticMessage"), len(ERROR)):
        assert error_report.read(ERROR[:end], "paste").complaints


def test_pythons_repr_and_xlas_exception():
    (error,) = errors(repr(ValueError(f"Failed\nPipeline failed:\n{TAN}")) + "\n")
    assert (error.kind, error.op) == ("missing-derivative", "stablehlo.tan")
    said = (
        "UNKNOWN: <unknown>:0: error: 'stablehlo.dynamic_iota' op can't be translated to XLA HLO\n"
        '<unknown>:0: note: see current operation: %1 = "stablehlo.dynamic_iota"(%0) '
        "<{iota_dimension = 0 : i64}> : (tensor<1xi64>) -> tensor<?xf32>\n"
    )
    (error,) = errors(f"Reactant.XLA.ReactantInternalError({literal(said)})\n")
    assert error.kind == "not-compilable" and "XLA still fails" in error.in_full


def test_beside_a_module_it_is_quoted():
    trace = irlens.load(ERROR + "\n" + support.function("%a = stablehlo.sine %x"))
    assert any("Line 1 reports an error about stablehlo.tan" in f.in_full for f in trace.findings)


@pytest.mark.parametrize(
    "code",
    [
        'throw(CompilationError("all", diagnostics))',
        f'raise ValueError("{NO_RULE}")',
        'print(io, "CompilationError: MLIR pass pipeline failed")',
        'ArgumentError("x is negative")',
    ],
)
def test_source_code_and_other_exceptions_are_no_report(code):
    assert error_report.read(code + "\n", "paste") is None


@pytest.mark.parametrize("piece", ['CompilationError("', 'AError("x", ', '"Error', "Error."])
def test_a_long_line_is_read_quickly(piece):
    start = time.process_time()
    error_report.read("failed " + piece * 20_000, "paste")
    assert time.process_time() - start < 2
