from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from logs import QUICK

from graphkernel import InputError, Project

PECKS = [3.0, 7.5, 7.9, 14.0, 22.2, 31.0]
POINT_TIER = """File type = "ooTextFile"
Object class = "TextGrid"

0 40 <exists> 1
"TextTier" "pecks" 0 40 {}
{}
"""


@pytest.fixture(autouse=True)
def _pecking():
    """In a, whose first two seconds are warm. b is the same, without labels."""
    t = np.arange(800) / 20
    x = (np.abs(t[:, None] - PECKS) < 0.09).any(axis=1) + np.random.default_rng(0).normal(0, 0.02, 800)
    Path("logs").mkdir()
    for name in "ab":
        pd.DataFrame({"t": t, "x": x, "heat": 1.0 * (t < 2)}).to_csv(f"logs/{name}.csv", index=False)


def write_points(more=""):
    Path("logs/a.txt").write_text("".join(f"{time}\t{time}\tpeck\n" for time in PECKS) + more)


def pecks(project):
    return [
        (own.start + own.end) / 2 for own in project.bouts() if (own.sequence, own.label) == ("b", "peck")
    ]


@pytest.mark.parametrize("form", ["audacity", "praat"])
def test_points_alone_are_learned_and_counted(form):
    if form == "praat":
        Path("logs/a.TextGrid").write_text(
            POINT_TIER.format(6, "\n".join(f'{time} "peck"' for time in PECKS))
        )
    else:
        write_points()
    Project("logs", background="none", **QUICK).train("m")
    assert pecks(project := Project("logs", model="m")) == pytest.approx(PECKS, abs=0.1)
    with pytest.warns(UserWarning, match="was trained on"):
        assert project.evaluate().scores["bouts"]["peck"]["found"] == 6


def test_beside_intervals_they_are_notes_unless_they_are_named():
    write_points("0\t2\twarm\n20\t20\tlights off\n")
    with pytest.warns(UserWarning, match="Left out as notes: the points in time lights off, peck") as caught:
        assert Project("logs", background="none", **QUICK).train()[-1].classes_.tolist() == ["none", "warm"]
    assert len(caught) == 1
    project = Project("logs", background="none", point_events="peck", **QUICK)
    with pytest.warns(UserWarning, match="points in time lights off. To"):
        project.train()
    assert pecks(project) == pytest.approx(PECKS, abs=0.1)
    with pytest.raises(InputError, match="names 'pick'"):
        Project("logs", background="none", point_events="pick", **QUICK).train()
