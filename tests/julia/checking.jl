include("prelude.jl")

@testset "checking" begin
    x, v = Reactant.to_rarray(X), Reactant.to_rarray([1.0, 2.0, 3.0, 4.0, 5.0])

    @testset "what is wrong as traced shows against plain Julia" begin
        product(a) = a isa Array ? abs2.(a) * a : a * abs2.(a)
        a = Reactant.to_rarray(SQUARE)
        result, said = printing(() -> @irlens_check product(a))
        @test result.verdict == :fails
        @test occursin("no pass is guilty", said) && startswith(said, result.findings)
        Irlens.report(result, "bug")
        @test occursin("no pass is guilty", read("bug/issue.md", String))

        result, said = printing(() -> @irlens_check plain = false sync = true product(a))
        @test result.verdict == :holds
        for text in (said, repr(result))
            @test occursin("not followed: sync.", text) && occursin("plain=false", text)
        end
    end

    @testset "Reactant's options decide the verdict" begin
        @test occursin("pad_pad", (@irlens_check cropped(v)).findings)
        fewer = Reactant.CompileOptions(; excluded_passes=["pad_pad", "no_such_pattern"])
        @test (@irlens_check plain = false compile_options = fewer cropped(v)).verdict == :holds
        @test (@irlens_check optimize = false slope(x)).verdict != :holds
    end

    @testset "what was left out does not hold" begin
        doubled(a) = a isa Array ? error("only traced") : a .+ a
        result = @irlens_check doubled(v)
        @test result.verdict == :unknown && occursin("only traced", repr(result))
        @test (@irlens_check plain = false doubled(v)).verdict == :holds
        other = Reactant.CompileOptions(; inline=false)
        @test (@irlens_check plain = false compile_options = other doubled(v)).verdict == :unknown
    end

    @testset "the explorer" begin
        explorer, said = printing(() -> @irlens slope(x))
        @test isopen(explorer) && occursin(explorer.url, said)
        write(ARGS[1], repr(MIME"text/html"(), explorer))
        close(explorer)
        @test success(explorer.process)
    end
end
