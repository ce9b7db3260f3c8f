import json
import re
from pathlib import Path

import pytest

from graphkernel.cli import main

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("guide", "check", "highest_error"),
    [("tables.md", "test.csv --model words.model", 0.4), ("speech.md", "test --model phones.model", 0.1)],
)
def test_a_guide_runs_from_start_to_end(run, guide, check, highest_error):
    for language, code in re.findall(r"```(\w*)\n(.*?)```", (DOCS / guide).read_text("utf-8"), re.DOTALL):
        if language == "python":
            exec(code, {})
        elif language == "sh":
            for command in code.splitlines():
                run(command.removeprefix("graphkernel "))
    assert Path("confusion.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(run(f"evaluate {check} --json").stdout)["error"] < highest_error


@pytest.mark.parametrize("command", ["train", "predict", "evaluate", "suggest", "info"])
def test_the_reference_names_every_option(command):
    named = set(re.findall(r"-[-\w]+", (DOCS / "cli.md").read_text("utf-8")))
    options = [option for option in main.commands[command].params if option.param_type_name == "option"]
    assert [option.name for option in options if not named & set(option.opts)] == []
