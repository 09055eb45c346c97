# From a macro's options to the command's.

"The fields of Reactant's `CompileOptions` that a pipeline such as `reactant:all{...}` takes."
const FOLLOWED = (
    :raise,
    :raise_first,
    :no_nan,
    :all_finite,
    :transpose_propagate,
    :reshape_propagate,
    :disable_scatter_gather_optimization_passes,
    :disable_pad_optimization_passes,
    :disable_structured_tensors_detection_passes,
    :excluded_passes,
)
"Those of Reactant's that say how and where the compiled code is called, and change no pass."
const CHANGE_NO_PASS = (:sync, :donated_args, :assert_nonallocating, :client)
const FOR_ANY_COMMAND = (:timeout, :trust, :engine)
const FOR_A_REPAIR = (:seconds, :max_steps)

struct Options
    flags::Vector{String}
    repair_flags::Vector{String}
    raise::Union{Bool,String}
    plain::Bool
    "The names of those that have no effect here."
    ignored::Vector{Symbol}
    "Whether one of those may make Reactant run other passes than irlens does."
    changes_passes::Bool
end

function Options(Reactant, given::NamedTuple)
    own = (:plain, FOR_ANY_COMMAND..., FOR_A_REPAIR...)
    theirs, ignored = [key => value for (key, value) in pairs(given) if key ∉ own], Symbol[]
    if get(given, :compile_options, missing) !== missing
        # Reactant then ignores the macro's other options too.
        ignored = [key for (key, _) in theirs if key != :compile_options]
        theirs = changed(given.compile_options, Reactant.CompileOptions())
    end
    is_passes(key) = key in (:optimize, :optimization_passes)
    passes = something([value for (key, value) in theirs if is_passes(key)]..., true)
    followed = passes isa AbstractString ? [] : filter(in(FOLLOWED) ∘ first, theirs)
    append!(ignored, (key for key in first.(theirs) if !is_passes(key) && key ∉ first.(followed)))
    is_known(key) = is_passes(key) || key in FOLLOWED || key in CHANGE_NO_PASS
    return Options(
        ["--pipeline=$(pipeline_of(passes, followed))"; flags(given, FOR_ANY_COMMAND)],
        flags(given, FOR_A_REPAIR),
        get(Dict(theirs), :raise, false),
        get(given, :plain, true),
        ignored,
        !all(is_known ∘ first, theirs),
    )
end

function changed(options, defaults)
    fields = [key => getfield(options, key) for key in fieldnames(typeof(options))]
    return [key => value for (key, value) in fields if !isequal(value, getfield(defaults, key))]
end

pipeline_of(passes::AbstractString, _) = isempty(passes) ? "reactant:none" : passes
pipeline_of(passes::Bool, followed) = pipeline_of(passes ? :all : :none, followed)

function pipeline_of(name::Symbol, followed)
    spell(value) = value isa Vector ? join(value, ',') : value isa String ? "{$value}" : value
    words = join(("$key=$(spell(value))" for (key, value) in followed), ' ')
    return isempty(words) ? "reactant:$name" : "reactant:$name{$words}"
end

function flags(given, keys)
    found = String[]
    for (key, value) in pairs(given)
        key in keys && value !== false && value !== nothing || continue
        # The command runs in a folder of its own.
        key == :engine && isfile(string(value)) && (value = abspath(value))
        flag = "--" * replace(string(key), '_' => '-')
        push!(found, value === true ? flag : "$flag=$value")
    end
    return found
end

function notes(options::Options)
    isempty(options.ignored) && return String[]
    return ["These options were not followed: $(join(options.ignored, ", "))."]
end
