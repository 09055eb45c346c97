"""The Julia lines that irlens offers: what they say, and that Julia reads and runs them."""

import ast
import random
import re

import pytest

import irlens
import support
from docs import examples
from irlens.engine.compiler import Compiler
from irlens.enzyme import checkpoints, reactant_matching, reactant_options, reactant_pipelines
from irlens.enzyme.julia import TOO_NEW, string
from irlens.pipeline import steps
from irlens.surveys.bench import checkpoint_lines

CROP = support.EXAMPLES / "reactant-crop-then-pad.mlir"
FIELDS = "@compile compile_options=Reactant.CompileOptions(; {}) f(args...)"
LINES = [
    (None, ["pad_pad"], FIELDS.format('excluded_passes=["pad_pad"]')),
    (None, ["slice_iota", "pad_pad"], FIELDS.format('excluded_passes=["pad_pad"]')),
    ("reactant:only_enzyme", [], "@compile optimize=:only_enzyme f(args...)"),
    ("reactant:all{raise=true no_nan=true}", [], "@compile raise=true no_nan=true f(args...)"),
    (
        "reactant:after_enzyme{reshape_propagate=down}",
        ["pad_pad"],
        FIELDS.format('optimization_passes=:after_enzyme, reshape_propagate=:down, excluded_passes=["pad_pad"]'),
    ),
    ("cse,inline,lower-jit{jit=false}", ["cse"], '@compile optimize="inline,lower-jit" f(args...)'),
]  # fmt: skip


def line_of(pipeline, left_out):
    return irlens.load(CROP, pipeline).without(*left_out).recipe("julia")


@pytest.mark.parametrize(("pipeline", "left_out", "line"), LINES)
def test_a_recipe_is_short_and_keeps_the_pipeline(pipeline, left_out, line):
    assert line_of(pipeline, left_out).partition("  #")[0] == line


@pytest.mark.parametrize(
    ("experiment", "why"),
    [
        (lambda t: t.without("cse"), "too long"),
        (lambda t: t.without("slice_iota"), "does not have slice_iota"),
        (lambda t: t[0].apply(support.patterns("slice_iota")), "does not have slice_iota"),
        (lambda t: t[0].edit(t[0].text.replace("exponential", "sine")), "edited"),
        (lambda t: t[3].apply("cse"), "later stage"),
    ],
)
def test_where_there_is_no_line(experiment, why):
    with pytest.raises(irlens.InputError, match=why):
        experiment(irlens.load(CROP)).recipe("julia")


@pytest.mark.parametrize("seed", support.slow_except([0], range(8)))
def test_the_options_that_are_found_give_the_same_steps(seed):
    generator, patterns_for = random.Random(seed), Compiler().reactant_patterns
    for _ in range(3):
        directions = ["up", "up", "down", "none"]
        options = reactant_options.Options(
            generator.choice(["all", "after_enzyme", "before_enzyme", "before_jit", "probprog"]),
            generator.choice([False, True, "cse,sccp"]),
            *(generator.random() < 0.3 for _ in range(3)),
            *generator.choices(directions, k=2),
            *(generator.random() < 0.3 for _ in range(3)),
        ).excluding(tuple(generator.sample(["add_simplify", "abs_positive_simplify"], seed % 3)))
        wanted = steps.split(reactant_pipelines.build(options, patterns_for))
        found = reactant_matching.exactly(wanted, patterns_for, is_sharded=False)
        assert found and steps.split(reactant_pipelines.build(found, patterns_for)) == wanted
        assert set(found.excluded_passes) == set(options.excluded_passes)


def test_a_workaround_keeps_the_pipeline():
    (fix,) = irlens.load(CROP, "reactant:after_enzyme{no_nan=true}").bisect().fixes
    fields = 'optimization_passes=:after_enzyme, no_nan=true, excluded_passes=["pad_pad"]'
    assert fix.julia == FIELDS.format(fields)
    (fix,) = irlens.load(CROP, support.patterns("pad_pad")).bisect().fixes
    assert fix.julia == FIELDS.format('excluded_passes=["pad_pad"]')
    assert "another pipeline" in fix.title


def test_a_dump_keeps_its_raising():
    def as_printed(options):
        text = irlens.load(CROP, options).pipeline.replace("=4}", "=4 inlining-threshold=9}")
        return irlens.load(CROP, text).without("pad_pad").recipe("julia")

    line = as_printed("reactant:after_enzyme{raise=true}")
    assert "optimization_passes=:after_enzyme, raise=true, excluded" in line
    assert "other options that you compiled with" in line


@pytest.mark.parametrize(
    ("pipeline", "why"),
    [
        ("reactant:all{nan=true}", "no option 'nan=true', only raise, "),
        ("reactant:all{no_nan=1}", "true or false, not '1'"),
        ("reactant:all{raise=lower-jit}", "can load code"),
    ],
)
def test_a_wrong_option(pipeline, why):
    with pytest.raises(irlens.InputError, match=why):
        irlens.load(CROP, pipeline)


@pytest.mark.slow
def test_reactant_lacks_what_the_release_before_it_lacked(engines, monkeypatch):
    """It lies between the two, and added to the older one's patterns only these."""
    monkeypatch.setenv("IRLENS_ENGINE_DIR", str(engines))
    newer = set(Compiler().names().patterns) - set(Compiler.at("0.0.15").names().patterns)
    lacking = set(filter(steps.is_pattern_name, TOO_NEW))
    others = {name for name in newer - lacking if not name.startswith("cse_")}
    assert lacking < newer and others == {"select_to_logical", "while_scatter_accumulator_no_add"}


def in_sentences():
    """Julia between backticks, in any string of the source. A value put into one stands as x."""
    for file in (support.ROOT / "share/julia/src").glob("*.jl"):
        yield from re.findall(
            r"`([^`\n]*@irlens\w* f[^`\n]*)`", file.read_text().replace('\\"', '"')
        )
    for file in (support.ROOT / "explorer").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.JoinedStr):
                text = "".join(p.value if isinstance(p, ast.Constant) else "x" for p in node.values)  # fmt: skip
            else:
                text = node.value if isinstance(node, ast.Constant) else ""
            for code in re.findall(r"`([^`]+)`", text) if isinstance(text, str) else ():
                if re.search(
                    r"@(compile|jit|code_hlo|irlens\w*) .*\)|Reactant\.\w+[.(]|^using ", code
                ):
                    yield code


def in_the_manual():
    for page in examples.PAGES:
        blocks = examples.BLOCK.finditer(page.read_text())
        yield from (block["body"] for block in blocks if block["language"] == "julia")


def for_checkpoints():
    program = irlens.load(CROP, "none").state.run.program
    loop = checkpoint_lines.Loop(None, {}, False)
    for kind, number in [("none", 0), ("square root", 0), ("period", 4), ("binomial", 3)]:
        for mincut in (False, True):
            setting = checkpoints.Setting(kind, number, mincut)
            yield f"{checkpoint_lines.paste(setting, program, loop).line} for i in 1:n end"


@pytest.mark.slow
def test_julia_parses_every_line(julia, tmp_path):
    sentences = list(in_sentences())
    assert len(sentences) >= 4
    lines = [
        *sentences,
        *in_the_manual(),
        *for_checkpoints(),
        *(line_of(*case[:2]) for case in LINES),
    ]
    for number, line in enumerate(lines):
        (tmp_path / f"{number}.jl").write_text(line)
    script = """
        is_bad(x) = x isa Expr && (x.head in (:error, :incomplete) || any(is_bad, x.args))
        for file in readdir()
            is_bad(Meta.parseall(read(file, String))) && println(read(file, String))
        end"""
    assert julia("-e", script) == ""


@pytest.mark.slow
def test_a_string_stays_text(julia, tmp_path):
    generator = random.Random(0)
    text = "".join(generator.choices("$()\"\\\n\r\t\0\x7f{}é∇😀\u202e\u2066#='`ux1", k=400))
    (tmp_path / "write.jl").write_text(f'write("text", {string(text)})')
    julia("write.jl")
    assert (tmp_path / "text").read_bytes().decode() == text


@pytest.mark.slow
def test_the_lines_do_what_they_say(julia, tmp_path):
    prelude = f'include("{support.ROOT}/tests/julia/prelude.jl")\n'
    model = """
        f(a, x) = (Enzyme.gradient(Reverse, slope_loss, a * x)[1], a * abs2.(a))
        args = Reactant.to_rarray((SQUARE ./ 9, X))
    """
    julia(
        "-e",
        f'{prelude}{model} write("f.mlir", String(@code_hlo optimize=false debug=true f(args...)))',
    )
    done = support.command("repair", tmp_path / "f.mlir", "-o", tmp_path / "re$paired.mlir")
    *setup, call = re.findall(r"^  (flip.*|repaired.*|@jit.*)", done.stdout, re.MULTILINE)
    (fix,) = irlens.load(CROP).bisect().fixes
    script = f"""{prelude}{model}{"; ".join(setup)}
        slopes, product = {call}
        a = SQUARE ./ 9
        @test Array(slopes) ≈ 1 ./ cos.(a * X) .^ 2
        @test Array(product) ≈ a * abs2.(a)

        let f = cropped, args = (Reactant.to_rarray(ones(5)),)
            @test Array(({fix.julia})(args...)) ≈ [0, 0, 1, 1, 1] * exp(1)
            @test Array((@compile f(args...))(args...)) ≈ fill(exp(1), 5)
        end
    """
    julia("-e", script)
