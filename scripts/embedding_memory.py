"""The peak memory of embedding an hour of sound. Runs on Linux and macOS.

The encoder has random weights and one thin layer, so that this takes under a minute, but its frames are as
wide as those of wav2vec2-base. A real encoder adds its weights and the work on one window.
"""

import resource
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2Model

from graphkernel.features import SpeechEmbedding

RATE, MINUTES = 16_000, 60
THIN = {"num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8, "conv_dim": [4] * 6 + [256]}


def peak_gigabytes() -> float:
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )


with TemporaryDirectory() as folder:
    config = Wav2Vec2Config(**THIN, num_conv_pos_embeddings=2, num_conv_pos_embedding_groups=768)
    Wav2Vec2Model(config).save_pretrained(folder)
    Wav2Vec2FeatureExtractor().save_pretrained(folder)
    path, random = Path(folder, "hour.wav"), np.random.default_rng(0)
    with soundfile.SoundFile(path, "w", RATE, 1) as sound:
        for _ in range(MINUTES):
            sound.write(random.uniform(-0.5, 0.5, 60 * RATE))
    print(f"Before: {peak_gigabytes():.2f} GB")
    (frames,) = SpeechEmbedding(folder).fit_transform([path])
    print(f"With {len(frames):,} frames of {frames.shape[1]} features: {peak_gigabytes():.2f} GB")
