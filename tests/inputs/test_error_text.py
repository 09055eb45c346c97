"""Pastes that hold an error message and no module."""

import random

import pytest

import irlens
from irlens.cli.main import main
from irlens.engine.compiler import Compiler
from irlens.inputs.error_text import cpp_symbols, error_report, lone_op
from irlens.pipeline.tree import Pass
from irlens.session.session import Session
from irlens.state import error_trace
from support import TAN

V = "tensor<5xf64>"
NO_RULE = "could not compute the adjoint for this operation"
TAN_OP = f'%9 = "stablehlo.tan"(%4#1) : ({V}) -> {V}'
ADJOINT = f'loc("tan"("/lab/lens.py":31:4)): error: {NO_RULE} {TAN_OP}\n'

COMPILATION_ERROR = f"""\
┌ Error: Compilation failed, MLIR module written to /tmp/reactant_a/module_004_k_post_all_pm.mlir
└ @ Reactant.MLIR.IR ~/.julia/packages/Reactant/AbCdE/src/mlir/IR/Pass.jl:146
ERROR: LoadError: CompilationError: MLIR pass pipeline "all" failed

error: {NO_RULE} {TAN_OP}

/lab/tide.jl:12:0
12 | height(x) = sum(tan, x)
Stacktrace:
  [1] tan/tan
    @ /u/.julia/packages/Reactant/AbCdE/src/TracedRNumber.jl:791:0
  [2] mapreduce
    @ reducedim.jl:329:0
  [3] height(::TracedRArray{{Float64, 1}})
    @ /lab/tide.jl:12:0

Stacktrace:
 [1] top-level scope
   @ /lab/run.jl:3
"""

PYTHON_TRACEBACK = f"""\
Traceback (most recent call last):
  File "/lab/train.py", line 40, in <module>
    fit()
  File "/lab/train.py", line 18, in fit
    jax.jvp(loss, (x,), (x,))
  File "/env/lib/python3.11/site-packages/enzyme_ad/jax/primitives.py", line 642, in lowering
    name, nmod = enzyme_call.run_pass_pipeline(fns, source, pass_pipeline)
ValueError: INTERNAL: Failed to parse pipeline
Pipeline failed:
{NO_RULE} {TAN_OP}
"""

MANGLED = """\
[77] signal (11.1): Segmentation fault
in expression starting at /lab/grid.jl:9
_ZNK4mlir5Value13getDefiningOpEv at /a/libReactantExtra.so (unknown line)
_ZNK12_GLOBAL__N_110SliceSlice19matchAndRewriteImplEN4mlir9stablehlo7SliceOpERNS1_15PatternRewriterE at /a/libReactantExtra.so (unknown line)
_ZN12_GLOBAL__N_116EnzymeHLOOptPass14runOnOperationEv at /a/libReactantExtra.so (unknown line)
run! at /u/.julia/packages/Reactant/AbCdE/src/mlir/IR/Pass.jl:187
"""
GDB = """\
Thread 1 "python" received signal SIGSEGV, Segmentation fault.
#0  0x00007f01 in mlir::Value::getDefiningOp() const () from /a/enzyme_call.so
#1  0x00007f02 in (anonymous namespace)::SliceSlice::matchAndRewriteImpl(mlir::stablehlo::SliceOp, mlir::PatternRewriter&) const () from /a/enzyme_call.so
#2  0x00007f03 in (anonymous namespace)::EnzymeHLOOptPass::runOnOperation() () from /a/enzyme_call.so
"""
STACK_DUMP = """\
opt: Casting.h:566: auto llvm::cast(From &): Assertion `isa<To>(Val) && "bad cast"' failed.
Stack dump:
 #4 0x000055d1 mlir::enzyme::CheckedOpRewritePattern<mlir::stablehlo::SliceOp, SliceSlice>::matchAndRewrite(mlir::stablehlo::SliceOp, mlir::PatternRewriter&) const (/b/opt+0x1)
 #5 0x000055d2 mlir::PatternApplicator::matchAndRewrite(mlir::Operation*) (/b/opt+0x2)
 #6 0x000055d3 (anonymous namespace)::EnzymeHLOOptPass::runOnOperation() (/b/opt+0x3)
"""
WRAPPED = "\n".join(
    line[at : at + 70] for line in MANGLED.split("\n") for at in range(0, len(line), 70)
)


def opened(text):
    trace = irlens.load(text)
    (error,) = [finding for finding in trace.findings if finding.severity == "error"]
    return trace, error


def test_an_adjoint_error_opens_on_a_module_that_still_fails(tmp_path):
    trace, error = opened(ADJOINT)
    assert (error.kind, error.op) == ("missing-derivative", "stablehlo.tan")
    assert (error.pass_name, error.source) == ("enzyme", "/lab/lens.py:31")
    assert "still fails" in error.in_full
    assert "irlens.trace(" in repr(trace)
    blame = trace.bisect()
    assert (blame.pass_name, blame.op) == ("enzyme", "stablehlo.tan")
    assert trace.report(tmp_path / "bug").reproduced


def test_the_installed_compilers_own_words_are_understood():
    _, error = opened(Compiler().run(TAN.read_text(), (Pass("enzyme"),)).log)
    assert (error.kind, error.op) == ("missing-derivative", "stablehlo.tan")


@pytest.mark.parametrize("margin", ["", "> ", "      From worker 2:\t"])
def test_a_compilation_error_gives_the_users_frame_and_the_dump(margin):
    trace, error = opened("".join(margin + line for line in COMPILATION_ERROR.splitlines(True)))
    assert (error.op, error.source) == ("stablehlo.tan", "/lab/tide.jl:12")
    assert "still fails" in error.in_full
    assert "/tmp/reactant_a/module_004_k_post_all_pm.mlir" in repr(trace)
    assert "@code_hlo optimize=false debug=true" in repr(trace)


def test_a_python_traceback_gives_the_call_and_the_mode():
    _, error = opened(PYTHON_TRACEBACK)
    assert (error.op, error.source) == ("stablehlo.tan", "/lab/train.py:18")
    assert "still fails on a module made around this op, in forward mode" in error.in_full


def test_a_fault_that_is_gone_stays_an_error(tmp_path):
    paste = tmp_path / "paste.txt"
    paste.write_text(
        "error: Unimplemented derivative for argument 0 in reverse mode for op "
        f'%4 = "stablehlo.select"(%3, %2, %1) : (tensor<5xi1>, {V}, {V}) -> {V}\n'
    )
    trace, error = opened(paste)
    assert (error.kind, error.source) == ("missing-derivative", f"{paste}:1")
    assert "no longer fails" in error.in_full
    assert [finding.kind for finding in trace.verify()] == ["not-checked"]
    with pytest.raises(irlens.InputError, match="No stage of this trace shows"):
        trace.bisect()
    assert main(["check", str(paste), "--verify"]) == 1


def test_an_op_with_regions_gets_what_they_capture():
    _, error = opened(f"""error: {NO_RULE} %7 = "stablehlo.if"(%2) ({{
  %8 = "stablehlo.multiply"(%3, %arg1) : ({V}, {V}) -> {V}
  "stablehlo.return"(%8) : ({V}) -> ()
}}, {{
  "stablehlo.return"(%3) : ({V}) -> ()
}}) : (tensor<i1>) -> {V}
""")
    assert error.op == "stablehlo.if"
    assert "no longer fails" in error.in_full


def test_a_pipeline_without_ad_does_not_clear_the_fault():
    trace = error_trace.of_report(error_report.read(ADJOINT, "paste"), Compiler(), None, "cse")
    assert "not known: this pipeline does not differentiate" in trace.findings[0].in_full


def test_an_op_that_is_cut_off_is_not_tried():
    _, error = opened(ADJOINT[:-30] + "\n")
    assert error.op == "stablehlo.tan"
    assert "not known: the paste does not hold the whole op" in error.in_full


def test_an_export_error_is_tried_on_xla():
    trace, error = opened(
        "step\nUNKNOWN: <unknown>:0: error: 'stablehlo.dynamic_iota' op can't be translated to "
        'XLA HLO\n<unknown>:0: note: see current operation: %1 = "stablehlo.dynamic_iota"(%0) '
        "<{iota_dimension = 0 : i64}> : (tensor<1xi64>) -> tensor<?xf32>\n"
    )
    assert (error.kind, error.op) == ("not-compilable", "stablehlo.dynamic_iota")
    assert error.source == "<text>:2"
    assert "XLA still fails" in error.in_full
    with pytest.raises(irlens.InputError, match="which pass made it"):
        trace.bisect()


def test_a_verifiers_error():
    _, error = opened(
        "loc(\"/lab/a.jl\":4:0): error: 'stablehlo.add' op requires the same shape for all "
        'operands and results\n  note: see current operation: %2 = "stablehlo.add"(%0, %1) : '
        f"({V}, tensor<6xf64>) -> {V}\n"
    )
    assert (error.kind, error.op, error.source) == ("invalid-ir", "stablehlo.add", "/lab/a.jl:4")
    assert "rejects this op too" in error.in_full


def test_a_pass_error_and_a_failure_with_no_reason():
    failed = 'ERROR: "failed to run pass manager on module"\n'
    _, error = opened("error: greedy pattern application failed\n" + failed)
    assert error.kind == "pass-failure"
    assert "greedy pattern application failed" in error.in_full
    assert "lacks the reason" in opened(failed)[1].in_full


@pytest.mark.parametrize("log", [MANGLED, WRAPPED, GDB, STACK_DUMP])
def test_a_native_stack_names_the_pass_pattern_and_op(log):
    _, error = opened(log)
    assert (error.kind, error.pass_name, error.op) == ("crash", "enzyme-hlo-opt", "stablehlo.slice")
    assert "pattern slice_slice" in error.in_full
    assert error.source == ("/lab/grid.jl:9" if "grid.jl" in log else "<text>:1")


def test_an_error_and_the_abort_after_it_are_one_fault():
    _, error = opened(
        'loc("/lab/a.jl":8:0): error: negative start index -1 in dimension 0\n'
        "LLVM ERROR: Failed to infer result type(s):\n"
        f'"stablehlo.slice"(...) {{}} : ({V}) -> ( ??? )\n\n[5] signal 6 (-6): Aborted\n'
    )
    assert (error.kind, error.op, error.source) == ("crash", "stablehlo.slice", "/lab/a.jl:8")
    assert "negative start index" in error.in_full


@pytest.mark.parametrize("paste", [ADJOINT, "\n\n" + MANGLED])
def test_it_is_saved_shown_and_never_verified(paste, tmp_path):
    trace = irlens.load(paste)
    trace.save(tmp_path / "saved.irlens")
    again = irlens.load(tmp_path / "saved.irlens")
    assert repr(again) == repr(trace)
    assert "was not run" in again.verify()[0].in_full
    answers = Session(again)
    answers.settle()
    assert [row["message"] for row in answers.summary()["findings"]][:2] == [
        finding.message for finding in trace.findings[:2]
    ]
    assert answers.opening()[0] == trace.findings[0].stage


@pytest.mark.parametrize(
    "text",
    [
        "Enzyme could not compute the adjoint, and I saw an error: why?\nThanks\n",
        "main.c:3:1: error: expected ';'\nmake: *** Error 1\n",
        "[3] signal 11 (1): Segmentation fault\ndgemm_ at /usr/lib/libblas.so (unknown line)\n",
        "ERROR: UndefVarError: `x` not defined in `Reactant`\nStacktrace:\n",
        f"// expected-error @+1 {{{{{NO_RULE}}}}}\n{TAN_OP}\n",
        'if failed\n    throw("failed to run pass manager on module")\nend\n',
        ADJOINT + TAN.read_text(),
    ],
)
def test_other_text_is_not_an_error_report(text):
    assert error_report.read(text, "paste") is None


def test_mangled_names_come_back_whole():
    rng = random.Random(0)
    for _ in range(200):
        names = ["N" + "".join(rng.choices("aS_1E9L", k=rng.randint(1, 14))) for _ in range(4)]
        joints = rng.choices(["", "INS0_", "ES12_", "ILi3EE"], k=4)
        parts = (f"{len(name)}{name}{joint}" for name, joint in zip(names, joints, strict=True))
        assert cpp_symbols.mangled("_ZN" + "".join(parts)).names == tuple(names)


def test_no_part_of_an_op_passes_for_the_whole():
    assert lone_op.parse(TAN_OP).inputs == (V,)
    short = [end for end in range(len(TAN_OP)) if lone_op.parse(TAN_OP[:end])]
    assert short == []
