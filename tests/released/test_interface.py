"""What the manual of the release (commit 6aaface) documents. Add to these tables; never take away."""

import inspect
import json
import re
from inspect import Parameter

import pytest

import irlens
import support
from released.shown import FINDING_FIELDS
from support import EXAMPLES, TAN, command, function

NAMES = "EngineError Finding InputError Stage Trace bench cluster code_hlo diff load more_of ops paste slower_than trace"

# A lambda stands for a signature. A key is a kind of object, as in `Examples`, and a member.
SIGNATURES = {
    "irlens.trace": lambda f, *args, ad=None, argnums=0, cotangent=None, pipeline=None, timeout=None, engine=None: ...,
    "irlens.code_hlo": lambda f, *args, ad=None, optimize=True, argnums=0, cotangent=None: ...,
    "irlens.load": lambda path_or_text, pipeline=None, timeout=None, module=None, trust=False, *, engine=None: ...,
    "irlens.paste": lambda *, timeout=None, engine=None: ...,
    "irlens.diff": lambda a, b: ...,
    "irlens.ops": lambda only=None, *, engine=None, refresh=False: ...,
    "irlens.bench": lambda f, *args, ad=None, variants=None, argnums=0, cotangent=None, backend=None, seconds=0.5, timeout=None, engine=None: ...,
    "irlens.slower_than": lambda other: ...,
    "irlens.more_of": lambda op, than: ...,
    "irlens.cluster": lambda scheduler: ...,
    "trace.diff": lambda a, b: ...,
    "trace.verify": lambda *args: ...,
    "trace.xla": lambda backend="cpu": ...,
    "trace.bisect": lambda finding=None: ...,
    "trace.reduce": lambda finding=None, budget=300: ...,
    "trace.report": lambda directory, finding=None, *, overwrite=False, keep_paths=False: ...,
    "trace.save_html": lambda path, *, keep_paths=False: ...,
    "trace.collectives": lambda: ...,
    "trace.save": lambda path: ...,
    "trace.widget": lambda: ...,
    "stage.graph": lambda function=None, *, around=None, limit=80: ...,
    "stage.run": lambda *args, backend=None: ...,
    "stage.values": lambda *args: ...,
    "values.of": lambda op, result=0: ...,
    "values.parting": lambda earlier: ...,
    "op_table.search": lambda words: ...,
    "op_table.only": lambda these: ...,
    "op_table.compare": lambda other: ...,
    "op_table.probe": lambda op, column="reverse": ...,
    "op_table.markdown": lambda: ...,
    "op_table.widget": lambda: ...,
    "bench.trace": lambda name: ...,
    "bench.diff": lambda a, b: ...,
    "bench.op_changes": lambda a, b: ...,
    "bench.save": lambda path: ...,
}  # fmt: skip

MEMBERS = {
    "trace": "stages before_ad after_ad final findings pipeline __getitem__ __len__ __iter__",
    "stage": "index name changed seconds text ops inner",
    "op": "name line text types operands users source history shardings launch phase primal",
    "finding": " ".join([*FINDING_FIELDS, "inputs"]),
    "diff": "added removed changed moved __bool__",
    "graph": "svg dot left_out",
    "values": "first_non_finite",
    "xla": "flops bytes_accessed memory __getitem__ __len__",
    "blame": "pass_name pattern op source rewrite fixes",
    "fix": "title pipeline python julia",
    "report": "reproduced",
    "launch": "grid block shared_memory cluster",
    "sharding": "tiles devices text",
    "collective": "kind type bytes op",
    "op_table": "__getitem__ __iter__",
    "op_row": "op reverse forward batch",
    "cell": "verdict reason rule",
    "bench": "rows __getitem__ __iter__",
    "bench_row": "name model direction backend variant finding compile_seconds ops flops memory seconds ratio interval verdict same_as",
    "explorer": "stage op view",
    "form": "trace",
}

READING = "--pipeline --module --timeout --engine --trust"
FLAGS = {
    "lab": "--dir",
    "engine": "install",
    "stages": f"{READING} --json",
    "show": f"{READING} --stage",
    "diff": READING,
    "graph": f"{READING} --stage --function --limit -o --output",
    "run": f"{READING} --stage --args --backend -o --output",
    "check": f"{READING} --verify --args --json --scheduler",
    "bisect": f"{READING} --args --test --json",
    "reduce": f"{READING} --args --test --budget -o --output --overwrite --scheduler",
    "report": f"{READING} --args --test --keep-paths -o --output --overwrite --scheduler",
    "ops": f"{READING} --search --against --markdown --refresh --json --scheduler",
    "bench": f"{READING} --suite --size --variant --args --backend --seconds -o --output --previous --threshold --json --scheduler",
}

PIPELINES = (
    "all before_enzyme after_enzyme only_enzyme raise before_raise before_kernel canonicalize none"
)
SINE = function("%s = stablehlo.sine %x")


class Examples:
    """One object of each kind, got as a user gets it, since most of the classes are not public."""

    def __init__(self, folder):
        self.irlens = irlens
        self.trace = irlens.load(SINE, "cse")
        self.stage = self.trace.final
        self.op = self.stage.ops[1]
        self.diff = self.trace.diff(0, 1)
        self.graph = self.stage.graph()
        self.values = self.stage.values()
        self.xla = self.trace.xla()
        self.explorer = self.trace.widget()
        self.form = irlens.paste()

        unraised = irlens.load(EXAMPLES / "unraised-constant.mlir", "enzyme")
        self.finding = unraised.findings[0]
        self.blame = unraised.bisect()
        self.fix = self.blame.fixes[0]
        self.report = unraised.report(folder / "report")

        kernel = irlens.load(EXAMPLES / "kernel-scale.mlir", "none")
        self.launch = next(op.launch for op in kernel[0].ops if op.launch)
        sharded = irlens.load(support.ROOT / "tests" / "released" / "format-1" / "sharded.irlens")
        self.sharding = next(s for op in sharded.final.ops for s in op.shardings if s)
        self.collective = sharded.collectives()[0]

        self.op_table = irlens.ops(["stablehlo.sine"])
        self.op_row = self.op_table["stablehlo.sine"]
        self.cell = self.op_row.reverse
        self.bench = irlens.bench(self.trace, variants=["Default"], seconds=0)
        self.bench_row = self.bench["Default"]


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    return Examples(tmp_path_factory.mktemp("released"))


def test_names():
    assert set(NAMES.split()) <= set(irlens.__all__)
    assert [name for name in NAMES.split() if not callable(getattr(irlens, name))] == []


@pytest.mark.parametrize("name", SIGNATURES)
def test_every_released_call_still_binds(name, examples):
    kind, member = name.split(".")
    released = inspect.signature(SIGNATURES[name]).parameters
    today = inspect.signature(getattr(getattr(examples, kind), member)).parameters

    def in_order(parameters):
        return [(p.name, p.kind) for p in parameters.values() if p.kind < Parameter.KEYWORD_ONLY]

    assert in_order(today)[: len(in_order(released))] == in_order(released)
    assert {n: today[n].default for n in released} == {n: p.default for n, p in released.items()}
    added = [p for p in today.values() if p.name not in released]
    assert [p.name for p in added if p.default is Parameter.empty] == []


@pytest.mark.parametrize("kind", MEMBERS)
def test_members(kind, examples):
    example = getattr(examples, kind)
    assert [name for name in MEMBERS[kind].split() if not hasattr(example, name)] == []


@pytest.mark.parametrize("name", PIPELINES.split())
def test_named_pipelines(name):
    assert "stablehlo.sine" in irlens.load(SINE, name).final.text


@pytest.mark.parametrize("name", FLAGS)
def test_commands_and_their_flags(name):
    done = command(name, "--help")
    assert done.returncode == 0
    assert set(FLAGS[name].split()) <= set(re.findall(r"[-\w]+", done.stdout))


@pytest.mark.parametrize(
    ("arguments", "status", "path", "keys"),
    [
        (["stages", TAN], 0, ["stages", 0], "index name ops changed"),
        (["check", TAN], 1, [], "findings groups"),
        (["check", TAN], 1, ["findings", 0], " ".join([*FINDING_FIELDS, "file"])),
        (["bisect", TAN], 0, [], "pass_name pattern op"),
        (["ops", "-"], 0, ["ops", 0], "op reverse forward batch batch_rule reasons"),
        (["bench", "-", "--variant", "Default", "--seconds", 0], 0, [0], "name unit value"),
    ],
)
def test_json_keys_and_exit_status(arguments, status, path, keys):
    done = command(*arguments, "--json", stdin=SINE)
    printed = json.loads(done.stdout)
    for step in path:
        printed = printed[step]
    assert done.returncode == status
    assert set(keys.split()) <= set(printed)
