const Broadcasted = Base.Broadcast.Broadcasted

numbers(items) = join(items, ", ")
signature(operands, results) = "($(numbers(map(tensor, operands)))) -> ($(numbers(results)))"
op(T, size, text, operands...) = traced(T, size, only(emit("$text : $(signature(operands, [tensor(T, size)]))")))

function constant(T, value, size=())
    literal = T <: Integer ? string(T(value)) : repr(Float64(value))
    return traced(T, size, only(emit("stablehlo.constant dense<$literal> : $(tensor(T, size))")))
end

for (f, name) in (:+ => "add", :- => "subtract", :* => "multiply", :/ => "divide")
    @eval begin
        function Base.$f(a::TracedRNumber{T}, b::TracedRNumber{T}) where {T}
            return op(T, (), "stablehlo.$($name) $(a.value), $(b.value)", a, b)
        end
        Base.$f(a::TracedRNumber{T}, b::Real) where {T} = $f(a, constant(T, b))
        Base.$f(a::Real, b::TracedRNumber{T}) where {T} = $f(constant(T, a), b)
    end
end
for (f, name) in (:tan => "tan", :sin => "sine", :exp => "exponential")
    @eval Base.$f(x::TracedRNumber{T}) where {T} = op(T, (), "stablehlo.$($name) $(x.value)", x)
end
Base.abs2(x::TracedRNumber) = x * x

function Base.permutedims(x::TracedRArray{T}, order) where {T}
    return op(T, size(x)[collect(order)], "stablehlo.transpose $(x.value), dims = [$(numbers(order .- 1))]", x)
end

function Base.:*(a::TracedRArray{T,2}, b::TracedRArray{T,2}) where {T}
    text = "stablehlo.dot_general $(a.value), $(b.value), contracting_dims = [1] x [0]"
    return op(T, (size(a, 1), size(b, 2)), text, a, b)
end

Base.sum(f, x::TracedRArray) = sum(f.(x))
function Base.sum(x::TracedRArray{T,N}) where {T,N}
    zero = constant(T, 0)
    text = "stablehlo.reduce($(x.value) init: $(zero.value)) applies stablehlo.add across dimensions = [$(numbers(0:(N - 1)))]"
    return op(T, (), text, x, zero)
end

struct Style <: Base.Broadcast.AbstractArrayStyle{Any} end
Base.BroadcastStyle(::Type{<:Traced}) = Style()

"A function of scalars, which `enzyme.batch` applies."
function Base.copy(whole::Broadcasted{Style})
    flat, shape = Base.Broadcast.flatten(whole), map(length, axes(whole))
    T = element(first(filter(x -> x isa Traced, collect(Any, flat.args))))
    operands = map(flat.args) do x
        x isa Real && return constant(T, x, shape)
        op(element(x), shape, "stablehlo.broadcast_in_dim $(x.value), dims = [$(numbers(0:(ndims(x) - 1)))]", x)
    end
    scalar = make_function(flat.f, operands, (;), "broadcast_scalar"; scalars=true)
    text = "enzyme.batch $(scalar.symbol)($(numbers(x.value for x in operands))) {batch_shape = array<i64: $(numbers(shape))>}"
    return op(element(scalar.result), shape, text, operands...)
end

function Base.copyto!(x::TracedRArray, whole::Broadcasted{Nothing})
    new = copy(convert(Broadcasted{Style}, whole))
    @assert tensor(new) == tensor(x)
    x.value = new.value
    return x
end

module Ops

using ..Reactant: Traced, backend, builder, constant, element, emit, numbers, op, signature, tensor, traced, ELEMENTS

function pad(x, value; low, high=zero(low))
    text = "stablehlo.pad $(x.value), $(value.value), low = $low, high = $high, interior = $(zero(low))"
    return op(element(x), size(x) .+ Tuple(low) .+ Tuple(high), text, x, value)
end

"Julia's shape is taken as MLIR's, every result is returned, and the functions join the module."
function hlo_call(code, args...; func_name="main")
    suffix = string(hash(code); base=16)
    functions = builder().functions
    @assert all(x -> x isa Traced, args) "hlo_call: all inputs to hlo_call should be reactant arrays or numbers"
    text = mktempdir() do folder
        write(joinpath(folder, "module.mlir"), code)
        backend("parse", folder)
    end
    for found in collect(eachmatch(r"func\.func (?:private )?@([\w.]+)", text))
        text = replace(text, Regex("@\\Q$(found[1])\\E(?![\\w.])") => "@$(found[1])_$suffix")
    end
    text = replace(text, r"func\.func (?:private )?@" => "func.func private @")
    body = join(split(strip(text), '\n')[2:(end - 1)], '\n')
    body in functions || push!(functions, body)

    head = match(Regex("@$(func_name)_$suffix\\((.*?)\\)(?: -> (.*?))?(?: attributes.*)? \\{\$", "m"), body)
    head === nothing && error("hlo_call: could not find function $func_name in the provided module")
    types(text) = [found.match for found in eachmatch(r"tensor<\w+>", something(text, ""))]
    @assert types(head[1]) == [tensor(x) for x in args] "hlo_call: expected $(types(head[1])), got $(map(tensor, args))"
    results = types(head[2])
    call = "func.call @$(func_name)_$suffix($(numbers(x.value for x in args))) : $(signature(args, results))"
    return Tuple(map(emit(call, length(results)), results) do name, type
        sizes..., T = split(type[8:(end - 1)], 'x')
        traced(findfirst(==(T), ELEMENTS), Tuple(parse.(Int, sizes)), name)
    end)
end

end
