import csv
import json
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import faults
import irlens
import support
from irlens.engine.compiler import Compiler
from irlens.execute import timing
from irlens.surveys.bench import suite, variants
from support import command

RANDOM = np.random.default_rng(0)
W, X = RANDOM.normal(size=(64, 8)).astype("f"), RANDOM.normal(size=(4, 16)).astype("f")


def layer(w, x):
    return jnp.tanh(jnp.pad(x, ((0, 0), (0, 48))) @ w)


def loss(w, x):
    return layer(w, x).sum()


def test_variants_are_enzyme_jaxs_own_pipelines():
    script = """
from enzyme_ad.jax import full_optimization_pass_pipeline as full
print(full(enable_pad_optimization_passes=False, enable_scatter_gather_optimization_passes=False))
"""
    (variant,) = variants.resolve(["DisableScatterGatherPadAll"], "reverse", Compiler())
    theirs = support.python("-c", script).stdout
    assert re.findall(r"patterns=[^}]*", variant.pipeline) == re.findall(r"patterns=[^}]*", theirs)
    before, after = (
        v.pipeline.partition("enzyme{")
        for v in variants.resolve(
            ["DisablePadBeforeEnzyme", "DefaultAfterEnzyme"], "reverse", Compiler()
        )
    )
    assert ["patterns=" in part for part in (before[0], before[2], after[0], after[2])] == [
        True,
        False,
        False,
        True,
    ]


def test_no_two_variants_get_the_same_name():
    specs = [("a", "XLA"), ("a #2", "XLA"), ("a #2", "XLA"), ("a", "XLA")]
    found = variants.resolve(specs, None, Compiler())
    assert [variant.name for variant in found] == ["a", "a #2", "a #2 #2", "a #3"]


def test_a_ratio_is_that_of_the_times_beside_it_when_the_machine_gets_busy(monkeypatch):
    """The second takes 0.8 of the first's time. In the middle round the load comes between them."""
    rounds = [(1e-3, 0.8e-3)] * 4 + [(1e-3, 2.4e-3)] + [(3e-3, 2.4e-3)] * 4
    monkeypatch.setattr("irlens.engine.runtimes.time", lambda *_: rounds)
    module = support.function("%a = stablehlo.sine %x", "%b = stablehlo.sine %x")
    table = irlens.bench(irlens.load(module, ""), variants=[("a", "none"), ("b", "cse")])
    assert [row.ratio for row in table] == pytest.approx([1, 0.8])
    assert [row.seconds for row in table] == pytest.approx([1e-3, 0.8e-3])
    assert re.search(r"b +0\.80 .* 800 µs", repr(table))


def test_every_mode_computes_what_jax_does():
    table = irlens.bench(
        loss,
        W,
        X,
        variants=["Primal", "Forward", "PreRev", "PostRev", "BothRev", ("mine", "cse")],
        seconds=0,
    )
    assert [row.name.removeprefix("loss/") for row in table] == [
        "forward/CPU/Primal", "forward/CPU/mine", "tangent/CPU/XLA", "tangent/CPU/Forward",
        "backward/CPU/PreRev", "backward/CPU/PostRev", "backward/CPU/BothRev",
    ]  # fmt: skip
    for row in table:
        assert row.finding is None
        assert row.interval[0] <= row.ratio <= row.interval[1]
        assert min(row.seconds, row.compile_seconds, row.ops, row.flops, row.memory) > 0
    assert table.trace("PostRev").after_ad is None
    for name in ("PreRev", "PostRev", "BothRev"):
        np.testing.assert_allclose(
            table.trace(name).final.run()[0], jax.grad(loss)(W, X), atol=1e-5
        )


def test_a_wrong_or_failing_variant_has_a_finding_and_no_time():
    wrong = irlens.bench(
        faults.absolute_product,
        -np.ones(3),
        np.ones(3),
        variants=["XLA", "Default", ("other", jnp.multiply)],
        seconds=0,
    )
    failing = irlens.bench(
        lambda x: jnp.tan(x).sum(),
        np.ones(3),
        ad="reverse",
        variants=["XLA", "Default", "PostRev"],
        seconds=0,
    )
    rule = irlens.bench(
        irlens.load(support.EXAMPLES / "wrong-gradient-atanh.mlir"),
        *np.full((2, 4), 0.5, "f"),
        variants=["Default", "OnlyEnzyme"],
        seconds=0,
    )
    summary = [
        (row.finding and row.finding.kind, row.seconds is None) for row in (*wrong, *failing, *rule)
    ]
    timed, value, gradient = (None, False), ("wrong-value", True), ("wrong-gradient", True)
    assert summary == [
        timed,
        value,
        value,
        timed,
        ("missing-derivative", True),
        timed,
        gradient,
        gradient,
    ]


def test_the_interval_on_made_up_times():
    """Noise that is skewed, drifts and has outliers, as a busy machine's does."""
    random, verdicts = np.random.default_rng(0), {1: [], 2: []}
    for _ in range(300):
        count = random.integers(9, 60)
        drift = random.lognormal(0, 0.3, count)
        for factor, found in verdicts.items():
            a, b = (
                drift
                * random.lognormal(0, 0.08, count)
                * np.where(random.random(count) < 0.02, 1.6, 1)
                for _ in "ab"
            )
            found.append(timing.ratio(factor * a, b).verdict)
    assert verdicts[1].count("same") >= 297
    assert verdicts[2].count("slower") >= 297


def test_from_two_rows_to_the_pattern():
    table = irlens.bench(
        layer, W, X, variants=["DisableTransposeReshape", "Default", "Default"], seconds=0
    )
    assert (table["Default #2"].same_as, table["Default #2"].ratio) == (
        "Default",
        table["Default"].ratio,
    )
    assert table.op_changes("DisableTransposeReshape", "Default")["stablehlo.pad"] == -1
    again = irlens.bench(layer, W, X, variants=["XLA"], seconds=0)
    assert irlens.bench(layer, W, X, variants=["XLA"], seconds=0)[
        "XLA"
    ].compile_seconds == pytest.approx(again["XLA"].compile_seconds, abs=1e-3)
    assert table.diff("DisableTransposeReshape", "Default")
    padded, sliced = table.trace("DisableTransposeReshape"), table.trace("Default")
    lacking = padded.bisect(irlens.more_of("stablehlo.pad", than=sliced))
    extra = sliced.bisect(irlens.more_of("stablehlo.slice", than=padded))
    assert lacking.pattern == extra.pattern == "pad_dot_general"
    with pytest.raises(irlens.InputError, match="not worse"):
        padded.bisect(irlens.more_of("stablehlo.slice", than=sliced))
    with pytest.raises(irlens.InputError, match="not worse"):
        sliced.bisect(irlens.slower_than(table.trace("Default #2")))


def test_unknown_names_list_the_known():
    with pytest.raises(irlens.InputError, match="DisableScatterGatherPad"):
        irlens.bench(loss, W, X, variants=["DisableEverything"])
    with pytest.raises(irlens.InputError, match="only cpu"):
        irlens.bench(loss, W, X, backend="abacus")
    assert "deeponet" in command("bench", "--suite", "nothing").stderr


def test_exports_and_comparing_with_earlier(tmp_path):
    module = tmp_path / "=SUM(1).mlir"
    module.write_text(support.function("%s = stablehlo.sine %x"))
    common = ("bench", module, "--variant", "XLA", "--variant", "cse", "--seconds", 0)
    done = command(*common, "--json", "-o", tmp_path / "a.csv")
    rows = json.loads(done.stdout)
    assert [(row["name"], row["unit"], len(row)) for row in rows] == [
        (f"=SUM(1).mlir/forward/CPU/{v}", "s", 3) for v in ("XLA", "cse")
    ]
    saved = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert (saved[0]["model"], float(saved[0]["seconds"])) == ("'=SUM(1).mlir", rows[0]["value"])

    assert command(*common, "--previous", tmp_path / "a.csv", "--threshold", 1e6).returncode == 0
    (tmp_path / "b.json").write_text(
        json.dumps([{**row, "value": 1, "unit": "ns"} for row in rows])
    )
    done = command(*common, "--previous", tmp_path / "b.json", "--threshold", 1.2)
    assert done.returncode == 1
    assert re.search(r"current +previous +ratio", done.stdout)
    assert command(*common, "--previous", module).returncode == 2


@pytest.mark.slow
def test_each_model_of_the_suite_has_a_timed_enzyme_gradient():
    done = support.command_in_new_process(
        "bench", "--suite", "all", "--variant", "PreRev", "--seconds", 0, "--json"
    )
    names = [row["name"] for row in json.loads(done.stdout)]
    assert len([name for name in names if name.endswith("/backward/CPU/PreRev")]) == len(
        suite.MODELS
    ), done.stderr
    assert len(names) == 2 * len(suite.MODELS)


def test_the_lu_is_one():
    _, total, (matrix,) = suite.lu(False)
    _, lower, upper = jax.scipy.linalg.lu(matrix)
    np.testing.assert_allclose(total(matrix), (lower**2).sum() + (upper**2).sum(), rtol=1e-5)
