from functools import cache

import pytest
from cli.conftest import run  # noqa: F401  (a fixture)
from tiny_encoders import save_encoder


@pytest.fixture(scope="session")
def needs_extra():
    for library in ("torch", "transformers"):
        pytest.importorskip(library, reason='Pretrained encoders need: pip install ".[pretrained]"')


@pytest.fixture(scope="session")
def tiny(needs_extra, tmp_path_factory):
    """The folder of a tiny encoder, by its family."""
    return cache(lambda family, **how: save_encoder(family, tmp_path_factory.mktemp(family), **how))


@pytest.fixture
def runs(needs_extra, monkeypatch):
    """A list that grows by an item whenever an encoder is given a recording or a group of sentences."""
    from graphkernel.features.pretrained.sound_encoder import SoundEncoder
    from graphkernel.features.pretrained.word_encoder import WordEncoder

    given = []
    for kind in (SoundEncoder, WordEncoder):

        def noting(self, item, advance, encode=kind.encode):
            given.append(item)
            return encode(self, item, advance)

        monkeypatch.setattr(kind, "encode", noting)
    return given
