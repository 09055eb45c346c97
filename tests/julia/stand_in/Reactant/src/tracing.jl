Base.@kwdef mutable struct Builder
    functions::Vector{String} = []
    bodies::Vector{Vector{String}} = []
    count::Int = 0
    debug::Bool
end

const BUILDER = Ref{Union{Builder,Nothing}}(nothing)
builder() = BUILDER[] === nothing ? error("No MLIR module is active") : BUILDER[]

escaped(text) = join(b in 0x20:0x7e && b ∉ b"\"\\" ? Char(b) : "\\" * uppercase(string(b; base=16, pad=2)) for b in codeunits(text))

"Each frame is at the line where its method is defined."
function location()
    builder().debug || return ""
    frames = filter(frame -> frame.linfo isa Union{Core.MethodInstance,Core.CodeInstance} || frame.inlined, stacktrace())
    frames = frames[2:(findfirst(frame -> frame.func == :trace_main, frames) - 1)]
    function place(frame)
        instance = frame.linfo isa Core.CodeInstance ? frame.linfo.def : frame.linfo
        line = instance isa Core.MethodInstance ? instance.def.line : frame.line
        return "\"$(escaped(string(frame.func)))\"(\"$(escaped(string(frame.file)))\":$(max(line, 0)):0)"
    end
    return " loc($(foldr((inner, outer) -> "callsite($inner at $outer)", map(place, frames))))"
end

"The names of the op's results."
function emit(op, count=1)
    name = "%$(builder().count += 1)"
    push!(last(builder().bodies), "    $name$(count == 1 ? "" : ":$count") = $op$(location())")
    return count == 1 ? [name] : ["$name#$(n - 1)" for n in 1:count]
end

"Also a vector's one axis is reversed, by an op that does nothing."
reversed(x) = x isa TracedRNumber ? TracedRNumber{element(x)}(x.value) : permutedims(x, ndims(x):-1:1)

function label(args, path)
    text, value = "arg$(path[2])", args[path[2]]
    for step in path[3:end]
        text *= value isa Union{Array,Dict} ? "[$step]" : ".$(fieldname(typeof(value), step))"
        value = part(value, step)
    end
    return "$text (path=$path)"
end

"As `make_mlir_fn`. `Leaf` is the type of the values that become the function's arguments."
function make_function(f, args, kwargs, name; Leaf=Traced, prefix=:args, scalars=false)
    if !scalars && (sizeof(typeof(f)) != 0 || f isa Base.Broadcast.BroadcastFunction)
        f, args = (g, xs...; kwargs...) -> g(xs...; kwargs...), (f, args...)
    end
    push!(builder().bodies, String[])
    tracers, inputs = IdDict(), []
    traced_args = mapped(Leaf, args, (prefix,)) do leaf, path
        get!(tracers, leaf) do
            raw = traced(element(leaf), scalars ? () : reverse(size(leaf)), "%arg$(length(inputs))")
            last(push!(inputs, (; leaf, path, raw, tracer=reversed(raw)))).tracer
        end
    end
    result = f(traced_args...; kwargs...)
    outputs = distinct(Traced, scalars ? result : (result, traced_args))

    is_main = name == "main"
    argument_of(x) = findfirst(input -> input.raw.value == x.value, inputs)
    # A number that is still an argument is dropped from the results.
    kept = is_main ? filter(isnothing ∘ argument_of, outputs) : outputs
    values = map(reversed, kept)
    heads = map(inputs) do input
        at = findfirst(x -> x === input.tracer, kept)
        alias = is_main && at !== nothing ? " {tf.aliasing_output = $(at - 1) : i32}" : ""
        place = builder().debug ? " loc(\"$(escaped(label(args, input.path)))\")" : ""
        return "$(input.raw.value): $(tensor(input.raw))$alias$place"
    end
    types = join(map(tensor, values), ", ")
    symbol = is_main ? "@main" : "@\"$(escaped(name))_$(length(builder().functions))\""
    arrow = isempty(values) ? "" : length(values) == 1 ? " -> $types" : " -> ($types)"
    lines = [
        "  func.func $(is_main ? "" : "private ")$symbol($(join(heads, ", ")))$arrow {"
        pop!(builder().bodies)
        "    return $(join((x.value for x in values), ", "))$(isempty(values) ? "" : " : $types")"
        "  }"
    ]
    push!(builder().functions, join(lines, '\n'))
    return (; symbol, args, traced_args, inputs, result, kept, argument_of)
end

@noinline function trace_main(f, args, kwargs; debug)
    BUILDER[] = Builder(; debug)
    try
        main = make_function(f, args, kwargs, "main"; Leaf=Concrete)
        head = "module @reactant_f attributes {mhlo.num_partitions = 1 : i64, mhlo.num_replicas = 1 : i64} {"
        return join([head; builder().functions; "}\n"], '\n'), main
    finally
        BUILDER[] = nothing
    end
end
