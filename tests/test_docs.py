"""The manual's examples run, its links lead somewhere, and it names all that is public."""

import re
from importlib import import_module

import pytest
from manual import ROOT, run_examples

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("datasets/**/*.md"))]


def test_the_readme_example(capsys):
    run_examples("README.md")
    assert float(capsys.readouterr().out.split()[0]) > 0.8


def test_the_interface_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("docs/api.md")
    assert names["search"].best_score_ > 0.3
    assert (tmp_path / "words.model").exists()


def test_the_theory_examples():
    bounds = [value for value in run_examples("docs/theory.md").values() if type(value).__name__ == "Bound"]
    assert any(not bound.vacuous for bound in bounds)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_interface_page_lists_exactly_the_public_names():
    for row in re.findall(
        r"^\| (`(?:graphkernel|\.\w+)`.*?) \| (.*?) \|", (ROOT / "docs/api.md").read_text("utf-8"), re.M
    ):
        modules, names = (re.findall(r"`([.\w]+)`", cell) for cell in row)
        assert set(names) == {
            name for module in modules for name in import_module(module, "graphkernel").__all__
        }
