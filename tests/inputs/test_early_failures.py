"""Pasted errors from tracing and raising, and native stacks that lack their top."""

import pytest

import irlens
from irlens.engine.compiler import Compiler
from irlens.pipeline.tree import Pass

TRACED = "Reactant.TracedRNumber{Float32}"
SOURCE = "/u/.julia/packages/Reactant/AbCdE/src"
KERNEL = """func.func private @kernel(%x: memref<4xf64, 1>) {
  affine.parallel (%i) = (0) to (4) {
    %0 = affine.load %x[%i] : memref<4xf64, 1>
    %1 = llvm.inline_asm "nop", "=d,d" %0 : (f64) -> f64
    affine.store %1, %x[%i] : memref<4xf64, 1>
  }
  return
}
"""


def refusal(words, frame="step(x::Any)", file="Tracing.jl"):
    text = (
        f"ERROR: {words}\nStacktrace:\n [1] {frame}\n   @ Reactant {SOURCE}/{file}:70\n"
        " [2] tide(x::Any)\n   @ Main /lab/tide.jl:8\n"
    )
    with pytest.raises(irlens.InputError) as raised:
        irlens.load(text)
    return str(raised.value)


@pytest.mark.parametrize(
    ("words", "step"),
    [
        ("TypeError: non-boolean (Reactant.TracedRNumber{Bool}) used in", "Put `@trace` before"),
        ("Scalar indexing is disallowed.", "@allowscalar"),
        (f"MethodError: no method matching depth(::{TRACED})", "`depth` has no method for traced"),
        (f"MethodError: no method matching Float32(::{TRACED})", "converted to a plain type"),
        (f"MethodError: no method matching eps(::Type{{{TRACED}}})", "unwrapped_eltype"),
        (f"MethodError: no method matching g(::ConcreteRArray, ::{TRACED})", "as an argument"),
        ("MethodError: no method matching ka_with_reactant(::Int64)", "`using CUDA`"),
        ("NoFieldMatchError:", "a type parameter"),
        (
            "Types do not match between function arguments and results.\n"
            "The following arguments should be traced but were not: h (path=(1, 1))",
            "`h = copy(h)`",
        ),
        (
            f"\nThe Reactant-compiled function\nYou passed in\n({TRACED},)\nHowever\n(Int64,)",
            "Give the plain function",
        ),
        ("KeyError: key 3 not found", "Reactant's own Tracing.jl:70: `KeyError: key 3 not found`"),
    ],
)
def test_an_error_while_tracing_gives_the_line_and_a_step(words, step):
    said = refusal(words)
    assert "Your line is /lab/tide.jl:8." in said
    assert step in said


def test_the_stack_can_tell_the_cause():
    said = refusal("MethodError", "Reactant.MLIR.IR.Type(T::Type{Char})", "mlir/IR/Type.jl")
    assert "no element type for Char" in said
    frame = f"getindex(::ConcretePJRTArray, ::{TRACED})"
    assert "`getindex` got a concrete array" in refusal("StackOverflowError:", frame)


def test_an_unknown_error_of_a_compiler_is_not_laid_to_julia():
    assert "Julia code" not in refusal("something new", file="mlir/IR/Pass.jl")


def test_a_julia_stack_without_its_error_asks_for_it():
    with pytest.raises(irlens.InputError, match="Paste the log from its `ERROR:`"):
        irlens.load(f" [9] compile\n   @ {SOURCE}/Compiler.jl:4\n" * 2)


def test_clangs_error_quotes_the_line():
    with pytest.raises(irlens.InputError, match=r"at `out = y;`: use of undeclared identifier"):
        irlens.load(
            "/enzyme_call/source.cpp:5:7: error: use of undeclared identifier\n 5 | out = y;\n"
        )


def test_a_kernel_that_failed_to_raise_is_raised_again():
    log = Compiler().run(KERNEL, (Pass("raise-affine-to-stablehlo"),)).log
    assert "failed to raise func: func.func" in log
    (error,) = [finding for finding in irlens.load(log).findings if finding.severity == "error"]
    assert (error.pass_name, error.op) == ("raise-affine-to-stablehlo", "llvm.inline_asm")


def test_a_kernel_that_raises_here_is_no_all_clear():
    kernel = KERNEL.replace('llvm.inline_asm "nop", "=d,d" %0 : (f64) -> f64', "math.sin %0 : f64")
    findings = irlens.load(f"failed to raise func: {kernel}").findings
    assert (findings[0].severity, findings[0].message) == ("warning", "No failure showed here.")


def test_a_kernel_that_fails_with_no_op_lists_its_unusual_ones():
    kernel = KERNEL.replace(
        '%1 = llvm.inline_asm "nop", "=d,d" %0 : (f64) -> f64',
        """%c = arith.constant 0 : i32
    %p = llvm.mlir.poison : vector<2xf64>
    %v = llvm.insertelement %0, %p[%c : i32] : vector<2xf64>
    %w = arith.divf %v, %v : vector<2xf64>
    %1 = llvm.extractelement %w[%c : i32] : vector<2xf64>""",
    )
    error = irlens.load(f"failed to raise func: {kernel}").findings[0]
    assert error.message.endswith("it could not raise a kernel, and named no op.")
    assert "llvm.mlir.poison, llvm.insertelement, llvm.extractelement." in error.in_full


def test_a_stack_without_its_top_asks_for_it():
    error = irlens.load(
        "_ZN4mlir9transform15ApplyPatternsOp10applyToOneEv at /a/libReactantExtra.so\n"
        "_ZN4mlir9transform14TransformState14applyTransformEv at /a/libReactantExtra.so\n"
    ).findings[0]
    assert (error.kind, error.pass_name) == ("crash", "transform-interpreter")
    assert "Paste the log from the signal on" in error.in_full
