"""`graphkernel audit` with a tool of one's own, and `graphkernel summary`."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from logs import FIRST_BOUTS, truth_in, write_logs

from graphkernel import Project

TRAIN = "train logs -m m --time-column t --kernel linear --transition-scale 1 --loss log"
AUDIT = "audit logs --time-column t --length 1"


@pytest.fixture(autouse=True)
def _logs(run):
    write_logs()
    Path("logs/a.txt").write_text(FIRST_BOUTS)


def answers(**options):
    return Project("logs", time_column="t", **options).answers()


def fill_in(folder, answer):
    """As a person who types over each question."""
    clips = list(answers())
    for path in Path(folder).glob("*.audit.*"):
        path.write_text(
            re.sub(r"clip (\d+)", lambda found: answer(clips[int(found[1]) - 1]), path.read_text())
        )


@pytest.mark.parametrize("form", ["textgrid", "elan", "raven", "audacity"])
def test_answers_come_back_from_tracks_which_are_never_labels(run, form):
    run(f"{AUDIT} -n 12 -o logs --format {form}")
    tracks = "".join(path.read_text() for path in Path("logs").glob("*.audit.*"))
    assert len(re.findall(r"clip \d+", tracks)) == 12
    assert "walk" not in tracks
    fill_in("logs", truth_in)
    assert "12 of 20 clips" in run(f"{AUDIT} -n 20 -o logs --format {form}").stdout
    fill_in("logs", lambda _: "Cannot tell")
    expected = [[(*clip[1:], truth_in(clip))] if at < 12 else [] for at, clip in enumerate(answers())]
    assert list(answers().values()) == expected
    said = run(TRAIN).stderr
    assert "on 400 steps" in said
    assert "Warning" not in said


def test_the_commands_print_the_figures_of_the_project(run):
    run(TRAIN)
    run("audit logs -m m -n 30 -o clips")
    fill_in("clips", truth_in)
    table = pd.read_csv(io.StringIO(run("summary logs -m m --by sequence --bins 40").stdout))
    project = Project("logs", model="m")
    expected = pd.DataFrame(project.summary("sequence", 40))
    assert table.share_low.tolist() == pytest.approx(expected.share_low.tolist(), abs=1e-6, nan_ok=True)
    assert set(table.level) == {"recording", "group_bin", "group", "difference", "all"}
    said = run("audit logs -m m --width 5").stdout
    assert "30 of 30 clips" in said
    assert str(project.audit()) in said
    assert f"about {project.audit().clips_needed(0.05):,} more clips" in said


def test_the_later_of_a_track_and_the_screen_counts(run):
    Path("logs/a.txt").unlink()
    run(f"{AUDIT} -n 1 -o clips --format audacity --annotation-offset -100")
    project, (track,) = Project("logs", time_column="t", background="none"), Path("clips").iterdir()
    ((_, start, end),) = (clip,) = project.answers()
    assert track.read_text().split() == [f"{start + 100:f}", f"{end + 100:f}", "clip", "1"]
    track.write_text(track.read_text() + f"{start + 100.25}\t{start + 100.5}\tcall\n")
    assert [each.label for each in project.answers()[clip]] == ["none", "call", "none"]
    project.answer(clip, "walk")
    assert project.answers()[clip] == [(start, end, "walk")]
    track.write_text(f"{start + 99}\t{end + 101}\trest\n")
    assert project.answers()[clip] == [(start, end, "rest")]
    track.unlink()
    assert project.answers()[clip] == [(start, end, "rest")]


def test_a_table_of_clips_survives_a_spreadsheet(run):
    Path("logs/a.txt").unlink()
    write_logs(
        change=lambda frame: frame.assign(t=pd.Timestamp("2024-05-31") + pd.to_timedelta(frame.t, "s"))
    )
    run(f"{AUDIT} -n 3 -o clips --format csv")
    path, (first, second, third) = Path("clips/clips-from-1.audit.csv"), answers()
    table = pd.read_csv(path, dtype=str).iloc[[0, 1, 1, 2]].reset_index(drop=True)
    table.loc[0, ["start", "end"]] = "31.05.2024 00:00"
    table.loc[1, "end"] = table.loc[2, "start"] = str(pd.Timestamp(second.start + 0.5, unit="s"))
    table.assign(label=["gehen ä", "rest", "walk", ""], note="x").to_csv(
        path, sep=";", index=False, encoding="cp1252"
    )
    saved = path.read_bytes()
    run(f"{AUDIT} -n 5 -o clips --format csv")
    assert path.read_bytes() == saved
    assert pd.read_csv("clips/clips-from-4.audit.csv")["clip"].tolist() == [4, 5]
    found = answers()
    assert found[first] == [(*first[1:], "gehen ä")]
    assert found[second] == [
        (second.start, second.start + 0.5, "rest"),
        (second.start + 0.5, second.end, "walk"),
    ]
    assert found[third] is None
    table.assign(label=["a", "b", "c", "d"]).to_excel(path.with_suffix(".xlsx"), index=False)
    assert answers()[third] == [(*third[1:], "d")]
    path.with_suffix(".xlsx").unlink()
    path.write_text("clip,sequence,start,end,label\n77,a,1,2,walk\n")
    assert "line 2: there is no clip '77'" in run(AUDIT, 1).stderr


def test_nobody_s_file_is_written_over(run):
    Path("clips").mkdir()
    Path("clips/a.audit.txt").write_text(FIRST_BOUTS)
    assert "not a track of this audit" in run(f"{AUDIT} -o clips --format audacity", 1).stderr
    assert "must be a folder" in run(f"{AUDIT} -o clips.csv", 2).stderr
    assert [path.read_text() for path in Path("clips").iterdir()] == [FIRST_BOUTS]


def test_sound_and_tables_without_a_clock(run):
    time = np.arange(48_000) / 8000
    Path("songs").mkdir()
    soundfile.write("songs/a.wav", 0.5 * np.sin(2 * np.pi * time * np.where(time % 2 < 1, 300, 2000)), 8000)
    Path("songs/a.txt").write_text("0\t1\tlow\n1\t2\thigh\n")
    pd.read_csv("logs/a.csv").assign(label=(["low"] * 100 + ["high"] * 100) + [None] * 600).drop(
        columns="t"
    ).to_csv("rows.csv", index=False)
    for data, bout, unit in [("songs", 1, "seconds"), ("rows.csv", 100, "steps")]:
        run(f"train {data} -m m --kernel linear --transition-scale 1 --loss log --partial")
        project = Project(data, model="m")
        for clip in project.audit_clips(15):
            project.answer(clip, [(at * bout, (at + 1) * bout, ["low", "high"][at % 2]) for at in range(8)])
        row = project.summary(bins=2 * bout)[-1]
        assert (row["basis"], row["unit"]) == ("corrected", unit)
        assert row["share"] == pytest.approx(0.5, abs=0.03)


def test_a_whole_bout_answers_a_clip_that_it_only_enters_but_not_that_clip_s_neighbour(run):
    run(f"{AUDIT} -n 160 -o clips --format audacity")
    track = Path("clips/a.audit.txt")
    lines = [line for line in track.read_text().splitlines() if not line.startswith("10.")]
    track.write_text("\n".join([*lines, "10.9\t12.1\tcall"]))
    found = answers(background="none")
    assert found["a", 10, 11] == [(10, 10.9, "none"), (10.9, 11, "call")]
    assert (found["a", 11, 12], found["a", 12, 13]) == ([(11, 12, "call")], None)
