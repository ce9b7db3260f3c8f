"""What the embeddings share: naming an encoder, choosing its layers, and keeping to one version of it."""

import os
from abc import abstractmethod
from functools import lru_cache
from numbers import Integral
from typing import Any, ClassVar

from sklearn.utils.validation import check_is_fitted

from graphkernel._data.schema import LISTED, SCALAR, Field, ListOf, Whole, require
from graphkernel.features._base import SequenceTransformer
from graphkernel.features.pretrained.checkpoint import Checkpoint, is_revision
from graphkernel.features.pretrained.network import read_part

STORED_FIELDS = {
    "model": str,
    "layer": (int, LISTED, None),
    "verbose": SCALAR,
    "revision": Field(str, at="revision_", optional=True),
    "layers": Field(ListOf(Whole(1)), at="layers_", optional=True),
}


class Embedding(SequenceTransformer):
    """It holds no network, only what identifies one, so it is cheap to copy and to save."""

    _encoder_class: ClassVar[Any]
    _suitable: ClassVar[str]  # The encoders that it takes, for an error message.

    model: str | os.PathLike[str]
    layer: Any
    memory: Any
    verbose: bool
    revision_: str
    layers_: list[int]

    @staticmethod
    @abstractmethod
    def _usual_layers(depth: int) -> list[int]: ...

    def _resolve(self) -> None:
        """Settle which version of the encoder, and which of its layers, are used from now on."""
        if not isinstance(self.model, str | os.PathLike) or not os.fspath(self.model):
            raise ValueError(f"model must be a name on the Hugging Face hub or a folder, not {self.model!r}.")
        checkpoint = Checkpoint.find(os.fspath(self.model))
        depth = _suitable_config(type(self), checkpoint).num_hidden_layers
        self.layers_ = self._usual_layers(depth) if self.layer is None else _checked_layers(self.layer, depth)
        self.revision_ = checkpoint.revision

    def _encoder(self) -> Any:
        check_is_fitted(self)
        return _load(type(self), os.fspath(self.model), self.revision_, tuple(self.layers_))

    def _check_stored(self) -> None:
        if hasattr(self, "revision_") or hasattr(self, "layers_"):
            is_whole = is_revision(getattr(self, "revision_", "")) and len(getattr(self, "layers_", []))
            require(is_whole, "an embedding does not name its encoder's revision and layers")


@lru_cache(maxsize=1)
def _load(kind: type[Embedding], name: str, revision: str, layers: tuple[int, ...]) -> Any:
    checkpoint = Checkpoint.find(name, revision)
    config = _suitable_config(kind, checkpoint)
    return kind._encoder_class(checkpoint, config, _checked_layers(layers, config.num_hidden_layers))


def _suitable_config(kind: type[Embedding], checkpoint: Checkpoint) -> Any:
    config = read_part(checkpoint, "AutoConfig")
    if not kind._encoder_class.suits(config):
        raise ValueError(f"{checkpoint.name} is a {config.model_type} model, not {kind._suitable}.")
    return config


def _checked_layers(layer: Any, depth: int) -> list[int]:
    layers = list(layer) if isinstance(layer, list | tuple | range) else [layer]
    if not layers or not all(isinstance(each, Integral) and 1 <= int(each) <= depth for each in layers):
        raise ValueError(f"layer must be a number from 1 to {depth}, or a list of them, not {layer!r}.")
    return sorted(set(map(int, layers)))
