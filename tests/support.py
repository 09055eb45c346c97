"""Small modules, and the references that tests compare irlens with."""

import base64
import contextlib
import gzip
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from irlens.cli.main import main

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "share" / "examples"
TAN = EXAMPLES / "missing-derivative-tan.mlir"
T = "tensor<4xf32>"

CYCLE = """\
func.func @main(%a: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %s = stablehlo.sine %a : tensor<2x3xf32>
  %y = stablehlo.transpose %s, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}
"""


def julia():
    """The path of Julia. Without one the test is skipped, except in CI."""
    own = ROOT / ".tools" / "julia" / "bin" / "julia"
    found = shutil.which(os.environ.get("IRLENS_JULIA") or own) or shutil.which("julia")
    if not found and not os.environ.get("CI"):
        pytest.skip("needs Julia")
    assert found
    return found


def patterns(*names):
    generate = f"enzyme-hlo-generate-td{{patterns={';'.join(names)}}}"
    return f"{generate},transform-interpreter,enzyme-hlo-remove-transform"


CYCLE_PIPELINE = "cse," + patterns(
    "transpose_elementwise(0)", "reorder_elementwise_and_shape_op<16>"
)


def function(*lines, name="main", arguments=("x", "y")):
    """A function over T. Each line is `result = op operands`, and the last result is returned."""
    body = "".join(f"  {line}{'' if ' : ' in line else f' : {T}'}\n" for line in lines)
    private = "" if name == "main" else "private "
    head = ", ".join(f"%{argument}: {T}" for argument in arguments)
    return f"func.func {private}@{name}({head}) -> {T} {{\n{body}  return {lines[-1].split()[0]} : {T}\n}}\n"


def autodiff(result, callee, operand="%x", seed="%y"):
    return (
        f'{result} = "enzyme.autodiff"({operand}, {seed}) <{{fn = @{callee}, '
        "activity = [#enzyme.activity<enzyme_active>], "
        f"ret_activity = [#enzyme.activity<enzyme_activenoneed>]}}> : ({T}, {T}) -> {T}"
    )


_BARE = """
import json, sys
from enzyme_ad.jax import full_optimization_pass_pipeline, primitives
default = full_optimization_pass_pipeline() + ",tensor-empty-raise,drop-unsupported-attributes"
jobs = json.load(sys.stdin)
json.dump([primitives.enzyme_call.run_pass_pipeline([], t, p or default)[1] for t, p in jobs], sys.stdout)
"""


def bare(*jobs):
    """Run each (text, pipeline) the way Enzyme-JAX does, in a process without irlens."""
    done = subprocess.run(
        [sys.executable, "-c", _BARE], input=json.dumps(jobs), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def plain(text):
    """Without locations and visibility, by other means than irlens uses."""
    text = re.sub(r"^#loc\d* = .*\n", "", text, flags=re.MULTILINE)
    text = re.sub(r' loc\((?:"[^"]*"|[^()"]|\([^()]*\))*\)', "", text)
    return re.sub(r"func.func (private|public) @main", "func.func @main", text).strip()


def batch(result, callee, operand="%xs", size=3):
    many = T.replace("<", f"<{size}x")
    call = f'"enzyme.batch"({operand}) <{{fn = @{callee}, batch_shape = array<i64: {size}>}}> : ({many}) -> {many}'
    return f"func.func @main({operand}: {many}) -> {many} {{\n  {result} = {call}\n  return {result} : {many}\n}}\n"


def command(*arguments, stdin=None):
    """Call the command line in this process, whose workers are already running."""
    arguments, stdout, stderr = list(map(str, arguments)), io.StringIO(), io.StringIO()
    with (
        pytest.MonkeyPatch.context() as patch,
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
    ):
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((stdin or "").encode())))
        try:
            status = main(arguments)
        except SystemExit as exit_:
            status = exit_.code
    return subprocess.CompletedProcess(arguments, status, stdout.getvalue(), stderr.getvalue())


def command_in_new_process(*arguments, **options):
    return python("-m", "irlens", *arguments, **options)


def python(*arguments, stdin=None, cwd=None):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        cwd=cwd,
    )


def slow_except(quick, cases):
    """Parameters of a test, of which the quick tier takes only some."""
    assert set(quick) <= set(cases)
    return [case if case in quick else pytest.param(case, marks=pytest.mark.slow) for case in cases]


def alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def line_of(code, needle):
    """`file:line` of the first line of a Python function that holds `needle`."""
    lines = Path(code.__code__.co_filename).read_text().splitlines()
    first = code.__code__.co_firstlineno
    number = next(n for n, line in enumerate(lines[first - 1 :], first) if needle in line)
    return f"{code.__code__.co_filename}:{number}"


def mlir_opt():
    found = shutil.which("mlir-opt") or shutil.which("mlir-opt-22")
    if not found and not os.environ.get("CI"):
        pytest.skip("needs mlir-opt")
    assert found
    return found


def first_error(trace):
    return next(
        f
        for found in (lambda: trace.findings, trace.verify)
        for f in found()
        if f.severity == "error"
    )


def unpacked(page):
    """An offline page with its compressed data spelled out, so that it can be searched."""
    (packed,) = re.findall(r"H4sI[\w+/=]+", page)
    return page + gzip.decompress(base64.b64decode(packed)).decode()
