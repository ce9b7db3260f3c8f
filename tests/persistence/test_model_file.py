import hashlib
import io
import json
import os
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from model_files import manifest_of, rewrite
from samples import flat, hide, sequences
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import graphkernel
from graphkernel import SequenceLabeler, load, save
from graphkernel.features import GlyphSmoother, Standardizer, TableColumns, TokenFeatures
from graphkernel.geometry import neighbors
from graphkernel.kernels import RBF, Linear, Manifold, PointCloud
from graphkernel.persistence._file import _DIGEST_AT, _HEADER_SIZE, _MAGIC, FORMAT_VERSION
from graphkernel.persistence._homes import homes_of_stored

X, Y = sequences()


@pytest.fixture
def path(tmp_path):
    save(SequenceLabeler("linear").fit(X, Y), tmp_path / "model.gk")
    return tmp_path / "model.gk"


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["auto", "linear", "poly", "manifold", PointCloud() + 2 * RBF()], ids=str)
@pytest.mark.parametrize(
    "names", [["a", "b", "é"], [-1, 3, 2**70], [True, False, True], ["a", 1, 2.5]], ids=str
)
def test_a_loaded_model_is_the_saved_one(kernel, names, path):
    y = hide([[names[label] for label in labels] for labels in Y])
    model = SequenceLabeler(kernel, order=2, transition_scale=(0.2, 1), C=np.float32(0.5)).fit(X, y)
    save(model, path)
    loaded = load(path)
    np.testing.assert_array_equal(flat(loaded.margins(X)), flat(model.margins(X)))
    np.testing.assert_array_equal(flat(loaded.predict(X)), flat(model.predict(X)), strict=True)
    np.testing.assert_equal(loaded.describe(), model.describe())
    assert vars(loaded).keys() == {*vars(model), "_reading", "_tiers"}
    assert loaded.fit(X, y).objective_ == model.objective_


def test_a_pipeline_with_an_approximate_index(path, monkeypatch):
    monkeypatch.setattr(neighbors, "EXACT_UP_TO", 100)
    data, y = sequences(200, n_features=50)
    model = make_pipeline(Standardizer(), SequenceLabeler(Manifold(), memory=path.parent)).fit(data, hide(y))
    save(model, path)
    loaded = load(path)
    np.testing.assert_array_equal(flat(loaded.predict(data)), flat(model.predict(data)))
    np.testing.assert_array_equal(flat(loaded[-1].margins(data)), flat(model[-1].margins(data)))
    assert loaded[-1].memory is None


def test_requests_for_metadata_are_kept(path):
    known = [[2] * len(x) for x in X]
    with sklearn.config_context(enable_metadata_routing=True):
        labeler = SequenceLabeler("rbf").set_predict_request(known="pins")
        save(make_pipeline(Standardizer(), labeler).fit(X, Y), path)
    loaded = load(path)
    with sklearn.config_context(enable_metadata_routing=True):
        assert set(flat(loaded.predict(X, pins=known))) == {2}


@pytest.mark.slow
@pytest.mark.parametrize(
    "container", [pd.Index, pd.Series, pd.array, np.array, tuple, lambda names: dict.fromkeys(names).keys()]
)
def test_column_names_may_come_in_any_container(container, path):
    frames = [pd.DataFrame(x, columns=list("abcd")) for x in X]
    model = make_pipeline(TableColumns(container(list("abcd"))), SequenceLabeler("rbf")).fit(frames, Y)
    save(model, path)
    shuffled = [frame[list("dbac")] for frame in frames]
    np.testing.assert_array_equal(flat(load(path).predict(shuffled)), flat(model.predict(frames)))


def test_other_settings_may_come_in_any_container(path):
    labeler = SequenceLabeler("linear", order=2, transition_scale=pd.Series([0.2, 1]))
    labeler.label_costs = pd.DataFrame(1 - np.eye(3))
    model = make_pipeline(GlyphSmoother(range(1, 5, 3), pd.Series([0, 0.1])), "passthrough", labeler).fit(
        X, Y
    )
    save(model, path)
    assert load(path).fit(X, Y)[-1].objective_ == labeler.objective_


def test_attributes_that_the_user_added_are_kept_but_cannot_stand_in_for_ours(path):
    model = load(path)
    model.notes = {"site": "north"}
    save(model, path)
    assert load(path).notes == {"site": "north"}
    for name in ("memory", "predict", "_model"):
        rewrite(path, manifest_of(path) | {"user_attributes": {"dict": [[name, "folder"]]}})
        with pytest.raises(ValueError, match="overrides one of its own names"):
            load(path)


def test_a_setting_that_the_file_lacks_takes_its_default(path):
    save(SequenceLabeler("linear", tol=0.5).fit(X, Y), path)
    rewrite(path, {name: value for name, value in manifest_of(path).items() if name != "tol"})
    assert load(path).tol == SequenceLabeler().tol


def test_a_model_of_wide_sparse_steps_is_as_small_as_their_entries(path):
    wide = [sparse.csr_array((np.ones(8), labels * 2**24, np.arange(9)), (8, 2**26)) for labels in Y]
    model = make_pipeline(Standardizer(), SequenceLabeler(Linear() + RBF() + Manifold())).fit(wide, hide(Y))
    save(model, path)
    with zipfile.ZipFile(path) as archive:
        assert sum(member.file_size for member in archive.infolist()) < 100_000
    assert load(path).score(wide, Y) == 1


def test_only_fitted_models_of_our_own_are_saved(path):
    before = path.read_bytes()
    with pytest.raises(NotFittedError):
        save(SequenceLabeler(), path)
    with pytest.raises(ValueError, match="not str"):
        save("model.gk", path)
    with pytest.raises(ValueError, match="Cannot save a FunctionTransformer"):
        save(make_pipeline(FunctionTransformer(), SequenceLabeler()).fit(X, Y), path)
    assert path.read_bytes() == before


@pytest.mark.slow
def test_every_cut_and_every_altered_byte_is_noticed(path):
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match=r"model\.gk (is not a|is damaged|has model format)"):
                load(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    whole = path.read_bytes()
    path.write_bytes(_MAGIC + (FORMAT_VERSION + 1).to_bytes(4, "little") + whole[_DIGEST_AT:])
    with pytest.raises(ValueError, match=r"newer.*Upgrade"):
        load(path)


@pytest.mark.parametrize("manifest", [{"type": "Popen", "args": "true"}, {"array": 0}, {"code": 1}, 5])
def test_a_file_with_a_valid_checksum_cannot_bring_other_classes_or_pickles(path, manifest):
    body = io.BytesIO()
    with zipfile.ZipFile(body, "w") as archive:
        archive.writestr("model.json", json.dumps(manifest))
        with archive.open("0.npy", "w") as member:
            np.save(member, np.array([SequenceLabeler().fit(X, Y)]), allow_pickle=True)
    header = path.read_bytes()[:_DIGEST_AT] + hashlib.sha256(body.getvalue()).digest()
    assert len(header) == _HEADER_SIZE
    path.write_bytes(header + body.getvalue())
    with pytest.raises(ValueError, match="does not hold a valid"):
        load(path)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")], ids=repr)
@pytest.mark.parametrize("where", [(np.lib.format, "write_array"), (os, "fsync")], ids=["writing", "syncing"])
def test_a_failed_write_leaves_the_earlier_file_intact(path, monkeypatch, failure, where):
    def fail(*args, **kwargs):
        raise failure

    before = path.read_bytes()
    monkeypatch.setattr(*where, fail)
    with pytest.raises(type(failure)):
        save(SequenceLabeler().fit(X, Y), path)
    assert path.read_bytes() == before
    assert list(Path(path.parent).iterdir()) == [path]


def test_the_options_of_reading_outlast_a_fit_and_a_file_and_are_checked(tmp_path):
    model, reading = SequenceLabeler("linear"), {"rate": 2.5, "ignore_columns": ["id"], "tier": None}
    assert model._reading == {}
    model._reading = reading
    save(model.fit([[[-1.0], [1.0]]], [["a", "b"]]), tmp_path / "model")
    assert load(tmp_path / "model")._reading == reading
    model._reading = {"rate": {"nested": 1}}
    with pytest.raises(ValueError, match="'reading'"):
        save(model, tmp_path / "model")
        load(tmp_path / "model")


def test_the_table_of_stored_classes_is_complete():
    package = Path(graphkernel.__file__).parent
    declared = {
        name: ".".join(path.relative_to(package.parent).with_suffix("").parts)
        for path in package.rglob("*.py")
        for name in re.findall(r'\n@?stored\(\s*"([^"]+)"', path.read_text("utf-8"))
    }
    assert homes_of_stored() == declared


@pytest.mark.parametrize("kernel", ["linear", "auto"])
def test_a_model_of_text_spells_out_no_word(kernel, tmp_path):
    X = [["the", "dog", "barks"], ["tell", "quuxanne", "twice"], ["quuxanne", "says", "xyzzyplugh"]]
    model = make_pipeline(TokenFeatures(), SequenceLabeler(kernel)).fit(X, [list("DNV"), list("VNA"), None])
    save(model, tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert not re.search(b"quux|xyzzy|barks", content)
    np.testing.assert_array_equal(load(tmp_path / "model")[0].transform(X)[2], model[0].transform(X)[2])
