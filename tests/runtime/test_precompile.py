"""Kernels are compiled ahead from a list, which must stay true to the source."""

import ast
import inspect
import json
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

import epibind
from epibind.commands import command_names, declaration_of, function_named
from epibind.runtime import precompile
from epibind.runtime.precompile import compiler_of, compiling_ahead, listed_kernels
from epibind.runtime.signatures import described, type_of

REMEDY = "run benchmarks/list_kernels.py"
ROWS = [json.loads(row) for row in listed_kernels()]


def test_every_command_can_be_compiled_ahead():
    commands = {declaration_of(function_named(name)).name for name in command_names()}
    assert {command for command in commands if not listed_kernels(command)} == {"compile"}, REMEDY


def test_listed_kernels_exist_and_take_such_arguments():
    for name, arguments, _ in ROWS:
        assert len(inspect.signature(resolve_name(name).py_func).parameters) == len(arguments), (
            REMEDY
        )
        assert [described(type_of(each)) for each in arguments] == arguments


def test_every_kernel_is_listed_or_called_by_another():
    root, listed = Path(epibind.__path__[0]), {name for name, *_ in ROWS}
    for path in root.rglob("*.py"):
        module = ".".join(path.relative_to(root.parent).with_suffix("").parts)
        kernels = [
            node
            for node in ast.parse(path.read_text()).body
            if "kernel" in map(ast.unparse, getattr(node, "decorator_list", ()))
        ]
        inner = {getattr(node, "id", None) for each in kernels for node in ast.walk(each)}
        outer = {f"{module}:{each.name}" for each in kernels if each.name not in inner}
        assert outer <= listed, REMEDY


def test_what_was_compiled_ahead_is_what_a_call_asks_for(tmp_path, monkeypatch):
    (tmp_path / "ahead.py").write_text(
        "from epibind.runtime.jit import kernel\n\n@kernel\ndef first(data):\n    return data[0]\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    kinds = "uint8 1 C read-only", "uint8 1 C"
    compilers = [compiler_of([json.dumps(["ahead:first", [kind], []])]) for kind in kinds]
    assert [each.communicate()[0] for each in compilers] == ["ahead:first\n"] * 2
    first = resolve_name("ahead:first")
    assert [first(np.frombuffer(data, np.uint8)) for data in (b"a", bytearray(b"b"))] == [97, 98]
    assert sum(first.stats.cache_hits.values()) == 2


def test_compilers_start_only_for_a_missing_kernel_and_end_with_the_command(monkeypatch):
    started = []

    def noted(rows):
        started.append(compiler_of(rows))
        return started[-1]

    monkeypatch.setattr(precompile, "compiler_of", noted)
    with compiling_ahead("discover", 2):
        pass
    precompile.note_missing_kernel()
    assert not started
    with compiling_ahead("discover", 2):
        precompile.note_missing_kernel()
        precompile.note_missing_kernel()
    assert [each.poll() is not None for each in started] == [True, True]
