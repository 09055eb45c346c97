"""Reactant.jl as a host: its pipelines, dumps, stacks and options."""

import numpy as np
import pytest

import irlens
import reactant_files as files
import support
from irlens.engine.compiler import Compiler
from irlens.enzyme import reactant_pipelines
from irlens.inputs import pipelines
from irlens.model import frames
from irlens.model.table import Frame
from reactant_files import T

SINE, TAN = files.gradient("sine", 4), files.gradient("tan", 11)
X = np.array([0.1, 0.7, -1.2])
HYPOT = files.named(f"%0 = enzymexla.math.hypot %x, %x : ({T}, {T}) -> {T}")
WRAP = files.named(
    f'%0 = "enzymexla.wrap"(%x) <{{dimension = 0 : i64, lhs = 1 : i64, rhs = 1 : i64}}> : ({T}) -> tensor<5xf64>',
    result="tensor<5xf64>",
)
LU = files.named(
    "%0, %1, %2, %3 = enzymexla.linalg.lu %x : (tensor<3x3xf64>) -> (tensor<3x3xf64>, tensor<3xi32>, tensor<3xi32>, tensor<i32>)",
    arguments="%x: tensor<3x3xf64>",
    result="tensor<3x3xf64>",
)


def errors(trace):
    return [(f.kind, f.op, f.source) for f in trace.findings if f.severity == "error"]


@pytest.mark.parametrize("name", reactant_pipelines.NAMES)
def test_each_name_runs_and_differentiates_as_in_reactant(name):
    trace = irlens.load(SINE, name)
    assert trace.findings == []
    leaves_ad = name in ("reactant:none", "reactant:canonicalize", "reactant:just_batch")
    assert ("enzyme.autodiff" in trace.final.text) == leaves_ad
    if not leaves_ad:
        np.testing.assert_allclose(trace.final.run(X, np.ones(3))[0], np.cos(X))


def test_the_default_pipeline_follows_the_host():
    theirs, plain = irlens.load(HYPOT), irlens.load(support.function("%a = stablehlo.sine %x"))
    assert theirs.pipeline == irlens.load(HYPOT, "reactant:all").pipeline
    assert "because Reactant printed" in theirs.widget().state["summary"]["pipeline"]
    assert "lower-jit" in theirs.pipeline and "lower-jit" not in plain.pipeline
    assert irlens.load(HYPOT, "all").pipeline == plain.pipeline
    with pytest.raises(irlens.InputError, match="reactant:before_jit"):
        irlens.load(HYPOT, "reactant:before-jit")


@pytest.mark.parametrize("pipeline", [None, "reactant:only_enzyme", "all"])
@pytest.mark.parametrize("module", [HYPOT, WRAP, LU], ids=["hypot", "wrap", "lu"])
def test_what_reactant_lowers_is_not_unraised(module, pipeline):
    assert irlens.load(module, pipeline).findings == []


def test_a_sharded_module_keeps_its_wrap_for_shardy():
    sharded = WRAP.replace("_f {", "_f attributes {mhlo.num_partitions = 2 : i64} {")
    trace = irlens.load(sharded)
    assert "enzymexla.wrap" in trace.final.text and trace.findings == []


def test_what_reactant_does_not_lower_is_unraised_and_has_an_option():
    trace = irlens.load(files.named(f"%0 = math.sin %x : {T}"))
    assert errors(trace) == [("unraised-op", "math.sin", "<text>:3")]
    assert "debug=true" in trace.findings[0].in_full
    (fix,) = trace.bisect().fixes
    assert fix.julia == '@compile raise="canonicalize,arith-raise{stablehlo=true}" f(args...)'


def test_a_dump_opens_without_trust_and_loads_nothing(tmp_path):
    trace = irlens.load(files.header(toolkit=tmp_path) + LU)
    assert [(f.kind, f.severity, f.pass_name) for f in trace.findings] == [
        ("left-out", "note", "lower-jit")
    ]
    assert "jit=false" in trace.pipeline and str(tmp_path) not in trace.pipeline
    trace.save(tmp_path / "saved")
    assert irlens.load(tmp_path / "saved").findings == trace.findings


def test_a_reactant_header_cannot_smuggle_a_pass_in(tmp_path):
    smuggled = files.header().replace("any(", f"any(print{{filename={tmp_path}/out}},")
    with pytest.raises(irlens.InputError, match="runs print"):
        irlens.load(smuggled + SINE)
    with pytest.raises(irlens.InputError, match="runs lower-triton"):
        irlens.load(
            "// Pass pipeline:\n// any(lower-triton)\n" + SINE.replace("stablehlo.sine", "tt.sine")
        )


@pytest.mark.parametrize("ends", ["failed", "crashed"])
def test_a_folder_opens_on_the_compilation_that_failed(ends, tmp_path):
    fine = files.compilation(SINE, "fine")
    files.write(tmp_path, fine, files.compilation(TAN, ends), fine)
    with pytest.warns(
        UserWarning, match=r"(?s)3 compilations.*module=1.*1: dumps 006 to 00., failed"
    ):
        trace = irlens.load(tmp_path)
    assert errors(trace) == [("missing-derivative", "stablehlo.tan", "/home/me/sim.jl:11")]
    assert len(irlens.load(tmp_path, module=2)) == 6
    done = support.command("check", tmp_path)
    assert done.returncode == 1 and "sim.jl:11" in done.stdout and "2: dumps" in done.stdout


def test_by_default_a_folder_holds_only_failures(tmp_path):
    posts = (files.compilation(files.gradient("tan", n), "failed")[-1:] for n in (5, 6))
    files.write(tmp_path, *posts)
    found = [errors(irlens.load(tmp_path, module=n))[0][2] for n in (0, 1)]
    assert found == ["/home/me/sim.jl:5", "/home/me/sim.jl:6"]


def test_a_failure_that_does_not_show_here_is_not_called_fine(tmp_path):
    files.write(tmp_path, files.compilation(SINE, "failed")[-1:])
    first = irlens.load(tmp_path).findings[0]
    assert (first.kind, first.severity) == ("not-checked", "warning")
    assert "No failure showed here" in first.in_full


def test_the_dump_of_a_module_that_xla_refused(tmp_path):
    sizes = "tensor<1xi64>"
    module = files.named(
        "%zero = stablehlo.constant dense<0.0> : tensor<f64>",
        f'%0 = stablehlo.dynamic_pad %x, %zero, %n, %n, %n : ({T}, tensor<f64>, {sizes}, {sizes}, {sizes}) -> tensor<?xf64> loc("/home/me/sim.jl":9:0)',
        arguments=f"%x: {T}, %n: {sizes}",
        result="tensor<?xf64>",
    )
    trace = irlens.load(files.write(tmp_path, [("post_xla_compile", module)]))
    assert trace.pipeline == ""
    assert errors(trace) == [("not-compilable", "stablehlo.dynamic_pad", "/home/me/sim.jl:9")]


def test_the_users_frame_is_found_under_a_deep_stack():
    trace = irlens.load(files.gradient("tan", 11, depth=40))
    assert errors(trace) == [("missing-derivative", "stablehlo.tan", "/home/me/sim.jl:11")]


@pytest.mark.parametrize(
    "library",
    [
        "./reducedim.jl",
        "strings/io.jl",
        "/home/me/code/Reactant.jl/src/Ops.jl",
        "/home/me/.julia/dev/Reactant/ext/ReactantNNlibExt/Ops.jl",
        "C:\\Users\\me\\.julia\\packages\\Lux\\Zz91k\\src\\layers.jl",
        "/scratch/depot/packages/NNlib/a1B2c/src/conv.jl",
        "/cache/build/julia-release/usr/share/julia/stdlib/v1.11/LinearAlgebra/src/lu.jl",
    ],
)
@pytest.mark.parametrize(
    "own", ["REPL[3]", "optics.jl", "/home/me/Reactant.jl/test/basic.jl", "/home/me/array.jl"]
)
def test_whose_frame(library, own):
    assert frames.user_frame([Frame(library, 1), Frame(own, 2)]) == Frame(own, 2)


def test_a_workaround_is_one_line_of_reactants_options():
    trace = irlens.load(support.EXAMPLES / "reactant-crop-then-pad.mlir")
    (fix,) = trace.bisect().fixes
    options = 'compile_options=Reactant.CompileOptions(; excluded_passes=["pad_pad"])'
    assert fix.julia == f"@compile {options} f(args...)"
    assert "lower-jit" in fix.pipeline and "Julia was not" in fix.title


def test_bench_takes_reactants_variants():
    table = irlens.bench(irlens.load(SINE), variants=["DefaultAll", "NoOpt"], seconds=0)
    assert table["NoOpt"].verdict == "baseline" and table["DefaultAll"].seconds > 0
    assert table.trace("NoOpt").pipeline == irlens.load(SINE, "reactant:noopt").pipeline
    assert "no_nan" in table.trace("DefaultAll").pipeline


def test_a_named_pipeline_among_other_passes_knows_of_sharding():
    def resolved(pipeline):
        return pipelines.resolve(pipeline, Compiler(), is_sharded=True).text

    assert resolved("reactant:before_kernel,cse") == resolved("reactant:before_kernel") + ",cse"
