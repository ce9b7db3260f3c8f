"""What the screen makes of a folder: questions, bad files, the legend and videos."""

import errno
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from films import write_film
from logs import FIRST_BOUTS, intervals, log, write_logs

from graphkernel import InputError, Project
from graphkernel.io import write_annotation
from graphkernel.project.live import preferences, views


def stored():
    return tomllib.loads(Path("logs/graphkernel.toml").read_text())


def offered(problem):
    return {choice.option: list(choice.values) for choice in problem.choices}


def test_a_question_about_every_file_is_asked_once_and_its_answer_serves_the_commands(open_live):
    def dated(frame):
        return frame.assign(t=pd.Timestamp("2025-03-01") + pd.to_timedelta((1000 * frame.t).round(), "ms"))

    write_logs(names="abcdefg", change=dated)
    Path("logs/graphkernel.toml").write_text("# Ours.\nseed = 3\n")
    live = open_live(time_column=None)
    assert offered(live.contents.obstacle)["time_column"] == ["t"]
    assert "`" not in live.contents.obstacle.message
    live.set_option("time_column", "t")
    assert len(live.contents.entries) == len(Project("logs").recordings) == 7
    assert Path("logs/graphkernel.toml").read_text() == '# Ours.\nseed = 3\ntime_column = "t"\n'


def test_the_tiers_are_offered_and_a_choice_overrules_the_flag(open_live):
    write_logs()
    Path("logs/a_labels.csv").write_text("start,end,subject,behavior\n0,10,ann,rest\n5,20,bob,walk\n")
    assert offered(open_live().contents.entries["a"].problem) == {"tier": ["ann", "bob"]}
    live = open_live(tier="ann")
    assert (views.state(live)["tiers"][:2], list(live.legend.styles)) == (["ann", "bob"], ["rest"])
    live.set_option("tier", "bob")
    assert list(live.legend.styles) == ["walk"]


def test_the_rest_opens_and_is_learned_beside_a_bad_table_and_a_bad_annotation(project, open_live):
    Path("logs/0.csv").write_bytes(bytes(range(256)))
    Path("logs/b.TextGrid").write_text('File type = "ooTextFile"\nObject class = "TextGrid"\nxmin =')
    live = open_live(partial=True).settle()
    assert [each.file for each in views.state(live)["problems"]] == ["0.csv", "b"]
    assert list(live.forecasts.latest) == ["a", "b"]
    with pytest.raises(InputError, match=r"b\.TextGrid"):
        live.paint("b", 0, 1, "rest")
    log().to_csv("logs/0.csv", index=False)
    write_annotation("logs/b.TextGrid", [(0, 5, "rest")])
    assert views.state(live.settle())["problems"] == [] and len(live.forecasts.latest) == 3


def test_events_alone_raise_the_question_of_blank_time(open_live):
    write_logs()
    Path("logs/a.txt").write_text("10\t20\twalk\n30\t40\twalk\n50\t60\twalk\n")
    live = open_live().settle()
    assert list(offered(views.state(live)["hindrance"])) == ["background", "partial"]
    live.set_option("background", "still")
    assert views.state(live.settle())["hindrance"] is None
    assert live.forecasts.current()["b"].labels == {"still", "walk"}
    live.rename_label("still", "calm")
    assert stored()["background"] == "calm"


def test_no_key_moves_when_a_label_appears_in_a_file(live):
    Path("logs/b.txt").write_text("0\t1\tcrawl\n1\t2\t7\n")
    live._refresh()
    keys = {name: style.key for name, style in live.legend.styles.items()}
    assert keys == {"rest": "1", "walk": "2", "crawl": "3", "7": "7"}
    live.restyle_label("crawl", "1", "#123456")
    assert stored()["screen"]["labels"]["rest"]["key"] == "3"
    assert live.create_label(" Walk ") == "walk"
    with pytest.raises(InputError, match="key must be one of"):
        live.restyle_label("crawl", "a", "#123456")
    with pytest.raises(InputError, match="is in use"):
        live.remove_label("crawl")


def test_a_merge_is_one_step(live):
    live.paint("b", 0, 5, "walk")
    live.rename_label("walk", "rest")
    assert live.contents.times == {"rest": 45} and list(live.legend.styles) == ["rest"]
    live.take_back(again=False)
    assert Path("logs/a.txt").read_text() == FIRST_BOUTS and intervals(live, "b") == [(0, 5, "walk", "given")]


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC])
def test_settings_that_cannot_be_written(live, monkeypatch, code):
    def fail(path):
        raise OSError(code, "It failed")

    monkeypatch.setattr(preferences, "replacing", fail)
    if code == errno.ENOSPC:
        with pytest.raises(OSError, match="It failed"):
            live.rename_label("walk", "stroll")
        assert Path("logs/a.txt").read_text() == FIRST_BOUTS
    else:
        live.create_label("run")
        assert "run" in live.legend.styles and "read-only" in views.state(live)["problems"][0].message


@pytest.mark.parametrize(
    ("tables", "films", "expected"),
    [
        (["m1DLC_resnet50_x", "m10DLC_resnet50_x"], ["m1.avi"], [None, "m1.avi"]),
        (
            ["m1_acc", "m2"],
            ["films/m1.MP4", "films/m2.avi", "films/m2.mp4"],
            ["films/m1.MP4", "films/m2.mp4"],
        ),
        (["ann/day", "bob/day"], ["bob/day.avi"], [None, "bob/day.avi"]),
    ],
)
def test_a_video_is_found_by_its_name(open_live, tables, films, expected):
    for name in (*films, *(f"{each}.csv" for each in tables)):
        Path("logs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("logs", name).write_text(log(seconds=2).to_csv(index=False))
    live = open_live()
    found = (views.description(live, entry)["video"] for entry in live.contents.entries.values())
    assert [each and each["file"] for each in found] == expected


def test_rows_that_are_a_given_video_s_frames_keep_in_step_with_it(open_live):
    write_logs(names="a", change=lambda frame: frame[:50].drop(columns="t"))
    write_film("camera.avi", "mjpeg", 50, rate=25)
    live = open_live(videos=["camera.avi"], time_column=None)
    assert offered(views.state(live)["questions"]["clock"])["rate"] == ["25"]
    live.set_option("rate", "24")
    assert views.pairing_of(live, live.contents.entries["a"]).pace == pytest.approx(24 / 25)


def test_choosing_one_of_the_tiers_to_train_leaves_their_list_as_it_is(open_live):
    write_logs()
    Path("logs/a_labels.csv").write_text("start,end,subject,behavior\n0,10,ann,rest\n5,20,bob,walk\n")
    Path("logs/graphkernel.toml").write_text('tier = ["ann", "bob"]\n')
    live = open_live()
    assert offered(live.contents.obstacle) == {"tier": ["ann", "bob"]}
    live.set_option("tier", "bob")
    assert list(live.legend.styles) == ["walk"] and stored() == {"tier": ["ann", "bob"]}
