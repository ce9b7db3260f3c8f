"""A speech encoder as a function from samples to evenly spaced frames."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import signal

from graphkernel.features.pretrained.checkpoint import Checkpoint
from graphkernel.features.pretrained.network import blend, lower_layers, read_part
from graphkernel.features.pretrained.recipe import Recipe
from graphkernel.features.pretrained.windows import windows


class SoundEncoder:
    """Frame i is centred at (i + 0.5) steps, whichever way the network itself counts."""

    description = "a speech encoder such as wav2vec2, HuBERT, WavLM or Whisper"

    def __init__(self, checkpoint: Checkpoint, config: Any, recipe: Recipe):
        extractor = read_part(checkpoint, "AutoFeatureExtractor")
        family = _Whisper if config.model_type == "whisper" else _Wav2Vec2
        self._network = family(checkpoint, config, max(recipe.layers), extractor)
        self._recipe, self._rate, self._width = recipe, int(extractor.sampling_rate), int(config.hidden_size)

    @staticmethod
    def suits(config: Any) -> bool:
        # SEW's layers run at a lower rate than its convolutions.
        is_like_wav2vec2 = hasattr(config, "conv_stride") and not hasattr(config, "squeeze_factor")
        return config.model_type == "whisper" or (is_like_wav2vec2 and not config.is_encoder_decoder)

    def encode(
        self, sound: tuple[np.ndarray, int], advance: Callable[[float], None]
    ) -> tuple[np.ndarray, float]:
        """The frames, and the seconds from one to the next. `advance` is told how many more are done."""
        import torch

        (samples, rate), network = sound, self._network
        if rate != self._rate and len(samples):
            samples = signal.resample_poly(samples, self._rate, rate)
        step = network.hop / self._rate
        frames = np.empty((math.ceil(len(samples) / network.hop), self._width), np.float16)
        for window in windows(
            len(frames), min(self._recipe.window, network.most_frames), self._recipe.margin
        ):
            first, last = window.seen.start * network.hop, window.seen.stop * network.hop
            with torch.inference_mode():
                states = network.states(_stretch(samples, first - network.before, last + network.after))
                frames[window.kept] = blend(states, self._recipe.layers)[0, window.kept_of_seen]
            advance(step * (window.kept.stop - window.kept.start))
        return frames, step


class _Wav2Vec2:
    """Convolutions without padding, so that a frame starts at a hop and reaches past the next."""

    most_frames = 1 << 30

    def __init__(self, checkpoint: Checkpoint, config: Any, depth: int, extractor: Any):
        self._model, self._extractor = lower_layers(checkpoint, config, depth), extractor
        self.hop, reach = 1, 1
        for kernel, stride in zip(config.conv_kernel, config.conv_stride, strict=True):
            reach, self.hop = reach + (kernel - 1) * self.hop, self.hop * stride
        self.before = (reach - self.hop) // 2
        self.after = reach - self.hop - self.before

    def states(self, samples: np.ndarray) -> Any:
        given = self._extractor(samples, sampling_rate=self._extractor.sampling_rate, return_tensors="pt")
        return self._model(given.input_values, output_hidden_states=True).hidden_states


class _Whisper:
    """It centres frames on the hops. So it starts half a hop early, and its first frame is dropped."""

    def __init__(self, checkpoint: Checkpoint, config: Any, depth: int, extractor: Any):
        config.decoder_layers = 0
        self._model, self._extractor = lower_layers(checkpoint, config, depth).encoder, extractor
        self.hop = 2 * extractor.hop_length
        self.before = self.after = extractor.hop_length
        self.most_frames = config.max_source_positions - 1

    def states(self, samples: np.ndarray) -> Any:
        """The encoder's own `forward` insists on 30 seconds, most of which would be padding."""
        from torch.nn.functional import gelu

        model, rate = self._model, self._extractor.sampling_rate
        spectra = self._extractor(samples, sampling_rate=rate, padding="longest", return_tensors="pt")
        frames = gelu(model.conv2(gelu(model.conv1(spectra.input_features)))).transpose(1, 2)
        states = [frames + model.embed_positions.weight[: frames.shape[1]]]
        for layer in model.layers:
            states.append(layer(states[-1], None))
        return [state[:, 1:] for state in states]


def _stretch(samples: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Beyond its ends the recording is mirrored."""
    beyond = max(0, -start), max(0, stop - len(samples))
    return np.pad(samples[max(0, start) : stop], beyond, mode="symmetric")
