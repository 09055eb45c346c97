function backend(words...)
    script = joinpath(@__DIR__, "..", "..", "..", "reactant_backend.py")
    return read(`$(ENV["STAND_IN_PYTHON"]) $script $words`, String)
end

const OF_EVERY_MACRO = (
    :optimize, :no_nan, :client, :raise, :raise_first, :transpose_propagate, :reshape_propagate,
    :donated_args, :compile_options,
)

function expanded(action, words, more...)
    options = map(words[1:(end - 1)]) do word
        @assert word.args[1] in (OF_EVERY_MACRO..., more...) "Invalid option name '$(word.args[1])'"
        Expr(:kw, word.args...)
    end
    call = words[end]
    Meta.isexpr(call, :call) || error("Invalid function call: $call")
    collected = Expr(:call, (args...; kwargs...) -> (args, kwargs), call.args[2:end]...)
    return esc(:($action($(call.args[1]), $collected...; $(options...))))
end

macro code_hlo(words...)
    return expanded(code_hlo, words, :debug)
end

macro compile(words...)
    return expanded(compile, words, :sync)
end

macro jit(words...)
    return expanded((f, args, kwargs; options...) -> compile(f, args, kwargs; options...)(args...), words, :sync)
end

struct TextualModule
    ir::String
end
Base.String(text::TextualModule) = text.ir
Base.show(io::IO, text::TextualModule) = printstyled(IOContext(io, :color => true), text.ir; color=:blue)

"The options of the last `@code_hlo`."
const TRACED_WITH = Ref{Any}()

function code_hlo(f, args, kwargs; optimize=true, debug=false, options...)
    @assert optimize === false && !haskey(options, :compile_options) "This would run the passes."
    TRACED_WITH[] = values(options)
    return TextualModule(first(trace_main(f, args, kwargs; debug)))
end

"What it gives runs on the arguments that it was compiled for, and no others."
function compile(f, args, kwargs; compile_options=missing, optimize=true, options...)
    chosen = coalesce(compile_options, CompileOptions(; optimization_passes=optimize, options...))
    text, main = trace_main(f, args, kwargs; debug=false)
    return function (again...)
        @assert again === args
        results = execute(text, main, chosen)
        made = IdDict(zip(main.kept, results))
        concrete(x) = haskey(made, x) ? made[x] : main.inputs[main.argument_of(x)].leaf
        for (x, path) in placed(Traced, main.traced_args)
            foldl(part, path; init=main.args).data = concrete(x).data
        end
        return mapped((x, _) -> concrete(x), Traced, main.result, ())
    end
end

function execute(text, main, options)
    return mktempdir() do folder
        write(joinpath(folder, "module.mlir"), text)
        for (n, input) in enumerate(main.inputs)
            write(joinpath(folder, "$n.argument"), input.leaf.data)
        end
        passes = options.optimization_passes
        passes = passes isa String ? passes : "reactant:$(passes isa Bool ? (passes ? :all : :none) : passes)"
        backend("run", folder, passes, options.excluded_passes...)
        return map(enumerate(main.kept)) do (n, x)
            data = read!(joinpath(folder, "$n.result"), Array{element(x)}(undef, size(x)))
            x isa TracedRNumber ? ConcreteRNumber(data[]) : ConcreteRArray(data)
        end
    end
end
