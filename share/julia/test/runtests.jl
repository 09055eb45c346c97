# Run this in an environment that has Reactant and Enzyme, with `irlens` on the path:
#
#     julia "$(irlens julia)/test/runtests.jl"
#
# The expected values are closed forms. No matrix is symmetric, so a wrong order of axes shows.

using Enzyme, Reactant, Test

include(joinpath(@__DIR__, "..", "src", "Irlens.jl"))
using .Irlens

# In a file of a known name, since a finding must name the line.
include_string(
    Main,
    """
    # A model
    slope_loss(x) = sum(tan.(x))
    layer_loss(ps, x) = sum(tan.(ps.layer.weight * x .+ ps.layer.bias) .* ps.scale)
    scaled_loss(x, s) = sum(tan.(x .* s))
    """,
    "model.jl",
)

const X = [0.1 0.2 0.3; -0.4 0.5 0.7]
const OTHER = [0.6 -0.3 0.2; 0.1 0.9 -0.5]

secant2(x) = 1 ./ cos.(x) .^ 2
number(x) = convert(Float64, x)

slope(x) = Enzyme.gradient(Reverse, slope_loss, x)[1]

@testset "Irlens" begin
    @testset "a call with no fault holds" begin
        product(a) = a * abs2.(a)
        result = @irlens_check product(Reactant.to_rarray([1.0 2.0; 3.0 5.0]))
        @test result.verdict == :holds
        @test isempty(result.left_out)
    end

    @testset "a gradient through tan" begin
        x = Reactant.to_rarray(X)
        result = @irlens_check slope(x)
        @test result.verdict == :fails
        @test occursin("No derivative for stablehlo.tan (model.jl:2)", result.findings)

        g = @irlens_repair slope(x)
        @test Array(Reactant.@jit g(x)) ≈ secant2(X)
        @test Array(x) == X
        @test Array(Reactant.@jit g(Reactant.to_rarray(OTHER))) ≈ secant2(OTHER)
    end

    @testset "nested named tuples, as in Lux" begin
        weight, bias, scale = [0.3 -0.2; 0.1 0.4], [0.1, -0.2], [2.0, 3.0]
        ps = Reactant.to_rarray((; layer=(; weight, bias), scale))
        x = Reactant.to_rarray(X)
        result = @irlens_check Enzyme.gradient(Reverse, layer_loss, ps, Const(x))
        @test occursin("stablehlo.tan (model.jl:3)", result.findings)

        g = @irlens_repair Enzyme.gradient(Reverse, layer_loss, ps, Const(x))
        slopes, none = Reactant.@jit g(Reverse, layer_loss, ps, Const(Reactant.to_rarray(OTHER)))
        z = weight * OTHER .+ bias
        @test none === nothing
        @test Array(slopes.layer.weight) ≈ (secant2(z) .* scale) * OTHER'
        @test Array(slopes.layer.bias) ≈ vec(sum(secant2(z) .* scale; dims=2))
        @test Array(slopes.scale) ≈ vec(sum(tan.(z); dims=2))
    end

    @testset "a closure" begin
        factors = Reactant.to_rarray(OTHER)
        weighted = x -> slope(x .* factors)
        x = Reactant.to_rarray(X)
        @test occursin("stablehlo.tan (model.jl:2)", (@irlens_check weighted(x)).findings)

        g = @irlens_repair weighted(x)
        @test Array(Reactant.@jit g(x)) ≈ secant2(X .* OTHER)
        Reactant.@jit (a -> (a .= a .* 2; nothing))(factors)
        @test Array(Reactant.@jit g(x)) ≈ secant2(X .* 2OTHER)
    end

    @testset "a scalar argument" begin
        function both(x, s)
            slopes, _ = Enzyme.gradient(Reverse, scaled_loss, x, Const(s))
            return (; loss=scaled_loss(x, s), slopes, s)
        end
        x, s = Reactant.to_rarray(X), ConcreteRNumber(0.5)
        @test occursin("stablehlo.tan (model.jl:4)", (@irlens_check both(x, s)).findings)

        g = @irlens_repair both(x, s)
        result = Reactant.@jit g(x, ConcreteRNumber(1.5))
        @test number(result.loss) ≈ sum(tan.(1.5X))
        @test Array(result.slopes) ≈ 1.5secant2(1.5X)
        @test number(result.s) == 1.5

        g = @irlens_repair both(x, 0.5)
        @test Array((Reactant.@jit g(x, 0.5)).slopes) ≈ 0.5secant2(0.5X)
        @test_throws "0.5 is built into" Reactant.@jit g(x, 1.5)
    end

    @testset "a mutated argument" begin
        descend!(x) = (x .= x .- 0.1 .* slope(x); sum(x))
        x = Reactant.to_rarray(X)
        @test occursin("stablehlo.tan (model.jl:2)", (@irlens_check descend!(x)).findings)

        g = @irlens_repair descend!(x)
        @test Array(x) == X
        total = Reactant.@jit g(x)
        @test Array(x) ≈ X - 0.1secant2(X)
        @test number(total) ≈ sum(X - 0.1secant2(X))
    end
end
