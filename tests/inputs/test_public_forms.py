"""Texts shaped like bug reports: a module beside an error, and the tail of a function."""

import pytest

import irlens

MODULE = """module {
  func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
    %0 = stablehlo.sine %x : tensor<3xf32>
    return %0 : tensor<3xf32>
  }
}
"""
ADJOINT = (
    "error: could not compute the adjoint for this operation "
    '%0 = "stablehlo.sine"(%x) : (tensor<3xf32>) -> tensor<3xf32>'
)
TAIL = """    %7 = stablehlo.sine %acc : tensor<3xf32>
    stablehlo.return %7 : tensor<3xf32>
  }
  %2 = stablehlo.cosine %1#0 : tensor<3xf32>
  return %2 : tensor<3xf32>
}
"""


def messages(text, severity):
    return [f.in_full for f in irlens.load(text).findings if f.severity == severity]


@pytest.mark.parametrize(
    ("log", "quoted"),
    [
        (ADJOINT, "about stablehlo.sine: `could not compute the adjoint"),
        ("LLVM ERROR: out of tape", "a crash: `LLVM ERROR: out of tape`"),
        ("# error: 'stablehlo.sine' op is odd", "`'stablehlo.sine' op is odd`"),
        ("error: operand #0 does not dominate this use", "does not dominate"),
    ],
)
def test_an_error_that_does_not_show_again_is_quoted(log, quoted):
    for text, line in ((f"{log}\n\n{MODULE}", 1), (f"```\n{MODULE}```\n{log}\n", 9)):
        (warning,) = messages(text, "warning")
        assert warning.startswith(f"No failure showed here. Line {line} reports")
        assert quoted in warning
        assert "installed Enzyme" in warning


@pytest.mark.parametrize(
    "text",
    [
        f"// CHECK: {ADJOINT}\n{MODULE}",
        MODULE.replace(
            "    %0", "    // expected-error @+1 {{'stablehlo.sine' op is odd}}\n    %0"
        ),
        MODULE.replace("module", 'module attributes {a.b = "Assertion `n\' failed in mlir"}'),
        f"error: my plot is empty\n\n{MODULE}",
    ],
)
def test_comments_strings_and_other_programs_report_nothing(text):
    assert messages(text, "warning") == []


def test_an_error_beside_a_cut_off_module_is_kept():
    text = f"{ADJOINT}\n\n{MODULE[: MODULE.index('return')]}"
    assert "cut off at line 5" in messages(text, "error")[0]
    (warning,) = messages(text, "warning")
    assert "could not compute the adjoint" in warning
    assert "whole module" in warning


def test_loose_ops_may_run_past_the_end_of_a_region():
    assert messages(TAIL, "error") == []
    assert "stablehlo.cosine" in irlens.load(TAIL)[0].text


def test_loose_ops_say_which_definition_they_lack():
    ops = (
        "%1 = stablehlo.sine %0 {sdy.sharding = "
        '#sdy.sharding_per_value<[<@grid, [{"a"}]>]>} : tensor<4xf32>\n'
    )
    assert "definition of @grid is missing" in messages(ops, "note")[0]
    assert messages(ops + 'sdy.mesh @grid = <["a"=2]>\n', "error") == []


def test_the_tail_of_a_function_may_be_cut_off_too():
    (error,) = messages(TAIL[: TAIL.index("return %2")] + "return %2, %", "error")
    assert "cut off at line 5" in error


@pytest.mark.parametrize(
    "code",
    [
        "%1 = arith.mulf %0, %0 : f64\n\nfailed to raise func: func.func private @k\n",
        "func.func @main(%0: f64) -> f64 {\n  %1 = arith.mulf %0, %0 : f64\n  return %1 : f64\n}\n",
    ],
)
def test_a_reported_error_does_not_send_other_dialects_to_xla(code):
    text = f"{code}\nLLVM ERROR: out of tape\n"
    assert messages(text, "error") == []
    assert "out of tape" in messages(text, "warning")[0]
