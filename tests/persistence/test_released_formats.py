import json
import zipfile
from pathlib import Path

import pytest
from reference_data import reference_data, results

from graphkernel import load
from graphkernel.persistence._file import FORMAT_VERSION
from graphkernel.persistence._objects import _CLASSES

MODELS = Path(__file__).parent / "models"


@pytest.mark.parametrize("name", ["table", "sound", "graph"])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_model_of_each_released_format_predicts_as_it_did(version, name):
    model, expected = (
        load(MODELS / f"{version}-{name}.model"),
        json.loads((MODELS / f"{version}-{name}.json").read_text()),
    )
    X, y = reference_data(name)
    found = results(model, X[-1:])
    assert found["labels"] == expected["labels"]
    assert found["margins"] == pytest.approx(expected["margins"], abs=1e-3)
    assert model[-1].describe()["objective"] > 0
    assert model.fit(X, y).score(X, y) > 0.7


def test_the_reference_models_hold_every_class():
    manifests = b"".join(zipfile.Path(path, "model.json").read_bytes() for path in MODELS.glob("*.model"))
    assert [name for name in _CLASSES if f'["{name}"'.encode() not in manifests] == []
