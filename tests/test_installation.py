"""The package outside its checkout, and in awkward processes."""

import multiprocessing
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hatchling.builders.wheel import WheelBuilder
from samples import flat, hide, sequences

from graphkernel import SequenceLabeler

ROOT = Path(__file__).parent.parent


@pytest.mark.slow
def test_the_wheel_holds_the_words_and_works_where_no_cache_can_be_written(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path)
    program = """
from numba.core import caching
caching.CacheImpl._locator_classes = []  # As if numba had found no writable folder.
import graphkernel, numpy
from graphkernel.geometry.points import distinct_rows
words = graphkernel.datasets.load_ocr()
print(graphkernel.__file__, len(words.data), "Kassel" in words.DESCR)
print(distinct_rows(numpy.ones((3, 2), "f4"))[0])
"""
    finished = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert finished.stdout.split() == [str(tmp_path / "graphkernel" / "__init__.py"), "6877", "True", "[0]"]
    assert not list(tmp_path.rglob("*.nbc"))
    assert (tmp_path / "graphkernel/reports/templates/report.css").exists()
    for part in filter(Path.is_file, (ROOT / "graphkernel/web/static").rglob("*")):
        assert (tmp_path / part.relative_to(ROOT)).exists()
    for stub in ROOT.glob("graphkernel/**/*.pyi"):  # The lazy packages read them.
        assert (tmp_path / stub.relative_to(ROOT)).exists()


def margins_after_fit():
    X, y = sequences(1400)  # Enough steps for faiss and for several threads.
    return flat(SequenceLabeler(n_jobs=2).fit(X, hide(y)).margins(X[:5]))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Forking is safe only on Linux")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_can_fit_after_its_parent_has():
    expected = margins_after_fit()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(margins_after_fit).get(timeout=300), expected)
