mutable struct ConcreteRArray{T,N,D} <: DenseArray{T,N}
    data::Array{T,N}
end
ConcreteRArray(data::Array{T,N}) where {T,N} = ConcreteRArray{T,N,1}(copy(data))
Base.size(x::ConcreteRArray) = size(x.data)
Base.Array(x::ConcreteRArray) = copy(x.data)

mutable struct ConcreteRNumber{T,D} <: Number
    data::T
    ConcreteRNumber(data::T) where {T<:Number} = new{T,1}(data)
end
Base.convert(::Type{T}, x::ConcreteRNumber) where {T<:Number} = T >: typeof(x) ? x : T(x.data)

mutable struct TracedRNumber{T} <: Number
    value::String
end

mutable struct TracedRArray{T,N} <: DenseArray{TracedRNumber{T},N}
    value::String
    size::Dims{N}
end
Base.size(x::TracedRArray) = x.size

Base.getindex(::Union{ConcreteRArray,TracedRArray}, _...) = error("Scalar indexing is disallowed.")

const Concrete = Union{ConcreteRArray,ConcreteRNumber}
const Traced = Union{TracedRArray,TracedRNumber}

element(::Union{ConcreteRArray{T},ConcreteRNumber{T},TracedRArray{T},TracedRNumber{T}}) where {T} = T
traced(T, size, value) = isempty(size) ? TracedRNumber{T}(value) : TracedRArray{T,length(size)}(value, size)

const ELEMENTS = Dict(Float32 => "f32", Float64 => "f64", Int64 => "i64", Int32 => "i32", Bool => "i1")
tensor(T, size) = "tensor<$(join("$(n)x" for n in size))$(ELEMENTS[T])>"
tensor(x) = tensor(element(x), size(x))

Base.@kwdef struct CompileOptions
    optimization_passes::Union{Bool,Symbol,String} = :all
    no_nan::Bool = false
    all_finite::Bool = false
    inline::Bool = true
    transpose_propagate::Symbol = :up
    reshape_propagate::Symbol = :up
    raise::Union{Bool,String} = false
    raise_first::Bool = false
    sync::Bool = false
    xla_debug_options::NamedTuple = (;)
    disable_scatter_gather_optimization_passes::Bool = false
    disable_pad_optimization_passes::Bool = false
    disable_structured_tensors_detection_passes::Bool = true
    excluded_passes::Vector{String} = String[]
end

"`x` with `f(leaf, path)` in the place of each leaf of type `Leaf`, depth first."
function mapped(f, Leaf, x, path, seen=IdDict())
    x isa Leaf && return f(x, path)
    x isa Union{Number,Symbol,String,Type,Module} && return x
    haskey(seen, x) && return seen[x]
    inner(item, step) = mapped(f, Leaf, item, (path..., step), seen)
    old = x isa Dict ? collect(values(x)) : x isa Array ? x : [getfield(x, i) for i in 1:nfields(x)]
    x isa Array && isbitstype(eltype(x)) && return x
    new = Any[inner(item, step) for (item, step) in zip(old, x isa Dict ? keys(x) : 1:length(old))]
    y = all(splat(===), zip(old, new)) ? x : remade(x, old, new)
    ismutable(x) && (seen[x] = y)
    return y
end

remade(::Tuple, _, new) = Tuple(new)
remade(x::NamedTuple, _, new) = NamedTuple{keys(x)}(new)
remade(x::Array, _, new) = reshape(map(identity, new), size(x))
remade(x::Dict, _, new) = Dict(keys(x) .=> map(identity, new))
function remade(x, old, new)
    swaps = Dict(typeof.(old) .=> typeof.(new))
    x isa AbstractArray && (swaps[eltype(x)] = eltype(first(new)))
    T = typeof(x)
    parameters = [get(swaps, parameter, parameter) for parameter in T.parameters]
    made = isempty(parameters) ? T : T.name.wrapper{parameters...}
    return ccall(:jl_new_structv, Any, (Any, Ptr{Any}, UInt32), made, new, length(new))
end

"Each leaf with its path; one that has two places comes twice."
function placed(Leaf, x, path=())
    found = []
    mapped((leaf, at) -> (push!(found, leaf => at); leaf), Leaf, x, path)
    return found
end

distinct(Leaf, x) = unique(objectid, first.(placed(Leaf, x)))

part(x::Union{Array,Dict}, step) = x[step]
part(x, step) = getfield(x, step)

function to_rarray(x; track_numbers=Union{})
    wrap(leaf, _) = leaf isa Array ? ConcreteRArray(leaf) : ConcreteRNumber(leaf)
    return mapped(wrap, Union{Array{<:Real},track_numbers}, x, ())
end
