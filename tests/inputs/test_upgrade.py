"""Old syntax reads as the same module as its new spelling."""

import re

import pytest

import irlens
import support
from support import T

HEAD = f"""func.func private @f(%a: {T}) -> {T} {{
  return %a : {T}
}}
func.func @main(%x: {T}, %i: i32, %r: f32, %p: !llvm.ptr, %m: memref<f32>) {{
"""
ACTIVE = "#enzyme.activity<enzyme_active>"
OLD_ACTIVE = "#enzyme<activity enzyme_active>"
CALL = f": ({T}, {T}) -> {T}"


def module(line):
    return f"{HEAD}  {line}\n  return\n}}\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            f"%0 = enzyme.autodiff @f(%x, %x) {{activity = [{OLD_ACTIVE}],\n my.tag = 1, ret_activity = [{OLD_ACTIVE}], strong_zero = true}} {CALL}",
            f"%0 = enzyme.autodiff @f(%x, %x) <{{activity = [{ACTIVE}], ret_activity = [{ACTIVE}], strong_zero = true}}> {{my.tag = 1}} {CALL}",
        ),
        ("%0 = arith.extui %i {nonNeg} : i32 to i64", "%0 = arith.extui %i nneg : i32 to i64"),
        ("%0 = arith.divsi %i, %i {isExact} : i32", "%0 = arith.divsi %i, %i exact : i32"),
        (
            "%0 = llvm.fmul %r, %r {fastmathFlags = #llvm.fastmath<fast>} : f32",
            "%0 = llvm.fmul %r, %r fastmath<fast> : f32",
        ),
        (
            "%0 = llvm.load %p {alignment = 8 : i64} : !llvm.ptr -> f32",
            '%0 = "llvm.load"(%p) <{alignment = 8 : i64}> : (!llvm.ptr) -> f32',
        ),
        (
            "%0 = memref.load %m[] {alignment = 8 : i64} : memref<f32>",
            "%0 = memref.load %m[] alignment(8) : memref<f32>",
        ),
        (
            "%0 = memref.alloc() {alignment = 8 : i64} : memref<f32>",
            '%0 = "memref.alloc"() <{alignment = 8 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<f32>',
        ),
        (
            f"%0 = enzymexla.math.gelu %x, approximation = NONE : ({T}) -> {T}",
            f"%0 = enzymexla.math.gelu %x, approximation = <NONE> : ({T}) -> {T}",
        ),
        (
            "%0 = llvm.mlir.constant(dense<[1, 2]> : tensor<2xui8>) : !llvm.array<2 x i8>",
            "%0 = llvm.mlir.constant(dense<[1, 2]> : tensor<2xi8>) : !llvm.array<2 x i8>",
        ),
        ("%0 = arith.constant 0 : tensor<3xi64>", "%0 = arith.constant dense<0> : tensor<3xi64>"),
        (
            f'%0 = "stablehlo.reverse"(%x) {{dimensions = dense<0> : tensor<1xi64>}} : ({T}) -> {T}',
            f"%0 = stablehlo.reverse %x, dims = [0] : {T}",
        ),
        (
            f"%0 = stablehlo.constant dense<...> : {T}",
            f"%0 = stablehlo.constant dense_resource<__elided__> : {T}",
        ),
        (f"%0 = stablehlo.sine %x : {T} loc(#loc7)", f"%0 = stablehlo.sine %x : {T}"),
        (
            f"%0 = stablehlo.custom_call @∇g(%x, %x) {CALL}",
            f'%0 = stablehlo.custom_call @"∇g"(%x, %x) {CALL}',
        ),
        (
            f"check.expect_almost_eq_const %x, dense<[1.0, 2.0,\n 3.0, 4.0]> : {T} {{tolerance = 0.1 : f64}}",
            f"%c = stablehlo.constant dense<[1.0, 2.0, 3.0, 4.0]> : {T}\nstablehlo.custom_call @check.expect_almost_eq(%x, %c) {{tolerance = 0.1, has_side_effect = true}} : ({T}, {T}) -> ()",
        ),
        (
            f'"check.expect_close"(%x, %x) {{max_ulp_difference = 3 : ui64}} : ({T}, {T}) -> ()',
            f"stablehlo.custom_call @check.expect_close(%x, %x) {{max_ulp_difference = 3 : ui64, has_side_effect = true}} : ({T}, {T}) -> ()",
        ),
    ],
)
def test_old_reads_as_new_and_new_is_left_alone(old, new):
    upgraded, modern = irlens.load(module(old), "none"), irlens.load(module(new), "none")
    assert modern.final is not None
    assert upgraded[0].text == modern[0].text
    is_more_than_spelling = re.search(r"constant 0|\.\.\.|#loc|∇|check\.", old)
    noted = {f.source for f in upgraded.findings if f.kind == "syntax-upgrade"}
    assert "<text>:5" in noted if is_more_than_spelling else not noted
    assert "syntax-upgrade" not in {f.kind for f in modern.findings}


def test_lines_keep_their_numbers_through_an_upgrade():
    file = support.EXAMPLES / "reactant-paste.txt"
    (found,) = irlens.load(file).findings
    assert (found.kind, found.op, found.source) == (
        "missing-derivative",
        "stablehlo.reduce_precision",
        f"{file}:8",
    )


def test_the_error_that_remains_is_the_real_one():
    trace = irlens.load(
        module("%0 = arith.constant 0 : tensor<3xi64>\n %1 = stablehlo.sine %nothing : " + T)
    )
    assert [(f.kind, f.source) for f in trace.findings] == [
        ("invalid-ir", "<text>:6"),
        ("syntax-upgrade", "<text>:5"),
    ]


def test_checks_survive_the_pipeline():
    assert (
        "@check.expect_eq"
        in irlens.load(module(f"check.expect_eq_const %x, dense<1.0> : {T}")).final.text
    )


def test_unregistered_ops_need_the_flag_that_allows_them():
    text = module(
        '%0 = "test.make"(%i) {n = 1} : (i32) -> memref<?xf32>\n "test.use"(%0) : (memref<?xf32>) -> ()'
    )
    assert irlens.load(text).findings[0].kind == "invalid-ir"
    trace = irlens.load(
        f"// RUN: enzymexlamlir-opt --allow-unregistered-dialect --canonicalize %s\n{text}"
    )
    assert [op.name for op in trace.final.ops].count("func.call") == 2
