"""A cell and the probe behind it say the same."""

import pytest

import irlens


@pytest.mark.parametrize("op", ["chlo.broadcast_add", "stablehlo.einsum"])
def test_a_batch_that_xla_refuses(op):
    table = irlens.ops(only=[op])
    (found,) = table.probe(op, "batch").findings
    assert (found.kind, found.op) == ("not-compilable", op)
    assert (table[op].batch.verdict, table[op].batch.reason) == ("fails", found.message)


def test_a_lowering_that_only_running_needs_is_not_held_against_batching():
    op = "enzymexla.lapack.geqrf"
    table = irlens.ops(only=[op])
    assert table[op].batch.verdict == "n/a"
    assert {found.severity for found in table.probe(op, "batch").findings} == {"note"}
