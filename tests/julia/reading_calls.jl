# What the package makes of a call before it runs the command.
include("prelude.jl")
using LinearAlgebra

mutable struct State{W,S}
    weight::W
    steps::S
    name::String
end

module_of(call) = read(joinpath(call.folder, call.file), String)
pipeline_of(call) = first(call.options.flags)
why_not(call) = (@test_throws Irlens.NoPlainResult Irlens.learn(call)).value.why

@testset "reading calls" begin
    x, y, s = Reactant.to_rarray(X), Reactant.to_rarray(2X), ConcreteRNumber(0.5)

    @testset "arguments have Julia's names, and are evaluated once" begin
        ps, count = (; layer=(; θ=x), table=Dict("a \"b\") -> \$c" => y, "n" => 3)), 0
        first_of(p, rest...; k) = p.layer.θ .* k
        more = (s, x)
        call = @traced first_of(ps, (count += 1; 2), more...; k=(count += 1; 2.0))
        @test count == 2
        labels = Irlens.Signature(module_of(call)).labels
        @test first.(split.(labels, " (path")) ==
            ["ps.layer.θ", "ps.table[a \"b\") -> \$c]", "more[1]"]
        @test Irlens.arguments(call) == [X, 2X, 0.5]
        @test only(first(last(Irlens.learn(call)), 1)) == 2X
    end

    @testset "a broadcast is itself an argument" begin
        for call in ((@traced sin.(x)), (@traced x .+ x))
            @test call.paths == [[2]]
            @test startswith(only(Irlens.Signature(module_of(call)).labels), "x (path")
        end
    end

    @testset "options" begin
        call = @traced optimize = :after_enzyme no_nan = true raise = true sync = true sum(x)
        @test pipeline_of(call) == "--pipeline=reactant:after_enzyme{no_nan=true raise=true}"
        @test call.options.ignored == [:sync]
        @test Reactant.TRACED_WITH[] == (; raise=true)

        chosen = Reactant.CompileOptions(; excluded_passes=["a_b", "c_d"], inline=false, raise="cse")
        call = @traced no_nan = true compile_options = chosen timeout = 9 trust = true sum(x)
        pipeline = "--pipeline=reactant:all{raise={cse} excluded_passes=a_b,c_d}"
        @test call.options.flags == [pipeline, "--timeout=9", "--trust"]
        @test call.options.ignored == [:no_nan, :inline]
        @test Reactant.TRACED_WITH[] == (; raise="cse")

        call = @traced optimize = "cse" no_nan = true sum(x)
        @test (pipeline_of(call), call.options.ignored) == ("--pipeline=cse", [:no_nan])
        @test pipeline_of(@traced optimize = false sum(x)) == "--pipeline=reactant:none"
    end

    @testset "results are told from constants" begin
        mixed(x, s) = (0.5, sum(x), length(x), [1.0 2.0 3.0; 4.0 5.0 6.0], x .* s, s, x)
        layout, expected = Irlens.learn(@traced mixed(x, s))
        @test expected == [sum(X), 0.5X, X]
        @test layout.returned == Dict(
            [2] => Irlens.Result(1, ()),
            [5] => Irlens.Result(2, (2, 3)),
            [6] => Irlens.Argument(2),
            [7] => Irlens.Argument(1),
        )

        twice(x) = (total = sum(x); (total, total, sum(x)))
        @test occursin("two ways", why_not(@traced twice(x)))
        flat(x) = (reshape(sin.(x), 6), sin.(x)')
        @test last(Irlens.learn(@traced flat(x))) == [sin.(X), sin.(X), X]
    end

    @testset "plain Julia works on copies" begin
        seen = [0.0]
        change!(x, seen) = (x .= x .+ 1; x isa Array && (seen[1] += 1); nothing)
        @test last(Irlens.learn(@traced change!(x, seen))) == [X .+ 1]
        @test (Array(x), seen) == (X, [0.0])
    end

    @testset "and is left out where it cannot help" begin
        @test occursin("threw `No MLIR module", why_not(@traced cropped(Reactant.to_rarray(ones(5)))))
        noisy(x) = x .* rand()
        @test why_not(@traced noisy(x)) == "two runs of the call differ"
        @test occursin("plain=false", why_not(@traced plain = false sum(x)))
        other(x) = x isa Array ? Float32.(x) : sin.(x)
        @test occursin("types", why_not(@traced other(x)))
    end

    @testset "a change that only plain Julia could place is refused" begin
        step!(state) = (state.weight = sin.(state.weight); nothing)
        state = State(x, 1, "a")
        call = @traced plain = false step!(state)
        @test_throws "a new value at state.weight" Irlens.bare_layout(call, "why")
    end

    @testset "errors say what to do" begin
        withenv("PATH" => mktempdir()) do
            @test_throws "set ENV[\"IRLENS\"]" @irlens_check sum(x)
        end
        @test_throws "Reactant has no pipeline 'reactant:al'" @irlens_check optimize = :al sum(x)
        @test_throws "Reactant has no pipeline" @irlens optimize = :al sum(x)
        @test_throws "pass trust=true" @irlens_repair optimize = "lower-jit" sum(x)
        @test_throws "needs a call" @eval @irlens x
        @test_throws "is no option" @eval @irlens 1 sum(x)
        @test_throws "using Reactant" @eval module Bare
        using Irlens
        @irlens sum(x)
        end
    end
end
