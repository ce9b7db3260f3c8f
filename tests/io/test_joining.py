"""One recording from several files, and one clock from two columns."""

from pathlib import Path

import numpy as np
import pytest
from lab_files import START

from graphkernel import Project
from graphkernel.io import read_table

WORDS = {"join": ["acc", "gyro"], "time_column": "time"}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, times, values=None, header="time,x"):
    """By default, a value is its time."""
    Path(path).parent.mkdir(exist_ok=True)
    np.savetxt(
        path, np.c_[times, times if values is None else values], "%.4f", ",", header=header, comments=""
    )


def test_slower_channels_are_interpolated_but_not_across_a_pause():
    write("d_acc.csv", 1 + np.arange(200) / 10)
    write("d_gyro.csv", np.r_[0.5:8:0.25, 16:23:0.25], header="time,gyro_x")
    read = read_table(["d_gyro.csv", "d_acc.csv"], holes=True, **WORDS)
    (steps,), times = read.data, read.timelines[0].starts
    assert (read.names, read.feature_names) == (["d"], ["acc_x", "gyro_x"])
    np.testing.assert_allclose(times, np.arange(5, 230) / 10)
    np.testing.assert_allclose(steps[:, 0], np.where((times > 0.99) & (times < 20.99), times, np.nan))
    expected = np.where(
        times < 7.99, np.minimum(times, 7.75), np.where(times > 15.99, np.minimum(times, 22.75), np.nan)
    )
    np.testing.assert_allclose(steps[:, 1], expected)
    shared = read_table(["d_gyro.csv", "d_acc.csv"], **WORDS)
    np.testing.assert_allclose([each.edges[[0, -1]] for each in shared.timelines], [[1, 8], [16, 21]])


def test_clocks_that_do_not_meet_are_refused():
    write("d_acc.csv", np.arange(50) / 10)
    write("d_gyro.csv", START + np.arange(50) / 10)
    with pytest.raises(ValueError, match=r"d_acc.csv runs from 0 s to 5 s, and d_gyro.csv from 2024-05-31"):
        read_table(["d_acc.csv", "d_gyro.csv"], **WORDS)
    with pytest.raises(ValueError, match="not one recording"):
        read_table(["d_acc.csv", "d_gyro.csv"])
    with pytest.raises(ValueError, match="No file has the word 'gyr'"):
        read_table(["d_acc.csv", "d_gyro.csv"], join=["acc", "gyr"])


@pytest.mark.parametrize(
    ("pattern", "labels"), [("{day}_{word}.csv", "d1_labels.csv"), ("{day}/{word}.csv", "d1/labels.csv")]
)
def test_a_project_learns_from_both_files_and_its_model_remembers_to_join(pattern, labels):
    rng, times = np.random.default_rng(0), np.arange(600) / 10
    for day in ("d1", "d2"):
        write(pattern.format(day=day, word="acc"), times, rng.normal(size=600))
        write(
            pattern.format(day=day, word="Gyro"),
            times[::2] + 0.03,
            5 * (times[::2] % 20 >= 10) + rng.normal(size=300),
        )
    Path(labels).write_text("start,end,label\n0,10,rest\n10,20,walk\n")
    project = Project(".", kernel="linear", **WORDS)
    project.label("d2", 0, 10, "rest")
    project.label("d2", 10, 20, "walk")
    assert [len(each.intervals) for each in project.recordings.values()] == [2, 2]
    project.train("m")
    later = Project(".", model="m")
    assert [(round(each.start), each.label) for each in later.bouts()[-2:]] == [(40, "rest"), (50, "walk")]
    gyro = Path(pattern.format(day="d2", word="Gyro"))
    with pytest.raises(ValueError, match="which this command reads"):
        later.predict(gyro)
    write(gyro, times[::2], rng.normal(size=300))
    assert later.bouts()[-1].label == "rest"


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("Date,Time,x", "2024-05-31,22:30:0{},1", {"time_column": "time"}),
        ("Date;Time;x", "31.05.2024;22:30:0{};1", {"time_column": "Date"}),
        ("time,x,Datum", "10:30:0{} PM,1,5/31/24 0:00", {"time_column": "time"}),
        ("date,time,x", "45443,22:30:0{},1", {"time_column": "time"}),
        ("on,at,x", "20240531,22:30:0{},1", {"time_column": "at", "date_column": "on"}),
    ],
)
def test_a_date_and_a_time_of_day_in_two_columns(header, row, options):
    Path("a.csv").write_text("\n".join([header, *map(row.format, range(3))]))
    read = read_table("a.csv", **options)
    assert read.feature_names == ["x"] and read.timelines[0].starts.tolist() == [START, START + 1, START + 2]


def test_a_date_under_another_name_is_asked_about_and_an_ignored_one_stays_out():
    Path("a.csv").write_text("on,time,x\n2024-05-31,22:30:00,1\n2024-05-31,22:30:01,1\n")
    with pytest.raises(ValueError, match="date_column='on'"):
        read_table("a.csv", time_column="time")
    Path("a.csv").write_text(Path("a.csv").read_text().replace("on", "date"))
    assert read_table("a.csv", time_column="time", ignore_columns=["date"]).timelines[0].edges[0] == 81000
