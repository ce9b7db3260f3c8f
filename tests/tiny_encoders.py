"""Encoders of a few thousand random weights, saved as the real ones are."""

import string

import numpy as np

SIZES = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 16}
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[", "]", *string.ascii_lowercase]
PIECES += [f"##{letter}" for letter in string.ascii_lowercase]

_SWEEP = np.sin(1e-5 * np.arange(8000) ** 2)
# For the reference models: X, y, and an unseen X that is longer than the encoder's window.
EXAMPLES = {
    "sound": ([(_SWEEP, 16_000)], [["low"] * 5 + ["high"] * 5], [(np.tile(_SWEEP, 16), 8000)]),
    "text": ([["a", "cat", "sat"]], [["DET", "NOUN", "VERB"]], [["the", "dogs", "ran"] * 9]),
}


def save_encoder(family, folder, *, is_local=False):
    """A local one has no attention and no positions, so a step's vector depends on its own input alone."""
    import torch

    torch.manual_seed(0)
    network, preparer = {"wav2vec2": _wav2vec2, "whisper": _whisper, "bert": _bert}[family]()
    for name, weight in network.named_parameters():
        spreads = (
            "out_proj",
            "attention.output.dense",
            "embed_positions",
            "position_embeddings",
            "original0",
        )
        if is_local and any(part in name for part in spreads):
            weight.data.zero_()
    network.save_pretrained(folder)
    preparer.save_pretrained(folder)
    return folder


def _wav2vec2():
    from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2ForCTC

    config = Wav2Vec2Config(
        **SIZES,
        conv_dim=[8] * 7,
        feat_extract_norm="layer",
        num_conv_pos_embeddings=4,
        num_conv_pos_embedding_groups=2,
    )
    return Wav2Vec2ForCTC(config), Wav2Vec2FeatureExtractor(do_normalize=False)


def _whisper():
    from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperModel

    config = WhisperConfig(
        **dict.fromkeys(["d_model", "encoder_ffn_dim", "decoder_ffn_dim", "vocab_size", "num_mel_bins"], 16),
        **dict.fromkeys(["encoder_attention_heads", "decoder_attention_heads", "decoder_layers"], 2),
        **dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"], 0),
        encoder_layers=4,
        max_source_positions=100,
        init_std=0.2,
    )
    return WhisperModel(config), WhisperFeatureExtractor(16)


def _bert():
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    tokenizer = BertTokenizer({piece: number for number, piece in enumerate(PIECES)}, mask_token=None)
    config = BertConfig(**SIZES, vocab_size=len(PIECES), max_position_embeddings=40, initializer_range=0.2)
    return BertForMaskedLM(config), tokenizer
