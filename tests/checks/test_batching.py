import irlens
import support
from support import T, batch, function

PIPELINE = "enzyme-batch,arith-raise{stablehlo=true}"


def batched(*lines, pipeline=PIPELINE):
    return irlens.load(function(*lines, name="f", arguments=("x",)) + batch("%r", "f"), pipeline)


def summary(findings):
    return [(f.kind, f.severity, f.op, f.source) for f in findings]


def test_an_op_that_fails():
    case = f'%b = "stablehlo.case"(%i) ({{ stablehlo.return %a : {T} }}) : (tensor<i32>) -> {T}'
    trace = batched(
        "%a = stablehlo.sine %x", "%i = stablehlo.constant dense<0> : tensor<i32>", case
    )
    assert summary(trace.findings) == [("unbatchable-op", "error", "stablehlo.case", "<text>:4")]
    assert "sine" not in trace.reduce()[0].text


def test_a_loop_is_a_note_and_is_verified():
    trace = irlens.load(support.EXAMPLES / "batched-branch.mlir", PIPELINE)
    assert [(f.severity, f.op) for f in trace.findings] == [("note", "stablehlo.if")]
    assert trace.verify() == []
    assert batched("%a = stablehlo.sine %x").findings == []


def test_a_while_loops_or_is_unrolled():
    text = irlens.ops(["stablehlo.while"]).probe("stablehlo.while", "batch")[0].text
    (looped,) = irlens.load(text, "all,arith-raise{stablehlo=true}").findings
    (unrolled,) = irlens.load(text.replace("dense<6>", "dense<3>")).findings
    assert looped.op == unrolled.op == "stablehlo.while"
    assert "in a loop" in looped.in_full
    assert "was unrolled" in unrolled.in_full


def test_a_wrong_batching_rule():
    rotate = f'%b, %c = "enzymexla.multi_rotate"(%a) <{{dimension = 0 : i32, left_amount = 1 : i32, right_amount = 0 : i32}}> : ({T}) -> ({T}, {T})'
    trace = batched(
        "%a = stablehlo.sine %x", rotate, "%d = stablehlo.multiply %b, %c", pipeline="enzyme-batch"
    )
    assert summary(trace.verify()) == [
        ("wrong-value", "error", "enzymexla.multi_rotate", "<text>:3")
    ]
    assert trace.bisect().pass_name == "enzyme-batch"
    assert "sine" not in trace.reduce()[0].text
