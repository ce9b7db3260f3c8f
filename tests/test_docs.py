"""The manual's examples run, its links lead somewhere, and it names all that is public."""

import doctest
import inspect
import pkgutil
import re
from importlib import import_module

import pytest
from manual import ROOT, run_examples

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("datasets/**/*.md"))]
# Every other module at the top of the package is public, unless its name starts with an underscore.
INTERNAL = (
    "cli estimators geometry inference learning model persistence project reports selection timeline web"
)
PUBLIC = ["graphkernel"] + [
    f"graphkernel.{module.name}"
    for module in pkgutil.iter_modules([str(ROOT / "graphkernel")])
    if not module.name.startswith("_") and module.name not in INTERNAL.split()
]


def docstring_examples():
    """Those of the public modules, of their names, and of the methods that their classes have or inherit."""
    found = {}
    for module in map(import_module, PUBLIC):
        found[module.__name__] = doctest.DocTestFinder(recurse=False).find(module)[0]
        for value in (getattr(module, name) for name in module.__all__):
            for owner in inspect.getmro(value) if inspect.isclass(value) else [value]:
                if getattr(owner, "__module__", "").startswith("graphkernel"):
                    found |= {test.name: test for test in doctest.DocTestFinder().find(owner)}
    return {name: test for name, test in found.items() if test.examples}


EXAMPLES = docstring_examples()


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_a_docstring_s_example(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner, report = (
        doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE),
        [],
    )
    assert not runner.run(EXAMPLES[name], out=report.append).failed, "".join(report)


def test_docstring_examples_are_found():
    assert {"Structure", "StructuredSVM"} <= set(EXAMPLES)


@pytest.mark.slow
def test_the_readme_example(capsys):
    run_examples("README.md")
    assert float(capsys.readouterr().out.split()[0]) > 0.8


@pytest.mark.slow
def test_the_interface_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("docs/api.md")
    assert names["search"].best_score_ > 0.3
    assert (tmp_path / "words.model").exists()


def test_the_example_of_an_estimate():
    names = run_examples("docs/auto.md")
    estimate, error = names["model"].estimated_error_, 1 - names["model"].score(names["X"], names["y"])
    assert estimate.value == pytest.approx(error, abs=0.08)


def test_the_example_of_bouts():
    assert run_examples("docs/bouts.md")["rules"].min_bout


def test_the_theory_examples():
    bounds = [value for value in run_examples("docs/theory.md").values() if type(value).__name__ == "Bound"]
    assert any(not bound.vacuous for bound in bounds)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_links_to_every_page_of_the_manual():
    linked = set(re.findall(r"\]\((docs/\w+\.md)", (ROOT / "README.md").read_text("utf-8")))
    assert linked == {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}


def test_the_interface_page_lists_exactly_the_public_modules_and_names():
    page, listed = (ROOT / "docs/api.md").read_text("utf-8"), []
    for row in re.findall(r"^\| (`(?:graphkernel|\.\w+)`.*?) \| (.*?) \|", page, re.M):
        cited, names = (re.findall(r"`([.\w]+)`", cell) for cell in row)
        modules = [import_module(module, "graphkernel") for module in cited]
        assert set(names) == {name for module in modules for name in module.__all__}
        listed += [module.__name__ for module in modules]
    assert sorted(listed) == sorted(PUBLIC)


def test_the_example_of_an_audit():
    share = run_examples("docs/audit.md")["found"].shares["shaking"]
    assert share.low < 0.33 < share.high
