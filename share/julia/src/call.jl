# A call that Reactant has traced, with its module and values in a folder for the command.

"Where the call had an array or number of Reactant's. The user may have changed that since."
struct Place
    path::Path
    "On the host."
    value::Any
    "The first place of the very same array or number."
    first::Path
    "Which argument of the module it is, or 0."
    argument::Int
end

struct Call
    Reactant::Module
    options::Options
    f::Any
    "What Reactant's paths start from: the arguments, after `f` if that holds any data."
    roots::Tuple
    names::Vector{String}
    kwargs::NamedTuple
    signature::Signature
    "Where each argument of the module is among the roots."
    paths::Vector{Path}
    places::Vector{Place}
    folder::String
    file::String
end

"`names` are those of `f` and of its arguments. `trace(raise)` gives the module."
function Call(trace, Reactant, options, f, args, kwargs, names)
    executable()  # before the tracing, which can take minutes
    title = f isa Function ? replace(string(nameof(f)), r"\W" => "") : ""
    file = occursin(r"^\pL", title) ? "$title.mlir" : "call.mlir"
    roots, names = is_first_argument(f) ? ((f, args...), names) : (args, names[2:end])
    values = host_values(Reactant, roots)
    text = trace(options.raise)
    signature = Signature(text)
    paths = Path[path_of(label, roots) for label in signature.labels]

    folder = mktempdir(; prefix="irlens-")
    write(joinpath(folder, file), with_names(text, names))
    places = places_of(roots, values, paths)
    call = Call(Reactant, options, f, roots, names, kwargs, signature, paths, places, folder, file)
    save_arrays(joinpath(folder, "args"), arguments(call))
    return call
end

function places_of(roots, values, paths)
    numbers = IdDict{Any,Int}(follow(roots, path) => n for (n, path) in enumerate(paths))
    firsts = IdDict{Any,Path}()
    return map(values) do (path, value)
        leaf = follow(roots, path)
        return Place(path, value, get!(firsts, leaf, path), get(numbers, leaf, 0))
    end
end

is_first_argument(f) = sizeof(typeof(f)) != 0 || f isa Base.Broadcast.BroadcastFunction

is_concrete(Reactant, x) = x isa Reactant.ConcreteRArray || x isa Reactant.ConcreteRNumber

"An array that has two places is copied once."
function host_values(Reactant, x)
    copies = IdDict()
    to_host(leaf) = leaf isa AbstractArray ? host_array(leaf) : host_number(leaf)
    found = leaves(value -> is_concrete(Reactant, value), x)
    return Pair{Path,Any}[path => get!(() -> to_host(leaf), copies, leaf) for (path, leaf) in found]
end

"For an array that Reactant has padded, `Array` gives a view."
host_array(array) = convert(Array, Array(array))
host_number(number) = convert(first(typeof(number).parameters), number)

on_host(Reactant, x) = replaced(x, Dict(host_values(Reactant, x)))

"The module's arguments, on the host."
function arguments(call::Call)
    values = Dict{Int,Any}(place.argument => place.value for place in call.places)
    return Any[values[number] for number in eachindex(call.paths)]
end

traced_paths(call::Call) = Set{Path}(place.path for place in call.places)

function name_of(call::Call, path)
    return call.names[first(path)] * spelled(call.roots[first(path)], path[2:end])
end

"The words for a command that reads this call."
function words(call::Call, command, file=call.file)
    return [command; file; call.options.flags; isempty(call.paths) ? [] : "--args=args"]
end
