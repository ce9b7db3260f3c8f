"""`graphkernel label`."""

import threading
import webbrowser
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from graphkernel._runtime.events import note
from graphkernel.cli import options as shared
from graphkernel.cli.messages import quiet_option
from graphkernel.cli.start_up import loading_libraries


@click.command(short_help="Label recordings in your browser, while the model keeps up.")
@click.argument("data", nargs=-1, type=shared.EXISTING_PATH)
@click.option("--demo", is_flag=True, help="In place of DATA, simulated recordings in a temporary folder.")
@click.option(
    "--video",
    "videos",
    type=shared.EXISTING_PATH,
    multiple=True,
    help="A video, or a folder of them. Repeat for more.  [default: those among DATA]",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), help="0 takes a free one.  [default: 8642, or else a free one]"
)
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@shared.bout_options
@shared.reading_options
@shared.learning_options
@quiet_option
def label(
    data: tuple[Path, ...],
    demo: bool,
    videos: tuple[Path, ...],
    port: int | None,
    no_browser: bool,
    **options: object,
) -> None:
    """Open a screen on which you label the tables or sounds in DATA, which need no labels yet.

    It shows what to label next, saves each edit in your annotation files at once, and trains as you go. The
    server listens only on this machine, and needs the link that it prints. Ctrl-C stops it.
    """
    if demo == bool(data):
        raise click.UsageError("Give DATA, or --demo to try the screen on simulated recordings.")
    with loading_libraries():
        from graphkernel.project.live.project import LiveProject
        from graphkernel.web.server import serve

    def announce(link: str) -> None:
        click.echo(link)
        note("Edits are saved as you make them. Ctrl-C stops the server.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    with ExitStack() as stack:
        if demo:
            from graphkernel.project.live.demo import write_demo

            data = (write_demo(Path(stack.enter_context(TemporaryDirectory("-graphkernel")))),)
            note(
                f"The simulated recordings and your labels of them are in {data[0]}, until the server stops."
            )
        serve(LiveProject(data, videos, **options), port, announce)
