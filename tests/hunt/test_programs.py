"""The programs of a hunt are valid, and have one right result."""

import numpy as np
import pytest

import irlens
import support
from irlens.engine import runtimes
from irlens.engine.compiler import Compiler
from irlens.ir import dense, tensors
from irlens.ir.draft import text_of
from irlens.state.near import excerpts_of
from irlens.surveys.hunt import specimen
from irlens.surveys.hunt.specimen import Sketch
from irlens.surveys.hunt.steering import Steering
from irlens.surveys.hunt.varying import Variations

MODES = ("none", "reverse", "forward", "batch")

MODEL = """\
func.func @main(%x: tensor<512x768xf32>, %w: tensor<768x3072xf32>, %n: tensor<i32>) -> tensor<514xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %h = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<512x768xf32>, tensor<768x3072xf32>) -> tensor<512x3072xf32>
  %t = stablehlo.tanh %h {mhlo.sharding = "{replicated}"} : tensor<512x3072xf32>
  %s = stablehlo.reduce(%t init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<512x3072xf32>, tensor<f32>) -> tensor<512xf32>
  %open = stablehlo.divide %n, %n : tensor<i32>
  %p = stablehlo.pad %s, %zero, low = [1], high = [1], interior = [0] : (tensor<512xf32>, tensor<f32>) -> tensor<514xf32>
  return %p : tensor<514xf32>
}
"""


def complaint(specimens):
    text = "\n".join(one.text(f"p{number}") for number, one in enumerate(specimens))
    return Compiler().run(text, ()).log


def names(specimens):
    return {trait.split()[0].partition(".")[2] for one in specimens for trait in one.traits}


@pytest.mark.parametrize("mode", MODES)
def test_programs_are_valid(mode):
    made = Steering(MODES.index(mode)).specimens(specimen.generated, mode, 400)
    assert len(made) == 400 and complaint(made) == ""
    wanted = "pad gather scatter reduce reduce_window dot_general convolution while if case complex"
    assert names(made) >= set(wanted.split())


def test_a_seed_gives_the_same_programs_in_another_process():
    line = (
        "from irlens.surveys.hunt import specimen, steering; "
        "made = steering.Steering(7).specimens(specimen.generated, 'reverse', 30); "
        "print([(one.text(), [a.tolist() for a in one.inputs]) for one in made])"
    )
    first, second = (support.python("-c", line) for _ in range(2))
    assert len(first.stdout) > 10_000 and first.stdout == second.stdout


def test_another_draw_of_a_sketch_has_other_sizes_and_much_the_same_ops():
    pairs = [
        [specimen.generated("none", Sketch(n, n), draw) for draw in (1, 2)] for n in range(100)
    ]
    pairs = [pair for pair in pairs if all(pair)]
    assert sum(a.function != b.function for a, b in pairs) > 0.8 * len(pairs)
    assert sum(names([a]) == names([b]) for a, b in pairs) > 0.5 * len(pairs)


def test_xla_and_the_interpreter_agree_on_them():
    made = Steering(11).specimens(specimen.generated, "none", 70)
    compared = 0
    for one in made:
        if names([one]) & {"conj", "convolution"} or any("empty" in t for t in one.traits):
            continue  # the interpreter lacks the first, and aborts on some of the others
        literals = [dense.literal(array, tensors.type_of(array)) for array in one.inputs]
        (ours,) = runtimes.run(one.text(), [one.inputs], "cpu", 60, unoptimised=True)
        for got, want in zip(ours, runtimes.interpret(one.text(), literals, 60), strict=True):
            finite = np.isfinite(want)
            np.testing.assert_allclose(got[finite], want[finite], 1e-3, 1e-4, err_msg=one.text())
        compared += 1
    assert compared > 40


def test_a_wasted_op_is_made_less_often():
    steering = Steering(0)

    def padded():
        made = steering.specimens(specimen.generated, "reverse", 300)
        return [(one, trait) for one in made for trait in one.traits if "pad" in trait]

    before = padded()
    for one, trait in before:
        steering.wasted(one, trait)
    assert len(padded()) < len(before) / 3


def test_a_sketch_that_reached_a_pattern_is_drawn_again():
    steering = Steering(0)
    (lucky,) = steering.specimens(specimen.generated, "none", 1)
    steering.reached_a_pattern(lucky)
    later = steering.specimens(specimen.generated, "none", 100)
    assert 25 < sum(one.sketch == lucky.sketch for one in later) < 60


@pytest.mark.parametrize("mode", MODES)
def test_variations_of_a_model_are_small_valid_and_of_its_ops(mode):
    made = Steering(0).specimens(Variations(excerpts_of(MODEL, None)), mode, 60)
    assert len({one.function for one in made}) > 10 and complaint(made) == ""
    assert names(made) == {"constant", "dot_general", "tanh", "reduce", "add", "pad", "return"}
    assert max(array.size for one in made for array in one.inputs) < 50_000
    assert not any("sharding" in one.function for one in made)


def test_a_sum_from_another_start_than_zero_is_not_varied():
    parts = excerpts_of(MODEL.replace("dense<0.0>", "dense<2.0>"), None)
    assert parts and not any("reduce" in text_of(part, lambda _: "") for part in parts)


def test_a_folder_with_other_files(tmp_path):
    (tmp_path / "model.mlir").write_text(MODEL)
    (tmp_path / "cut.mlir").write_text(MODEL[:300])
    (tmp_path / "README").write_text("No IR here.")
    assert len(excerpts_of(tmp_path, None)) == len(excerpts_of(MODEL, None))
    (tmp_path / "again.mlir").write_text(MODEL)
    assert len(excerpts_of(str(tmp_path), None)) == 2 * len(excerpts_of(MODEL, None))
    (tmp_path / "again.mlir").unlink()
    (tmp_path / "model.mlir").unlink()
    with pytest.raises(irlens.InputError, match="nothing to vary"):
        irlens.hunt(near=tmp_path)
