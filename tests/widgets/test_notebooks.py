"""Every guide runs from top to bottom, and shows what its text says it will."""

import re

import nbclient
import nbformat
import pytest

import irlens
import support
from irlens.cli import lab
from support import T, function

GUIDES = sorted(path.name for path in (support.ROOT / "notebooks").glob("*.ipynb"))

KEY_OUTPUTS = {
    "01-tour.ipynb": [
        r"(?m)^loss, reverse mode: \d+ steps",
        r"stablehlo.select [^']*',\s+'stablehlo.maximum'",
        r"module @jit_relu",
        r"error\[missing-derivative\].*stablehlo.tan \(In\[7\]:3\)",
    ],
    "02-explore.ipynb": [
        r"In\[1\]:8 stablehlo.multiply\nIn\[1\]:8 stablehlo.subtract\n",
        r"dx \+= dy \* \(1 - y\*y\)",
        r"(?m)^recurrent_loss, reverse mode: \d+ steps",
        r"tangent stablehlo.cosine\ntangent stablehlo.multiply\nprimal stablehlo.sine",
        r"JAX: 0\.8467\d* +Enzyme-JAX: 1\.554",
        r"gone from stage \d+ \(patterns\)",
        r"(?m)^pad_pad +0\.8467",
        r"(?m)^only reduce_mul_to_dot_general +0\.8467.*\n^only pad_pad +1\.554",
        r"Their values part at stage \d+ \(patterns\)",
        r"No findings. It checked",
        r'excluded_passes=\["pad_pad"\]',
    ],
    "03-check.ipynb": [
        r"error\[missing-derivative\].*stablehlo.tan \(In\[1\]:8\)",
        r"error\[missing-derivative\].*lapack_spotrf.*\(In\[1\]:10\)",
        r"array\(\[0\.0533\d*, +0\.2625\d* *, +0\.7585",
        r"error\[crash\].*stablehlo.while \(In\[4\]:5\)",
        r"error\[wrong-gradient\].*\n(  .*\n)*.*NaN but should be 0",
        r"\[ *nan, 0.25\].*\[0\. *, 0.25\]",
        r"<Op stablehlo.sqrt",
        r"Python is right under jax.jit, jax.grad, jax.value_and_grad and jax.jvp",
        r"error\[wrong-gradient\].*rule of chlo.atanh",
        r"[1-9]\d* FLOPs",
        r"HloModule jit_loss",
        r"error\[unraised-op\]: arith.constant .*came with the input",
        r"(?m)^\+.*stablehlo.constant dense<0>",
        r"\[\('arith.addf', 'enzyme'\)\]",
        r"verdict='wrong'",
        r"- \[ \] `chlo.atanh`: wrong",
        r"stablehlo.tan +missing +missing",
        r"note\[unbatchable-op\]: stablehlo.if",
        r"No findings. It checked",
    ],
    "04-repair.ipynb": [
        r"Repaired by 2 changes, and verified",
        r"(?m)^True$",
        r"JAX's rule for chlo.atanh",
        r"Not repaired: 1 fault left",
    ],
    "05-cost.ipynb": [
        r"(?m)^-.*stablehlo.pad",
        r"lacks pattern pad_dot_general",
        *(rf"(?m)^{variant} +\d+\.\d\d" for variant in ("XLA", "DefaultAll", "PostRev")),
        r"(?m)^Time by line\n.*\n.*% +In\[6\]:2 +total = ",
        r"(?m)^Against JAX",
        r"note\[large-tape\]: stablehlo.while \(In\[8\]:\d+\)",
        r"note\[ignored-checkpoint\]",
        r"(?m)^square root +\d.* right$",
        r"irlens.checkpointed\(jax.lax.scan",
        r"(?m)^True$",
    ],
    "06-report.ipynb": [
        r"Pattern abs_positive_simplify is at fault",
        r"re.sub\(.*abs_positive_simplify",
        r"%0 = stablehlo.multiply .*\n *%1 = stablehlo.abs .*\n *return",
        r"Its script reproduced the fault",
        r"(?m)^'abs_positive_simplify'$",
    ],
    "07-from-julia.ipynb": [
        r"stablehlo.tan \(model.jl:7\)(.*\n)+  checked: The installed Enzyme still fails",
        r"post_all_pm.mlir: .*\nerror\[missing-derivative\].*\(model.jl:7\)",
        r"error\[wrong-value\]: Pass patterns",
        r'excluded_passes=\["pad_pad"\]',
        r"\('missing-derivative', 'stablehlo.reduce_precision', '<cell>:9'\)",
        r"(?m)^error\[missing-derivative\].*\n.*<cell>:9\n(  .*\n)+=====",
    ],
    "08-sharding-and-kernels.ipynb": [
        r"all-gather of f32\[16,4\], 256 bytes, for .*dot_general",
        r"No findings. It checked",
        r"grid=\(1, 1, 1\), block=\(32, 1, 1\)",
        r"60\., 62\.\]",
        r"affine.parallel",
        r"error\[unraised-op\]: math.sinh \(kernel-unraised-sinh.mlir:5\)",
    ],
}

# A trace at the end of a cell is shown before its run ends, so a last cell waits for each.
FINISH = """
print("=====")
for shown in list(Out.values()):
    if isinstance(shown, irlens.Trace):
        print(repr(shown))
"""


def text_of(output):
    return output.get("text") or output.get("data", {}).get("text/plain", "")


@pytest.mark.parametrize("name", support.slow_except(["07-from-julia.ipynb"], GUIDES))
def test_guide(name, tmp_path):
    lab.copy_guides(tmp_path)
    notebook = nbformat.read(tmp_path / name, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    notebook.cells.append(nbformat.v4.new_code_cell(FINISH))
    # The kernel flushes what a cell prints on a timer, so its text may come in several pieces.
    nbclient.execute(
        notebook, cwd=str(tmp_path), timeout=600, store_widget_state=False, coalesce_streams=True
    )

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("application/vnd.jupyter.widget-view+json" in o.get("data", {}) for o in outputs)
    shown = "\n".join(map(text_of, outputs))
    assert "Traceback" not in shown
    assert [key for key in KEY_OUTPUTS[name] if not re.search(key, shown)] == [], shown


def test_static_html_keeps_text_as_text():
    trace = irlens.load(function(f'%s = stablehlo.sine %x {{note = "<img src=x>"}} : {T}'), "none")
    html = trace[0]._repr_html_()
    assert "&lt;img src=x&gt;" in html
    assert "<img" not in html
