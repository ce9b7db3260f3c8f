"""Projects of BORIS, in and out."""

import json
from pathlib import Path

import numpy as np
import pytest

from graphkernel import Project
from graphkernel.io import Segment, read_annotation, write_annotation
from graphkernel.io.annotations.files import edited
from graphkernel.io.annotations.source import Source
from graphkernel.project.predicted_files import accept_file


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def origins(**options):
    return "".join(
        each.origin[0] for each in Project("m2.csv", rate=10, **options).recordings["m2"].intervals
    )


def test_states_that_touch_read_back():
    segments = [Segment(0.5, 1, "gröom"), Segment(1, 2, "gröom"), Segment(2, 3.25, "=go")]
    write_annotation("a.boris", segments)
    assert read_annotation("a.boris") == segments
    ethogram = json.loads(Path("a.boris").read_bytes().decode("ascii"))["behaviors_conf"]
    assert [(each["code"], each["key"]) for each in ethogram.values()] == [("=go", "g"), ("gröom", "r")]


def test_a_users_project_with_subjects_an_offset_and_two_files():
    events = [
        [11, "f", "run", "", ""],
        [12, "f", "peck", "", ""],
        [23, "f", "run", "", ""],
        [11, "m", "run", "", ""],
    ]
    observation = {
        "type": "MEDIA",
        "file": {"1": ["v/a.mp4", "v/b.mp4"], "2": []},
        "time offset": 10,
        "events": events,
    }
    observation["media_info"] = {"length": {"v/a.mp4": 10, "v/b.mp4": 10}}
    ethogram = {"0": {"code": "run", "type": "State event"}, "1": {"code": "peck", "type": "Point event"}}
    project = {"behaviors_conf": ethogram, "observations": {"one": observation}}
    Path("p.boris").write_text(json.dumps(project))
    with pytest.raises(ValueError, match="'run' at 11 s has no partner"):
        read_annotation("p.boris")
    events.append([12, "m", "run", "", ""])
    Path("p.boris").write_text(json.dumps(project))
    assert [read_annotation("p.boris", tier="f", recording=name) for name in "ab"] == [
        [(1, 10, "run")],
        [(0, 3, "run")],
    ]
    Path("p.boris").write_text(json.dumps(project)[:-9])
    with pytest.raises(ValueError, match=r"p\.boris.*cut short"):
        read_annotation("p.boris")


def test_what_comes_back_untouched_is_still_a_prediction():
    frames = np.arange(600)
    for name in ("m1", "m2"):
        x = 5 * (frames % 200 >= 100) + np.random.default_rng(0).normal(size=600)
        np.savetxt(f"{name}.csv", np.c_[frames, x], "%g", ",", header="frame,x", comments="")
    Path("m1.txt").write_text("0\t10\trest\n10\t20\twalk\n")
    Path("m2.mp4").touch()
    Project("m2.csv", model=Project("m1.csv", rate=10, kernel="linear").train()).predict(
        "out", format="boris"
    )
    project = json.loads(Path("out/m2.boris").read_text())
    observation = project["observations"]["m2"]
    assert observation["file"]["1"] == ["../m2.mp4"] and observation["media_info"]["fps"] == {"../m2.mp4": 10}
    assert origins(annotations="out") == "pppppp"

    observation["events"][1][0] -= 1
    for path in ("out/m2.boris", "moved.boris"):
        Path(path).write_text(json.dumps(project))
    rows = (
        f"m2\t{behavior}\t{('START', 'STOP')[at % 2]}\t{time:.3f}\t{comment}\n"
        for at, (time, _, behavior, _, comment) in enumerate(observation["events"])
    )
    Path("export.tsv").write_text("Observation id\tBehavior\tBehavior type\tTime\tComment\n" + "".join(rows))
    assert {origins(annotations=each) for each in ("out", "moved.boris", "export.tsv")} == {"gppppp"}
    assert accept_file(Path("export.tsv")) and origins(annotations="export.tsv") == "gaaaaa"

    Project("m2.csv", rate=10, annotations="out").label("m2", 54, 56, "jump")
    Path("out/m2.boris").replace("moved.boris")
    assert origins(annotations="moved.boris") == "gpppppgp"


@pytest.mark.parametrize("name", ["a.boris", "a.csv", "a.txt", "a.selections.txt", "a.eaf", "a.TextGrid"])
def test_every_editor_lets_a_segment_change_its_label(name):
    write_annotation(name, [Segment(0, 1, "a"), Segment(1, 2, "b")])
    source = Source(Path(name), Path(name).read_text())
    Path(name).write_text(
        edited(source, lambda each: [each._replace(label=each.label.replace("a", "c"))], [], 2)
    )
    assert read_annotation(name) == [(0, 1, "c"), (1, 2, "b")]
