# Nested values, taken apart in the order in which Reactant does it, and put together again.

"The steps from a value to a part of it: indices, keys, and the numbers of fields."
const Path = Vector{Any}

const Opaque = Union{
    Number,AbstractString,Symbol,Type,Module,Task,IO,BitArray,Core.TypeName,Core.MethodInstance
}

steps(::Opaque) = ()
steps(x::Array) = isbitstype(eltype(x)) ? () : [i for i in eachindex(x) if isassigned(x, i)]
steps(x::Dict) = collect(keys(x))
steps(x) = x isa DenseArray ? () : [i for i in 1:nfields(x) if isdefined(x, i)]

part(x::Union{Array,Dict}, step) = x[step]
part(x, step) = getfield(x, step)

follow(x, path) = foldl(part, path; init=x)

"""
Each part of `x` with its path, depth first. Parts for which `stop(part, path)` holds are not
entered, and nor is a mutable one a second time.
"""
function parts(stop, x)
    found, entered = Pair{Path,Any}[], Base.IdSet{Any}()
    function visit(@nospecialize(value), path)
        push!(found, path => value)
        (stop(value, path) || value in entered) && return
        ismutable(value) && push!(entered, value)
        for step in steps(value)
            visit(part(value, step), push!(copy(path), step))
        end
    end
    visit(x, Path())
    return found
end

"The parts of `x` for which `is_wanted` holds, with their paths."
leaves(is_wanted, x) = filter(is_wanted ∘ last, parts((value, _) -> is_wanted(value), x))

"`x` with `new[path]` at each of those paths. What holds none of them is shared with `x`."
function replaced(@nospecialize(x), new::AbstractDict, path=Path(), done=IdDict())
    haskey(new, path) && return new[path]
    haskey(done, x) && return done[x]
    ismutable(x) && (done[x] = x)
    own = steps(x)
    items = Any[replaced(part(x, step), new, push!(copy(path), step), done) for step in own]
    all(item === part(x, step) for (step, item) in zip(own, items)) && return x
    y = rebuilt(x, own, items)
    ismutable(x) && (done[x] = y)
    return y
end

rebuilt(::Tuple, _, items) = Tuple(items)
rebuilt(x::NamedTuple, _, items) = NamedTuple{keys(x)}(Tuple(items))
rebuilt(x::Array, _, items) = reshape(narrowed(items, eltype(x)), size(x))

function rebuilt(x::Dict, own, items)
    return Dict{keytype(x),eltype(narrowed(items, valtype(x)))}(zip(own, items))
end

"No constructor is called: a closure has none, and another type's may change its arguments."
function rebuilt(x, _, items)
    T = fitted(x, items)
    return ccall(:jl_new_structv, Any, (Any, Ptr{Any}, UInt32), T, items, length(items))
end

narrowed(items, T) = all(item -> item isa T, items) ? collect(T, items) : map(identity, items)

"The type of `x`, with the parameters that let it hold these fields."
function fitted(x, items)
    T = typeof(x)
    declared = Base.unwrap_unionall(T.name.wrapper)
    bound, elements = IdDict(), IdDict()
    for (field, item) in enumerate(items)
        item isa fieldtype(T, field) && continue
        bind!(bound, declared.types[field], typeof(item))
        item isa AbstractArray && (elements[eltype(getfield(x, field))] = eltype(item))
    end
    # As in Adjoint{T,S}, a parameter that no field has may be the type of a field's elements.
    follows_elements = x isa AbstractArray || any(v -> v.ub != Any, declared.parameters)
    parameters = map(collect(declared.parameters), collect(T.parameters)) do variable, old
        get(bound, variable, follows_elements ? get(elements, old, old) : old)
    end
    return isempty(parameters) ? T : T.name.wrapper{parameters...}
end

function bind!(bound, declared, actual)
    if declared isa TypeVar
        bound[declared] = actual
    elseif declared isa DataType && actual isa DataType && declared.name === actual.name
        foreach((d, a) -> bind!(bound, d, a), declared.parameters, actual.parameters)
    end
end

"How many steps of the path lead to the last container that can be changed; `nothing` for none."
function last_mutable(x, path)
    depth = findlast(n -> ismutable(follow(x, path[1:(n - 1)])), eachindex(path))
    return depth === nothing ? nothing : depth - 1
end

"Put `value` at the path, by changing the last mutable container on the way."
function store!(x, path, value)
    depth = last_mutable(x, path)
    holder, step = follow(x, path[1:depth]), path[depth + 1]
    new = replaced(part(holder, step), Dict(path[(depth + 2):end] => value))
    holder isa Union{Array,Dict} ? (holder[step] = new) : setfield!(holder, step, new)
end

"""
By path, all of `x` but the values at the paths `skipped`. A container stands as its kind and keys,
which tracing leaves as they are.
"""
function outline(x, skipped=Set{Path}())
    found = Dict{Path,Any}()
    for (path, value) in parts((_, path) -> path in skipped, x)
        path in skipped && continue
        own = steps(value)
        found[path] = isempty(own) ? snapshot(value) : (typeof(value).name, Set(own))
    end
    return found
end

snapshot(x::Union{Array,BitArray}) = (eltype(x), copy(x))
snapshot(x::Union{Number,AbstractString,Symbol,Type,Module}) = (typeof(x), x)
snapshot(x::DenseArray) = Any[x[i] for i in eachindex(x) if isassigned(x, i)]
snapshot(x) = isbits(x) ? x : typeof(x).name

"The path in Julia's words, such as `.layer.weight[2]`."
function spelled(x, path)
    return join(map(eachindex(path)) do depth
        holder, step = follow(x, path[1:(depth - 1)]), path[depth]
        holder isa Union{Array,Dict,Tuple} && return "[$(repr(step))]"
        return ".$(fieldname(typeof(holder), step))"
    end)
end
