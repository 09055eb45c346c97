# Which result of the module goes where.
#
# Reactant returns the traced leaves of the result, depth first, and then those of the arguments
# that are not among them. It drops a number that is still an argument. Plain Julia gives the same
# structure, but does not tell a traced leaf from a constant, so the two are matched by type.

"A result of the module, with the size that Julia gives it."
struct Result
    number::Int
    size::Dims
end

"An argument of the module, after any change in place."
struct Argument
    number::Int
end

const Source = Union{Result,Argument}

struct Layout
    "The structure of what the call returns, and its constants."
    template::Any
    returned::Dict{Path,Source}
    "What the call puts into mutable containers among its arguments."
    stored::Dict{Path,Source}
    "For each array among the arguments, the result that is its new value."
    updates::Dict{Int,Int}
end

"An array or number that the plain call left, and that may be a result of the module."
Base.@kwdef mutable struct Leaf
    value::Any
    "Its value in a run on other arguments."
    nudged::Any
    "The argument of the module that it is, or 0."
    argument::Int = 0
    "An earlier number that it equals in both runs, and so may be."
    twin::Union{Leaf,Nothing} = nothing
    "Whether it must be a result, since nothing else could give it."
    is_needed::Bool = false
    returned::Vector{Path} = Path[]
    stored::Vector{Path} = Path[]
    result::Int = 0
end

is_numeric(x) = x isa Number || x isa Union{Array,BitArray} && eltype(x) <: Number

"The layout, and the value that plain Julia has for each result. It throws `NoPlainResult`."
function learn(call::Call)
    run = steady_run(call)
    found = leaves_of(call, run)
    matches = matchings(found, call.signature)
    if length(matches) != 1
        isempty(matches) && throw(NoPlainResult("its results have other types than the module's"))
        throw(NoPlainResult("its results fit the module's in two ways"))
    end
    foreach(((result, leaf),) -> leaf.result = result, enumerate(only(matches)))

    layout = Layout(run.result, Dict(), Dict(), Dict())
    for leaf in found
        is_updated = leaf.argument != 0 && leaf.result != 0 && !(leaf.value isa Number)
        is_updated && (layout.updates[leaf.argument] = leaf.result)
        source = source_of(leaf)
        source === nothing && continue
        foreach(path -> layout.returned[path] = source, leaf.returned)
        foreach(path -> layout.stored[path] = source, leaf.stored)
    end
    expected = map(only(matches), call.signature.results) do leaf, tensor
        leaf.value isa Number ? leaf.value : reshape(leaf.value, tensor.size)
    end
    return layout, expected
end

function source_of(leaf::Leaf)
    is_new_number = leaf.value isa Number && leaf.result != 0
    leaf.argument != 0 && !is_new_number && return Argument(leaf.argument)
    leaf.result != 0 && return Result(leaf.result, size(leaf.value))
    return leaf.twin === nothing ? nothing : source_of(leaf.twin)
end

"In Reactant's order."
function leaves_of(call::Call, run::PlainRun)
    returned = leaves(is_numeric, run.result)
    other, before = nudged_run(call, last.(returned)), arguments(call)
    found, arrays, numbers = Leaf[], IdDict{Any,Leaf}(), Dict{Int,Leaf}()

    function leaf_for(value, nudged, own_argument=0)
        varies = !isequal(value, nudged)
        if !(value isa Number)
            return get!(arrays, value) do
                argument = something(findfirst(x -> x === value, run.arguments), 0)
                is_needed = argument == 0 ? varies : !isequal(value, before[argument])
                return last(push!(found, Leaf(; value, nudged, argument, is_needed)))
            end
        end
        argument = findfirst(eachindex(before)) do n
            is_same = value === before[n] && (other === nothing || nudged === other.arguments[n])
            return is_same && (n == own_argument || varies && other !== nothing)
        end
        argument === nothing || return get!(numbers, argument) do
            return last(push!(found, Leaf(; value, nudged, argument)))
        end
        at = findfirst(leaf -> leaf.value === value && leaf.nudged === nudged, found)
        twin = at !== nothing && varies && other !== nothing ? found[at] : nothing
        is_needed = twin === nothing && (varies || own_argument != 0)
        return last(push!(found, Leaf(; value, nudged, twin, is_needed)))
    end

    # Without a second run, everything is taken to vary.
    in_other = Dict(other === nothing ? [] : leaves(is_numeric, other.result))
    for (path, value) in returned
        push!(leaf_for(value, get(in_other, path, missing)).returned, path)
    end
    for (; path, argument) in call.places
        value, nudged = left_at(run, path), other === nothing ? missing : left_at(other, path)
        is_numeric(value) || throw(NoPlainResult("it takes $(name_of(call, path)) away"))
        leaf = leaf_for(value, nudged, argument)
        last_mutable(call.roots, path) === nothing || push!(leaf.stored, path)
    end
    return found
end

function left_at(run::PlainRun, path)
    has_step(holder, step) = step in steps(holder)
    reach(holder, step) = has_step(holder, step) ? part(holder, step) : nothing
    return foldl(reach, path; init=run.roots)
end

"Up to two ways to pick a leaf for each result, in order, that leave out none that is needed."
function matchings(found::Vector{Leaf}, signature::Signature)
    # ways[n + 1] holds those for the first n results, among the leaves seen so far.
    ways = [n == 0 ? [Leaf[]] : Vector{Leaf}[] for n in 0:length(signature.results)]
    for leaf in found, n in length(signature.results):-1:0
        leaf.is_needed && empty!(ways[n + 1])
        if n > 0 && !isempty(ways[n]) && fits(leaf, signature, n)
            ways[n + 1] = first([ways[n + 1]; [[way; leaf] for way in ways[n]]], 2)
        end
    end
    return last(ways)
end

function fits(leaf::Leaf, signature::Signature, result)
    tensor, alias = signature.results[result], signature.aliases[result]
    (alias != 0 || leaf.argument != 0 && leaf.argument in signature.aliases) &&
        leaf.argument != alias && return false
    element_name(eltype(leaf.value)) == tensor.element || return false
    size(leaf.value) == tensor.size && return true
    # Traced, `reshape` only wraps the array, which the module returns with its old size.
    is_array = !(leaf.value isa Number || isempty(tensor.size))
    is_transposed = size(leaf.value) == reverse(tensor.size)
    return is_array && !is_transposed && length(leaf.value) == prod(tensor.size)
end

"From the module alone: its results, less the arguments at their end."
function bare_layout(call::Call, why)
    (; results, aliases) = call.signature
    count = length(results)
    while count > 0 && aliases[count] != 0
        count < length(results) && aliases[count] > aliases[count + 1] && break
        count -= 1
    end
    for (number, path) in enumerate(call.paths)
        (number in aliases || last_mutable(call.roots, path) === nothing) && continue
        # It is no result any more, unless it is a number that stayed as it was.
        tensor = call.signature.arguments[number]
        isempty(tensor.size) && tensor ∉ results[aliases .== 0] && continue
        throw(
            IrlensError(
                "The call may put a new value at $(name_of(call, path)), and only plain Julia " *
                "can show which, but $why. Return the new value, or change an array in place.",
            ),
        )
    end
    sources = [aliases[n] == 0 ? Result(n, results[n].size) : Argument(aliases[n]) for n in 1:count]
    paths = count == 1 ? [Path()] : [Any[n] for n in 1:count]
    template = count == 0 ? nothing : ntuple(_ -> nothing, count)
    is_array(number) = number != 0 && follow(call.roots, call.paths[number]) isa AbstractArray
    updates = Dict(alias => n for (n, alias) in enumerate(aliases) if is_array(alias))
    return Layout(template, Dict(zip(paths, sources)), Dict(), updates)
end
