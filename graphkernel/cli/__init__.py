"""The `graphkernel` command.

Modules of this package import numpy, scikit-learn and the rest of graphkernel inside functions only,
so that `--help` answers at once.
"""

import click

from graphkernel import __version__
from graphkernel.cli.ablate import ablate
from graphkernel.cli.accept import accept
from graphkernel.cli.audit import audit
from graphkernel.cli.demo import demo
from graphkernel.cli.evaluate import evaluate
from graphkernel.cli.info import info
from graphkernel.cli.label import label
from graphkernel.cli.messages import PlainSpokenGroup
from graphkernel.cli.predict import predict
from graphkernel.cli.report import report
from graphkernel.cli.suggest import suggest
from graphkernel.cli.summary import summary
from graphkernel.cli.train import train

__all__ = ["main"]


@click.group(
    cls=PlainSpokenGroup,
    commands=[demo, label, train, predict, accept, audit, summary, report, evaluate, ablate, suggest, info],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="graphkernel")
def main() -> None:
    """Label tables, recordings, text and graphs from a few labelled examples and many unlabelled ones."""
