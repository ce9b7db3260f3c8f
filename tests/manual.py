"""Running the examples of a page of the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def run_examples(page, run_command=None):
    """Run the page's Python blocks in order, and with `run_command` its commands. Returns their names."""
    blocks, names = re.findall(r"```(\w*)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL), {}
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "sh" and run_command:
            for command in code.splitlines():
                run_command(command.removeprefix("graphkernel "))
    return names
