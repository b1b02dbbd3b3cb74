"""No module needs itself, however far round, and wherever in a file its imports stand."""

import ast
import graphlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def import_graph(root, packages):
    files = [path for package in packages for path in (root / package).rglob("*.py")]
    modules = {".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path for path in files}
    graph = {}
    for module, path in modules.items():
        graph[module] = set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                graph[module] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                named = [f"{node.module}.{alias.name}" for alias in node.names]
                graph[module] |= {name if name in modules else node.module for name in named}
    return graph


def test_there_are_no_import_circles():
    graph = import_graph(ROOT, ["raytracer", "brdf", "rayjit"])
    assert "brdf.dispatch" in graph["brdf.base"]
    graphlib.TopologicalSorter(graph).prepare()


def test_a_circle_through_a_function_is_found(tmp_path):
    (tmp_path / "round").mkdir()
    (tmp_path / "round/a.py").write_text("from round import b")
    (tmp_path / "round/b.py").write_text("def late():\n    from round.a import name")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(import_graph(tmp_path, ["round"])).prepare()
