"""Pasted errors from after the passes: linking, memory, signals, XLA's backends and export."""

import time

import jax
import jax.numpy as jnp
import pytest

import irlens
from irlens.inputs.error_text import error_report

JULIA = """
Stacktrace:
 [1] reactant_err(msg::Cstring)
   @ Reactant.XLA /u/.julia/packages/Reactant/AbCdE/src/xla/Utils.jl:12
 [2] top-level scope
   @ /lab/tide.jl:8
"""
PYTHON = """\
Traceback (most recent call last):
  File "/lab/tide.py", line 8, in <module>
    step(x)
jax.errors.JaxRuntimeError: """
SIGNAL = "[9] signal 11 (1): Segmentation fault\nin expression starting at /lab/tide.jl:8\n"
FAILED = 'ERROR: "failed to run pass manager on module"' + JULIA


def error_of(text):
    (error,) = [finding for finding in irlens.load(text).findings if finding.severity == "error"]
    return error


def stack(*symbols):
    return "".join(f"{symbol} at /a/libReactantExtra.so (unknown line)\n" for symbol in symbols)


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("Symbols not found: [ __nv_j0, __nv_y0 ]", "__nv_j0, __nv_y0, of CUDA's libdevice, are"),
        ("Symbols not found: [ ijl_throw ]", "ijl_throw, of Julia's runtime, is not found"),
        ("Symbols not found: [ tide_table ]", "`irlens find module.mlir tide_table`"),
        ("Failed to materialize symbols: { (enzymejitdl_2, { __xmm@01 }) }", "JIT on Windows"),
        ("Unsupported relocation", "could not load a kernel: JIT session error: Unsupported"),
    ],
)
def test_a_link_error_names_the_symbol_and_who_should_have_it(said, words):
    error = error_of(f"JIT session error: {said}\n{FAILED}")
    assert (error.kind, error.pass_name) == ("pass-failure", "lower-jit")
    assert error.source == "/lab/tide.jl:8"
    assert words in error.in_full


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ("Out of memory allocating 8000000000 bytes.", ": it needed 8 GB."),
        ("Out of memory while trying to allocate 2.00GiB.", ": it needed 2.15 GB."),
        (
            "Failed to allocate request for 1.00GiB (1073741824B) on device ordinal 0",
            ": it needed 1.07 GB.",
        ),
        (
            "XLA:TPU compile permanent error. Ran out of memory in memory space hbm. "
            "Used 20.00G of 16.00G hbm.",
            " on the TPU: it needed 21.5 GB, and had 17.2 GB.",
        ),
        (
            "Error allocating device buffer: Attempting to allocate 4.00G. That was not "
            "possible. There are 1.00G free.; (0x0x0_HBM0)",
            ": it needed 4.29 GB, and had 1.07 GB.",
        ),
    ],
)
@pytest.mark.parametrize("form", ["ERROR: {}" + JULIA, PYTHON + "{}\n"])
def test_out_of_memory_in_each_backends_words(form, said, message):
    error = error_of(form.format(f"RESOURCE_EXHAUSTED: {said}"))
    assert (error.kind, error.message) == ("out-of-memory", f"XLA ran out of memory{message}")
    assert error.source in ("/lab/tide.jl:8", "/lab/tide.py:8")
    assert "tape" in error.in_full


def test_the_installed_xlas_own_out_of_memory_is_understood():
    pairs = jax.jit(lambda x: jnp.sort(x[:, None] * x[None, :]).sum())
    with pytest.raises(jax.errors.JaxRuntimeError) as raised:
        pairs(jnp.ones(10**7, jnp.float32)).block_until_ready()
    assert error_of(f"{PYTHON}{raised.value}\n").message.endswith("it needed 400 TB.")


def test_the_largest_listed_buffer_gives_the_line():
    error = error_of(f"""{PYTHON}RESOURCE_EXHAUSTED: Out of memory while trying to allocate 9 bytes.
Peak buffers:
  Buffer 1:
    Size: 4.0KiB
    Operator: op_name="jit(f)/sin" source_file="/lab/tide.py" source_line=2
    Shape: f32[1024]
  Buffer 2:
    Size: 4.00GiB
    Operator: op_name="jit(f)/dot_general[a=(0/1)]" source_file="/lab/tide.py" source_line=3
    Shape: f32[32768,32768]
""")
    assert error.source == "/lab/tide.py:3"
    assert "4.29 GB of f32[32768,32768], from dot_general (tide.py:3)" in error.in_full


def test_a_stack_that_is_cut_asks_for_the_rest():
    error = error_of(
        "[9] signal 6 (-6): Aborted\nin expression starting at /lab/tide.jl:8\n"
        "unknown function (ip: 0x7f01) at /lib/libc.so.6\nabort at /lib/libc.so.6 (unknown line)\n"
    )
    assert (error.kind, error.source) == ("crash", "/lab/tide.jl:8")
    assert error.message == "The process crashed (signal 6, Aborted)."
    assert "rest of the stack, and the lines above it" in error.in_full


@pytest.mark.parametrize(
    ("log", "message", "step"),
    [
        (
            SIGNAL
            + "cublasLtMatmul at /a/libcublasLt.so.12 (unknown line)\n"
            + stack("_ZN3xla3gpu19GemmAlgorithmPicker3RunEv", "ClientCompile"),
            "XLA's compiler crashed (signal 11, Segmentation fault) in cuBLAS, under XLA's GPU "
            "autotuner.",
            "xla_gpu_autotune_level=0",
        ),
        (
            "Program received signal SIGSEGV, Segmentation fault.\n"
            "#0  0x01 in xla::gpu::PriorityFusion::Run(xla::HloModule*) () from /a/plugin.so\n"
            "#1  0x02 in xla::HloPassPipeline::Run(xla::HloModule*) () from /a/plugin.so\n",
            "XLA's compiler crashed (SIGSEGV) in XLA's GPU pass PriorityFusion.",
            "on the CPU",
        ),
        (
            SIGNAL + stack("_ZN3xla3cpu15CustomCallThunk7ExecuteEv"),
            "The compiled program crashed (signal 11, Segmentation fault) in XLA's CPU backend.",
            "check its bounds",
        ),
        (
            "Fatal Python error: Aborted\n\nCurrent thread 0x01 (most recent call first):\n"
            '  File "/e/site-packages/jax/_src/compiler.py", line 3 in backend_compile\n',
            "XLA's compiler crashed (Aborted).",
            "in no pass of Enzyme",
        ),
        (
            SIGNAL + "unknown function (ip: 0x7f01) at /a/libcudnn_ops.so.9\n",
            "The process crashed (signal 11, Segmentation fault) in cuDNN.",
            "rest of the stack",
        ),
        (
            PYTHON + "INTERNAL: CUDA_ERROR_ILLEGAL_ADDRESS\n",
            "XLA failed outside Enzyme's passes: INTERNAL: CUDA_ERROR_ILLEGAL_ADDRESS.",
            "JAX_PLATFORMS=cpu",
        ),
        (
            "run.sh: line 2:  41 Killed   julia tide.jl\n",
            "The process was stopped from outside (Killed).",
            "out of memory",
        ),
    ],
)
def test_a_crash_outside_the_passes_says_where(log, message, step):
    error = error_of(log)
    assert (error.kind, error.pass_name, error.message) == ("crash", None, message)
    assert step in error.in_full


def test_a_helper_of_xlas_does_not_clear_the_passes():
    error = error_of(SIGNAL + stack("_ZN3xla11HloSharding4TileEv"))
    assert "no pass of Enzyme" not in error.in_full
    assert "No frame in the paste names a pass" in error.in_full


def export_error(op):
    return (
        f"ERROR: UNKNOWN: /lab/tide.jl:4:0: error: '{op}' op unsupported op for export to XLA\n"
        f'/lab/tide.jl:4:0: note: see current operation: %1 = "{op}"(%0) : '
        "(tensor<3xf32>) -> tensor<3xf32>\n"
    )


def test_an_export_error_says_whether_a_pass_can_raise_the_op():
    error = error_of(export_error("math.cosh"))
    assert (error.kind, error.op, error.source) == ("unraised-op", "math.cosh", "/lab/tide.jl:4")
    assert "arith-raise has no rule for it" in error.in_full
    assert error.advice == ("Write it with other ops, such as (exp(x) + exp(-x)) / 2.",)
    (remedy,) = error_of(export_error("math.sin")).remedies
    assert remedy.startswith("Append arith-raise{stablehlo=true}")


def test_a_module_says_the_same_of_an_op_with_no_rule():
    trace = irlens.load("""func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = math.cosh %x : tensor<3xf32>
  %1 = math.sin %0 : tensor<3xf32>
  return %1 : tensor<3xf32>
}""")
    no_rule = {found.op: "has no rule" in found.in_full for found in trace.findings}
    assert no_rule == {"math.cosh": True, "math.sin": False}


@pytest.mark.parametrize(
    "text",
    [
        "JIT session error: Symbols not found: [ ceilf ]\n",
        "grpc: RESOURCE_EXHAUSTED: quota exceeded\n",
        "2030-01-01 10:00:00.1: I a.cc:1] RESOURCE_EXHAUSTED: CUDA_ERROR_OUT_OF_MEMORY\n",
        "I think that it ran out of memory.\n",
        "W0101 10:00:00.1 7 bfc_allocator.cc:1] Allocator (GPU_0_bfc) ran out of memory trying to "
        "allocate 2GiB. The caller indicates that this is not a failure\n",
    ],
)
def test_other_text_is_no_such_failure(text):
    assert error_report.read(text, "paste") is None


@pytest.mark.parametrize(
    "piece",
    ["RESOURCE_EXHAUSTED: ", "lookupError Symbols not found: [ ", "#1 lib1", "Size: 1G\n", "x "],
)
def test_a_large_paste_is_read_quickly(piece):
    start = time.process_time()
    text = f"{SIGNAL}Out of memory allocating 1 bytes\n{piece * (300_000 // len(piece))}"
    assert error_report.read(text, "paste").out_of_memory.wanted == 1
    assert time.process_time() - start < 5
