# `@irlens_check`, and the bug report.

struct Checked
    verdict::Symbol
    findings::String
    "Sentences on what the check did not follow or compare."
    left_out::Vector{String}
    call::Call
end

const VERDICTS = Dict(0 => :holds, 1 => :fails, 3 => :unknown)

function check(call::Call)
    left_out, expect = notes(call.options), String[]
    is_whole = !call.options.changes_passes
    try
        expect = expecting(call, last(learn(call)))
    catch error
        error isa NoPlainResult || rethrow()
        push!(left_out, "It was not compared with plain Julia, because $(error.why).")
        if call.options.plain
            is_whole = false
            push!(left_out, "With plain=false, the verdict is on the passes alone.")
        end
    end
    # Reactant has older names for some ops than irlens's Enzyme, which the user cannot help.
    command = [words(call, "check"); "--strict"; "--hide=syntax-upgrade"; expect]
    (; status, text) = ask(call.folder, command; answers=keys(VERDICTS))
    print(text)
    foreach(println, left_out)
    isempty(expect) || print("Expected results are plain Julia's. ")
    println("The passes ran in irlens's Enzyme, not in your Reactant.")
    verdict = VERDICTS[status] == :holds && !is_whole ? :unknown : VERDICTS[status]
    return Checked(verdict, text, left_out, call)
end

"The command's option for these results."
function expecting(call::Call, results)
    isempty(results) && return String[]
    save_arrays(joinpath(call.folder, "expected"), results)
    return ["--expect=expected"]
end

function Base.show(io::IO, checked::Checked)
    return join(io, ["The verdict is $(repr(checked.verdict))."; checked.left_out], ' ')
end

"""
    Irlens.report(result, "bug"; overwrite=false, keep_paths=false)

Write a bug report on the first error of a call, into a new folder or a file that ends in .zip.
`result` is what `@irlens_check` or `@irlens` gave.
"""
function report(result::Union{Checked,Explorer}, path; overwrite=false, keep_paths=false)
    switches = flags((; overwrite, keep_paths), (:overwrite, :keep_paths))
    command = [words(result.call, "report"); "--output=$(abspath(path))"; switches]
    isdir(joinpath(result.call.folder, "expected")) && push!(command, "--expect=expected")
    print(ask(result.call.folder, command).text)
    return nothing
end
