# `@irlens_repair`: a function that calls the repaired module.

struct Repaired
    call::Call
    text::String
    layout::Layout
    "What tracing built into the module: all but Reactant's arrays and numbers."
    constants::Dict{Path,Any}
    keywords::Dict{Path,Any}
end

"Reactant walks all that a function holds, so a repaired one holds only its number in this list."
const REPAIRED = Repaired[]

const FOR_JULIA = "for-julia.mlir"

function repair(call::Call)
    command = [words(call, "repair"); call.options.repair_flags; "--for-julia=$FOR_JULIA"]
    (; status, text) = ask(call.folder, command; answers=keys(VERDICTS))
    advice = "To report it, run `Irlens.report((@irlens_check f(x)), \"bug\")` on this call."
    VERDICTS[status] == :fails && throw(IrlensError(text * advice))
    print(text)
    foreach(println, notes(call.options))
    layout = try
        confirmed_layout(call)
    catch error
        error isa NoPlainResult || rethrow()
        bare = bare_layout(call, error.why)
        println(
            "The function gives the arrays alone: one, or a tuple. Plain Julia could not show ",
            "their structure, because $(error.why).",
        )
        bare
    end
    constants = outline(call.roots, traced_paths(call))
    keywords = outline(on_host(call.Reactant, call.kwargs))
    module_text = read(joinpath(call.folder, FOR_JULIA), String)
    push!(REPAIRED, Repaired(call, module_text, layout, constants, keywords))
    return in_place_of(call.f, length(REPAIRED))
end

"A wrong match of two results shows in their values, and so does a call that is wrong as traced."
function confirmed_layout(call::Call)
    layout, results = learn(call)
    # Of two pipelines, the later counts.
    command = [words(call, "check", FOR_JULIA); "--pipeline=none"; "--strict"]
    answer = ask(call.folder, [command; expecting(call, results)]; answers=keys(VERDICTS))
    VERDICTS[answer.status] == :fails && throw(
        IrlensError(
            "Plain Julia gives other values than the repaired module; @irlens_check shows them. " *
            "With plain=false, you get the module's arrays all the same.",
        ),
    )
    VERDICTS[answer.status] == :unknown &&
        throw(NoPlainResult("its values could not be compared with the repaired module's"))
    return layout
end

"It holds `f`, so that Reactant traces the arrays that `f` has captured."
function in_place_of(f, number)
    # `invokelatest` keeps Reactant from compiling all of the code below anew.
    repaired(args...; kwargs...) = Base.invokelatest(run_repaired, number, f, args, values(kwargs))
    return repaired
end

function run_repaired(number, @nospecialize(f), @nospecialize(args), @nospecialize(kwargs))
    repaired = REPAIRED[number]
    (; call, layout) = repaired
    roots = is_first_argument(call.f) ? (f, args...) : args
    require_same_call(repaired, roots, kwargs)
    given = Any[follow(roots, path) for path in call.paths]
    results = map(flip, call_module(repaired, given))

    for (argument, result) in layout.updates
        given[argument] .= results[result]
    end
    value(source::Argument) = given[source.number]
    function value(source::Result)
        result = results[source.number]
        return size(result) == source.size ? result : reshape(result, source.size)
    end
    for (path, source) in layout.stored
        follow(roots, path) === value(source) || store!(roots, path, value(source))
    end
    return replaced(layout.template, Dict(path => value(s) for (path, s) in layout.returned))
end

"Reactant reverses the axes of a module's arguments and results, and `hlo_call` does not."
flip(x) = x isa AbstractArray && ndims(x) > 1 ? permutedims(x, Tuple(ndims(x):-1:1)) : x

function call_module(repaired::Repaired, given)
    Reactant = repaired.call.Reactant
    try
        return Reactant.Ops.hlo_call(repaired.text, map(flip, given)...)
    catch error
        is_untraced(x) = is_concrete(Reactant, x) || x isa Union{Array,Real}
        (error isa InterruptException || !any(is_untraced, given)) && rethrow()
        throw(
            IrlensError(
                "Call a repaired function under `@jit` or `@compile`, with Reactant's arrays " *
                "and numbers where the repaired call had them. ($(first_line(error)))",
            ),
        )
    end
end

function require_same_call(repaired::Repaired, roots, kwargs)
    call = repaired.call
    refuse(what) = throw(IrlensError("$what Run @irlens_repair on this call too."))
    now = outline(roots, traced_paths(call))
    for path in sort!(collect(keys(repaired.constants)); by=length)
        isequal(get(now, path, missing), repaired.constants[path]) && continue
        isempty(path) && refuse("The call that was repaired has another number of arguments.")
        refuse("$(name_of(call, path)) is built into the repaired function, and differs here.")
    end
    isequal(outline(on_host(call.Reactant, kwargs)), repaired.keywords) ||
        refuse("The keyword arguments are built into the repaired function, and differ here.")

    firsts = IdDict{Any,Path}()
    for place in call.places
        old, new = place.value, follow(roots, place.path)
        differs(how) = refuse("$(name_of(call, place.path)) was repaired as $how.")
        is_alike = new isa (old isa Number ? Number : AbstractArray) && size(new) == size(old)
        is_alike || differs("$(summary(old)), but is $(summary(new)) here")
        follow(roots, place.first) === new ||
            differs("the very same value as $(name_of(call, place.first))")
        earliest = get!(firsts, new, place.path)
        new isa AbstractArray && earliest != place.first &&
            differs("another array than $(name_of(call, earliest))")
    end
end
