import json
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jaxlib.mlir.dialects import chlo, stablehlo

import irlens
import support
from irlens.engine.compiler import Compiler
from irlens.surveys.coverage import measure
from irlens.surveys.coverage.writing import probe

NEEDS_A_HOST_OR_HAS_NO_FLOATS = (
    "after_all create_token infeed outfeed partition_id recv replica_id send"
)


@pytest.fixture(scope="module")
def table():
    return irlens.ops()


def verdicts(row):
    return [cell.verdict for cell in row[1:]]


@pytest.mark.slow
def test_every_op_has_a_row_and_nearly_all_a_probe(table):
    classes = [*vars(stablehlo).values(), *vars(chlo).values()]
    names = {item.OPERATION_NAME for item in classes if hasattr(item, "OPERATION_NAME")}
    assert names and all(name in table for name in names)
    assert "enzymexla.kernel_call" in table
    assert "enzymexla.memory_effects" not in table
    unprobed = {
        row.op for row in table if "Unprobed" in row.batch.reason and "enzymexla" not in row.op
    }
    assert unprobed == {f"stablehlo.{name}" for name in NEEDS_A_HOST_OR_HAS_NO_FLOATS.split()}
    refused = {row.op for row in table if "does not take the probe" in row.batch.reason}
    assert refused == {"stablehlo.uniform_quantize", "stablehlo.uniform_dequantize"}


def test_a_batch_of_the_wrong_shape_is_said_to_be_that():
    """Left as it is, the op takes two rows along the batch's axis for each of the five lanes."""
    cell = irlens.ops(["stablehlo.torch_index_select"])["stablehlo.torch_index_select"].batch
    lanes, indices = np.zeros((5, 3, 4)), np.zeros((5, 2), int)
    got, expected = lanes[indices][0].shape, lanes[0][indices[0]].shape
    shapes = re.findall(r"tensor<([\dx]+)xf32>", cell.reason)
    assert cell.verdict == "wrong"
    assert [tuple(map(int, shape.split("x"))) for shape in shapes] == [got, expected]


def test_known_answers():
    names = ["tan", "dot_general", "custom_call", "case", "and", "tuple", "add", "transpose"]
    table = irlens.ops(["chlo.atanh", *(f"stablehlo.{name}" for name in names)])
    assert verdicts(table["stablehlo.tan"]) == ["missing", "missing", "ok"]
    assert verdicts(table["chlo.atanh"]) == ["wrong", "wrong", "ok"]
    assert verdicts(table["stablehlo.dot_general"]) == ["ok", "ok", "ok"]
    assert verdicts(table["stablehlo.custom_call"])[2] == "loop"
    assert verdicts(table["stablehlo.case"])[2] == "fails"
    assert verdicts(table["stablehlo.and"])[:2] == ["n/a", "n/a"]
    assert "crashed" in table["stablehlo.tuple"].reverse.reason
    assert (table["stablehlo.add"].batch.rule, table["stablehlo.transpose"].batch.rule) == (
        "default",
        "own",
    )


@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("acos", jnp.arccos),
        ("acosh", jnp.arccosh),
        ("atanh", jnp.arctanh),
        ("digamma", jax.lax.digamma),
        ("lgamma", jax.lax.lgamma),
    ],
)
def test_jax_bears_the_verdict_out(op, function):
    table = irlens.ops([f"chlo.{op}"])
    trace = table.probe(f"chlo.{op}")
    x, seed = trace.state.run.program.arguments
    agrees = np.allclose(trace.final.run()[0], jax.vjp(function, x)[1](seed)[0], rtol=1e-3)
    assert table[f"chlo.{op}"].reverse.verdict == ("ok" if agrees else "wrong")


@pytest.mark.slow
def test_search_filter_and_export(table):
    assert "chlo.atanh" in table.search("chlo wrong")
    assert "chlo.atan" not in table.search("chlo wrong")
    own = table.only(irlens.load(support.TAN))
    assert "stablehlo.tan" in own
    assert len(own) < 8
    assert "- [ ] `stablehlo.tan`: missing" in own.markdown()
    assert "- [x] `stablehlo.tan`: ok (default rule)" in own.markdown()
    printed = json.loads(support.command_in_new_process("ops", "--json").stdout)["ops"]
    assert [[row[c] for c in ("reverse", "forward", "batch")] for row in printed] == list(
        map(verdicts, table)
    )
    with pytest.raises(irlens.InputError, match="no row"):
        irlens.ops(["tan"])


@pytest.mark.slow
def test_the_cache_spares_the_compiler(table, monkeypatch):
    monkeypatch.setattr(Compiler, "run", None)
    assert list(irlens.ops()) == list(table)


def test_two_engines():
    names = ["stablehlo.tan", "stablehlo.infeed"]
    differing = irlens.ops(names).compare(irlens.ops(names, engine=support.mlir_opt()))
    assert [row.op for row in differing] == ["stablehlo.tan"]
    assert re.search(r"missing → n/a", repr(differing))


def test_a_probe_that_hangs_fills_its_cell(monkeypatch, tmp_path):
    monkeypatch.setenv("IRLENS_CACHE", str(tmp_path))
    sine = probe("stablehlo.sine", "2x3xf32 -> 2x3xf32")
    body = (
        sine.body.replace("%r0", "%s")
        + "\n%r0 = stablehlo.transpose %s, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>"
    )
    monkeypatch.setitem(
        measure.PROBES, "stablehlo.sine", sine._replace(body=body, results=["tensor<3x2xf32>"])
    )
    monkeypatch.setitem(measure._PIPELINES, "forward", support.CYCLE_PIPELINE)
    monkeypatch.setattr(measure, "SECONDS", 2)
    row = irlens.ops(["stablehlo.sine"])["stablehlo.sine"]
    assert verdicts(row) == ["ok", "fails", "ok"]
