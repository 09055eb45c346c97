"""Renamed ops and changed encodings read as what they meant."""

import numpy as np
import pytest

import irlens

V, COMM, N = "tensor<5xf32>", "!comm.mpi.comm", "tensor<i32>"
HEAD = f"""func.func private @kernel(%a: !llvm.ptr<1>, %b: !llvm.ptr<1>) {{ return }}
func.func @main(%x: {V}, %r: f32, %m: memref<9xf32>, %at: index, %n: tensor<i64>, %tag: i32, %to: i32, %c: {COMM}, %t: {N}, %u: {N}) {{
"""
ACTIVITY = (
    "activity = [#enzyme.activity<enzyme_active>], ret_activity = [#enzyme.activity<enzyme_active>]"
)
REGION = f"%0:2 = enzyme.autodiff_region(%x, %x) {{ ^bb0(%a: {V}): enzyme.yield %a : {V} }}"
LOOP = "#llvm.loop_annotation<mustProgress = true>"
RANK_THEN_TAG = f"%a = tensor.from_elements %to : {N} %b = tensor.from_elements %tag : {N}"


def module(line):
    return f"{HEAD}  {line}\n  return\n}}\n"


def aliases(first, second):
    each = (
        f"#stablehlo.output_operand_alias<output_tuple_indices = [{result}], operand_index = {operand}, operand_tuple_indices = []>"
        for result, operand in ((first, 0), (second, 1))
    )
    return f"%0:2 = enzymexla.jit_call @kernel(%x, %x) <{{output_operand_aliases = [{', '.join(each)}]}}> : ({V}, {V}) -> ({V}, {V})"


def replaced(template, old, new):
    return template.replace("§", old), template.replace("§", new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        replaced(f'%0 = "enzymexla.§.relu"(%x) : ({V}) -> {V}', "ml", "math"),
        replaced(f"%0 = enzymexla.§.softplus %x : ({V}) -> {V}", "ml", "math"),
        replaced(f"%0 = §.logistic %x : ({V}) -> {V}", "enzyme", "impulse"),
        replaced(
            "%0 = §(%n, %n) : (tensor<i64>, tensor<i64>) -> tensor<i64>",
            "enzymexla.math.binomial_progress",
            '"enzyme.binomial_progress"',
        ),
        replaced(
            f'%0 = "enzymexla.rotate"(%x) <{{amount = 3 : §, dimension = 0 : §}}> {{mine = 1 : si32}} : ({V}) -> {V}',
            "si32",
            "i32",
        ),
        replaced("%0 = llvm.mlir.constant(-7 : §) : i32", "index", "i32"),
        replaced('%0 = "llvm.mlir.constant"() <{value = 7 : §}> : () -> i64', "index", "i64"),
        replaced(
            "%0 = enzyme.atomic_rmw addf %r, %m[%at] § : (f32, memref<9xf32>) -> f32", "", "acq_rel"
        ),
        replaced(
            "%0 = enzyme.affine_atomic_rmw addf %r, %m, (affine_map<(i) -> (i)>) [%at] § : (f32, memref<9xf32>) -> f32",
            "",
            "acq_rel",
        ),
        replaced(
            "llvm.br ^next § ^next:", f"{{loop_annotation = {LOOP}}}", f"loop_annotation = {LOOP}"
        ),
        replaced(
            f"{REGION} § : ({V}, {V}) -> ({V}, {V})",
            f"attributes {{{ACTIVITY}, mine, strong_zero = true}}",
            f"<{{{ACTIVITY}, strong_zero = true}}> attributes {{mine}}",
        ),
        (aliases("", ""), aliases(0, 1)),
        replaced("comm.mpi.barrier %c §", "", f": {COMM}"),
        (
            f"comm.mpi.send %x, %tag, %to, %c : {V}",
            f"{RANK_THEN_TAG} comm.mpi.send %x, %a, %b, %c : {V}, {N}, {N}, {COMM}",
        ),
        (
            f"%0 = comm.mpi.recv %tag, %to, %c : {V}",
            f"{RANK_THEN_TAG} %0 = comm.mpi.recv %a, %b, %c : ({N}, {N}, {COMM}) -> {V}",
        ),
        (
            f"%0 = comm.mpi.recv %t, %u, %c : {V}",
            f"%0 = comm.mpi.recv %u, %t, %c : ({N}, {N}, {COMM}) -> {V}",
        ),
        (
            "%0 = comm.mpi.comm_size %c : i32",
            f"%0 = comm.mpi.comm_size %c : {N} %1 = tensor.extract %0[] : {N}",
        ),
    ],
)
def test_an_old_form_is_its_new_spelling(old, new):
    was, now = (irlens.load(module(line), "none") for line in (old, new))
    assert {f.kind for f in now.findings} <= {"unraised-op"}
    others = [f for f in was.findings if f.kind != "unraised-op"]
    is_respelled = any(word in old for word in ("si32", "mlir.constant", "llvm.br", "diff_region"))
    expected = set() if is_respelled else {("syntax-upgrade", "<text>:3")}
    assert {(f.kind, f.source) for f in others} == expected
    assert was[0].text == now[0].text


@pytest.mark.parametrize("shape", [(9,), (3, 7), (128,), (5, 41)])
def test_packed_booleans_keep_their_values(shape):
    mask = np.random.default_rng(0).random(shape) < 0.4
    type_ = f"tensor<{'x'.join(map(str, shape))}xi1>"
    packed = np.packbits(mask, bitorder="little").tobytes().hex()
    text = f'func.func @main() -> {type_} {{\n  %m = stablehlo.constant dense<"0x{packed}"> : {type_}\n  return %m : {type_}\n}}'
    trace = irlens.load(text, "none")
    assert [(f.kind, f.op) for f in trace.findings] == [("syntax-upgrade", "stablehlo.constant")]
    np.testing.assert_array_equal(trace[0].run()[0], mask)


@pytest.mark.parametrize(
    "line",
    [
        '%0 = stablehlo.constant dense<"0x010203"> : tensor<100xi1>',
        f"%0 = enzymexla.ml.swish %x : ({V}) -> {V}",
        f"comm.mpi.send %x, %c : {V}",
    ],
)
def test_what_was_never_valid_stays_an_error(line):
    assert [f.kind for f in irlens.load(module(line), "none").findings] == ["invalid-ir"]
