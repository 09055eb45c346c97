"""JAX on eight devices, in a process of its own, is the reference."""

import json

import numpy as np
import pytest

import irlens
import support
from irlens.analyses import sharding

EIGHT = """
import json, jax, jax.numpy as jnp, numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
jax.config.update("jax_num_cpu_devices", 8)
"""

LAYOUTS = """
random, cases = np.random.default_rng(0), []
for _ in range(40):
    mesh = Mesh(np.array(jax.devices()).reshape(2, 2, 2), ("a", "b", "c"))
    dims = [[], [], [], []]
    for axis in random.permutation(mesh.axis_names):
        dims[random.integers(4)].append(str(axis))
    named = NamedSharding(mesh, P(*(tuple(d) or None for d in dims[:3])))
    holders = {}
    for device, index in named.devices_indices_map((8, 8, 8)).items():
        holders.setdefault(tuple(s.start or 0 for s in index), []).append(device.id)
    sdy = ", ".join("{" + ", ".join(map(json.dumps, d)) + "}" for d in dims[:3])
    cases.append([str(named._to_xla_hlo_sharding(3)), sdy, [sorted(holders[k]) for k in sorted(holders)]])
print(json.dumps(cases))
"""

GRADIENT = """
import irlens, sys
mesh = Mesh(np.array(jax.devices()).reshape(4, 2), ("x", "y"))
w = jax.device_put(jnp.linspace(-1, 1, 128).reshape(16, 8), NamedSharding(mesh, P("x", "y")))
x = jax.device_put(jnp.linspace(0, 1, 128).reshape(8, 16), NamedSharding(mesh, P("x", None)))
irlens.trace(lambda w, x: jnp.tanh(x @ w).sum(), w, x, ad="reverse", pipeline="none").save(sys.argv[1])
"""

PROPAGATE = """
import sys
from jax._src.interpreters import mlir
from jaxlib.mlir import ir, passmanager
with mlir.make_ir_context():
    module = ir.Module.parse(sys.stdin.read())
    passmanager.PassManager.parse("builtin.module(sdy-propagation-pipeline)").run(module.operation)
    print(module)
"""


def module(attribute, type_="tensor<8x8x8xf32>", mesh=""):
    return f"{mesh}func.func @main(%x: {type_} {{{attribute}}}) -> {type_} {{\n  %y = stablehlo.sine %x : {type_}\n  return %y : {type_}\n}}\n"


def test_decoding_agrees_with_jax():
    known = {"m": sharding._mesh('"a"=2, "b"=2, "c"=2')}
    layouts = json.loads(support.python("-c", EIGHT + LAYOUTS).stdout)
    assert layouts
    for hlo, sdy, holders in layouts:
        expected = tuple(map(tuple, holders))
        assert sharding.from_sdy(f"#sdy.sharding<@m, [{sdy}]>", known).devices == expected
        assert (sharding.from_hlo(hlo, 3).devices or (tuple(range(8)),)) == expected


def test_sub_axes_and_device_orders():
    known = {"m": sharding._mesh('"a"=4], device_ids=[3, 2, 1, 0')}
    assert sharding.from_sdy('<@m, [{"a":(2)2}]>', known).devices == ((1, 3), (0, 2))
    assert sharding.from_hlo("{devices=[2,1]1,0}", 2).devices == ((1,), (0,))


@pytest.mark.parametrize(
    "text",
    [
        "{devices=[2,2,1]<=[8]}",
        "{devices=[2]<=[2]}",
        "{devices=[2,1,1]0,0}",
        "banana",
        "{mesh['a'=2], [{'b'}, {}, {}]}",
        "{mesh['a'=2], [{'a'}, {'a'}, {}]}",
        "{mesh['a'=2], [{'a'}]}",
        "{{replicated}, {banana}}",
        "{devices=[2,2,1]0,1,2}",
    ],
)
def test_a_malformed_sharding_is_a_finding(text):
    (finding,) = irlens.load("\n" + module(f'mhlo.sharding = "{text}"'), "none").findings
    assert (finding.kind, finding.source) == ("invalid-ir", "<text>:2")
    assert "malformed" in finding.in_full


@pytest.mark.parametrize(
    ("text", "devices"),
    [
        ("{mesh['a'=2,'b'=2], [{'b'}, {}, {'a'}]}", ((0,), (2,), (1,), (3,))),
        ("{mesh['a'=2,'b'=2], [{}, {'a'}, {}]}", ((0, 1), (2, 3))),
        ("{mesh['a'=2,'b'=2], replicated}", ()),
        ("{maximal_mesh[device_id=1]}", ((1,),)),
    ],
)
def test_a_sharding_over_a_mesh(text, devices):
    trace = irlens.load(module(f'mhlo.sharding = "{text}"'), "none")
    assert trace.findings == []
    assert trace[0].ops[0].shardings[0].devices == devices


def test_tuple_shardings():
    pair = "tuple<tensor<6xf32>, tuple<tensor<f32>>>"

    def load(argument, results):
        return irlens.load(
            f"""func.func @main(%t: {pair} {{mhlo.sharding = "{argument}"}}, %x: tensor<6xf32>) {{
  %r:2 = stablehlo.optimization_barrier {{mhlo.sharding = "{results}"}} %x, %x : tensor<6xf32>, tensor<6xf32>
  return
}}""",
            "none",
        )

    good, swapped = (
        "{{devices=[3]<=[3]}, /*index=1*/{replicated}}",
        "{{replicated}, {devices=[3]<=[3]}}",
    )
    trace = load(good, swapped)
    assert trace.findings == []
    assert trace[0].ops[0].shardings[0].text == "(3 tiles, replicated)"
    assert [one.tiles for one in trace[0].ops[1].shardings] == [(1,), (3,)]
    assert [f.source for f in load(swapped, good).findings] == ["<text>:1"]


def test_a_malformed_shardy_annotation_is_a_finding():
    text = module(
        'sdy.sharding = #sdy.sharding<@m, [{"b"}, {}, {}]>', mesh='sdy.mesh @m = <["a"=2]>\n'
    )
    assert [(f.kind, f.source) for f in irlens.load(text).findings] == [("invalid-ir", "<text>:2")]


def test_an_mhlo_sharding_runs_on_its_devices():
    trace = irlens.load(module('mhlo.sharding = "{devices=[2,2,1]<=[2,2]T(1,0)}"'), "none")
    assert trace[0].ops[0].shardings[0].devices == ((0,), (2,), (1,), (3,))
    assert "2x2x1 tiles" in trace[0].graph().dot
    x = np.random.default_rng(0).normal(size=(8, 8, 8)).astype(np.float32)
    np.testing.assert_allclose(trace[0].run(x)[0], np.sin(x), atol=1e-6)
    assert "num_partitions=4" in trace.xla()[-1].text


@pytest.mark.slow
def test_a_sharded_matmul_gradient(tmp_path):
    done = support.python("-c", EIGHT + GRADIENT, tmp_path / "trace")
    assert done.returncode == 0, done.stderr
    trace = irlens.load(tmp_path / "trace", "all,sdy-propagation-pipeline")
    assert trace.findings == []
    before = trace["drop-unsupported-attributes"].text
    assert trace.final.text.split() == support.python("-c", PROPAGATE, stdin=before).stdout.split()
    tanh = next(op for op in trace.final.ops if op.name == "stablehlo.tanh")
    assert tanh.shardings[0].tiles == (4, 2)
    assert "sdy-user-priority-propagate" in [name for name, _ in tanh.history]

    found = [(one.kind, one.bytes, one.op.name) for one in trace.collectives()]
    assert found == [
        (kind, 16 * 4 * 4, "stablehlo.dot_general") for kind in ("all-gather", "all-reduce")
    ]
    w, x = trace.state.run.program.arguments
    np.testing.assert_allclose(trace.final.run()[0], x.T @ (1 - np.tanh(x @ w) ** 2), atol=1e-4)
    assert trace.verify() == []


def test_enzyme_goes_on_after_shardy_and_an_old_name_is_read():
    text = module(
        'sdy.sharding = #sdy.sharding<@m, [{"a"}, {}, {}]>', mesh='sdy.mesh @m = <["a"=2]>\n'
    )
    trace = irlens.load(text, "sdy-constant-splitter,sdy-basic-propagate,enzyme-hlo-opt")
    assert [stage.changed for stage in trace] == [False, False, True, False]
    assert trace.final.ops[2].source == "<text>:3"
    assert "its name now" in trace.findings[0].in_full


def test_modules_side_by_side_keep_their_own_meshes():
    annotation = 'sdy.sharding = #sdy.sharding<@m, [{"a"}, {}, {}]>'
    inner = (module(annotation, mesh=f'sdy.mesh @m = <["a"={size}]>\n') for size in (2, 4))
    text = "module {\n" + "".join(f"  module {{\n{one}  }}\n" for one in inner) + "}\n"
    functions = [op for op in irlens.load(text, "none")[0].ops if op.name == "func.func"]
    assert [op.shardings[0].tiles[0] for op in functions] == [2, 4]


def test_a_sharded_stage_that_only_the_interpreter_runs_is_not_called_verified():
    text = """
module attributes {mhlo.num_partitions = 2 : i32} {
  func.func @main(%x: tensor<4xf32> {mhlo.sharding = "{devices=[2]<=[2]}"}, %n: tensor<1xi32>)
      -> tensor<4xf32> {
    %size = stablehlo.constant dense<1> : tensor<1xi32>
    %zero = stablehlo.shift_right_logical %size, %n : tensor<1xi32>
    %none = stablehlo.subtract %zero, %zero : tensor<1xi32>
    %minus = stablehlo.negate %zero : tensor<1xi32>
    %fill = stablehlo.constant dense<0.0> : tensor<f32>
    %y = stablehlo.dynamic_pad %x, %fill, %zero, %minus, %none
      : (tensor<4xf32>, tensor<f32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xf32>
    return %y : tensor<4xf32>
  }
}"""
    found = irlens.load(text, "cse").verify()
    assert (found[0].kind, found[0].op) == ("not-compilable", "stablehlo.dynamic_pad")
    assert not any("one device" in line for line in found.covered)
