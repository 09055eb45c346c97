"""Measuring Enzyme's checkpointing settings, and the lines that it gives to paste."""

import json
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import support
from irlens.report.privacy import Scrubber
from irlens.session import offline

X = np.linspace(0.1, 0.5, 64)

# 37 steps are no square, and no multiple of a period that is tried.
LOOP = """\
func.func private @simulate(%u: tensor<64xf64>) -> tensor<64xf64> {
  %zero = stablehlo.constant dense<0> : tensor<i64>
  %one = stablehlo.constant dense<1> : tensor<i64>
  %steps = stablehlo.constant dense<37> : tensor<i64>
  %r:2 = stablehlo.while(%i = %zero, %v = %u) : tensor<i64>, tensor<64xf64>
  cond {
    %go = stablehlo.compare LT, %i, %steps : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %w = stablehlo.sine %v : tensor<64xf64>
    %next = stablehlo.add %i, %one : tensor<i64>
    stablehlo.return %next, %w : tensor<i64>, tensor<64xf64>
  }
  return %r#1 : tensor<64xf64>
}
func.func @main(%u: tensor<64xf64>, %seed: tensor<64xf64>) -> tensor<64xf64> {
  %g = enzyme.autodiff @simulate(%u, %seed) <{activity = [#enzyme.activity<enzyme_active>], \
ret_activity = [#enzyme.activity<enzyme_activenoneed>]}> \
: (tensor<64xf64>, tensor<64xf64>) -> tensor<64xf64>
  return %g : tensor<64xf64>
}
"""


def by_numpy(x, steps=37):
    gradient = np.ones_like(x)
    for _ in range(steps):
        x, gradient = np.sin(x), gradient * np.cos(x)
    return gradient


def with_attributes(text):
    return LOOP.replace("  cond {", f"  {text}\n  cond {{")


def step(v, _):
    return v + 0.01 * jnp.sin(v), None


def traced(loss, *args, ad="reverse"):
    with jax.enable_x64():
        return irlens.trace(loss, *args, ad=ad)


def test_the_attributes_to_paste_save_what_was_measured():
    measured = irlens.load(LOOP).tape().checkpointing(X, np.ones(64))
    assert measured.loop.startswith("the loop of 37 steps")
    assert {row.setting.split()[0] for row in measured} == {"none", "square", "period", "binomial"}
    assert {row.status for row in measured} == {"right"}
    assert "finite differences" in measured.checked
    assert measured[0].memory >= 37 * X.nbytes
    assert measured[0].ratio == 1
    best = measured.best
    assert best.memory < measured[0].memory / 2
    assert best.line in repr(measured)
    more = ",lower-enzymexla-math" * ("Append lower-enzymexla-math" in best.where)
    pasted = irlens.load(with_attributes(best.line), "all" + more)
    assert pasted.findings == []
    assert pasted.tape().xla_bytes == best.memory
    np.testing.assert_allclose(pasted.final.run(X, np.ones(64))[0], by_numpy(X))


MODEL = """\
import jax, jax.numpy as jnp, numpy as np, irlens
def loss(x):
    step = lambda v, t: (v + 0.01 * t * jnp.sin(v), v.sum())
    last, sums = jax.lax.scan(step, x, jnp.linspace(0, 1, 103))
    return last.sum() + (sums**2).mean()
"""

AS_A_USER = """\

jax.config.update("jax_enable_x64", True)
from enzyme_ad.jax import JaXPipeline, enzyme_jax_ir, full_optimization_pass_pipeline
x = np.linspace(0.1, 0.5, 64)
compiled = jax.jit(jax.grad({wrapper}(loss))).lower(x).compile()
print(compiled.memory_analysis().temp_size_in_bytes, *compiled(x))
"""


@pytest.mark.slow
def test_the_line_for_jax_works_under_enzyme_jax_ir(tmp_path):
    (path := tmp_path / "model.py").write_text(MODEL)
    exec(compile(MODEL, str(path), "exec"), names := {})
    trace = traced(names["loss"], X)
    measured = trace.tape().checkpointing()
    page = json.dumps(offline.contents(trace, Scrubber(trace.state.run, False)))
    assert "irlens.checkpointed(jax.lax.scan)" in page
    assert "linspace(0, 1, 103)" not in page
    assert "JAX's own" in measured.checked
    with jax.enable_x64():
        expected = jax.grad(names["loss"])(X)
    for row in (measured[1], measured[-1]):
        assert row.status == "right"
        assert "replaces the line at model.py:4" in row.where
        lines = MODEL.splitlines(keepends=True)
        lines[3] = f"    {row.line}\n"
        wrapper = re.search(r"enzyme_jax_ir\(.*\)\)|$", row.where)[0] or "enzyme_jax_ir()"
        done = support.python("-c", "".join(lines) + AS_A_USER.format(wrapper=wrapper))
        assert done.returncode == 0, done.stderr
        memory, *gradient = map(float, done.stdout.split())
        np.testing.assert_allclose(gradient, expected)
        assert memory == pytest.approx(row.memory, rel=0.1)
        assert memory < measured[0].memory * 0.7


@pytest.mark.slow
def test_the_line_replaces_a_setting_and_says_what_it_needs(tmp_path):
    model = MODEL.replace("jax.lax.scan(", "irlens.checkpointed(jax.lax.scan, period=2)(")
    (path := tmp_path / "model.py").write_text(model)
    exec(compile(model, str(path), "exec"), names := {})
    row = next(
        r for r in traced(names["loss"], X).tape().checkpointing() if r.setting == "period 40"
    )
    for condition in ("jax_enable_x64", "under enzyme_jax_ir", "known at compile time"):
        assert condition in row.where
    lines = model.splitlines(keepends=True)
    lines[3] = f"    {row.line}\n"
    exec("".join(lines), names)
    pasted = traced(names["loss"], X)
    assert re.findall(r"checkpoint_period = (\d+)", pasted[0].text) == ["40"]
    assert pasted.tape().xla_bytes == row.memory


@pytest.mark.slow
def test_the_attributes_replace_the_setting_and_keep_the_others():
    old = (
        "attributes {enzyme.checkpoint_period = 2 : i64, enzyme.enable_checkpointing = true, mine}"
    )
    for row in irlens.load(with_attributes(old)).tape().checkpointing(X, np.ones(64)):
        assert "mine" in row.line
        assert "in place of the attributes that are there" in row.where


@pytest.mark.slow
def test_a_wrong_gradient_is_never_recommended():
    def loss(x):  # Enzyme never sees a stop_gradient
        held = lambda v, _: (v + 0.01 * jax.lax.stop_gradient(jnp.sin(v)), None)  # noqa: E731
        return jax.lax.scan(held, x, length=9)[0].sum()

    measured = traced(loss, X).tape().checkpointing()
    assert {row.status for row in measured} == {"wrong"}
    assert measured.best is None
    assert [row.ratio for row in measured] == [None] * len(measured)


@pytest.mark.slow
def test_a_gradient_of_zero_shows_nothing():
    short = irlens.load(LOOP.replace("dense<37>", "dense<9>"))
    measured = short.tape().checkpointing(X, np.zeros(64))
    assert {row.status for row in measured} == {"not-checked"}
    assert measured.best is None
    assert measured.checked.startswith("No gradient was checked")


@pytest.mark.slow
def test_only_binomial_takes_a_trip_count_from_an_argument():
    def loss(x, steps):
        return jax.lax.fori_loop(0, steps, lambda _, v: jnp.sin(v), x).sum()

    measured = traced(loss, X, np.int64(37)).tape().checkpointing()
    verdicts = {(row.setting.startswith("binomial"), row.status) for row in measured}
    assert verdicts == {(False, "refused"), (True, "right")}
    assert "checkpointed(jax.lax.fori_loop, binomial=" in measured.best.line


@pytest.mark.slow
def test_reactant_gets_its_own_spelling_at_the_shell():
    module = (
        f"module @reactant_gradient {{\n{with_attributes('attributes {enzyme.disable_mincut}')}}}"
    )
    done = support.command("tape", "-", "--checkpointing", "--json", stdin=module)
    rows = {row["setting"]: row for row in json.loads(done.stdout)["rows"]}
    assert {row["status"] for row in rows.values()} <= {"right", "ignored"}
    assert next(iter(rows)) == "none, no min-cut"
    assert rows["none"]["line"] == "@trace mincut=true"
    assert rows["period 6"]["line"] == "@trace mincut=true checkpointing=Reactant.Periodic(6)"
    assert rows["binomial 6"]["line"] == "@trace mincut=true checkpointing=Reactant.Binomial(6)"
    assert "replaces the `@trace`" in rows["period 6"]["where"]
    assert "known at compile time" in rows["period 6"]["where"]
    assert "Julia was not run" in rows["period 6"]["where"]


def test_which_loop():
    def loss(x):
        few = jax.lax.scan(step, x, length=7)[0]
        inner = lambda v, _: (jax.lax.scan(step, v, length=11)[0], None)  # noqa: E731
        return jax.lax.scan(inner, few, length=13)[0].sum()

    with pytest.raises(irlens.InputError, match=r"0 is .* 13 steps.*1 is .* 11 .*2 is .* 7 steps"):
        traced(loss, X).tape().checkpointing(loop=3)
    with pytest.raises(irlens.InputError, match="no such loop of the input reaches AD"):
        traced(lambda x: jnp.sin(x).sum(), X).tape().checkpointing()


def test_checkpointed_is_the_plain_loop_to_jax():
    def loss(scan, x):
        last, count = scan(lambda s, _: ((step(s[0], _)[0] * x, s[1] + 1), None), (x, 0), length=6)[
            0
        ]
        return last.sum() * count

    def gradients(scan):
        return jax.vmap(jax.grad(lambda x: loss(scan, x)))(np.stack([X, X + 0.1]))

    scan = irlens.checkpointed(jax.lax.scan, period=2)
    np.testing.assert_allclose(gradients(scan), gradients(jax.lax.scan), rtol=1e-5)
    np.testing.assert_allclose(loss(scan, X), loss(jax.lax.scan, X), rtol=1e-5)
    batched = jax.jit(jax.vmap(lambda x: loss(scan, x))).lower(np.stack([X, X])).as_text()
    assert batched.count("enzyme.checkpoint_period = 2") == 1


def test_checkpointed_marks_its_own_loop_alone():
    def twice(x):
        marked = irlens.checkpointed(jax.lax.scan)(step, x, length=6)[0]
        return jax.lax.scan(step, marked, length=6)[0]

    text = jax.jit(twice).lower(X).as_text()
    assert (text.count("stablehlo.while"), text.count("enzyme.enable_checkpointing")) == (2, 1)
    with pytest.warns(UserWarning, match="found no loop"):
        jax.jit(irlens.checkpointed(jnp.sin)).lower(X)
    with pytest.raises(irlens.InputError, match="period must be a whole number"):
        irlens.checkpointed(jax.lax.scan, period=0)


def test_jax_checkpoint_is_ignored_and_noted_once():
    def model(wrap):
        def loss(x):
            for _ in range(3):
                x = wrap(lambda v: jnp.sin(jnp.tanh(v)))(x)
            return x.sum()

        return loss

    plain, marked = traced(model(lambda f: f), X), traced(model(jax.checkpoint), X)
    assert marked.final.text == plain.final.text
    assert plain.findings == []
    [note] = marked.findings
    assert (note.kind, note.severity) == ("ignored-checkpoint", "note")
    assert note.source == f"{__file__}:{model(None).__code__.co_firstlineno + 2}"
    assert "enzyme.enable_checkpointing" in note.in_full
    for ad in ("forward", None):
        assert traced(model(jax.checkpoint), X, ad=ad).findings == []


@pytest.mark.slow
def test_a_crash_is_shown_as_one():
    # Enzyme aborts on a scan whose counter has 32 bits.
    loss = lambda x: jax.lax.scan(step, x, length=9)[0].sum()  # noqa: E731
    measured = irlens.trace(loss, X.astype("float32"), ad="reverse").tape().checkpointing()
    assert (measured[0].status, measured[0].memory) == ("crashed", None)
    assert measured.best is None
    assert measured.checked == "No gradient was checked: no setting gave one."
