import numpy as np
import pytest

import irlens
from irlens.session.session import Session
from support import EXAMPLES

KERNEL = (EXAMPLES / "kernel-scale.mlir").read_text()


def launch(text):
    return next(op.launch for op in irlens.load(text, "none")[0].ops if op.launch)


def test_launch_with_and_without_clusters():
    assert launch(KERNEL) == ("double", (1, 1, 1), (32, 1, 1), 0, (1, 1, 1))
    clustered = KERNEL.replace("blocks in", "clusters in (%one, %threads, %one) blocks in")
    assert launch(clustered).cluster == (1, 32, 1)


def test_raised_step_by_step():
    finals = {
        name: irlens.load(KERNEL, name) for name in ("before_kernel", "before_raise", "raise")
    }
    assert "enzymexla.kernel_call" in finals["before_kernel"].final.text
    assert "affine.parallel" in finals["before_raise"].final.text
    raised = finals["raise"]
    assert raised.findings == []
    x = np.arange(32, dtype=np.float32)
    np.testing.assert_array_equal(raised.final.run(x)[0], 2 * x)
    np.testing.assert_array_equal(raised[0].run(x)[0], 2 * x)
    with pytest.warns(UserWarning, match="raise"):
        np.testing.assert_array_equal(raised[0].run(x, backend="interpreter")[0], 2 * x)
    assert raised.verify().verdict == "holds"


def test_what_stays_unraised_has_its_line_in_the_kernel():
    (finding,) = irlens.load(EXAMPLES / "kernel-unraised-sinh.mlir", "raise").findings
    assert (finding.kind, finding.op, finding.source[-7:]) == (
        "unraised-op",
        "math.sinh",
        ".mlir:5",
    )


def test_a_missing_kernel():
    (finding,) = irlens.load(KERNEL.replace("kernel_call @double", "kernel_call @gone")).findings
    assert (finding.kind, finding.source) == ("invalid-ir", "<text>:16")


def test_julia_argument_names_are_readable():
    dot = irlens.load(KERNEL, "none")[0].graph("main").dot
    assert "arg1.field" in dot
    assert "path=" not in dot


def test_launch_in_a_module_that_does_not_parse():
    broken = KERNEL.replace("llvm.fadd", "llvm.bogus")
    one, threads = ("%one",) * 3, ("%threads", "%one", "%one")
    assert launch(broken) == ("double", one, threads, "%none", (1, 1, 1))
    clustered = broken.replace("blocks in", "clusters in (%one, %threads, %one) blocks in")
    assert launch(clustered) == ("double", one, threads, "%none", ("%one", "%threads", "%one"))


def test_an_op_of_a_kernel_is_followed_through_its_copy():
    session = Session(irlens.load(KERNEL, "raise"))
    session.settle()
    stages = session.run.stages
    op = [op.name for op in stages[0].table.ops].index("llvm.fadd")
    for stage in stages[1:]:
        if stage.base is stage:
            op = session.links(str(stage.index))["forward"][op]
            assert op >= 0, stage.name
    assert stages[-1].table.ops[op].name in ("stablehlo.add", "stablehlo.multiply")
