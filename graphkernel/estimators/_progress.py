"""Progress on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


def announce(stage: str) -> None:
    print(f"{stage}...", file=sys.stderr, flush=True)


@contextmanager
def training_progress(n_steps: int, verbose: bool) -> Iterator[Callable[[float], None] | None]:
    """Yield what a solver calls with its gap after each pass."""
    if not verbose:
        yield None
        return
    announce(f"Training on {n_steps:,} labelled steps")
    layout = "  pass {n}{postfix} [{elapsed}]"
    with tqdm(bar_format=layout, leave=False, mininterval=0.2 if sys.stderr.isatty() else 10) as bar:

        def report(gap: float) -> None:
            bar.set_postfix_str(f"gap about {gap:.1%}", refresh=False)
            bar.update()

        yield report
