"""The commands and their arguments. Nothing heavy is imported until one of them runs."""

import argparse
import contextlib
import json
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import irlens
from irlens.cli import streams
from irlens.cli.options import add_input_options
from irlens.model.errors import EngineError, InputError
from irlens.model.finding import inert

_STAGE = "an index, a pass name, input, before-ad, after-ad or final"
_TEST = "your own symptom: exits with 0 for a module $1 and its result $2 that have it"
_OVERLAY = "mark the ops, as with changed or sweep; may be repeated"
_HOMES = {
    "lab": "lab",
    "julia": "lab",
    "view": "view",
    "engine": "engine",
    "bisect": "faults",
    "reduce": "faults",
    "report": "faults",
    "ops": "tables",
    "bench": "tables",
    "check": "check",
    "tape": "cost",
    "profile": "cost",
    **dict.fromkeys(("applicable", "rewrites", "find", "compare", "versions"), "experiments"),
    "repair": "repair",
    "hunt": "hunt",
}


_EPILOGS = {
    "irlens": "--args and --expect take an .npz, one .npy, or a folder of arr_N.npy. arr_N is "
    "argument or result N, and other names count in the order in which they were saved. -o refuses "
    "the input's name, and an ending that promises another format; reduce and report refuse any "
    "name that exists, unless you pass --overwrite. A closed pipe does not change the exit status.",
    "view": "Nothing is saved unless you download it. The server has no kernel, listens on "
    "127.0.0.1 and needs its token. On another machine, use --no-browser --port 8890 and forward "
    "that port with ssh -L.",
    "engine": "Installing again upgrades. Each release takes about 470 MB. An enzyme-ad in the "
    "environment is preferred.",
    "check": "A folder's files are taken one by one, unless they are dumps of one run. A link, or "
    "a file with no IR, gets a note. An unreadable one makes the status 2, as does --verify if "
    "nothing runs. With --strict, 0 means that the verdict is holds, and 3 that it is unknown.",
    "repair": "The file is written even if a fault remains, and its first line says so. With no "
    "fault left, it exits with 2 if time ran out, and with 3 if a check could not be made. For a "
    "module of Reactant's and without --json, -o F.mlir also writes F.for-julia.mlir, and prints "
    "the lines that call it.",
    "hunt": "A cause that has a folder in DIR is known, and is not reported again; delete its "
    "folder to look for it anew. After Ctrl-C, the next hunt writes the reports that are missing.",
    "tape": "It exits with 2 if the tape cannot be told.",
    "profile": "It exits with 1 if the program needs more memory than the device has, and with 2 "
    "if it could not be timed for another reason.",
    "versions": "It exits with 2 if no release gives a verdict.",
    "bench": "The suite's models are deeponet, fno, vgg11, vit, rnn, lu and add_two; --size full "
    "takes Reactant's sizes, and minutes. --threshold also fails if a variant that had a time now "
    "has a fault. It exits with 2 if no variant could be timed.",
}
_NO_RESULT: dict[str, dict[str, object]] = {
    "stages": {"stages": []},
    "check": {"findings": [], "groups": []},
    "bisect": dict.fromkeys(("pass_name", "pattern", "op", "part", "source", "summary")),
    "ops": {"ops": []},
    "applicable": {"applicable": []},
    "rewrites": {"steps": []},
    "find": {"stages": []},
    "compare": {"parting": None},
    "versions": {"releases": [], "verdict": None},
    "repair": {
        "verified": False,
        "verdict": None,
        "changes": [],
        "remaining": [],
        "unchecked": [],
        "warnings": [],
    },
    "tape": {"rows": [], "bytes": None, "xla_bytes": None, "note": None},
    "profile": {"rows": []},
    "hunt": {"programs": 0, "patterns": 0, "patterns_fired": 0, "faults": [], "problems": []},
}
"""The keys that `--json` prints beside "error" when a command fails."""


class _WrongCall(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _WrongCall(f"{message} (see {self.prog} --help)")


def parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="irlens",
        description="Step through an Enzyme or MLIR pipeline.",
        epilog=_EPILOGS["irlens"],
    )
    parser.add_argument("--version", action="version", version=irlens.__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, about: str, inputs: str | None = None) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name, help=about, description=about.capitalize() + ".", epilog=_EPILOGS.get(name)
        )
        sub.add_argument(
            "input", nargs=inputs, metavar="INPUT", help="a file or folder, or - for stdin"
        )
        add_input_options(sub)
        return sub

    lab = commands.add_parser(
        "lab",
        help="open the guides in JupyterLab",
        description="Open your own copy of the guides. Other options go to JupyterLab.",
        allow_abbrev=False,
    )
    lab.add_argument("--dir", default="irlens-guides", help="where the copy goes (%(default)s)")

    view = command("view", "open the live explorer in your browser")
    view.add_argument("--args", metavar="F.npz", help="for whatever the explorer runs")
    view.add_argument("--port", type=int, default=0, help="on 127.0.0.1; default: a free one")
    view.add_argument("--no-browser", action="store_true", help="only print the address")
    view.add_argument("--until-eof", action="store_true", help="end when standard input does")
    view.add_argument("-o", "--output", metavar="F.html", help="only write the offline page")

    commands.add_parser("julia", help="print the folder of the Julia package")

    engine = commands.add_parser(
        "engine", help="show which Enzyme is in use, or install one", epilog=_EPILOGS["engine"]
    )
    engine.add_argument("action", nargs="?", choices=["install"], help="into irlens's own folder")
    engine.add_argument("release", nargs="?", metavar="VERSION", help="default: the newest")

    stages = command("stages", "list the stages with their op counts")
    stages.add_argument("--json", action="store_true", help="print the result as JSON")

    show = command("show", "print one stage")
    show.add_argument("--stage", default="final", help=f"{_STAGE} (the default)")
    show.add_argument("--overlay", action="append", metavar="NAME", help=_OVERLAY)
    show.add_argument("--args", metavar="F.npz", help="for the overlays that run it")

    diff = command("diff", "compare two stages, op by op")
    diff.add_argument("a", metavar="A", help=_STAGE)
    diff.add_argument("b", metavar="B", help="another stage")

    graph = command("graph", "draw a stage's dataflow")
    graph.add_argument("--stage", default="final", help=f"{_STAGE} (the default)")
    graph.add_argument("--function", help="default: the one at fault, else the largest")
    graph.add_argument(
        "--layout",
        choices=("flow", "sweeps"),
        default="flow",
        help="sweeps: side by side, after AD",
    )
    graph.add_argument("--limit", type=int, default=300, help="most nodes (%(default)s)")
    graph.add_argument("-o", "--output", metavar="F.svg", help="SVG, or .dot; default: stdout")

    run = command("run", "run one stage")
    run.add_argument("--stage", default="final", help=f"{_STAGE} (the default)")
    run.add_argument("--args", metavar="F.npz", help="its arguments; default: random")
    run.add_argument("--backend", help="a JAX backend, or interpreter; default: cpu")
    run.add_argument("-o", "--output", metavar="F.npz", help="default: print the results")

    tape = command("tape", "list what is kept for the reverse sweep")
    tape.add_argument("--json", action="store_true", help="print the result as JSON")
    tape.add_argument(
        "--checkpointing",
        action="store_true",
        help="measure a loop with each of Enzyme's settings, and print the line to paste",
    )
    tape.add_argument(
        "--loop", type=int, metavar="N", help="which loop; default: 0, the one that keeps most"
    )
    tape.add_argument("--args", metavar="F.npz", help="measure with these arguments")

    profile = command("profile", "measure time and memory by op and by source line")
    profile.add_argument("--no-run", action="store_true", help="only the memory, from compiling")
    profile.add_argument("--args", metavar="F.npz", help="its arguments; default: random")
    profile.add_argument(
        "--against",
        metavar="PIPELINE",
        help="compare each line's time with that under this pipeline",
    )
    profile.add_argument("--backend", help="default: JAX's")
    profile.add_argument("--json", action="store_true", help="print the result as JSON")

    check = command("check", "report findings; exit 1 if one is an error", inputs="+")
    check.add_argument("--verify", action="store_true", help="also run the stages and compare them")
    check.add_argument("--args", metavar="F.npz", help="verify with these arguments too")
    check.add_argument("--expect", metavar="F.npz", help="the results that those should give")
    check.add_argument("--strict", action="store_true", help="verify; exit 3 if it cannot tell")
    check.add_argument(
        "--hide",
        action="append",
        metavar="KIND",
        help="leave out the notes of syntax-upgrade, left-out or large-tape; may be repeated",
    )
    check.add_argument("--json", action="store_true", help="print the result as JSON")

    repair = command("repair", "remove each fault by the smallest change; exit 1 if one remains")
    repair.add_argument("-o", "--output", metavar="F.mlir", help="the module, with its pipeline")
    repair.add_argument("--for-julia", metavar="F.mlir", help="the module for Ops.hlo_call")
    repair.add_argument("--args", metavar="F.npz", help="verify with these arguments too")
    repair.add_argument("--max-steps", type=int, metavar="N", help="a bound on a loop's iterations")
    repair.add_argument("--seconds", type=float, metavar="N", help="when to stop; default: 100")
    repair.add_argument("--json", action="store_true", help="print the result as JSON")

    applicable = command("applicable", "list the passes and patterns that would change a stage")
    applicable.add_argument("--stage", default="input", help=f"{_STAGE}; default: input")
    rewrites = command("rewrites", "count the patterns that fired in each pattern step")
    rewrites.add_argument("--stage", help="only the step that makes this stage")
    find = command("find", "list the stages that hold an op or a text; exit 1 if none does")
    find.add_argument("text", metavar="TEXT", help="such as transpose")
    versions = command("versions", "give the findings under each release; exit 1 if one fails")
    versions.add_argument("--args", metavar="F.npz", help="verify with these arguments too")
    compare = command("compare", "show where two runs part; exit 1 if they do")
    compare.add_argument("b", metavar="B", help="another input, or the same one")
    compare.add_argument("--pipeline-b", metavar="PIPELINE", help="for B, in place of --pipeline")
    compare.add_argument("--engine-b", metavar="ENGINE", help="for B, in place of --engine")
    compare.add_argument(
        "--without-b", action="append", metavar="NAME", help="for B, in place of --without"
    )
    compare.add_argument("--values", action="store_true", help="compare their results too")
    compare.add_argument("--args", metavar="F.npz", help="on these arguments too")
    for asker in (applicable, rewrites, find, versions, compare):
        asker.add_argument("--json", action="store_true", help="print the result as JSON")

    def search(name: str, about: str) -> argparse.ArgumentParser:
        sub = command(name, about)
        sub.add_argument("--args", metavar="F.npz", help="verify with these arguments too")
        sub.add_argument("--test", metavar="COMMAND", help=_TEST)
        return sub

    bisect = search("bisect", "name the pass, pattern and rewrite behind the first error")
    bisect.add_argument(
        "--slower-than", metavar="PIPELINE", help="follow the time that it loses against this one"
    )
    bisect.add_argument("--json", action="store_true", help="print the result as JSON")

    reduce = search("reduce", "shrink the module and pipeline that show the first error")
    reduce.add_argument(
        "--budget", type=float, default=300, metavar="SECONDS", help="when to stop (%(default)s)"
    )
    reduce.add_argument("-o", "--output", metavar="F.mlir", help="default: stdout")

    report = search("report", "write a bug report on the first error")
    report.add_argument(
        "-o", "--output", metavar="DIR", required=True, help="a new folder, or F.zip"
    )
    report.add_argument("--expect", metavar="F.npz", help="the results that --args should give")
    report.add_argument(
        "--keep-paths", action="store_true", help="keep paths, source lines and your arguments"
    )
    ops = commands.add_parser("ops", help="measure which ops differentiate and batch")
    ops.add_argument("input", nargs="?", metavar="INPUT", help="only the ops of this module")
    add_input_options(ops)
    ops.add_argument("--search", default="", metavar="WORDS", help="such as chlo, or wrong")
    ops.add_argument("--against", metavar="ENGINE", help="show where this other engine differs")
    ops.add_argument("--refresh", action="store_true", help="measure again, not from the cache")
    ops.add_argument("--markdown", action="store_true", help="print a checklist")
    ops.add_argument("--json", action="store_true", help="print the result as JSON")

    bench = commands.add_parser(
        "bench", help="check and time pipeline variants", epilog=_EPILOGS["bench"]
    )
    bench.add_argument("input", nargs="?", metavar="INPUT", help="a module; or give --suite")
    add_input_options(bench)
    bench.add_argument("--suite", metavar="NAME", help="all, or models such as vit,rnn")
    bench.add_argument("--size", choices=("small", "full"), default="small", help="of its models")
    bench.add_argument("--variant", action="append", help="a name or a pipeline; may be repeated")
    bench.add_argument("--args", metavar="F.npz", help="the module's arguments; default: random")
    bench.add_argument("--backend", help="default: JAX's")
    bench.add_argument("--seconds", type=float, default=0.5, help="for timing each (%(default)s)")
    bench.add_argument("-o", "--output", metavar="F", action="append", help="F.csv, or F.json")
    bench.add_argument("--previous", metavar="F", help="an earlier output, to compare with")
    bench.add_argument("--threshold", type=float, metavar="RATIO", help="exit 1 past it, as 1.2")
    bench.add_argument("--json", action="store_true", help="print the result as JSON")

    about = "look for the compilers' faults in random programs; exit 1 on a new cause"
    hunt = commands.add_parser(
        "hunt", help=about, description=about.capitalize() + ".", epilog=_EPILOGS["hunt"]
    )
    hunt.add_argument("-o", "--output", metavar="DIR", required=True, help="gets the reports")
    hunt.add_argument(
        "--seconds", type=float, default=60, metavar="N", help="for the search alone (%(default)s)"
    )
    hunt.add_argument(
        "--seed", type=int, default=0, metavar="N", help="of the random programs (%(default)s)"
    )
    hunt.add_argument("--ad", metavar="MODE", help="only none, reverse, forward or batch")
    hunt.add_argument("--from", dest="near", metavar="INPUT", help="a module or a folder to vary")
    hunt.add_argument("--pipeline", help="a name such as reactant:all, or passes; default: all")
    hunt.add_argument("--engine", help="a release such as 0.0.15, or your own enzymexlamlir-opt")
    hunt.add_argument("--json", action="store_true", help="print the result as JSON")

    for sweeper in (check, reduce, report, ops, bench, hunt):
        sweeper.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler to work on")
    for writer in (reduce, report):
        writer.add_argument("--overwrite", action="store_true", help="replace what is there")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    streams.prepare()
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        return _run(words)
    except _WrongCall as error:
        sys.exit(_fail(str(error), words))
    except (InputError, EngineError) as error:
        return _fail(str(error), words)
    except OSError as error:
        return _fail(f"{error.filename or 'output'}: {error.strerror}.", words)
    except KeyboardInterrupt:
        return 130


def _run(words: list[str]) -> int:
    commands = parser()
    options, options_left = commands.parse_known_args(words)
    if options_left and options.command != "lab":
        commands.error(f"unrecognized arguments: {' '.join(options_left)}")
    options.rest = options_left
    if not getattr(options, "json", False):
        import_module("irlens.engine.offer").allow_question()
    module = import_module(f"irlens.cli.{_HOMES.get(options.command, 'commands')}")
    with import_module("irlens.workers.parallel").cluster(getattr(options, "scheduler", None)):
        status: int = getattr(module, options.command)(options)
    sys.stdout.flush()
    return status


def _fail(message: str, words: list[str]) -> int:
    print(inert(f"irlens: {message}"), file=sys.stderr)
    if "--json" in words:
        with contextlib.suppress(OSError):  # the output may be what failed
            print(json.dumps({**_NO_RESULT.get(words[0], {}), "error": message}, indent=2))
    return 2
