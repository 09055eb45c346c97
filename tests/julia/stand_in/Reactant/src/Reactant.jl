"""
A strict stand-in for Reactant 0.2.280, written after its source.

It traces a few ops, and prints the module as Reactant does: older spelling, reversed axes, labels
with paths, and arguments among the results. `@jit` and `hlo_call` go through `reactant_backend.py`,
which has Enzyme 0.0.15 and XLA. Whatever it does not know is an error.
"""
module Reactant

export @code_hlo, @compile, @jit, ConcreteRArray, ConcreteRNumber

include("types.jl")
include("tracing.jl")
include("compiling.jl")
include("ops.jl")

end
