"""Bisect, reduce, report and repair, for a fault on a kernel's way up."""

import random
from dataclasses import replace

import numpy as np
import pytest
from planted_in_kernels import SORTS, judge, planted_fault
from planting import continued

import irlens
from kernel_programs import F8, PROGRAMS, called
from support import EXAMPLES

pytestmark = pytest.mark.slow

ROD = EXAMPLES / "wrong-value-raising.mlir"
CROWDED = called(
    f"""
  %low = arith.constant -5.0 : f32
  affine.parallel (%i) = (0) to (8) {{
    %a = affine.load %x[%i] : {F8}
    %b = math.sin %a : f32
    %c = arith.mulf %a, %b : f32
    affine.store %c, %out[%i] : {F8}
  }}
  affine.parallel (%i) = (0) to (8) {{
    affine.if affine_set<(d) : (d == 0)>(%i) {{
      %a = affine.load %x[1] : {F8}
      %b = arith.addf %a, %low : f32
      affine.store %b, %out[%i] : {F8}
    }}
    affine.if affine_set<(d) : (d - 7 >= 0)>(%i) {{
      affine.store %low, %out[%i] : {F8}
    }}
  }}""",
    "8xf32",
    "8xf32",
)


def test_bisect_and_repair():
    trace = irlens.load(ROD)
    blame = trace.bisect()
    assert (blame.pass_name, blame.op) == ("affine-cfg", "affine.store")
    (fix,) = blame.fixes
    assert list(replace(fix, python=f"import irlens\n{fix.python}").document().copies) == [
        "Copy as Python"
    ]
    warm = np.full(5, 20, "f4")
    for mended in (irlens.load(ROD, fix.pipeline), trace.repair().trace):
        assert mended.final.run(warm)[0].tolist() == [0, 20, 20, 20, 100]


@pytest.mark.parametrize("is_bare", [False, True])
def test_reduce_and_report(is_bare, tmp_path):
    text = CROWDED.partition("func.func @main")[0] if is_bare else CROWDED
    trace = irlens.load(text, "canonicalize,affine-cfg,raise-affine-to-stablehlo,arith-raise")
    small = trace.reduce()
    assert small[0].text.count("affine.store") == 2
    assert "math.sin" not in small[0].text
    assert any(found.pass_name == "affine-cfg" for found in small.verify())
    assert trace.report(tmp_path / "bug").reproduced


@pytest.mark.parametrize("sort", SORTS)
def test_a_planted_fault_has_its_pass(sort):
    _, planted = planted_fault(sort, random.Random(sort))
    assert judge(planted).startswith(("named", "pass only"))


def test_a_pass_that_leads_outside_a_buffer():
    stage = irlens.load(PROGRAMS["axpy"].text, "canonicalize")[0].record
    widened = stage.draft()
    (threads,) = [op for op in widened.ops if (op.get("value") or "").startswith("dense<8>")]
    threads.set(value="dense<9> : tensor<i64>")
    found = [
        f for f in irlens.Trace.of(continued(stage, widened)).verify() if f.severity == "error"
    ]
    assert [(f.kind, f.pass_name, f.op) for f in found] == [
        ("out-of-bounds", "planted", "llvm.load")
    ]
