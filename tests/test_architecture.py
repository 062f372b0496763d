"""Imports run one way, and slow libraries wait until they are needed."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pcakm

PACKAGE = Path(pcakm.__file__).parent
LAYERS = "errors engine components k_means mixture choose table io report results".split()  # noqa: SIM905
KEPT_OUT = {folder: {"pandas", "matplotlib"} for folder in LAYERS[:6]} | {
    "table": {"matplotlib"},
    "io": {"matplotlib"},
}


def imports():
    """Each module, and every module that it imports anywhere in its text."""
    modules = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in PACKAGE.rglob("*.py")
    }
    found = {name: set() for name in modules}
    for name, path in modules.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                found[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                full = [f"{node.module}.{alias.name}" for alias in node.names]
                found[name] |= {each if each in modules else node.module for each in full}
    del found["pcakm"]  # it names the public verbs, and imports them only on first use
    return found


def layer(module):
    folder = module.split(".")[1]
    return LAYERS.index(folder) if folder in LAYERS else len(LAYERS)


def test_a_folder_imports_only_from_those_below_it():
    for module, imported in imports().items():
        assert all(
            layer(each) <= layer(module) for each in imported if each.startswith("pcakm.")
        ), module
        unwanted = KEPT_OUT.get(module.split(".")[1], set()) | {
            "r_reference",
            "tests",
            "benchmarks",
        }
        assert not unwanted & {each.split(".")[0] for each in imported}, module


def test_there_is_no_cycle():
    graph = imports()
    assert graph.keys() <= set(graphlib.TopologicalSorter(graph).static_order())


def test_a_search_imports_no_extra_and_no_plotting():
    script = (
        "import sys, pcakm; assert 'numba' not in sys.modules;"
        "pcakm.search(pcakm.datasets.iris()).summary(); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"matplotlib", "sklearn", "dask", "rpy2", "scipy.stats", "formulaic"}
