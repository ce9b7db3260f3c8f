"""A command loads only what its model and its files need."""

import gc
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from graphkernel._data.schema import SCHEMAS
from graphkernel.cli.start_up import loading_libraries
from graphkernel.persistence._objects import homes_of_stored

PREDICT = """
import gc, sys
from graphkernel.cli import main
main("predict steps.csv --model m --output new.csv".split(), standalone_mode=False)
assert gc.isenabled() and gc.get_freeze_count()
print(*sys.modules)
"""
NOT_NEEDED = {
    *("distributed", "faiss", "jinja2", "matplotlib", "networkx", "pyamg", "rapidfuzz", "soundfile", "torch"),
    *("pyarrow.parquet", "scipy.io", "scipy.signal", "sklearn.ensemble", "sklearn.metrics"),
    *("graphkernel.features.tokens", "graphkernel.io.sound.recordings", "graphkernel.reports"),
    *("graphkernel.learning", "graphkernel.selection"),
    "numba.np.linalg",  # It stands for all that numba needs only to compile.
}


@pytest.mark.slow
def test_predicting_a_table_loads_nothing_for_other_work(run):
    values = np.random.default_rng(0).normal(size=(80, 2)) + 2 * (np.arange(80) % 2)[:, None]
    rows = (f"{row // 10},{'ab'[row % 2] * (row < 40)},{x},{y}\n" for row, (x, y) in enumerate(values))
    Path("steps.csv").write_text("sequence,label,x,y\n" + "".join(rows))
    run("train steps.csv --model m")
    run("predict steps.csv --model m --output here.csv")
    finished = subprocess.run([sys.executable, "-c", PREDICT], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert Path("new.csv").read_text() == Path("here.csv").read_text()
    loaded = set(finished.stdout.split())
    assert "graphkernel.io.tables.delimited" in loaded
    assert not loaded & NOT_NEEDED


def test_every_stored_class_can_be_found_by_its_name():
    for module in homes_of_stored().values():
        import_module(module)
    assert homes_of_stored().keys() == SCHEMAS.keys()


def test_a_host_programs_garbage_collector_is_left_alone():
    import_module("sklearn")
    frozen = gc.get_freeze_count()
    with loading_libraries():
        assert gc.isenabled()
    assert gc.get_freeze_count() == frozen


@pytest.mark.parametrize("name", ["estimators", "features", "io"])
def test_a_lazy_package_lists_and_gives_its_names(name):
    package = import_module(f"graphkernel.{name}")
    assert set(package.__all__) <= set(dir(package))
    assert [getattr(package, each).__name__ for each in package.__all__] == package.__all__
    assert not hasattr(package, "missing")


@pytest.mark.slow
def test_the_screen_s_server_loads_nothing_that_learns():
    modules = "web.server", "project.sources.tables", "project.sources.sound", "io.tables.delimited"
    program = f"import sys, {', '.join(f'graphkernel.{each}' for each in modules)}; print(*sys.modules)"
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert not {"sklearn", "numba", "scipy.stats"} & set(finished.stdout.split())
