"""All that we know of Enzyme and of its two hosts, Enzyme-JAX and Reactant.jl."""
