"""Time and memory by op. Sizes are checked against JAX's own compile, or worked out by hand."""

import json
import zipfile

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import planted_costs
import support
from irlens.engine import calls
from irlens.record.changes import LeaveOut
from irlens.surveys.bench.suite import MODELS
from planted_costs import LARGE, ONCE, SLOW, Planted, is_planted

SORTS = """\
func.func @main(%x: tensor<100000xf32>) -> tensor<100000xf32> {
  %cubes = stablehlo.multiply %x, %x : tensor<100000xf32> loc("tide.jl":2:0)
  %sorted = "stablehlo.sort"(%cubes) <{dimension = 0 : i64}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %more = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  }) : (tensor<100000xf32>) -> tensor<100000xf32> loc("tide.jl":3:0)
  %waves = stablehlo.sine %sorted : tensor<100000xf32> loc("tide.jl":4:0)
  %y = stablehlo.subtract %waves, %x : tensor<100000xf32> loc("tide.jl":5:0)
  return %y : tensor<100000xf32>
}
"""


def stepped(u, steps, scan=jax.lax.scan):
    def step(u, _):
        push = jnp.exp(-u)
        return u + 0.01 * push, None

    return jnp.sum(scan(step, u, length=steps)[0] ** 2)


def too_large():
    with jax.enable_x64():
        grid = jax.ShapeDtypeStruct((10**6,), jnp.float64)
        return irlens.trace(lambda u: stepped(u, 10**7), grid, ad="reverse")


@pytest.fixture(scope="module")
def sorts():
    trace = irlens.load(SORTS)
    trace.profile()
    return trace


def test_the_op_before_a_slow_one_does_not_get_its_time(sorts):
    first, *others = profile = sorts.profiled
    assert (first.op.name, first.source, first.phase) == ("stablehlo.sort", "tide.jl:3", None)
    assert first.seconds > 3 * sum(row.seconds for row in others)
    assert profile.seconds == pytest.approx(sum(line.seconds for line in profile.lines))
    assert "random arguments" in profile.notes[0]


def test_a_fusion_is_one_row_with_all_its_ops_and_lines(sorts):
    (fusion,) = (row for row in sorts.profiled if len(row.ops) > 1)
    assert [op.name for op in fusion.ops] == ["stablehlo.sine", "stablehlo.subtract"]
    assert (fusion.source, fusion.sources) == ("tide.jl:4", ["tide.jl:4", "tide.jl:5"])
    assert fusion.bytes == 400_000


@pytest.mark.parametrize("name", support.slow_except({"rnn"}, MODELS))
def test_the_suites_time_has_lines_and_its_peak_is_xlas(name):
    with jax.enable_x64(MODELS[name].x64):
        _, loss, arguments = MODELS[name].build(False)
        trace = irlens.trace(loss, *arguments, ad="reverse")
    profile = trace.profile()
    assert sum(row.seconds for row in profile if row.source) > 0.95 * profile.seconds
    assert sum(buffer.bytes for buffer in profile.peak) == profile.bytes == trace.xla().memory
    assert sum(b.bytes for b in profile.peak if b.use == "gaps") < 0.05 * profile.bytes
    assert name == "add_two" or {"forward", "reverse"} <= set(profile.sweeps)


def test_without_passes_the_memory_is_what_jax_says():
    def pairs(u, w):
        near = jnp.maximum(u[:, None], u[None, :])
        return jnp.tanh(near @ w)

    arguments = np.ones(900, "f"), np.ones((900, 4), "f")
    profile = irlens.trace(pairs, *arguments, pipeline="").profile(run=False)
    own = jax.jit(pairs).lower(*arguments).compile().memory_analysis()
    held = own.argument_size_in_bytes + own.output_size_in_bytes + own.temp_size_in_bytes
    assert (profile.bytes, profile.seconds, profile[0].seconds) == (held, None, None)
    largest = profile.peak[0]
    assert (largest.op.name, largest.type) == ("stablehlo.maximum", "900x900xf32")
    assert profile[0].bytes == largest.bytes == 4 * 900 * 900
    assert "argument w" in repr(profile.peak)


PLANTED = {
    "products in a loop": (Planted("", SLOW["products"], "loop", "reverse"), "seconds"),
    "a sort in calls": (Planted("", SLOW["sort"], "calls", None), "seconds"),
    "a long fusion": (Planted("", SLOW["functions"], "branch", "reverse"), "seconds"),
    "a convolution": (Planted("", SLOW["convolution"], "nested loops", None), "seconds"),
    "kept by a branch": (Planted("", LARGE["tiles"], "branch", "reverse"), "bytes"),
    "large in a loop": (Planted("", LARGE["pairs"], "loop", "reverse"), "bytes"),
}


@pytest.mark.parametrize("name", support.slow_except({"kept by a branch"}, PLANTED))
def test_a_planted_line_comes_first(name, tmp_path):
    program, measure = PLANTED[name]
    profile = program.trace(tmp_path).profile(run=measure == "seconds")
    assert is_planted(profile[0].source)
    assert is_planted(profile.lines[0].source)
    assert measure == "seconds" or is_planted(profile.peak[0].source)


def test_a_product_that_xla_rebuilds_keeps_its_op():
    def two(a, b, v):
        first = a @ v
        return first, v @ b

    arguments = np.ones((300, 200), "f"), np.ones((200, 100), "f"), np.ones(200, "f")
    profile = irlens.trace(two, *arguments).profile(run=False)
    lines = [int(row.source.rpartition(":")[2]) - two.__code__.co_firstlineno for row in profile]
    assert [row.op.name for row in profile] == ["stablehlo.dot_general"] * 2
    assert (lines, [row.bytes for row in profile]) == ([1, 2], [1200, 400])


def test_each_call_of_a_library_function_has_its_own_line():
    def both(small, large):
        first = jnp.sort(small)
        return first, jnp.sort(large), jnp.sort(large * 2)

    trace = irlens.trace(both, np.ones(10, "f"), np.ones(1000, "f"), pipeline="")
    sorting = (row for row in trace.profile(run=False) if row.op.name == "stablehlo.sort")
    lines = {int(row.source.rpartition(":")[2]) - both.__code__.co_firstlineno for row in sorting}
    assert lines == {1, 2}


def test_ops_keep_their_lines_through_a_lowering():
    text = SORTS.replace("stablehlo.multiply", "arith.mulf")
    profile = irlens.load(text, pipeline="cse").profile(run=False)
    assert {row.source for row in profile} == {"tide.jl:2", "tide.jl:3", "tide.jl:4"}


def test_a_profile_compiles_each_program_once(monkeypatch):
    trace, jobs, call = irlens.trace(jnp.sin, np.ones(9, "f")), [], calls.call
    assert trace.final

    def counted(job, *arguments, **options):
        jobs.append(job)
        return call(job, *arguments, **options)

    monkeypatch.setattr(calls, "call", counted)
    trace.profile(backend="cpu")
    on_xla = [job for job in jobs if job.startswith(("xla.", "timing.", "profiler."))]
    assert on_xla == ["profiler.profile"]


def test_a_gradient_that_is_too_large_names_its_stack_and_checkpointing_cures_it():
    trace = too_large()
    profile = trace.profile()
    (finding,) = profile.findings
    assert (finding.kind, finding.severity, profile.seconds) == ("out-of-memory", "error", None)
    assert "10000000x1000000xf64 (80 TB) that a loop stacks" in finding.in_full
    assert finding.source in {buffer.source for buffer in profile.peak[:2]}
    assert (trace.verify(), trace.verified.verdict) == ([finding], "fails")
    with jax.enable_x64():
        scan = irlens.checkpointed(jax.lax.scan, binomial=10)
        grid = jax.ShapeDtypeStruct((10**6,), jnp.float64)
        cured = irlens.trace(lambda u: stepped(u, 10**7, scan), grid, ad="reverse")
    assert cured.profile(run=False).bytes < 30 * 8 * 10**6


@pytest.mark.slow
def test_bisect_and_repair_tell_whether_a_pattern_made_it_too_large():
    trace = too_large()
    assert trace.bisect().summary == "No pattern is guilty: it is too large without them too."
    assert not trace.repair().changes

    def drift(u):
        return jax.lax.fori_loop(0, 10**8, lambda i, u: jnp.sin(u) + i, u)

    with jax.enable_x64():
        trace = irlens.trace(drift, jax.ShapeDtypeStruct((10**5,), jnp.float64))
    (finding,) = trace.profile(run=False).findings
    patterns = trace.bisect(finding).pattern.split(",")
    assert trace.without(*patterns).profile(run=False).bytes < 10**7


def test_what_cannot_be_timed_keeps_its_memory_and_says_why():
    def long(u):
        return jax.lax.fori_loop(0, 10**6, lambda _, u: jnp.sin(u), u)

    profile = irlens.trace(long, np.ones(999, "f")).profile()
    assert profile.seconds is None
    assert profile.bytes >= 2 * 4 * 999
    assert "at most 1,000,000 are recorded" in profile.notes[0]
    wide = irlens.trace(jnp.sin, jax.ShapeDtypeStruct((10**8,), jnp.float32)).profile()
    assert (wide.bytes, wide.findings) == (8 * 10**8, [])
    assert "too much to generate" in wide.notes[0]


def test_donated_arguments_and_several_devices():
    donated = SORTS.replace("xf32>) ->", "xf32> {tf.aliasing_output = 0 : i32}) ->", 1)
    assert irlens.load(donated, pipeline="").profile()[0].op.name == "stablehlo.sort"
    split = '{mhlo.sharding = "{devices=[2]<=[2]}"}'
    body = SORTS.replace("xf32>) ->", f"xf32> {split}) ->", 1)
    sharded = f"module attributes {{mhlo.num_partitions = 2 : i32}} {{\n{body}}}"
    profile = irlens.load(sharded, pipeline="").profile()
    assert (profile[0].op.name, profile.peak[-1].bytes < 400_000) == ("stablehlo.sort", True)
    assert "The memory is that of each of its 2 devices." in profile.notes


def test_a_function_with_no_ad_is_set_against_itself_without_enzyme():
    profile = irlens.trace(lambda x: jnp.sin(x), np.ones(9, "f")).profile(against="jax")
    assert "Against JAX" in repr(profile)
    assert profile.lines[0].other_seconds > 0


def test_it_is_timed_alone_if_the_other_is_too_large_or_runs_nothing():
    def corner(x):
        return jnp.sort(x * jnp.arange(10**7)[:, None] - jnp.arange(10**7)).max()

    x = np.float32(1)
    trace, huge = irlens.trace(lambda x: jnp.sin(x), x), irlens.trace(corner, x, pipeline="")
    profile = trace.profile(against=huge)
    assert (profile.seconds > 0, profile.lines[0].verdict, profile.findings) == (True, None, [])
    assert profile.notes[-1].startswith("The other run was not timed. It needs 400 TB")
    head = "func.func @main(%x: tensor<f32> {tf.aliasing_output = 0 : i32}) -> tensor<f32>"
    idle = irlens.load(head + " { return %x : tensor<f32> }")
    assert "saw no op run" in trace.profile(against=idle).notes[-1]
    assert idle.profile(against=trace).seconds is None


def test_wrong_calls(sorts):
    for call, said in [
        (lambda: sorts.profile(against="jax"), "traced in this process"),
        (lambda: sorts.profile(against=3), "a trace or a stage"),
        (lambda: sorts.profile(backend="abacus"), "only cpu"),
        (lambda: sorts.profile(np.ones(3, "f")), "must be a tensor<100000xf32>"),
        (lambda: sorts.profiled.bisect(), "against="),
        (lambda: irlens.load(support.TAN).profile(), "No derivative for"),
    ]:
        with pytest.raises(irlens.InputError, match=said):
            call()


@pytest.mark.slow
def test_a_line_that_does_twice_the_work_is_slower_and_no_other(tmp_path):
    program = Planted("", ONCE["product"], "loop", None)
    once, twice = (one.trace(tmp_path) for one in planted_costs.once_and_twice(program))
    assert twice.profile(against=once).lines[0].verdict == "slower"
    assert is_planted(twice.profiled.lines[0].source)
    assert once.profile(against=once).lines[0].verdict == "same"

    twice.save(tmp_path / "a.irlens")
    loaded = irlens.load(tmp_path / "a.irlens").profiled
    assert (repr(loaded), loaded.as_json()) == (repr(twice.profiled), twice.profiled.as_json())
    with pytest.raises(irlens.InputError, match="was not saved"):
        loaded.bisect()


@pytest.mark.slow
def test_a_slow_line_leads_to_its_rule():
    def running(u):
        totals = jnp.cumsum(u)
        return jnp.sum(jnp.sin(totals))

    blame = (
        irlens.trace(running, np.ones(20_000, "f"), ad="reverse").profile(against="jax").bisect()
    )
    assert (blame.part, blame.op) == ("derivative rule", "stablehlo.reduce_window")
    assert blame.source.endswith(f":{running.__code__.co_firstlineno + 1}")


@pytest.mark.slow
def test_the_pasted_text_keeps_several_patterns_out_of_enzyme_jaxs_own_passes():
    """Either pattern makes the slow `reduce`, and Enzyme-JAX adds both to a derivative's passes."""
    model = "def f(x):\n    return jnp.sum(jnp.tanh(sum(x[i] for i in range(8))))\n"
    run = irlens.load(support.function("%s = stablehlo.sine %x")).state.run
    names = "add_terms_to_reduce", "add_reduce_slice_fusion"
    show = "print('stablehlo.reduce' in jax.jit(jax.grad(f)).lower(jnp.ones((8, 50))).as_text())"
    for left_out, has_reduce in ((names, "False"), (names[:1], "True")):
        pasted = LeaveOut(left_out).python(run)
        done = support.python("-c", f"import jax, jax.numpy as jnp\n{model}{pasted}\n{show}")
        assert done.stdout.strip() == has_reduce, done.stderr


def test_it_is_saved_and_damage_is_named(sorts, tmp_path):
    sorts.profile(run=False)  # which must not take the place of the times
    sorts.save(tmp_path / "a.irlens")
    loaded = irlens.load(tmp_path / "a.irlens")
    assert loaded.profiled.as_json() == sorts.profiled.as_json()
    assert loaded.profiled.seconds > 0
    assert "From profile: on the CPU" in repr(loaded)

    with zipfile.ZipFile(tmp_path / "a.irlens") as whole:
        members = {name: whole.read(name) for name in whole.namelist()}
    for key, wrong in (("op", 999), ("name", 3), ("source", 99)):
        manifest = json.loads(members["irlens-trace.json"])
        manifest["profile"]["sites"][0][key] = wrong
        with zipfile.ZipFile(tmp_path / "b.irlens", "w") as damaged:
            for name, data in (members | {"irlens-trace.json": json.dumps(manifest)}).items():
                damaged.writestr(name, data)
        with pytest.raises(irlens.InputError, match="damaged"):
            irlens.load(tmp_path / "b.irlens")


def test_the_command(tmp_path):
    (path := tmp_path / "sorts.mlir").write_text(SORTS)
    done = support.command("profile", path, "--json")
    first = json.loads(done.stdout)["rows"][0]
    assert (done.returncode, first["op"], first["source"]) == (0, "stablehlo.sort", "tide.jl:3")
    assert "stablehlo.sort" in irlens.load(path).final.text.split("\n")[first["line"] - 1]
    assert "not run, 800 kB" in support.command("profile", path, "--no-run").stdout
    marked = support.command("show", path, "--stage", "input", "--overlay", "time").stdout
    assert "▇" in next(line for line in marked.split("\n") if "stablehlo.sort" in line)

    path.write_text(SORTS.replace("100000x", "10000000000000x"))
    done = support.command("profile", path)
    assert (done.returncode, "error[out-of-memory]: It needs 80 TB" in done.stdout) == (1, True)
    assert support.command("check", path).returncode == 0
    assert support.command("check", "--verify", path).returncode == 1
    assert json.loads(support.command("profile", support.TAN, "--json").stdout)["rows"] == []


@pytest.mark.slow
def test_bisect_slower_than_names_the_pattern_and_the_line(tmp_path):
    def layer(w, x):
        return jnp.tanh(jnp.pad(x, ((0, 0), (0, 1984))) @ w)

    text = jax.jit(layer).lower(np.ones((2048, 256), "f"), np.ones((256, 64), "f")).as_text()
    (path := tmp_path / "layer.mlir").write_text(text)
    line = text[: text.index("dot_general")].count("\n") + 1
    slow, fast = "inline,canonicalize", "all"
    done = support.command("bisect", path, "--pipeline", slow, "--slower-than", fast, "--json")
    found = json.loads(done.stdout)
    assert "pad_dot_general" in found["pattern"].split(",")
    assert (found["op"], found["source"]) == ("stablehlo.dot_general", f"{path}:{line}")
    done = support.command("profile", path, "--pipeline", slow, "--against", fast, "--json")
    assert json.loads(done.stdout)["lines"][0]["verdict"] == "slower"
