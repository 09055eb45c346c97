include("prelude.jl")

mutable struct Model{W}
    weight::W
    name::String
end

@testset "repairing" begin
    @testset "a pattern that was left out stays out" begin
        v = Reactant.to_rarray([1.0, 2.0, 3.0, 4.0, 5.0])
        cropped_input(x) = Reactant.Ops.pad(Reactant.Ops.pad(x, zero_of(x); low=[-2]), zero_of(x); low=[2])
        g, said = printing(() -> @irlens_repair cropped_input(v))
        @test occursin("pad_pad", said) && occursin("gives the arrays alone", said)
        @test Array(@jit g(v)) == [0, 0, 3, 4, 5]
    end

    @testset "fields that are set anew, and a result with wrappers and constants" begin
        function step!(model, total, a, b; rate)
            model.weight = model.weight .- rate .* slope(model.weight)
            total[] = total[] + sum(model.weight)
            return Dict(:product => Ref(a * abs2.(b))), model.name, rate
        end
        fresh() = (Model(Reactant.to_rarray(X), "m"), Ref(ConcreteRNumber(1.0)))
        (model, total), (a, b) = fresh(), Reactant.to_rarray((SQUARE, SQUARE .+ 1))
        g = @irlens_repair step!(model, total, a, b; rate=0.1)

        table, name, rate = @jit g(model, total, a, b; rate=0.1)
        stepped = X - 0.1 ./ cos.(X) .^ 2
        @test Array(model.weight) ≈ stepped
        @test number(total[]) ≈ 1 + sum(stepped)
        @test Array(table[:product][]) ≈ SQUARE * abs2.(SQUARE .+ 1)
        @test (name, rate) == ("m", 0.1)

        wide = Reactant.to_rarray(ones(2, 4))
        @test_throws "keyword arguments" @jit g(model, total, a, b; rate=0.2)
        @test_throws "number of arguments" @jit g(model, total, a; rate=0.1)
        @test_throws "b was repaired as another array than a" @jit g(model, total, a, a; rate=0.1)
        @test_throws "b was repaired as 2×2" @jit g(model, total, a, wide; rate=0.1)
        @test_throws "model.name is built into" @jit g(Model(model.weight, "n"), total, a, b; rate=0.1)
        @test_throws "under `@jit`" g(model, total, a, b; rate=0.1)
    end

    @testset "two places that held one array are remembered as such" begin
        product(pair) = pair[1] * abs2.(pair[2])
        a = Reactant.to_rarray(SQUARE)
        pair = [a, a]
        g = @irlens_repair product(pair)
        @test Array(@jit g(pair)) ≈ SQUARE * abs2.(SQUARE)
        pair[2] = Reactant.to_rarray(SQUARE .+ 1)
        @test_throws "pair[2] was repaired as the very same value as pair[1]" @jit g(pair)
    end

    @testset "other values than plain Julia's are an error" begin
        swapped(a) = a isa Array ? (; p=exp.(a), q=sin.(a)) : (; q=sin.(a), p=exp.(a))
        a = Reactant.to_rarray(SQUARE)
        @test_throws "other values" @irlens_repair swapped(a)
        g = @irlens_repair plain = false swapped(a)
        @test all(map(Array, @jit g(a)) .≈ (sin.(SQUARE), exp.(SQUARE)))
    end

    @testset "a fault that stays is an error" begin
        @test_throws r"Not repaired.*Irlens\.report"s @irlens_repair seconds = 0.01 slope(Reactant.to_rarray(X))
    end
end
