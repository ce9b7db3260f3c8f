import shlex

import pytest
from click.testing import CliRunner

from graphkernel._runtime import compile_notice
from graphkernel.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command line in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(compile_notice, "_is_given", True)  # Or the output would depend on the cache.

    def run(command, status=0):
        result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result

    return run
