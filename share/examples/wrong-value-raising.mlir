// RUN: enzymexlamlir-opt %s --pass-pipeline="builtin.module(affine-cfg,raise-affine-to-stablehlo,arith-raise{stablehlo=true},inline)"
// A kernel that holds the two ends of a rod at fixed temperatures.
func.func private @ends(%rod: memref<5xf32, 1>) {
  %cold = arith.constant 0.0 : f32
  %hot = arith.constant 100.0 : f32
  affine.parallel (%cell) = (0) to (5) {
    affine.if affine_set<(i) : (i == 0)>(%cell) {
      affine.store %cold, %rod[%cell] : memref<5xf32, 1>
    }
    affine.if affine_set<(i) : (i - 4 >= 0)>(%cell) {
      affine.store %hot, %rod[%cell] : memref<5xf32, 1>
    }
  }
  return
}
func.func @main(%rod: tensor<5xf32>) -> tensor<5xf32> {
  %held = enzymexla.jit_call @ends (%rod) <{output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>]}> : (tensor<5xf32>) -> tensor<5xf32>
  return %held : tensor<5xf32>
}
