from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from logs import FIRST_BOUTS, QUICK, log, write_logs

from graphkernel import InputError, Project
from graphkernel.cli import main
from graphkernel.project.options import Options


@pytest.fixture
def model(project):
    """And a recording in which half a second of walking interrupts the first rest."""
    project.train("m.model")
    frame = log(5, seconds=40)
    frame.loc[50:54, "x"] = 1.3
    Path("new").mkdir()
    frame.to_csv("new/c.csv", index=False)
    return "m.model"


def walks(project):
    return [(bout.start, bout.end) for bout in project.bouts() if bout.label == "walk"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("walk=2", {"walk": 2}),
        (["walk = 0,5", "lie down=500ms,run=1"], {"walk": 0.5, "lie down": "500ms", "run": 1}),
        ("a=1,2=3", {"a": 1, "2": 3}),
        ({3: "00:00:02"}, {"3": "00:00:02"}),
        ("1.5", {"*": 1.5}),
    ],
)
def test_lengths_are_read_as_typed(typed, meant):
    assert Options.of({"min_bout": typed}).min_bout == meant


@pytest.mark.parametrize(
    "options", [{"min_bout": "walk"}, {"merge_gap": "walk=-1"}, {"threshold": "walk=30"}]
)
def test_bad_values_are_refused(options):
    with pytest.raises(InputError, match="as in groom="):
        Options.of(options)


def test_every_output_obeys_without_training(model):
    assert walks(Project("new", model=model)) == [(5, 5.5), (10, 20), (30, 40)]
    assert walks(Project("new", model=model, merge_gap={"walk": 5})) == [(5, 20), (30, 40)]
    assert walks(Project("new", model=model, threshold="walk=0")) == [(0, 40)]
    command = [
        "predict",
        "new",
        "-m",
        model,
        "--min-bout",
        "walk=3000ms",
        "--format",
        "intervals",
        "-o",
        "b.csv",
    ]
    assert CliRunner().invoke(main, command).exit_code == 0
    assert pd.read_csv("b.csv")["start"].tolist() == [0, 10, 20, 30]

    Path("new/c.txt").write_text(FIRST_BOUTS)
    Path("new/graphkernel.toml").write_text("[min_bout]\nwalk = 3\n")
    counts = (
        Project("new", model=model, **own).evaluate().scores["bouts"] for own in ({}, {"min_bout": "walk=0"})
    )
    assert [(own["walk"]["found"], own["walk"]["invented"]) for own in counts] == [(2, 0), (2, 1)]
    with pytest.raises(InputError, match="names 'wlak'"):
        Project("new", model=model, min_bout="wlak=1").bouts()


@pytest.mark.parametrize(
    ("walking", "n_bouts"),
    [
        ([(10, 14.999), (15, 20)], 2),
        ([(10, 14.5), (15, 20)], 2),
        ([(10, 15), (15, 20)], 1),
        ([(10, 16), (15, 20)], 1),
    ],
)
def test_intervals_that_were_drawn_apart_are_counted_apart(walking, n_bouts):
    write_logs(names="a")
    rows = [(0, 10, "rest"), *((*each, "walk") for each in walking), (20, 30, "rest")]
    Path("logs/a.txt").write_text("".join("{}\t{}\t{}\n".format(*row) for row in rows))
    project = Project("logs", partial=True, **QUICK)
    project.train()
    assert len([start for start, _ in walks(project) if start < 25]) == n_bouts
    with pytest.warns(UserWarning, match="was trained on"):
        assert project.evaluate().scores["bouts"]["walk"]["support"] == n_bouts


def test_epochs_make_no_new_bout():
    write_logs(names="a")
    rows = (
        f"{start}\t{start + 1.999}\t{'walk' if start // 10 % 2 else 'rest'}\n" for start in range(0, 40, 2)
    )
    Path("logs/a.txt").write_text("".join(rows))
    project = Project("logs", **QUICK)
    project.train()
    assert walks(project) == [(10, 20), (30, 40), (50, 60), (70, 80)]
