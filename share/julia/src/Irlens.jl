"""
Debug a call that Reactant.jl compiles, with the `irlens` command: see [`@irlens`](@ref),
[`@irlens_check`](@ref), [`@irlens_repair`](@ref) and [`Irlens.report`](@ref).

The command is `ENV["IRLENS"]`, or else `irlens` on the path. Each macro takes options before the
call, as `@jit` does:

- Reactant's own. Those that irlens cannot follow are named in a note.
- `plain=false`: do not run the call in plain Julia.
- `timeout=`, `trust=` and `engine=`, and for a repair `seconds=` and `max_steps=`, which are
  the command's options of those names.
"""
module Irlens

export @irlens, @irlens_check, @irlens_repair

include("command.jl")
include("values.jl")
include("signature.jl")
include("options.jl")
include("call.jl")
include("plain.jl")
include("layout.jl")
include("view.jl")
include("check.jl")
include("repair.jl")

"""
    explorer = @irlens f(x)

Open the explorer on this call, with these values. It runs beside Julia until `close(explorer)`,
until Julia ends, or until four newer ones are open. A script calls `wait(explorer)`.
In IJulia the result shows as the offline page.
"""
macro irlens(words...)
    return expand(explore, words, __module__, __source__)
end

"""
    result = @irlens_check f(x)

Print what is wrong with this call. `result.verdict` is `:holds`, `:fails` or `:unknown`, and
`result.findings` is the text.

The call also runs in plain Julia, on copies, and the compiled results must equal those.
The verdict is at best `:unknown` if they could not be compared, unless you give `plain=false`, or if
an option that changes the passes was not followed. `result.left_out` says which.
"""
macro irlens_check(words...)
    return expand(check, words, __module__, __source__)
end

"""
    g = @irlens_repair f(x)

Repair this call, so that `Reactant.@jit g(x)` gives what `f` returns. It throws if a fault stays, or
if plain Julia gives other values.

`g` takes new values for Reactant's arrays and numbers. Their sizes and all else, such as a plain
`Float64`, are built into it, and it refuses others. The structure of the result is learnt from
plain Julia. Where that fails, `g` gives the arrays: one, or a tuple.
"""
macro irlens_repair(words...)
    return expand(repair, words, __module__, __source__)
end

"Code that evaluates each part of the call once, and gives `action` the traced `Call`."
function expand(action, words, caller::Module, source::LineNumberNode)
    isdefined(caller, :Reactant) ||
        throw(IrlensError("Irlens needs Reactant where it is called: run `using Reactant` first."))
    isempty(words) && throw(IrlensError("Irlens needs a call, as in `@irlens f(x)`."))
    options = map(option_of, words[1:(end - 1)])
    (; callee, arguments, keywords) = parts_of(words[end])
    @gensym f kwargs raise

    variables = [gensym(:argument) for _ in arguments]
    is_splat = Meta.isexpr.(arguments, :...)
    values = [splat ? :(($argument,)) : argument for (argument, splat) in zip(arguments, is_splat)]
    passed = [splat ? :($variable...) : variable for (variable, splat) in zip(variables, is_splat)]
    names = [
        splat ? :($numbered($(string(argument.args[1])), $variable)...) : string(argument) for
        (argument, variable, splat) in zip(arguments, variables, is_splat)
    ]

    call = isempty(keywords) ? :($f($(passed...))) : :($f($(passed...); $kwargs...))
    # Tracing reads `raise`. Any other option would change what is printed.
    may_raise = any(option -> option.args[1] in (:raise, :compile_options), options)
    given = [:(optimize = false), :(debug = true), (may_raise ? [:(raise = $raise)] : [])...]
    code_hlo = Expr(:macrocall, :(Reactant.var"@code_hlo"), source, given..., call)
    bindings = [:($f = $callee), map((v, x) -> :($v = $x), variables, values)...]
    return esc(
        quote
            let $(bindings...), $kwargs = (; $(keywords...))
                $action($Call(
                    $raise -> $String($code_hlo),
                    Reactant,
                    $Options(Reactant, (; $(options...))),
                    $f,
                    ($(passed...),),
                    $kwargs,
                    [$(string(callee)), $(names...)],
                ))
            end
        end,
    )
end

numbered(name, items) = ["$name[$i]" for i in eachindex(items)]

function option_of(word)
    Meta.isexpr(word, :(=)) && word.args[1] isa Symbol && return Expr(:kw, word.args...)
    throw(IrlensError("`$word` is no option. Write them as `name=value`, before the call."))
end

function parts_of(call)
    if Meta.isexpr(call, :., 2) && Meta.isexpr(call.args[2], :tuple)
        callee, rest = :(Base.Broadcast.BroadcastFunction($(call.args[1]))), call.args[2].args
    elseif Meta.isexpr(call, :call)
        callee, rest = call.args[1], call.args[2:end]
        if callee isa Symbol && startswith(string(callee), '.') && callee != :..
            callee = :(Base.Broadcast.BroadcastFunction($(Symbol(string(callee)[2:end]))))
        end
    else
        throw(IrlensError("Irlens needs a call, as in `@irlens f(x)`, and not `$call`."))
    end
    arguments, keywords = [], []
    for part in rest
        if Meta.isexpr(part, :parameters)
            append!(keywords, part.args)
        else
            push!(Meta.isexpr(part, :kw) ? keywords : arguments, part)
        end
    end
    return (; callee, arguments, keywords)
end

end
