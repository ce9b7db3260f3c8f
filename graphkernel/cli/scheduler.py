"""`--scheduler`: whether a command works here or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

import click

from graphkernel.cli.messages import counted, is_quiet, report

if TYPE_CHECKING:
    from graphkernel._runtime.stream import Runner

scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="A Dask scheduler, whose workers then read and work on the files.",
)


@contextmanager
def runner_for(address: str | None) -> Iterator["Runner"]:
    from graphkernel._runtime.stream import Runner

    if address is None:
        yield Runner(verbose=not is_quiet())
        return
    if not address.strip():
        raise click.UsageError("--scheduler needs an address, such as tcp://host:8786.")
    if find_spec("distributed") is None:
        raise ValueError('--scheduler needs Dask. In your clone of graphkernel, run: pip install ".[dask]"')
    from graphkernel._runtime.cluster import Cluster, connected

    with connected(address) as client:
        cluster = Cluster(verbose=not is_quiet(), client=client)
        report(f"Using {counted(len(client.nthreads()), 'worker')} at {address}")
        yield cluster
