"""The same module, however it is wrapped."""

import gzip
import io
import random
import subprocess
import sys
import tarfile
import zipfile

import pytest

import irlens
import support
from irlens.inputs.text import dumps
from irlens.state.opening import Input
from support import T, function

MODULE = support.TAN.read_text().replace("@f", '@"∇f"')
TWICE = function("%a = stablehlo.sine %x", "%b = stablehlo.sine %x", "%c = stablehlo.add %a, %b")


def each_line(edit):
    return lambda text: "".join(edit(line) + "\n" for line in text.splitlines())


AROUND = {
    "repl": lambda t: (
        f"julia> f(x) = tan.(x)\nf (generic function)\n\njulia> @code_hlo f(x)\nModule:\n{t}\njulia> \n"
    ),
    "markdown": lambda t: (
        f"It fails (see a.b), e.g. here:\n\n```julia\nf(x) = {{x\n```\n<details>\n\n```mlir\n{t}```\n</details>\n"
    ),
    "log": lambda t: (
        f'f.mlir:4:10: error: no adjoint\n    %t = stablehlo.tan %s : {T}\n         ^\nloc("a"): note: see current operation: %1 = "stablehlo.tan"(%0) : ({T}) -> {T}\n┌ Error: failed\n└ @ Pass.jl:1\n{t}Stacktrace:\n [1] run!(pm)\n'
    ),
    "comment": lambda t: f"// hello, world\n{t}",
}
LINES = {
    "quoted": each_line(lambda line: f"> {line}".rstrip()),
    "indented": each_line(lambda line: f"    {line}"),
    "tabs": each_line(lambda line: line.replace("  ", "\t")),
    "nbsp": lambda t: t.replace(" ", "\xa0"),
    "coloured": lambda t: t.replace("stablehlo.", "\x1b[1;34mstablehlo\x1b[0m."),
    "escaped": lambda t: t.replace("∇", r"\E2\88\87"),
    "trailing": each_line(lambda line: line + "  "),
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]


def zipped(data, name="bug.txt"):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README", "Steps to reproduce.")
        archive.writestr(name, data)
    return stream.getvalue()


def tarred(data):
    stream, entry = io.BytesIO(), tarfile.TarInfo("bug")
    entry.size = len(data)
    with tarfile.open(fileobj=stream, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(data))
    return stream.getvalue()


@pytest.fixture(scope="module")
def plain():
    return irlens.load(MODULE, "enzyme")


@pytest.mark.parametrize("seed", range(60))
def test_any_mix_of_wrappings_changes_nothing(seed, plain, tmp_path):
    rng, text = random.Random(seed), MODULE
    edits = rng.sample(list(AROUND.values()), rng.randint(0, 2)) + rng.sample(
        list(LINES.values()), rng.randint(0, 4)
    )
    rng.shuffle(edits)
    for edit in edits:
        text = edit(text)
    line = max(n for n, written in enumerate(text.split("\n"), 1) if "sine" in written) + 1
    data = text.replace("\n", rng.choice(["\n", "\r\n"])).encode(rng.choice(ENCODINGS))
    for pack in rng.sample([gzip.compress, zipped, tarred], rng.randint(0, 2)):
        data = pack(data)
    (tmp_path / "input.png").write_bytes(data)

    opened = Input(tmp_path / "input.png")
    trace = irlens.Trace.of(opened.open(0, "enzyme"))
    assert len(opened) == 1
    assert trace[0].text == plain[0].text
    (found,) = trace.findings
    assert (found.op, found.line) == ("stablehlo.tan", plain.findings[0].line)
    assert found.source.endswith(f":{line}")


def test_a_stray_byte_spoils_no_other_character():
    data = b"// caf\xe9\n" + 'func.func @"∇f"() {\n  return\n}\n'.encode()
    assert r'@"\E2\88\87f"' in irlens.load(data, "none")[0].text


@pytest.mark.parametrize("seed", range(80))
def test_damaged_input_gives_a_finding_or_one_clear_error(seed):
    rng = random.Random(seed)
    data = bytearray(rng.choice(sorted(support.EXAMPLES.iterdir())).read_bytes())
    if seed % 5 == 0:
        data = bytearray(rng.choice([gzip.compress, zipped])(bytes(data)))
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 1, 30, 10**6])] = bytes(
            rng.choices(b'{}()<>"%@#^\\\n:,=\x00\xff a', k=rng.randint(1, 3))
        )
    try:
        trace = irlens.load(bytes(data), timeout=20)
    except irlens.InputError as error:
        assert "\n" not in str(error)
        return
    assert trace.final is not None or trace.findings[0].severity == "error"
    assert trace[0].text.strip()
    assert trace[0].graph().dot.startswith("digraph")
    assert not trace.diff(0, 0)


@pytest.mark.parametrize("cut", range(60, len(MODULE) - 3, 47))
def test_a_truncated_module_is_shown_with_an_error(cut):
    trace = irlens.load(f"```\n{MODULE[:cut]}\n```\nThanks!")
    assert [f.kind for f in trace.findings] == ["invalid-ir"]
    assert trace[0].text.strip() == MODULE[:cut].strip()
    assert 0 < trace.findings[0].line <= len(trace[0].text.splitlines())


def test_a_stray_brace_is_not_overlooked():
    assert irlens.load(TWICE + "}\n").findings[0].kind == "invalid-ir"


def test_an_unknown_dialect_still_has_a_graph_and_a_diff():
    text = function("%a = stablehlo.sine %x", "%b = nope.twist %a, %y")
    trace = irlens.load(text)
    assert (trace.findings[0].op, trace.findings[0].source) == ("nope.twist", "<text>:3")
    assert "op2 -> op3" in trace[0].graph().dot
    diff = irlens.diff(
        trace[0], irlens.load(text.replace("%a, %y", "%a, %x").replace("%b", "%q"))[0]
    )
    assert (diff.added, diff.removed, diff.changed) == (0, 0, 1)


def test_an_op_with_its_own_location_in_an_error_log():
    log = f"""loc("ripple/add"("demo.jl":7:0)): error: operand #1 does not dominate this use
"builtin.module"() ({{
  "func.func"() <{{function_type = ({T}) -> {T}, sym_name = "main"}}> ({{
  ^bb0(%arg0: {T}):
    %0 = "stablehlo.add"(%arg0, %1) : ({T}, {T}) -> {T} loc("demo.jl":7:0)
    %1 = "stablehlo.cosine"(%arg0) : ({T}) -> {T}
    "func.return"(%0) : ({T}) -> ()
  }}) : () -> ()
}}) : () -> ()"""
    (found,) = irlens.load(log).findings
    assert (found.kind, found.op, found.source, found.line) == (
        "invalid-ir",
        "stablehlo.add",
        "demo.jl:7",
        4,
    )


@pytest.mark.parametrize(
    "how",
    ["m.operation.write_bytecode(out)", "out.write(s.serialize_portable_artifact(m, '1.0.0'))"],
)
def test_bytecode_and_portable_artifacts(how):
    script = (
        "import sys; from jax._src.interpreters import mlir; from jaxlib.mlir.dialects import stablehlo as s;"
        f"out = sys.stdout.buffer; m = mlir.ir.Module.parse(sys.stdin.read(), mlir.make_ir_context()); {how}"
    )
    data = subprocess.run(
        [sys.executable, "-c", script], input=TWICE.encode(), capture_output=True, check=True
    ).stdout
    assert irlens.load(data, "none")[0].text == irlens.load(TWICE, "none")[0].text
    with pytest.raises(irlens.InputError, match="bytecode"):
        irlens.load(data[:60])


REPRODUCER = '{-#\n  external_resources: {\n    mlir_reproducer: {\n      pipeline: "builtin.module(cse, func.func(canonicalize{max-iterations=10}))",\n      verify_each: true\n    }\n  }\n#-}\n'


@pytest.mark.parametrize(
    "text",
    [
        "// Pass pipeline:\n// any(cse,canonicalize)\n" + TWICE,
        "// cse,canonicalize\n" + TWICE,
        '// ./bazel-bin/enzymexlamlir-opt --pass-pipeline="builtin.module(cse,canonicalize)" a.mlir\n'
        + TWICE,
        "Run\n```\n$ enzymexlamlir-opt a.mlir --cse \\\n  --canonicalize\n```\non\n```\n"
        + TWICE
        + "```",
        "// RUN: enzymexlamlir-opt %s -cse --mlir-print-local-scope \\\n// RUN:  --canonicalize='max-iterations=2' | FileCheck %s --check-prefix=A\n"
        + TWICE,
        "// RUN: not enzymexlamlir-opt --cse %s | mlir-opt --pass-pipeline 'any(canonicalize)' 2>&1\n"
        + TWICE,
        "> // RUN: enzymexlamlir-opt --cse --canonicalize %s\n" + LINES["quoted"](TWICE),
        TWICE + REPRODUCER,
    ],
)
def test_a_pipeline_in_the_file_is_used(text):
    trace = irlens.load(text)
    assert [stage.name for stage in trace] == ["input", "cse", "canonicalize"]
    assert trace.findings == []
    assert len(irlens.load(text, "none")) == 1


@pytest.mark.parametrize("comment", ["// hello, world", "// my-test", "// inline this (later)"])
def test_a_comment_is_not_a_pipeline(comment):
    assert irlens.load(f"{comment}\n{TWICE}").pipeline == irlens.load(TWICE).pipeline


def test_a_function_pass_in_a_run_line_is_nested():
    trace = irlens.load("// RUN: enzymexlamlir-opt %s --chlo-legalize-to-stablehlo\n" + TWICE)
    assert trace.pipeline == "func.func(chlo-legalize-to-stablehlo)"


def test_what_this_build_lacks_is_left_out_with_the_nearest_name():
    pipeline = "cse{old=1},enzyme-hlo-optt," + support.patterns("add_simplfy<16>", "pad_pad<1>")
    trace = irlens.load(f"// Pass pipeline:\n// {pipeline}\n{TWICE}")
    assert trace.pipeline == "cse," + support.patterns("pad_pad<1>")
    (warning,) = trace.findings
    assert (warning.kind, warning.severity) == ("left-out", "warning")
    assert warning.message.endswith("pass enzyme-hlo-optt and 1 more, so they were left out.")
    option, gone, pattern = warning.detail.split("\n")
    assert "'old'" in option
    assert "enzyme-hlo-optt" in gone and gone.endswith("enzyme-hlo-opt.")
    assert "add_simplfy" in pattern and pattern.endswith("add_simplify.")


def test_chunks_and_run_lines_are_chosen_by_number_and_check_takes_all(tmp_path):
    file = tmp_path / "test.mlir"
    file.write_text(
        "// RUN: enzymexlamlir-opt %s --split-input-file --cse\n// RUN: enzymexlamlir-opt %s --split-input-file --arith-raise\n"
        f"{TWICE}// -----\n{function('%m = nope.op %x')}"
    )
    assert [irlens.load(file, module=n).pipeline for n in range(4)] == [
        "cse",
        "cse",
        "arith-raise",
        "arith-raise",
    ]
    assert irlens.load(file).findings == []
    assert irlens.load(file, module=1).findings[0].source == f"{file}:11"
    with pytest.raises(irlens.InputError, match="modules 0 to 3"):
        irlens.load(file, module=4)
    assert support.command("check", file).returncode == 1
    assert support.command("check", file, "--module", "0").returncode == 0


def test_two_modules_in_a_row_keep_their_own_aliases():
    def located(op, line):
        body = function(f"%a = math.{op} %x : {T} loc(#loc1)")
        return f'#loc2 = loc("x")\nmodule {{\n{LINES["indented"](body)}}} loc(#loc2)\n#loc1 = loc("f.jl":{line}:0)\n'

    text = located("sin", 3) + located("cos", 8)
    found = [irlens.load(text, "none", module=n).findings for n in (0, 1)]
    assert [[(f.op, f.source) for f in one] for one in found] == [
        [("math.sin", "f.jl:3")],
        [("math.cos", "f.jl:8")],
    ]


def test_a_module_is_not_silently_emptied():
    fed_back = irlens.load(TWICE.replace("func.func @", "func.func private @"))
    assert "stablehlo.sine" in fed_back.final.text
    (found,) = irlens.load(function("%a = stablehlo.sine %x", name="f")).findings
    assert (found.kind, found.severity, found.pass_name) == ("not-checked", "warning", "inline")


@pytest.mark.parametrize(
    "text", ["", "hello", "see model.py\nand np.sum(x)\n", "x = y.z(3)\nprint(x)"]
)
def test_text_without_an_op(text):
    with pytest.raises(irlens.InputError, match="no MLIR"):
        irlens.load(text)


def test_opening_only_the_first_module_is_said():
    two = f"module {{\n{support.function('%s = stablehlo.sine %x')}}}\n" * 2
    with pytest.warns(UserWarning, match="holds 2 modules"):
        irlens.load(two)


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("", "ok"),
        ("Segmentation fault (core dumped)", "crashed"),
        ("opt: a.cpp:3: void f(): Assertion `x' failed.", "crashed"),
        ("Aborted (core dumped)", "crashed"),
        ('ERROR: "failed to run pass manager on module"', "failed"),
        ("UNREACHABLE executed at a.cpp:3!", "crashed"),
        ("[4242] signal 11 (1): Segmentation fault", "crashed"),
        ("Fatal Python error: Segmentation fault", "crashed"),
        ("Assertion failed: (x), function f, file a.cpp, line 3.", "crashed"),
    ],
)
def test_a_log_of_dumps_tells_whether_its_compiler_died(ending, status):
    log = f"// -----// IR Dump Before CSE (cse) //----- //\n{TWICE}\n{ending}\n"
    found = dumps.from_log(log, "log")
    assert (found.outcome.status, found.failed_pass) == (status, "cse" if ending else None)


@pytest.mark.parametrize(
    "dumped",
    [
        {"0_input.mlir": TWICE, "1_cse.mlir": TWICE},
        {"dumps.txt": f"// -----// IR Dump After CSE (cse) //----- //\n{TWICE}"},
    ],
)
def test_an_error_log_beside_dumps_is_read_too(dumped, tmp_path):
    log = 'loc("model.jl":3:0): error: could not compute the adjoint for this operation\n'
    for name, text in {**dumped, "stderr.log": log}.items():
        (tmp_path / name).write_text(text)
    opened = Input(tmp_path)
    assert opened.labels == ["recorded stages", str(tmp_path / "stderr.log")]
    checked = support.command("check", tmp_path)
    assert checked.returncode == 1 and "missing-derivative" in checked.stdout
