"""Save small models that start with an embedding, with their tiny encoders and their answers.

They stand apart from the other reference models because they need the extra `pretrained`.
Existing files are never replaced.
"""

import json
import os
import sys
from pathlib import Path

from sklearn.pipeline import make_pipeline

from graphkernel import SequenceLabeler, load, save
from graphkernel.features import EmbeddedTokens, SpeechEmbedding, TextEmbedding
from graphkernel.persistence._file import FORMAT_VERSION

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path.insert(0, str(TESTS))
from reference_data import results  # noqa: E402
from tiny_encoders import EXAMPLES, save_encoder  # noqa: E402

EMBEDDINGS = {
    "sound": SpeechEmbedding("wav2vec2", n_axes=4, frame_step=0.05),
    "text": TextEmbedding("bert"),
    "text-tokens": EmbeddedTokens("bert"),
}

(folder := TESTS / "persistence" / "models" / "pretrained").mkdir(exist_ok=True)
os.chdir(folder)  # The models name their encoders' folders from here.
for name, embedding in EMBEDDINGS.items():
    X, y, unseen = EXAMPLES[name.split("-")[0]]
    if not Path(embedding.model).exists():
        save_encoder(embedding.model, embedding.model)
    if not (path := Path(f"{FORMAT_VERSION}-{name}.model")).exists():
        save(make_pipeline(embedding, SequenceLabeler("linear", C=0.01, transition_scale=1)).fit(X, y), path)
        path.with_suffix(".json").write_text(json.dumps(results(load(path), unseen)) + "\n")
        print(f"Saved {path.name}")
