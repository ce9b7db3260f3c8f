"""`--embedding`, which recordings and text share."""

from pathlib import Path
from typing import Any

import click

from graphkernel.cli.messages import is_quiet

embedding_option = click.option(
    "--embedding",
    metavar="MODEL_OR_FOLDER",
    help="Recordings and text: a pretrained encoder, by its name on the Hugging Face hub or as a folder.",
)


def embedding_settings(embedding: str) -> dict[str, Any]:
    """The arguments that `train` gives to `SpeechEmbedding` or `TextEmbedding`."""
    options = click.get_current_context().params
    is_folder = bool(embedding) and Path(embedding).is_dir()
    return {
        "model": str(Path(embedding).resolve()) if is_folder else embedding,  # To be found from anywhere.
        "memory": options.get("memory"),
        "n_jobs": options.get("n_jobs"),
        "verbose": not is_quiet(),
    }
