"""Transformers of sequences: a list of sequences goes in and one comes out, so they chain in a `Pipeline`."""

from typing import TYPE_CHECKING

from graphkernel._runtime.exports import lazy_exports

if TYPE_CHECKING:
    from graphkernel.features.columns import TableColumns
    from graphkernel.features.embedded_tokens import EmbeddedTokens
    from graphkernel.features.glyphs import GlyphSmoother
    from graphkernel.features.mfcc import MFCC
    from graphkernel.features.nodes import OnNodes
    from graphkernel.features.pretrained.speech import SpeechEmbedding
    from graphkernel.features.pretrained.text import TextEmbedding
    from graphkernel.features.signal.transformer import SignalFeatures
    from graphkernel.features.standardizer import Standardizer
    from graphkernel.features.strokes import GlyphStrokes
    from graphkernel.features.tokens import TokenFeatures
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = [
    "MFCC",
    "EmbeddedTokens",
    "GlyphSmoother",
    "GlyphStrokes",
    "OnNodes",
    "SignalFeatures",
    "SpeechEmbedding",
    "Standardizer",
    "TableColumns",
    "TextEmbedding",
    "TokenFeatures",
]
