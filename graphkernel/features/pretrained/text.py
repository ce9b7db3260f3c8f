"""Words as a pretrained text encoder sees them in their sentences."""

import math
import os
from typing import Any, Self

import numpy as np

from graphkernel._data.schema import stored
from graphkernel.features.pretrained.base import STORED_FIELDS, Embedding
from graphkernel.features.pretrained.word_encoder import WordEncoder


@stored("text_embedding", **STORED_FIELDS)
class TextEmbedding(Embedding):
    """Describe each word by a pretrained encoder's view of it in its sentence."""

    _takes = "words"
    _encoder_class = WordEncoder
    _suitable = "a text encoder such as BERT, DistilBERT or RoBERTa"

    def __init__(
        self, model: str | os.PathLike[str], layer: Any = None, memory: Any = None, verbose: bool = False
    ):
        self.model = model
        self.layer = layer
        self.memory = memory
        self.verbose = verbose

    @staticmethod
    def _usual_layers(depth: int) -> list[int]:
        return [math.ceil(depth / 2)]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the encoder, and note its revision. `X` and `y` are ignored."""
        self._resolve()
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A 1-D object array of (words, features) arrays. Each sentence in `X` is a list of strings."""
        return np.fromiter(self._encoder().encode(list(X), lambda _: None), object)
