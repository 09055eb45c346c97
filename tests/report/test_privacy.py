import irlens
from support import T, function


def test_a_report_keeps_symbols_that_look_like_paths(tmp_path):
    names = ('"/enc/layer/f"', '"/dec/layer/f"')
    helpers = [
        function(f"%a = stablehlo.{op} %x", name=n, arguments="x")
        for op, n in zip(("sine", "cosine"), names, strict=True)
    ]
    calls = [
        f'%{r} = call @{n}(%x) : ({T}) -> {T} loc("/home/me/secret/m.py":3:0)'
        for r, n in zip("ab", names, strict=True)
    ]
    text = "".join(helpers) + function(*calls, "%c = stablehlo.add %a, %b")
    irlens.load(text, "cse").report(tmp_path / "r")
    original = (tmp_path / "r" / "original.mlir").read_text()
    assert all(name in original for name in names)
    assert irlens.load(original).findings == []
    assert not any("secret" in file.read_text() for file in (tmp_path / "r").iterdir())
