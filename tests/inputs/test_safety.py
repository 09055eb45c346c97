"""A stranger's file writes nothing, loads nothing, and cannot exhaust the machine."""

import gzip
import re
import zipfile

import pytest

import irlens
import support
from irlens.inputs import files
from support import T, function

SINE = function("%a = stablehlo.sine %x")


@pytest.mark.parametrize(
    ("pipeline", "name"),
    [
        ("snapshot-op-locations{filename=OUT}", "snapshot-op-locations"),
        ("func.func(cse,snapshot-op-locations{filename=OUT})", "snapshot-op-locations"),
        ('enzyme{postpasses="cse,print{filename=OUT}"}', "print"),
        ("inline{default-pipeline={print{filename=OUT}}}", "print"),
        ("inline{op-pipelines=func.func(print{ filename=OUT})}", "print"),
        ("print{filename=a=OUT}", "print"),
        ("print{filename=true/OUT}", "print"),
        ("print{filename =OUT}", "print"),
        ("composite-fixed-point-pass{pipeline=snapshot-op-locations}", "snapshot-op-locations"),
        ("transform-preload-library{transform-library-paths=OUT}", "transform-preload-library"),
        ("lower-jit{backend=cpu}", "lower-jit"),
        ("lower-jit{jit=false jit=true}", "lower-jit"),
        ("lower-jit{jit=false toolkitPath=OUT}", "lower-jit"),
        ("lower-triton", "lower-triton"),
        ("gpu-module-to-binary", "gpu-module-to-binary"),
    ],
)
@pytest.mark.parametrize(
    "header", ["// Pass pipeline:\n// {}\n", "// RUN: mlir-opt --pass-pipeline='{}' %s\n"]
)
def test_a_dangerous_pass_is_refused_by_name(header, pipeline, name, tmp_path):
    pipeline = pipeline.replace("OUT", str(tmp_path / "out"))
    with pytest.raises(irlens.InputError, match=f"runs {name}.*trust"):
        irlens.load(header.format(pipeline) + SINE)
    assert list(tmp_path.iterdir()) == []


def script(name, out):
    return f"""module attributes {{transform.with_named_sequence}} {{
  {SINE}
  transform.named_sequence @__transform_main(%m: !transform.any_op) {{
    %f = transform.structured.match ops{{["func.func"]}} in %m : (!transform.any_op) -> !transform.any_op
    %r = transform.apply_registered_pass "{name}" with options = {{"filename" = "{out}"}} to %f : (!transform.any_op) -> !transform.any_op
    transform.yield
  }}
}}"""


@pytest.mark.parametrize("name", ["snapshot-op-locations", r"\73napshot-op-locations"])
def test_a_script_is_refused_and_runs_with_trust(name, tmp_path):
    text = script(name, tmp_path / "out")
    with pytest.raises(irlens.InputError, match=r"transform script.*snapshot-op-locations"):
        irlens.load(text, "transform-interpreter")
    assert not (tmp_path / "out").exists()
    trace = irlens.load(text, "transform-interpreter", trust=True)
    trace.save(tmp_path / "saved")
    assert (tmp_path / "out").exists()
    with pytest.raises(irlens.InputError, match="transform script"):
        irlens.load(tmp_path / "saved")


def test_a_script_that_shows_only_once_it_is_upgraded_is_refused(tmp_path):
    text = script(r"\73napshot-op-locations", tmp_path / "out")
    curled = re.sub(r'"(.73napshot[^"]*|filename)"', r"“\1”", text)
    with pytest.raises(irlens.InputError, match=r"transform script.*snapshot-op-locations"):
        _ = irlens.load(curled, "transform-interpreter").final
    assert not (tmp_path / "out").exists()
    assert irlens.load(curled, "transform-interpreter", trust=True).final is not None
    assert (tmp_path / "out").exists()


def test_a_location_does_not_make_us_read_a_file(tmp_path):
    (tmp_path / "secret").write_text("the secret\n")
    trace = irlens.load(function(f'%a = math.sin %x : {T} loc("{tmp_path}/secret":1:1)'), "none")
    trace.save(tmp_path / "saved")
    with zipfile.ZipFile(tmp_path / "saved") as archive:
        saved = str([archive.read(name) for name in archive.namelist()])
    assert trace[0].ops[1].source == f"{tmp_path}/secret:1"
    for shown in (str(trace.widget()._preloaded), saved):
        assert "secret" in shown
        assert "the secret" not in shown


def test_names_cannot_steer_the_terminal():
    text = function(f'%a = math.sin %x : {T} loc("\\1B]0;x\\07\\1B[2J":1:1)')
    done = support.command("check", "-", "--pipeline", "none", stdin=text)
    assert "\\x1b[2J" in done.stdout
    assert "\x1b" not in done.stdout + repr(irlens.load(text, "none"))


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(files.MOST_BYTES + 1)
    with pytest.raises(irlens.InputError, match="limit of 500 MB"):
        irlens.load(tmp_path / "huge")


@pytest.mark.slow
def test_bombs(tmp_path):
    with pytest.raises(irlens.InputError, match="limit of 500 MB"):
        irlens.load(gzip.compress(bytes(10**7)) * 1000)
    data = SINE.encode()
    for _ in range(5):
        data = gzip.compress(data)
    with pytest.raises(irlens.InputError, match="limit of 4 times"):
        irlens.load(data)
    with zipfile.ZipFile(tmp_path / "many", "w") as archive:
        for number in range(files.MOST_FILES + 1):
            archive.writestr(str(number), "")
    with pytest.raises(irlens.InputError, match="limit of 10,000 files"):
        irlens.load(tmp_path / "many")


def test_deep_nesting_is_refused_and_the_limit_itself_works():
    with pytest.raises(irlens.InputError, match=r"<text>:201 nests deeper than the limit of 200"):
        irlens.load("module {\n" * 3000 + "}\n" * 3000)
    trace = irlens.load("module {\n" * 200 + "}\n" * 200, "cse")
    assert len(trace.final.ops) == 199
    assert trace.final.graph().dot
