# `@irlens`: the explorer, which `irlens view` serves.

struct Explorer
    call::Call
    url::String
    process::Base.Process
end

const OPEN = Explorer[]
const MOST_OPEN = 4  # each holds its own compilers, and their memory

function explore(call::Call)
    # A notebook's kernel may be on another machine than its browser.
    is_notebook = isdefined(Main, :IJulia) && Main.IJulia.inited
    view = [words(call, "view"); "--until-eof"; is_notebook ? "--no-browser" : []]
    log = joinpath(call.folder, "view.log")
    # Detached, so that Ctrl+C in the REPL leaves it running. Its input closes when Julia ends.
    process = open(pipeline(detach(irlens(call.folder, view)); stderr=log), "r+")
    url = nothing
    try
        url = match(r"http://\S+", readline(process))
    finally
        url === nothing && close(process.in)
    end
    if url === nothing
        wait(process)
        throw(failure(process, view, read(log, String)))
    end

    explorer = Explorer(call, url.match, process)
    push!(filter!(isopen, OPEN), explorer)
    length(OPEN) > MOST_OPEN && close(popfirst!(OPEN))
    foreach(println, notes(call.options))
    println("The explorer is at ", explorer.url)
    is_script = !(isinteractive() || is_notebook)
    is_script && println("It ends with this script, unless that calls `wait` on it.")
    flush(stdout)
    return explorer
end

Base.isopen(explorer::Explorer) = process_running(explorer.process)
Base.wait(explorer::Explorer) = wait(explorer.process)

function Base.close(explorer::Explorer)
    close(explorer.process.in)
    return wait(explorer)
end

function Base.show(io::IO, explorer::Explorer)
    return print(io, "Explorer of ", explorer.call.file, isopen(explorer) ? "" : ", closed")
end

"The page follows its frame's colour scheme, and the frame follows JupyterLab's."
const STYLE = """<style>
.irlens-page { width: 100%; height: 640px; border: 0 }
[data-jp-theme-light="true"] .irlens-page { color-scheme: light }
[data-jp-theme-light="false"] .irlens-page { color-scheme: dark }
</style>"""

"The offline page, in a frame that keeps its styles and scripts from the notebook's."
function Base.show(io::IO, ::MIME"text/html", explorer::Explorer)
    page = joinpath(explorer.call.folder, "page.html")
    isfile(page) || ask(explorer.call.folder, [words(explorer.call, "view"); "--output=page.html"])
    source = replace(read(page, String), '&' => "&amp;", '"' => "&quot;", '<' => "&lt;")
    frame = """<iframe class="irlens-page" title="irlens" srcdoc="$source"></iframe>"""
    return print(io, STYLE, frame)
end
