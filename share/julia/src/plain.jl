# The call in plain Julia, on copies of its values.

"There is nothing to learn from plain Julia, and why."
struct NoPlainResult <: Exception
    why::String
end

struct PlainRun
    "The module's arguments as they were given. An array is the very one that the call got."
    arguments::Vector{Any}
    result::Any
    "After the call."
    roots::Tuple
end

"`change(number, value)` gives the value for an argument of the module."
function run_plainly(call::Call, change=(_, value) -> value)
    changed = Any[change(number, value) for (number, value) in enumerate(arguments(call))]
    new = Dict{Path,Any}(p.path => get(changed, p.argument, p.value) for p in call.places)
    roots, kwargs = deepcopy((replaced(call.roots, new), on_host(call.Reactant, call.kwargs)))
    given = Any[follow(roots, path) for path in call.paths]
    f, args... = is_first_argument(call.f) ? roots : (call.f, roots...)
    result = Base.invokelatest(f, args...; kwargs...)
    return PlainRun(given, on_host(call.Reactant, result), roots)
end

"Throws `NoPlainResult` unless two runs end alike."
function steady_run(call::Call)
    call.options.plain || throw(NoPlainResult("it was turned off with plain=false"))
    one, other = try
        run_plainly(call), run_plainly(call)
    catch error
        error isa InterruptException && rethrow()
        throw(NoPlainResult("the call threw `$(first_line(error))`"))
    end
    isequal(outline((one.result, one.roots)), outline((other.result, other.roots))) && return one
    throw(NoPlainResult("two runs of the call differ"))
end

first_line(error) = first(first(split(sprint(showerror, error), '\n')), 200)

"""
A run on slightly other values, which shows what depends on them; `nothing` if that throws.
An integer may be an index, so it changes only if it is among `returned`.
"""
function nudged_run(call::Call, returned)
    function nudge(number, value)
        T = eltype(value)
        if T <: Integer
            value isa Number && any(x -> x === value, returned) || return value
            return T <: Bool ? !value : value + one(T)
        end
        factor = 1 - (1 + number % 31) / 512
        return value isa Number && iszero(value) ? T(1 - factor) : value * T(factor)
    end
    try
        return run_plainly(call, nudge)
    catch error
        error isa InterruptException && rethrow()
        return nothing
    end
end
