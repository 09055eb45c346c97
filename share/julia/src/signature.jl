# What the line of `@main` says about a module's arguments and results.

struct Tensor
    size::Dims  # in Julia's order
    element::String
end

struct Signature
    labels::Vector{String}
    arguments::Vector{Tensor}
    results::Vector{Tensor}
    "For each result, the number of the argument whose new value it is, or 0."
    aliases::Vector{Int}
end

const MAIN = r"^\s*func\.func (?:public )?@main\(.*$"m
const STRING = r"\"(?:[^\"\\]|\\.)*+\""
const TENSOR = r"tensor<((?:\d+x)*)(complex<\w+>|\w+)>"

function Signature(text::String)
    main = match(MAIN, text)
    main === nothing && throw(IrlensError("What `@code_hlo` printed has no function @main."))
    # A label may hold any text, so strings are set aside before the line is taken apart.
    strings = [found.match for found in eachmatch(STRING, main.match)]
    number = 0
    line = replace(main.match, STRING => _ -> "\"$(number += 1)\"")
    head, results = split(first(split(line, " attributes {")) * ") -> ", ") -> "; limit=2)
    arguments = split(head, r"%arg\d+: ")[2:end]
    labels = map(arguments) do argument
        place = match(r"loc\((?:\"(\d+)\"|(#\w+))", argument)
        place === nothing && return ""
        place[1] === nothing || return unquoted(strings[parse(Int, place[1])])
        defined = match(Regex("^$(place[2]) = loc\\(($(STRING.pattern))", "m"), text)
        return defined === nothing ? "" : unquoted(defined[1])
    end
    tensors = [Tensor(found) for found in eachmatch(TENSOR, results)]
    aliases = zeros(Int, length(tensors))
    for (number, argument) in enumerate(arguments)
        alias = match(r"tf\.aliasing_output = (\d+)", argument)
        alias === nothing || (aliases[parse(Int, alias[1]) + 1] = number)
    end
    return Signature(labels, [Tensor(match(TENSOR, a)) for a in arguments], tensors, aliases)
end

function Tensor(found::RegexMatch)
    return Tensor(Tuple(parse.(Int, reverse(split(found[1], 'x'; keepempty=false)))), found[2])
end

"MLIR writes each unusual byte as a backslash and two hex digits."
function unquoted(literal)
    escape(found) = length(found) == 3 ? String([parse(UInt8, found[2:3]; base=16)]) : found[2:end]
    return replace(chop(literal; head=1, tail=1), r"\\(?:[0-9A-F]{2}|.)" => escape)
end

function element_name(T::Type)
    T <: Bool && return "i1"
    T <: Integer && isbitstype(T) && return "$(T <: Signed ? "i" : "ui")$(8sizeof(T))"
    T <: Base.IEEEFloat && return "f$(8sizeof(T))"
    T <: Complex && return "complex<$(element_name(real(T)))>"
    return T isa DataType && nameof(T) == :BFloat16 ? "bf16" : ""
end

"The path of a label such as `arg4.val (path=(:args, 4, 1))`. It is read, and never evaluated."
function path_of(label, roots)
    found = match(r" \(path=(\(:args, .*\))\)$"s, label)
    found === nothing && throw(
        IrlensError("An argument of @main has no path. Irlens follows Reactant 0.2.280."),
    )
    path = Path()
    for step in Meta.parse(found[1]).args[2:end]
        holder = follow(roots, path)
        if holder isa Dict
            step = only(key for key in keys(holder) if isequal(Meta.parse(repr(key)), step))
        elseif step isa QuoteNode
            step = Base.fieldindex(typeof(holder), step.value)
        end
        push!(path, step)
    end
    return path
end

"The module with `names[n]` in place of `argN` in the labels of @main."
function with_names(text, names)
    function rename(start)
        name = names[parse(Int, start[9:end])]
        return length(name) <= 40 && !occursin(r"[\"\\\p{C}]", name) ? "loc(\"$name" : start
    end
    return replace(text, MAIN => line -> replace(line, r"loc\(\"arg\d+" => rename); count=1)
end
