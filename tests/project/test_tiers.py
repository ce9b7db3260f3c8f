from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from logs import QUICK, write_logs

from graphkernel import InputError, Project
from graphkernel.cli import main
from graphkernel.io import read_annotation

TRUTH = {
    "gait": [(10, 20, "walk"), (30, 40, "walk"), (50, 60, "walk"), (70, 80, "walk")],
    "voice": [(start, start + 4, "call") for start in range(8, 80, 12)],
}


@pytest.fixture
def model():
    """Calls come at rest, during a walk, and across its start."""
    write_logs(change=lambda frame: frame.assign(y=frame["y"] + (frame["t"] % 12 >= 8)))
    rows = [(*each, tier) for tier, own in TRUTH.items() for each in own]
    pd.DataFrame(rows, columns=["start", "end", "label", "tier"]).to_csv("logs/a_labels.csv", index=False)
    Project("logs", tier=list(TRUTH), background="none", **QUICK).train("m")
    return "m"


@pytest.mark.parametrize(("form", "path"), [("textgrid", "out/b.TextGrid"), ("elan", "out/b.eaf")])
def test_each_tier_comes_back_as_its_own(model, form, path):
    command = ["predict", "logs", "-m", model, "--format", form, "-o", "out", "--min-bout", "call=1"]
    assert CliRunner().invoke(main, command).exit_code == 0
    assert {tier: read_annotation(path, tier=tier) for tier in TRUTH} == TRUTH
    assert "exists" in CliRunner().invoke(main, command).output
    Project("logs", model=model, threshold="call=0").predict("out", format=form, overwrite=True)
    assert [read_annotation(path, tier=tier) for tier in TRUTH] == [TRUTH["gait"], [(0, 80, "call")]]


def test_other_formats_get_an_output_for_each(model):
    project = Project("logs", model=model)
    project.predict("bouts.csv", format="intervals")
    project.predict("tracks", format="audacity")
    assert set(pd.read_csv("bouts-voice.csv")["label"]) == {"call", "none"}
    assert read_annotation(Path("tracks/gait/b.txt")) == TRUTH["gait"]


def test_figures_are_those_of_each_tier_alone(model):
    whole, alone = (
        Project("logs", model=model),
        {tier: Project("logs", model=model, tier=tier) for tier in TRUTH},
    )
    assert whole.summary() == [row | {"tier": tier} for tier, own in alone.items() for row in own.summary()]
    with pytest.warns(UserWarning, match="flatter"):
        assert whole.evaluate("c.png").scores == {
            "tiers": {tier: own.evaluate().scores for tier, own in alone.items()}
        }
    assert Path("c-gait.png").exists() and Path("c-voice.png").exists()
    printed = CliRunner().invoke(main, ["evaluate", "logs", "-m", model]).stdout
    assert (
        printed.index("Tier gait")
        < printed.index("walk")
        < printed.index("Tier voice")
        < printed.index("\ncall")
    )
    for _ in range(2):  # It knows its own table again.
        assert CliRunner().invoke(main, ["summary", "logs", "-m", model, "-o", "s.csv"]).exit_code == 0
    assert pd.read_csv("s.csv").groupby("tier")["label"].agg(set).tolist() == [
        {"none", "walk"},
        {"call", "none"},
    ]


def test_each_tier_has_a_report(model):
    Project("logs", model=model).report(tables="tables", count=0)
    assert (
        ">call<" in Path("report-voice.html").read_text()
        and ">call<" not in Path("report-gait.html").read_text()
    )
    assert set(pd.read_csv("tables-voice/labels.csv")["label"]) == {"call", "none"}


@pytest.mark.parametrize(("form", "path"), [("textgrid", "out/a.TextGrid"), ("elan", "out/a.eaf")])
def test_known_labels_are_kept_on_every_tier(model, form, path):
    with open("logs/a_labels.csv", "a") as file:
        file.write("2,4,walk,gait\n1,3,call,voice\n")
    Project("logs", model=model).predict("out", format=form, keep_known=True)
    assert [read_annotation(path, tier=tier)[0] for tier in TRUTH] == [(2, 4, "walk"), (1, 3, "call")]


def test_other_work_takes_one_tier(model):
    with pytest.raises(InputError, match="Choose 'gait' or 'voice' with `tier=`"):
        Project("logs", model=model).bouts()
    with pytest.raises(InputError, match="has the tiers gait, voice"):
        Project("logs", model=model, tier="gaze")
    bouts = Project("logs", model=model, tier="voice").bouts()
    assert [bout[1:4] for bout in bouts if bout.sequence == "b" and bout.label != "none"] == TRUTH["voice"]
    assert "call, none" in CliRunner().invoke(main, ["info", "-m", model, "--tier", "voice"]).output
