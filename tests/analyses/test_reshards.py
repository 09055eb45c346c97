"""XLA takes a module that Shardy's passes have already been through."""

import pytest

import irlens

MOVED = """\
module attributes {mhlo.num_partitions = 2 : i32} {
  sdy.mesh @mesh = <["a"=2]>
  func.func @main(%x: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}) -> tensor<8x8xf32> {
    %s = stablehlo.sine %x {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"a"}, {}]>]>} : tensor<8x8xf32>
    %m = sdy.sharding_constraint %s <@mesh, [{}, {"a"}]> : tensor<8x8xf32>
    %y = stablehlo.cosine %m : tensor<8x8xf32>
    return %y : tensor<8x8xf32>
  }
}
"""


@pytest.mark.parametrize(
    "more, made",
    [("", "sdy.reshard"), (",func.func(sdy-reshard-to-collectives)", "sdy.all_to_all")],
)
def test_rows_to_columns_is_one_all_to_all(more, made):
    trace = irlens.load(MOVED, "sdy-propagation-pipeline" + more)
    assert made in trace.final.text
    # Each of two devices holds half of 64 float32s.
    assert [(one.kind, one.bytes) for one in trace.collectives()] == [("all-to-all", 128)]
    assert len(trace.xla()) > 1
    assert trace.verify() == []
