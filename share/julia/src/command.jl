# Running the `irlens` command, and the files that it reads.

struct IrlensError <: Exception
    msg::String
end

Base.showerror(io::IO, error::IrlensError) = print(io, "IrlensError: ", error.msg)

function executable()
    name = get(ENV, "IRLENS", "irlens")
    found = Sys.which(name)
    found === nothing && throw(
        IrlensError(
            "The command `$name` was not found on the PATH. Install irlens with pip, and start " *
            "Julia from that environment, or set ENV[\"IRLENS\"] to the command's full path.",
        ),
    )
    return abspath(found)
end

irlens(folder, words) = Cmd(`$(executable()) $words`; dir=folder)

"Its exit status and output. A status that is not among `answers` is an error."
function ask(folder, words; answers=(0,))
    output, complaints = IOBuffer(), IOBuffer()
    command = pipeline(irlens(folder, words); stdin=devnull, stdout=output, stderr=complaints)
    process = run(command; wait=false)
    try
        wait(process)
    finally
        kill(process, Base.SIGINT)  # if the wait was interrupted
    end
    text, notes = String(take!(output)), String(take!(complaints))
    # Python also exits with 1 when it fails, and then has printed no answer.
    is_answer = process.exitcode in answers && (process.exitcode == 0 || !isempty(text))
    process.termsignal == 0 && is_answer || throw(failure(process, words, text * notes))
    return (; status=process.exitcode, text=text * notes)
end

function failure(process, words, said)
    why = strip(replace(said, r"^irlens: "m => "", "trust=True or --trust" => "trust=true"))
    if process.termsignal != 0
        why = strip("Signal $(process.termsignal) ended it, perhaps for lack of memory.\n$why")
    elseif isempty(why)
        why = "It said nothing. See whether `$(executable()) engine` works in a terminal."
    end
    return IrlensError("`irlens $(first(words))` failed. $why")
end

"A folder of .npy files. Julia's bytes are NumPy's for the array with its axes reversed."
function save_arrays(folder, values)
    mkpath(folder)
    for (number, value) in enumerate(values)
        array = value isa Number ? fill(value) : convert(Array, value)
        shape = join("$length," for length in reverse(size(array)))
        header = "{'descr': '$(dtype(eltype(array)))', 'fortran_order': False, 'shape': ($shape)}\n"
        open(joinpath(folder, "arr_$(number - 1).npy"), "w") do file
            write(file, b"\x93NUMPY\x01\x00", UInt16(sizeof(header)), header, array)
        end
    end
end

function dtype(T::Type)
    T <: Bool && return "b1"
    T <: Integer && return "$(T <: Signed ? 'i' : 'u')$(sizeof(T))"
    T <: Base.IEEEFloat && return "f$(sizeof(T))"
    T <: Complex && return "c$(sizeof(T))"
    return "V$(sizeof(T))"  # such as bfloat16, whose bytes irlens reads as the module says
end
