"""Kernels and scalar code run as they are written, and raising is held to that."""

import numpy as np
import pytest

import irlens
from kernel_programs import F8, F44, PROGRAMS, RAISE, THREAD, called, launched, place

AFFINE = "affine-cfg,raise-affine-to-stablehlo,canonicalize,arith-raise{stablehlo=true},inline,symbol-dce"
X = np.arange(1, 9, dtype="f4")

# In Enzyme 0.0.16, affine-cfg narrows a loop of only `if`s to the last of them.
EDGES = called(
    f"""
  %low = arith.constant -5.0 : f32
  %high = arith.constant 50.0 : f32
  affine.parallel (%i) = (0) to (8) {{
    affine.if affine_set<(d) : (d == 0)>(%i) {{
      affine.store %low, %out[%i] : {F8}
    }}
    affine.if affine_set<(d) : (d - 7 >= 0)>(%i) {{
      affine.store %high, %out[%i] : {F8}
    }}
  }}""",
    "8xf32",
)


def each_thread(body, end=8):
    return f"\n  affine.parallel (%i) = (0) to ({end}) {{{body}\n  }}"


def copying(source="%i", target="%i", end=8, read="x"):
    body = f"""
    %a = affine.load %{read}[{source}] : {F8}
    affine.store %a, %out[{target}] : {F8}"""
    return called(each_thread(body, end), "8xf32", "8xf32")


def only(findings):
    (finding,) = [found for found in findings if found.kind != "unraised-op"]
    return finding


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_right_kernel_holds(name):
    program = PROGRAMS[name]
    trace, arguments = irlens.load(program.text, RAISE), program.arguments()
    np.testing.assert_allclose(trace[0].run(*arguments)[0], program.in_numpy(*arguments), atol=1e-5)
    verified = trace.verify()
    assert (list(verified), verified.verdict) == ([], "holds")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["guarded", "rows"])
def test_every_stage_on_the_way_up_runs(name):
    program = PROGRAMS[name]
    arguments = program.arguments()
    for stage in irlens.load(program.text, RAISE).stages:
        if stage.changed and "_call" in stage.text:
            np.testing.assert_allclose(stage.run(*arguments)[0], program.in_numpy(*arguments), 1e-6)


def test_a_dropped_store_is_found():
    trace = irlens.load(EDGES, AFFINE)
    assert trace[0].run(X)[0].tolist() == [-5, 2, 3, 4, 5, 6, 7, 50]
    found = only(trace.verify(X))
    assert (found.kind, found.pass_name, found.op) == ("wrong-value", "affine-cfg", "affine.store")
    assert found.source == "<text>:6"
    assert "[0] is 1 but should be -5" in found.in_full


def test_a_bare_kernel_is_followed_to_its_raised_name():
    right = PROGRAMS["stencil"].text.partition("func.func @main")[0].replace("@kernel", "@right")
    bare = EDGES.partition("func.func @main")[0]
    found = only(irlens.load(right + bare, "affine-cfg,raise-affine-to-stablehlo").verify())
    assert (found.pass_name, found.function) == ("affine-cfg", "kernel")


def test_a_kernel_in_a_loop():
    text = PROGRAMS["axpy"].text.replace("func.func @main", "func.func private @step") + """
func.func @main(%y: tensor<8xf32>, %x: tensor<8xf32>) -> tensor<8xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %end:2 = stablehlo.while(%n = %zero, %v = %y) : tensor<i32>, tensor<8xf32> cond {
    %more = stablehlo.compare LT, %n, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %n, %one : tensor<i32>
    %w = func.call @step(%v, %x) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
    stablehlo.return %next, %w : tensor<i32>, tensor<8xf32>
  }
  return %end#1 : tensor<8xf32>
}"""  # fmt: skip
    trace = irlens.load(text, RAISE)
    np.testing.assert_array_equal(trace[0].run(X, X)[0], -6.5 * X)
    assert trace.verify().verdict == "holds"


def differentiated(text):
    activity = "activity = [#enzyme.activity<enzyme_active>], ret_activity = [#enzyme.activity<enzyme_activenoneed>]"
    return text.replace("func.func @main", "func.func private @f") + f"""
func.func @main(%x: tensor<8xf32>, %seed: tensor<8xf32>) -> tensor<8xf32> {{
  %g = "enzyme.autodiff"(%x, %seed) <{{fn = @f, {activity}}}> : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %g : tensor<8xf32>
}}"""  # fmt: skip


SQUARES = called(
    each_thread(f"""
    %a = affine.load %out[%i] : {F8}
    %square = arith.mulf %a, %a : f32
    affine.store %square, %out[%i] : {F8}"""),
    "8xf32",
)


def test_under_ad_the_function_is_held_to_its_kernel():
    found = only(irlens.load(differentiated(EDGES), "raise").verify())
    assert (found.kind, found.pass_name, found.source) == (
        "wrong-gradient",
        "affine-cfg",
        "<text>:6",
    )
    right = irlens.load(differentiated(SQUARES), "raise")
    np.testing.assert_array_equal(right.final.run(X, np.ones(8, "f4"))[0], 2 * X)
    assert right.verify().verdict == "holds"


def test_a_kernel_beside_ad_is_not_vouched_for():
    edges = EDGES.replace("func.func @main", "func.func private @g").replace("@kernel", "@edges")
    after = "%h = func.call @g(%g) : (tensor<8xf32>) -> tensor<8xf32>\n  return %h"
    text = edges + differentiated(SQUARES).replace("return %g", after)
    verified = irlens.load(text, "raise").verify()
    assert verified.verdict == "unknown"
    assert "outside the differentiated function" in only(verified).message


def test_scalar_code():
    text = """
func.func @main(%n: i32, %x: f64) -> f64 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %power = scf.for %i = %zero to %n step %one iter_args(%p = %x) -> f64 : i32 {
    %next = arith.mulf %p, %x : f64
    scf.yield %next : f64
  }
  return %power : f64
}"""
    trace = irlens.load(text, "canonicalize-scf-for")
    assert trace[0].run(4, 3.0)[0] == 3.0**5
    assert trace.verify().verdict == "holds"


def test_a_closed_form_that_forgets_an_empty_loop():
    text = """
func.func @main(%count: i64, %each: i64) -> i64 {
  %none = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %total = scf.for %i = %none to %count step %one iter_args(%sum = %none) -> i64 : i64 {
    %more = arith.addi %sum, %each : i64
    scf.yield %more : i64
  }
  return %total : i64
}"""
    found = only(irlens.load(text, "llvm-to-affine-access").verify(-2, 5))
    assert (found.kind, found.op) == ("wrong-value", "scf.for")
    assert "is -10 but should be 0" in found.in_full


def test_arith_on_tensors_runs_without_the_pass_that_raises_it():
    body = """
    %a = affine.load %out[%i] : memref<8xi32, 1>
    %three = arith.constant 3 : i32
    %third = arith.divui %a, %three : i32
    affine.store %third, %out[%i] : memref<8xi32, 1>"""
    trace = irlens.load(called(each_thread(body), "8xi32"), "raise-affine-to-stablehlo")
    given = np.arange(-4, 4, dtype="i4")
    np.testing.assert_array_equal(trace.final.run(given)[0], given.view("u4") // 3)


@pytest.mark.parametrize(
    ("text", "op", "words"),
    [
        (copying(source="%i + 1"), "affine.load", "index 8 in dimension 0, whose size is 8"),
        (copying(target="%i - 1"), "affine.store", "index -1 in dimension 0"),
        (PROGRAMS["axpy"].text.replace("dense<8>", "dense<9>"), "llvm.load", "element 8 of buffer 1, which has 8"),
        (PROGRAMS["axpy"].text.replace("%scaled =", "%wide = llvm.load %to : !llvm.ptr<1> -> f64\n%cut = llvm.fptrunc %wide : f64 to f32\nllvm.store %cut, %from : f32, !llvm.ptr<1>\n%scaled =").replace("dense<8>", "dense<1>").replace("8xf32", "1xf32"), "llvm.load", "buffer 0"),
        (called(each_thread(f"\n    %a = affine.load %x[0, %i] : {F44}\n    affine.store %a, %out[%i] : {F8}"), "8xf32", "4x4xf32"), "affine.load", "index 4 in dimension 1"),
    ],
    ids=["load", "store", "thread", "too wide", "one dimension"],
)  # fmt: skip
def test_an_access_outside_a_buffer(text, op, words):
    trace = irlens.load(text, "canonicalize")
    found = only(trace.verify())
    assert (found.kind, found.severity, found.op, found.pass_name) == (
        "out-of-bounds",
        "error",
        op,
        None,
    )
    assert words in found.in_full
    with pytest.raises(irlens.EngineError, match=words):
        trace[0].run()


def test_any_offset_is_inside_its_buffer_or_is_stopped():
    body = f"""
  %i = llvm.load %x : !llvm.ptr<1> -> i64
  {place("to", "out", element="i8")}
  %seven = llvm.mlir.constant(7.0 : f32) : f32
  llvm.store %seven, %to : f32, !llvm.ptr<1>"""
    stage = irlens.load(launched(body, "8xf32", "i64", threads=1), "none")[0]
    random = np.random.default_rng(0)
    far = random.integers(-(2**63), 2**63, 12) >> random.integers(0, 60, 12)
    for offset in [*range(-5, 34), *far.tolist(), -(2**39), 2**39, 2**63 - 1, -(2**63)]:
        if 0 <= offset <= 28:
            expected = bytearray(X.tobytes())
            expected[offset : offset + 4] = np.float32(7).tobytes()
            assert stage.run(X, offset)[0].tobytes() == expected
        else:
            with pytest.raises(irlens.EngineError, match="accesses"):
                stage.run(X, offset)


def test_generated_indices_are_no_alarm_and_given_ones_are():
    trace = irlens.load(PROGRAMS["gather"].text.replace("%x: memref<8x", "%x: memref<3x").replace("%x[%at] : memref<8x", "%x[%at] : memref<3x").replace("%a1: tensor<8x", "%a1: tensor<3x").replace("(tensor<8xf32>, tensor<8x", "(tensor<8xf32>, tensor<3x"), RAISE)  # fmt: skip
    assert trace.verify().verdict == "holds"
    assert only(trace.verify(X, X[:3], np.full(8, 3))).kind == "out-of-bounds"


SUM_INTO_ONE = f"""
    %a = affine.load %x[%i] : {F8}
    %old = affine.load %out[0] : {F8}
    %new = arith.addf %old, %a : f32
    affine.store %new, %out[0] : {F8}"""


@pytest.mark.parametrize(
    "text",
    [
        copying(target="0"),
        copying(source="%i + 1", end=7, read="out"),
        copying(target="%i + 1", end=7, read="out"),
        called(each_thread(SUM_INTO_ONE), "8xf32", "8xf32"),
    ],
    ids=["last wins", "read then write", "write then read", "lost update"],
)
def test_threads_that_meet_give_no_answer(text):
    verified = irlens.load(text, "canonicalize").verify()
    assert verified.verdict == "unknown"
    assert "order of its threads" in only(verified).message


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (each_thread(f"\n    %a = affine.load %x[2] : {F8}\n    affine.store %a, %out[0] : {F8}"), [3, *X[1:]]),
        (each_thread(f"\n    %a = affine.load %x[%i] : {F8}\n    %c = arith.constant 0 : index\n    %old = memref.atomic_rmw addf %a, %out[%c] : (f32, {F8}) -> f32"), [37, *X[1:]]),
        (each_thread(SUM_INTO_ONE).replace("parallel (%i) = (0) to (8)", "for %i = 0 to 8"), [37, *X[1:]]),
        (each_thread(f"\n    %own = memref.alloca() : memref<f32>\n    %a = affine.load %x[%i] : {F8}\n    affine.store %a, %own[] : memref<f32>\n    %b = affine.load %own[] : memref<f32>\n    affine.store %b, %out[7 - %i] : {F8}")
         + each_thread(f"\n    %a = affine.load %out[%i] : {F8}\n    affine.store %a, %x[7 - %i] : {F8}"), X[::-1]),
    ],
    ids=["same value", "atomic", "in turn", "own memory and two loops"],
)  # fmt: skip
def test_threads_that_do_not_meet(body, expected):
    (result,) = irlens.load(called(body, "8xf32", "8xf32"), "none")[0].run(X, X)
    np.testing.assert_array_equal(result, expected)


def storing(lines, before=""):
    """A kernel that stores the i32 `%value` that these lines make."""
    body = f"{THREAD}\n{lines}\n  {place('to', 'out', element='i32')}\n  llvm.store %value, %to : i32, !llvm.ptr<1>"
    return launched(body, "8xi32", before=before)


ABS = storing("  %value = llvm.call @abs(%thread) : (i32) -> i32", "llvm.func @abs(i32) -> i32\n")


@pytest.mark.parametrize(
    ("text", "what"),
    [
        (ABS, "a call of @abs"),
        (storing('  %value = llvm.inline_asm has_side_effects "", "=r" : () -> i32'), "llvm.inline_asm"),
        (storing("  %p = llvm.inttoptr %i : i64 to !llvm.ptr\n  %value = llvm.load %p : !llvm.ptr -> i32"), "llvm.inttoptr"),
        (storing("  %value = llvm.call %out() : !llvm.ptr<1>, () -> i32"), "a call through a pointer"),
        (storing("  %value = llvm.call @sin(%out) : (!llvm.ptr<1>) -> i32", "llvm.func @sin(!llvm.ptr<1>) -> i32\n"), "a call of @sin"),
        (storing("  %value = llvm.call @again() : () -> i32", "llvm.func @again() -> i32 {\n  %v = llvm.call @again() : () -> i32\n  llvm.return %v : i32\n}\n"), "calls itself"),
    ],
    ids=["libc", "assembly", "inttoptr", "indirect", "not the maths function", "recursion"],
)  # fmt: skip
def test_what_is_not_on_the_list_is_not_run(text, what):
    verified = irlens.load(text, "none").verify()
    assert verified.verdict == "unknown"
    assert any(what in found.in_full and "--trust" in found.in_full for found in verified)


def test_that_is_said_beside_a_failure_to_raise():
    (note,) = [found for found in irlens.load(ABS, "raise").verify() if found.kind == "not-checked"]
    assert (note.op, note.source) == ("llvm.call", "<text>:5")
    assert "--trust" in note.in_full


def test_trust_runs_it_and_is_not_saved(tmp_path):
    trace = irlens.load(ABS, "none", trust=True)
    assert trace[0].run()[0].tolist() == list(range(8))
    trace.save(saved := tmp_path / "kernel.irlens")
    with pytest.raises(irlens.EngineError, match="--trust"):
        irlens.load(saved)[0].run()
    assert irlens.load(saved, trust=True)[0].run()[0].tolist() == list(range(8))


def test_a_kernel_cannot_stand_in_for_the_guard_or_the_c_library():
    own = "llvm.func @memcmp(%a: i32) -> i32 {\n  llvm.return %a : i32\n}\n"
    text = storing("  %value = llvm.call @memcmp(%thread) : (i32) -> i32", own)
    assert irlens.load(text, "none")[0].run()[0].tolist() == list(range(8))
    with pytest.raises(irlens.EngineError, match="that irlens needs"):
        irlens.load(text.replace("memcmp", "irlens.guard.access"), "none")[0].run()


def test_a_kernel_behind_a_wrapper_learns_its_thread():
    inner = f"llvm.func @place() -> i32 {{{THREAD}\n  llvm.return %thread : i32\n}}\n"
    stage = irlens.load(storing("  %value = llvm.call @place() : () -> i32", inner), "none")[0]
    assert stage.run()[0].tolist() == list(range(8))


def test_libdevice():
    names = {"rsqrtf": "f32", "cbrtf": "f32", "isinff": "i32", "isnanf": "i32", "finitef": "i32"}
    declared = "".join(f"llvm.func @__nv_{name}(f32) -> {type_}\n" for name, type_ in names.items())
    x = np.array([0, 4, -1, np.inf, np.nan, 27, -np.inf, 1e-40], "f4")
    with np.errstate(all="ignore"):
        expected = [1 / np.sqrt(x), np.cbrt(x), np.isinf(x), np.isnan(x), np.isfinite(x)]
    for (name, type_), right in zip(names.items(), expected, strict=True):
        body = f"""{THREAD}
  {place("from", "x")}
  {place("to", "out", element=type_)}
  %a = llvm.load %from : !llvm.ptr<1> -> f32
  %b = llvm.call @__nv_{name}(%a) : (f32) -> {type_}
  llvm.store %b, %to : {type_}, !llvm.ptr<1>"""
        stage = irlens.load(launched(body, f"8x{type_}", "8xf32", before=declared), "none")[0]
        np.testing.assert_allclose(stage.run(np.zeros(8, type_[0] + "4"), x)[0], right, 1e-6)


def test_the_sizes_of_a_launch_are_known():
    stage = irlens.load(storing("  %value = nvvm.read.ptx.sreg.ntid.x : i32"), "none")[0]
    assert stage.run()[0].tolist() == [8] * 8


def test_an_undefined_result_is_not_compared():
    text = storing("  %value = llvm.sdiv %thread, %thread : i32")
    verified = irlens.load(text, "none").verify()
    assert verified.verdict == "unknown"
    assert "llvm.sdiv" in only(verified).in_full


@pytest.mark.parametrize("element", ["f16", "bf16", "f64"])
def test_other_floats(element):
    trace = irlens.load(PROGRAMS["transpose"].text.replace("f32", element), RAISE)
    assert trace.verify().verdict == "holds"


def test_expected_results_of_scalar_code_and_of_a_bare_kernel():
    doubling = (
        "func.func @main(%n: i32) -> i32 {\n  %m = arith.addi %n, %n : i32\n  return %m : i32\n}"
    )
    squaring = SQUARES.partition("func.func @main")[0]
    for text, given, right in ((doubling, 3, 6), (squaring, X, X * X)):
        trace = irlens.load(text, "canonicalize")
        assert trace.verify(given, expect=[right]).verdict == "holds"
        assert "you expect" in only(trace.verify(given, expect=[right + 1])).in_full


def test_expected_results_are_not_held_to_another_input():
    body = f"""
    %a = affine.load %out[%i] : {F8}
    %whole = arith.fptosi %a : f32 to i32
    %b = arith.sitofp %whole : i32 to f32
    affine.store %b, %out[%i] : {F8}"""
    huge = np.full(8, 1e30, "f4")
    verified = irlens.load(called(each_thread(body), "8xf32"), RAISE).verify(huge, expect=[huge])
    assert verified.verdict == "unknown"
    assert any("expected results were not compared" in found.message for found in verified)
