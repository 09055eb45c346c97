"A stand-in for `Enzyme.gradient`: an `enzyme.autodiff` under Reactant, and else dual numbers."
module Enzyme

using Reactant: Traced, constant, element, emit, make_function, mapped, numbers, placed, reversed, signature, tensor, traced

export Const, Reverse

struct ReverseMode end
const Reverse = ReverseMode()

struct Const{T}
    val::T
end

function gradient(::ReverseMode, f, args...)
    f = f isa Const ? f.val : f
    is_traced = !isempty(placed(Traced, args))
    slopes = (is_traced ? by_enzyme : by_duals)(f, map(x -> x isa Const ? x.val : x, args), map(x -> !(x isa Const), args))
    return map((x, slope) -> x isa Const ? nothing : slope, args, slopes)
end

"As `overload_autodiff`: the function returns its arguments too, and those have a seed of zero."
function by_enzyme(f, args, is_active)
    made = make_function(f, args, (;), "autodiff"; prefix=gensym("autodiffarg"))
    skipped = length(made.args) - length(args)
    varies = [input.path[2] > skipped && is_active[input.path[2] - skipped] for input in made.inputs]
    given = [reversed(input.leaf) for input in made.inputs]
    seeds = [constant(element(made.result), 1), (constant(element(x), 0, size(x)) for x in given[varies])...]
    activity = ["#enzyme<activity enzyme_$(v ? "active" : "const")>" for v in varies]
    operands, results = [given..., seeds...], [given..., given[varies]...]
    text =
        "enzyme.autodiff $(made.symbol)($(numbers(x.value for x in operands))) {activity = [$(numbers(activity))], " *
        "ret_activity = [$(numbers(["#enzyme<activity enzyme_activenoneed>"; activity]))]}"
    names = emit("$text : $(signature(operands, map(tensor, results)))", length(results))
    slopes = [reversed(traced(element(x), size(x), name)) for (x, name) in zip(results, names)]
    slope_of = IdDict(zip((input.leaf for input in made.inputs[varies]), slopes[(length(given) + 1):end]))
    return mapped((x, _) -> get(slope_of, x, x), Traced, args, ())
end

struct Dual{T} <: Real
    value::T
    slope::T
end
Dual{T}(x::Real) where {T} = Dual{T}(x, 0)
Dual{T}(x::Dual{T}) where {T} = x
Base.promote_rule(::Type{Dual{T}}, ::Type{<:Real}) where {T} = Dual{T}
Base.:+(a::Dual, b::Dual) = Dual(a.value + b.value, a.slope + b.slope)
Base.:-(a::Dual, b::Dual) = Dual(a.value - b.value, a.slope - b.slope)
Base.:*(a::Dual, b::Dual) = Dual(a.value * b.value, a.slope * b.value + a.value * b.slope)
Base.tan(x::Dual) = Dual(tan(x.value), x.slope / cos(x.value)^2)
Base.sin(x::Dual) = Dual(sin(x.value), x.slope * cos(x.value))

function by_duals(f, args, is_active)
    Leaf = Union{Array{<:AbstractFloat},AbstractFloat}
    function slope(at, index)
        seeded(x, path) = path == at ? Dual.(x, eltype(x).(LinearIndices(size(x)) .== index)) : x
        return f(mapped(seeded, Leaf, args, ())...).slope
    end
    return mapped(Leaf, args, ()) do x, path
        is_active[path[1]] || return x
        x isa Number ? slope(path, 1) : [slope(path, index) for index in LinearIndices(x)]
    end
end

end
