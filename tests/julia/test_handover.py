"""The module that `irlens repair` writes for Julia."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import irlens
import kernel_programs
import support
from support import autodiff, function

M = "tensor<3x3xf32>"


def main(body, result=M):
    return f"func.func @main(%x: {M}) -> {result} {{\n{body}\n  return %r : {result}\n}}\n"


LU = f"%r, %p, %q, %info = enzymexla.linalg.lu %x : ({M}) -> ({M}, tensor<3xi32>, tensor<3xi32>, tensor<i32>)"
SVD = f'%u, %s, %r, %info = "enzymexla.linalg.svd"(%x) {{algorithm = #enzymexla.svd_algorithm<DivideAndConquer>}} : ({M}) -> ({M}, tensor<3xf32>, {M}, tensor<i32>)'
GRAM = f"%r = stablehlo.dot_general %x, %x, contracting_dims = [1] x [1] : ({M}, {M}) -> {M}"
GELU = f'%r = "enzymexla.math.gelu"(%x) {{gelu_approximation = #enzymexla<gelu_approximation TANH>}} : ({M}) -> {M}'
WRAP = f'%r = "enzymexla.wrap"(%x) {{dimension = 0 : i64, lhs = 1 : i64, rhs = 1 : i64}} : ({M}) -> tensor<5x3xf32>'
SINE = function("%s = stablehlo.sine %x", name="f", arguments="x") + function(autodiff("%g", "f"))
TAN = SINE.replace("sine", "tan")
STORE = f"""{kernel_programs.THREAD}
  {kernel_programs.place("at", "out")}
  %two = llvm.mlir.constant(2.0 : f32) : f32
  llvm.store %two, %at : f32, !llvm.ptr<1>"""
CASES = {
    "analysed": (main(f"%a = stablehlo.exponential %x : {M}\n%r = stablehlo.abs %a : {M}"), "all"),
    "grafted": (TAN, "all"),
    "not differentiated": (SINE, "none"),
    "lu": (main(LU), "all"),
    "svd": (main(SVD), "all"),
    "blas": (main(GRAM), "all"),
    "gelu": (main(GELU), "all"),
    "wrap": (main(WRAP, "tensor<5x3xf32>"), "only_enzyme"),
    "kernel": (kernel_programs.launched(STORE, "8xf32"), "all"),
    "raised kernel": (kernel_programs.launched(STORE, "8xf32"), "all{raise=true}"),
}
HOLDS = {"lu": "linalg.lu", "svd": "linalg.svd", "kernel": "kernel_call", "gelu": "math.gelu"}


def handed_over(text, folder, *options, status=0):
    file = folder / "module.mlir"
    text = f"module @reactant_f {{\n{text}}}" if "module" not in text else text
    done = support.command("repair", "-", "--for-julia", file, *options, stdin=text)
    assert done.returncode == status, done.stdout + done.stderr
    return file.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_it_parses_in_the_older_spelling_and_calls_no_null_pointer(name, tmp_path, engines):
    text, pipeline = CASES[name]
    status = 3 if name in ("lu", "svd", "kernel") else 0  # only Reactant can run what it lowers to
    module = handed_over(text, tmp_path, "--pipeline", f"reactant:{pipeline}", status=status)
    assert "custom_call" not in module and HOLDS.get(name, "") in module
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("reactant_backend.py"), "parse", tmp_path],
        env={"STAND_IN_ENGINES": str(engines)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "@main" in done.stdout, done.stderr


def test_reactants_patterns_cannot_bring_the_fault_back(tmp_path):
    text = (support.EXAMPLES / "reactant-crop-then-pad.mlir").read_text()
    module = handed_over(text.replace("pad %0", "pad %arg0"), tmp_path, "--pipeline", "none")
    x = np.arange(1, 6, dtype=np.float32)
    for_real, opened = module, module.replace("enzymexla.disable_hlo_opts", "note")
    results = [irlens.load(one, "reactant:all").final.run(x)[0] for one in (for_real, opened)]
    assert [list(result) for result in results] == [[0, 0, 3, 4, 5], [1, 2, 3, 4, 5]]


@pytest.mark.slow
def test_a_sharded_module_leaves_its_mesh_to_the_caller(tmp_path):
    sharded = f'%x: {M} {{sdy.sharding = #sdy.sharding<@mesh, [{{"a"}}, {{}}]>}}'
    text = main(f"%r = stablehlo.sine %x : {M}").replace(f"%x: {M}", sharded)
    module = handed_over(f'sdy.mesh @mesh = <["a"=3]>\n{text}', tmp_path)
    assert "sdy" not in module and "stablehlo.sine" in module


def test_none_is_written_that_fails_in_reactants_pipeline(tmp_path):
    file, text = tmp_path / "module.mlir", f"module @reactant_f {{\n{TAN}}}"
    done = support.command("repair", "-", "--for-julia", file, "--pipeline", "none", stdin=text)
    assert done.returncode == 2 and "No derivative" in done.stderr and not file.exists()
