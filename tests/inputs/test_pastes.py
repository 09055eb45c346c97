"""What people paste that is not a whole, clean module."""

import bz2
import json
import lzma
import random
import textwrap
import tracemalloc

import jax
import numpy as np
import pytest

import irlens
import support
from irlens.inputs.text import headers
from irlens.inputs.text.tidy import tidy
from irlens.pipeline import tree
from irlens.state.opening import Input
from support import T, function

BODY = function(
    "%s = stablehlo.sine %x", f'%t = "stablehlo.tan"(%s) : ({T}) -> {T}', name="f", arguments="x"
)
MAIN = function(support.autodiff("%g", "f"))
MODULE = "module {\n" + textwrap.indent(BODY + MAIN, "  ") + "}\n"
TAN_LINE = 4
PLAIN = function("%a = stablehlo.sine %x")


def blamed(source, pipeline="enzyme"):
    (found,) = irlens.load(source, pipeline).findings
    assert (found.kind, found.op) == ("missing-derivative", "stablehlo.tan")
    return int(found.source.rpartition(":")[2])


def with_margin(margin, text):
    return "".join(margin.format(n) + line + "\n" for n, line in enumerate(text.splitlines(), 7))


MARGINS = ["{:6}\t", "{:3} | ", "{}: ", "{} ", "+", "+ ", "E       ", "      From worker 2:\t"]
MARGINS += ["> +", "web-1  | ", "I0412 10:00:{:02}.5 77 run.cc:31] ", "# ", "a.mlir:{}:"]


@pytest.mark.parametrize("margin", MARGINS)
def test_a_margin_changes_nothing(margin):
    assert blamed("It said:\n" + with_margin(margin, MODULE) + "Why?\n") == TAN_LINE + 1


def test_a_diff_is_read_as_its_new_side():
    lines = [f" {line}" for line in MODULE.splitlines()]
    new = "+" + lines[3][1:]
    lines[3:4] = ["-" + new[1:].replace("tan", "cosine"), new]
    assert blamed("--- a/m\n+++ b/m\n@@ -1,11 +1,11 @@\n" + "\n".join(lines)) == TAN_LINE + 4


@pytest.mark.parametrize("margin", ["E   ", "  From worker 3:\t", "│ ", "> "])
def test_an_error_loses_its_margin_too(margin):
    error = "ERROR: no adjoint\nStacktrace:\n [1] loss(x)\n   @ Main m.jl:3\n"
    assert tidy(with_margin(margin, error)).split() == error.split()


def test_what_only_looks_like_a_margin_stays():
    text = "a.mlir:1:2: error: no rule for %0 = a.b\n" * 2 + "// CHECK: %0 = a.b\n" * 2
    assert tidy(text) == text


@pytest.mark.parametrize("pack", [lzma.compress, bz2.compress])
def test_compressed_with_carriage_returns(pack):
    packed = pack(f"Look:\n\n\n{MODULE}".replace("\n", "\r").encode())
    assert blamed(packed) == TAN_LINE + 3
    with pytest.raises(irlens.InputError, match="damaged archive"):
        irlens.load(packed[:-30])


ESCAPED = MODULE.replace('"', '\\"').rstrip()
FORMAT = MODULE.replace("{", "{{").replace("}", "}}")
LINE_BY_LINE = "\n".join(f"    {json.dumps(line)}" for line in MODULE.splitlines(keepends=True))


@pytest.mark.parametrize(
    ("code", "line"),
    [
        (f'y = hlo_call("""{ESCAPED}""", x)', TAN_LINE),
        (f'y = hlo_call("{ESCAPED}", x)', TAN_LINE),
        (f'code = raw"""\n{MODULE}"""', TAN_LINE + 1),
        (f"code = r'''{MODULE.rstrip()}'''", TAN_LINE),
        (f'code = f"""\\\n{FORMAT}"""', TAN_LINE + 1),
        (f"code = (\n{LINE_BY_LINE}\n)", TAN_LINE + 1),
        (f">>> lowered.as_text()\n{MODULE!r}", 2),
        (json.dumps({"level": "error", "text": f"It failed on\n{MODULE}"}), 1),
    ],
)
def test_ir_in_a_string(code, line):
    assert blamed(f"import x\n{code}\nprint(y)\n") == line + 1


def test_two_strings_are_two_modules():
    assert len(Input(f'a = """{PLAIN.rstrip()}"""\nb = """{PLAIN.rstrip()}"""\n')) == 2


def test_ops_without_a_function():
    ops = f"""Slow:
  %4 = stablehlo.compare GT, %1#1, %arg0 : ({T}, {T}) -> tensor<4xi1>
  %5 = stablehlo.select %p, %1#1, %arg0 : tensor<4xi1>, {T} loc(#loc9)
"""
    trace = irlens.load(ops)
    assert {f.severity for f in trace.findings} == {"note"}
    assert any(
        "lines 2 to 3" in f.in_full and "%1#1, %arg0, %p" in f.in_full for f in trace.findings
    )
    a, b, p = np.float32([1, 2, 3, 4]), np.float32([4, 3, 2, 1]), np.array([1, 0, 0, 1], bool)
    greater, chosen = trace.final.run(a, b, p)
    assert (list(greater), list(chosen)) == (list(a > b), list(np.where(p, a, b)))


def test_the_tail_of_a_module_keeps_its_lines():
    tail = f"    %7 = math.sin %6 : {T}\n    return %7 : {T}\n  }}\n}}\n"
    found = irlens.load(tail, "none").findings
    assert "invalid-ir" not in [f.kind for f in found]
    assert "math.sin %arg0" in irlens.load(tail, "none")[0].text
    broken = irlens.load(f"See\n\n%2 = stablehlo.sine %1 : {T}\n%3 = nope.op %2 : {T}\n")
    assert (broken.findings[0].op, broken.findings[0].source) == ("nope.op", "<text>:4")


HLO = """HloModule m

sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}

ENTRY %main.5 (x: f32[3]) -> f32[] {
  %x = f32[3]{0} parameter(0)
  %e = f32[3]{0} exponential(%x), metadata={op_name="jit(f)/exp"}
  %zero = f32[] constant(0)
  ROOT %r = f32[] reduce(%e, %zero), dimensions={0}, to_apply=sum
}
"""


def test_hlo_text():
    trace = irlens.load(f"XLA gives\n```\n{HLO}```\nThanks")
    assert [(f.severity, "HLO" in f.in_full) for f in trace.findings] == [("note", True)]
    x = np.float32([0, 1, 2])
    assert np.allclose(trace.final.run(x), np.exp(x).sum())
    (bad,) = irlens.load("\n" + HLO.replace("(%x)", "(%q)")).findings
    assert (bad.kind, bad.source, "HLO" in bad.in_full) == ("invalid-ir", "<text>:12", True)
    assert "cut off at line 12" in irlens.load(HLO[: HLO.index("  ROOT %r")]).findings[0].message


def test_hlo_as_xla_prints_it_after_fusing():
    x = np.float32([0, 1, 2])
    text = jax.jit(lambda x: jax.numpy.sin(x) * x).lower(x).compile().as_text()
    assert " fusion(" in text
    trace = irlens.load(text)
    assert {f.severity for f in trace.findings} == {"note"}
    assert np.allclose(trace.final.run(x), np.sin(x) * x)


@pytest.mark.parametrize("fence", ["", "```\n"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_thread_of_modules_that_are_cut_off(fence, gap):
    cut = MODULE[: MODULE.index("(%s)")]
    comment = f"{gap}some.user commented on May 3\nI think %t is wrong (see above):\n{fence}"
    thread = f"{fence}{cut}\n{comment}{cut}\n{comment}{MODULE}{fence}"
    opened = Input(thread)
    assert len(opened) == 3
    rows = [n for n, line in enumerate(thread.split("\n"), 1) if "stablehlo.tan" in line]
    for number in (0, 1):
        trace = irlens.Trace.of(opened.open(number))
        assert f"cut off at line {rows[number]}," in trace.findings[0].in_full
        assert trace[0].text.strip() == cut.strip()
    assert irlens.Trace.of(opened.open(2, "enzyme")).findings[0].source == f"<text>:{rows[2]}"


@pytest.mark.parametrize("whole", [MODULE, BODY, f"%1 = stablehlo.add %0, %0 : {T}"])
def test_wherever_the_input_stops_it_is_said(whole):
    for cut in range(24, len(whole) - 2, 23):
        last = whole[:cut].rstrip().count("\n") + 1
        assert f"cut off at line {last}," in irlens.load(whole[:cut] + "\n").findings[0].message


@pytest.mark.parametrize("end", ["%2 = stableh", f"%2 = stablehlo.reshape %1 : ({T})"])
def test_loose_ops_that_stop_midway(end):
    (found,) = irlens.load(f"%1 = stablehlo.sine %0 : {T}\n{end}").findings
    assert "cut off at line 2," in found.in_full


@pytest.mark.parametrize("between", ["some.user commented", "..."])
def test_a_gap_in_a_module_is_a_cut(between):
    lines = MODULE.split("\n")
    text = "\n".join([*lines[:3], between, *lines[4:]])
    assert "is cut off at line" in irlens.load(text).findings[0].in_full


def test_a_missing_bracket_is_not_called_a_cut():
    (found,) = irlens.load(MODULE.replace("(%s)", "(%s")).findings
    assert ("cut off" in found.in_full, found.source) == (False, f"<text>:{TAN_LINE}")


PASSES = "inline{default-pipeline=canonicalize max-iterations=4},func.func(cse)," * 3
PASSES += support.patterns("pad_pad<1>", "add_simplify<16>")


@pytest.mark.parametrize("seed", range(40))
def test_a_wrapped_pipeline_is_read_whole(seed):
    width = random.Random(seed).randint(60, 130)

    def wrapped(line):
        if seed % 2:
            return textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False)
        return [line[at : at + width] for at in range(0, len(line), width)]

    for header in (["// Pass pipeline:", *wrapped(f"// any({PASSES})")], wrapped(f"// {PASSES}")):
        assert tree.parse_for_module(headers.for_module(header, "").text) == tree.parse(PASSES)
    run = f'// RUN: %eopt %s --pass-pipeline="builtin.module({PASSES})" | FileCheck %s'
    assert [named.text for named in headers.take_run_lines(wrapped(run))] == [PASSES]


@pytest.mark.parametrize(
    "header",
    [
        "// RUN: %eopt --cse --canonicalize %s | FileCheck %s",
        "// RUN: %{mlir_opt} %s \u2014cse \u2013canonicalize",
        "// RUN: mlir-opt %s --pass-pipeline=\u201cany(cse,canonicalize)\u201d",
        "// RUN: mlir-opt %s --cse\n// --canonicalize",
        "// RUN: mlir-opt %s --cse --canon\nicalize",
        "// Pass pipeline:\n//\n// cse,\n// canonicalize\n// my own remark",
        "$ enzymexlamlir-opt a.mlir\n  \u2014cse --canonicalize",
    ],
)
def test_a_damaged_header_is_read(header):
    trace = irlens.load(f"{header}\n{PLAIN}")
    assert (trace.pipeline, trace.findings) == ("cse,canonicalize", [])


@pytest.mark.parametrize(
    "header",
    [
        "// RUN: %mytool --cse %s",
        "// RUN: mlir-opt %s %{passes}",
        "// RUN: mlir-opt %s --cse canonicalize",
        '// RUN: mlir-opt %s --pass-pipeline="any(cse',
        "// Pass pipeline:",
        "// Pass pipeline:\n// any(cse,inline{max-",
        "// cse,inline{max-iterations=",
    ],
)
def test_a_header_that_cannot_be_read_is_a_warning(header):
    trace = irlens.load(f"{header}\n{PLAIN}")
    assert [(f.kind, f.severity) for f in trace.findings] == [("left-out", "warning")]
    assert trace.pipeline


def test_arguments_need_no_run_line():
    def module(value):
        return f"// ARGUMENT: dense<{value}> : {T}\nmodule {{\n{PLAIN}}}\n"

    choices = Input(module(1.5) + module(2.5)).choices
    assert [[list(a) for a in c.arguments] for c in choices] == [[[1.5] * 4], [[2.5] * 4]]


def test_angle_brackets_have_a_limit_and_cut_off_modules_do_not_add_up():
    with pytest.raises(irlens.InputError, match="nests deeper"):
        irlens.load(f"func.func private @f({'tuple<' * 300}{'>' * 300})\n")
    assert len(Input("module {\n  func.func @f() {\nA name\n" * 150)) == 150


def test_a_saved_trace_of_a_deep_module_opens(tmp_path):
    depth = 150
    body = "scf.execute_region {\n" * depth + "scf.yield\n}\n" * depth
    trace = irlens.load(f"func.func @main() {{\n{body}return\n}}\n", "none")
    trace.save(tmp_path / "deep.irlens")
    assert irlens.load(tmp_path / "deep.irlens")[0].text == trace[0].text


def test_many_chunks_take_memory_in_proportion():
    def peak(count):
        tracemalloc.start()
        Input("// RUN: mlir-opt --split-input-file\n" + f"{PLAIN}// -----\n" * count)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(3000) < 15 * peak(300)


@pytest.mark.parametrize("value", ["[nan, 1.0]", "[.5, 1.0]"])
def test_an_argument_is_not_read_as_other_numbers(value):
    with pytest.raises(irlens.InputError, match="is not how MLIR writes a number"):
        Input(f"// ARGUMENT: dense<{value}> : tensor<2xf32>\nmodule {{\n{PLAIN}}}\n").choices  # noqa: B018
