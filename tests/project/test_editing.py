"""An edit is in the user's own files when it returns, and nothing else in them is lost."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from logs import QUICK, intervals, log, n_labelled, write_logs

from graphkernel import InputError, Project
from graphkernel.io import read_annotation, read_recordings, write_annotation
from graphkernel.project import editing

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
WRITABLE = ["a.txt", "a.TextGrid", "a.eaf", "a_labels.csv", "a.Table.1.selections.txt"]
BORIS = (
    "Observation id,Subject,Behavior,Behavior type,Start (s),Stop (s)\n"
    "a,hen,rest,STATE,0,10\na,hen,walk,STATE,10,20\n"
)


def visible():
    return {path.name: path.read_bytes() for path in Path("logs").glob("[!.]*")}


def reopened(**options):
    return Project("logs", **QUICK | options)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*WRITABLE, "a.lab", "a_events.csv", None])
def test_random_edits_read_back_and_are_undone_byte_for_byte(name):
    write_logs(names="a")
    labels = np.full(80, None, object)
    if name is not None:
        labels[:10], labels[10:20] = "rest", "walk"
        if name in WRITABLE:
            write_annotation(Path("logs", name), [(0, 10, "rest"), (10, 20, "walk")])
        else:
            Path("logs", name).write_text("0.0 10.0 rest\n10.0 20.0 walk\n" if name == "a.lab" else BORIS)
    project, states, random = reopened(), [visible()], np.random.default_rng(0)
    for _ in range(12):
        start, label = int(random.integers(30)), random.choice(["rest", "walk", "=run", None])
        end = start + int(random.integers(1, 9))
        project.label("a", start, end, label)
        labels[start:end] = label
        found = np.full(80, None, object)
        for first, last, own, origin in intervals(reopened()):
            found[int(first) : int(last)] = own if origin == "given" else "?"
        assert found.tolist() == labels.tolist()
        states.append(visible())
    changed = {each for each in states[-1] if states[-1][each] != states[0].get(each)}
    assert changed == {name if name in WRITABLE else "a.edits.csv"}
    for state in reversed(states[:-1]):
        assert project.undo() and visible() == state
    assert not project.undo()
    for state in states[1:]:
        assert project.redo() and visible() == state
    assert not project.redo()


def test_a_table_keeps_its_columns_its_other_rows_and_its_way_of_writing():
    write_logs()
    rows = ["file;start;end;label;note", "a;0;10,5;rest;café", "b;0;5;walk;keep"]
    Path("diary.csv").write_bytes("\r\n".join([*rows, ""]).encode("cp1252"))
    reopened(annotations="diary.csv").label("a", 2, 4.5, "walk")
    content = Path("diary.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf") and content.count(b"\r\n") == content.count(b"\n")
    assert sorted(content.decode("utf-8-sig").splitlines()[1:]) == [
        "a;0;2;rest;café", "a;2;4,5;walk;", "a;4,5;10,5;rest;café", "b;0;5;walk;keep"
    ]  # fmt: skip


def test_other_tiers_stay_and_an_offset_is_undone():
    write_logs()
    Path("logs/a.TextGrid").write_text(
        '"ooTextFile" "TextGrid" 0 70 <exists> 2\n"IntervalTier" "notes" 0 70 1 0 70 "windy"\n'
        '"IntervalTier" "acts" 0 70 2 0 5 "rest" 5 70 ""\n'
    )
    reopened(tier="acts", annotation_offset=5).label("a", 10, 20, "walk")
    assert read_annotation("logs/a.TextGrid", tier="acts") == [(0, 5, "rest"), (5, 15, "walk")]
    assert read_annotation("logs/a.TextGrid", tier="notes") == [(0, 70, "windy")]


def test_an_edit_that_would_change_how_the_file_is_read_goes_beside_it():
    write_logs()
    write_annotation("logs/a.eaf", [(0, 5, "walk")])
    project = reopened(annotation_offset=10)
    project.label("a", 2, 6, "rest")  # ELAN has no time before its zero.
    assert intervals(project) == [(2, 6, "rest", "given"), (10, 15, "walk", "given")]
    assert intervals(reopened(annotation_offset=20))[0] == (2, 6, "rest", "given")


@pytest.mark.parametrize("clock", [{"time_column": "t"}, {"time_column": None, "ignore_columns": "t"}])
def test_edits_overrule_a_column_of_labels(clock):
    write_logs(
        names="a",
        change=lambda log: log.assign(label=np.where(log.t < 20, np.where(log.t < 10, "rest", "walk"), "")),
    )
    data, scale, project = (
        Path("logs/a.csv").read_bytes(),
        1 if clock["time_column"] else 10,
        reopened(**clock),
    )
    project.label("a", 2 * scale, 4 * scale, None)
    project.label("a", 18 * scale, 22 * scale, "run")
    expected = [(0, 2, "rest"), (4, 10, "rest"), (10, 18, "walk"), (18, 22, "run")]
    assert intervals(project) == [
        (start * scale, end * scale, label, "given") for start, end, label in expected
    ]
    assert n_labelled(project) == 200 and Path("logs/a.csv").read_bytes() == data


def test_each_sequence_and_each_tier_has_edits_of_its_own():
    write_logs(names="a", change=lambda log: log.assign(sequence=np.where(log.t < 40, "one/1", "two")))
    reopened(tier="hen").label("one/1", 0, 5, "rest")
    reopened(tier="cock").label("one/1", 0, 5, "walk")
    assert intervals(reopened(tier="hen"), "one/1") == [(0, 5, "rest", "given")]
    assert intervals(reopened(tier="hen"), "two") == []
    with pytest.raises(InputError, match="tiers cock, hen"):
        intervals(reopened(), "one/1")


def test_a_first_label_does_not_make_background_of_the_rest():
    write_logs()
    project = reopened(background="rest")
    project.label("a", 10, 20, "walk")
    project.review("a", 0, 30)
    project.label("b", 30, 40, "walk")
    assert n_labelled(project) == 400
    assert project.recordings["a"].reviewed == [(0, 30)]


def test_reviewing_a_part_takes_nothing_from_a_whole_annotation():
    write_logs()
    Path("logs/a.txt").write_text("".join(f"{at}\t{at + 10}\twalk\n" for at in (10, 30, 50, 70)))
    project = reopened(background="rest")
    project.review("a", 0, 5)
    assert n_labelled(project) == 800


def test_a_first_label_in_one_file_of_a_diary_leaves_the_background_of_the_others():
    write_logs()
    log().assign(t=80 + log().t).to_csv("logs/b.csv", index=False)
    Path("diary.csv").write_text("start,end,label\n10,20,walk\n")
    project = reopened(annotations="diary.csv", background="rest")
    project.label("b", 90, 100, "walk")
    assert n_labelled(project) == 900


def test_times_may_be_dates():
    start = pd.Timestamp("2024-05-31 14:30:00")
    write_logs(change=lambda log: log.assign(t=start + pd.to_timedelta(log.t, "s")))
    project = reopened()
    project.label("a", datetime(2024, 5, 31, 14, 30, 10), "2024-05-31T14:30:20", "walk")
    project.label("a", "14:30:20", "14:30:30", "rest")
    zero = project.recordings["a"].start
    assert [(each.start - zero, each.label) for each in project.recordings["a"].intervals] == [
        (10, "walk"),
        (20, "rest"),
    ]
    with pytest.raises(
        InputError, match=r"outside a, which runs from 2024-05-31T14:30:00.*count seconds from 1970"
    ):
        project.label("a", 10, 20, "walk")


@pytest.mark.parametrize("name", ["a.wav", "a.ogg"])
def test_edits_of_a_sound_reach_the_plain_reader(name):
    soundfile.write(name, np.zeros(8000), 8000)
    Project(".").label("a", 0.25, 0.5, "call")
    assert intervals(Project(".")) == [(0.25, 0.5, "call", "given")]
    assert read_recordings(".", frame_step=0.25).target[0].tolist() == [None, "call", None, None]


@pytest.mark.parametrize(
    ("diary", "clock"),
    [
        ("start,end,label\n2024-05-31 23:59:00,2024-05-31 23:59:10,rest\n", "date"),
        ("start,end,label\n23:59:00,23:59:10,rest\n", "date"),
        ("start,end,label\n11:59:00 PM,11:59:10 PM,rest\n", "date"),
        ("start,end,label\n1717199940000,1717199950000,rest\n", "epoch"),
    ],
)
def test_one_diary_of_several_files_takes_edits_in_its_own_way_of_writing_times(diary, clock):
    Path("logs").mkdir()
    for at, name in enumerate("ab"):
        times = 1717199940 + 80 * at + log().t
        stamps = (
            pd.to_datetime((1000 * times).round(), unit="ms") if clock == "date" else (1000 * times).round()
        )
        log().assign(t=stamps).to_csv(f"logs/{name}.csv", index=False)
    Path("diary.csv").write_text(diary)
    project = reopened(annotations="diary.csv")
    for name, start in {"a": 55, "b": 20}.items():
        zero = project.recordings[name].start
        project.label(name, zero + start, zero + start + 10, "walk")
        found = project.recordings[name].intervals[-1]
        assert (found.start - zero, found.end - zero) == pytest.approx((start, start + 10), abs=0.06)
    assert Path("diary.csv").read_text().startswith(diary) and not list(Path().rglob("*.edits.csv"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("c", 0, 1, "walk"), "no recording 'c'. There are a, b"),
        (("a", 2, 1, "walk"), "must end after it starts"),
        (("a", 90, 99, "walk"), "lies outside a"),
        (("a", 0, float("nan"), "walk"), "needs two times"),
        (("a", 0, 1, " "), "cannot be a label"),
        (("a", 0, 1, "Reviewed"), "cannot be a label"),
    ],
)
def test_a_bad_edit_is_refused_and_writes_nothing(project, arguments, message):
    before = visible()
    with pytest.raises(InputError, match=message):
        project.label(*arguments)
    assert visible() == before and not project.undo()


def test_another_programs_change_is_merged_by_an_edit_and_stops_an_undo(project, monkeypatch):
    def add(line):
        with open("logs/a.txt", "a") as file:
            file.write(line)

    project.label("a", 40, 50, "rest")
    add("50\t55\ttheirs\n")
    interruptions, revised = ["55\t58\tjust then\n"], editing._revised
    monkeypatch.setattr(
        editing, "_revised", lambda *how: (interruptions and add(interruptions.pop()), revised(*how))[1]
    )
    project.label("a", 60, 70, "rest")
    assert [each[2] for each in intervals(project)[4:]] == ["rest", "theirs", "just then", "rest"]
    assert project.undo()
    with pytest.raises(InputError, match=r"a.txt was changed meanwhile"):
        project.undo()
    assert [each[2] for each in intervals(project)[4:]] == ["rest", "theirs", "just then"]


def test_two_projects_at_once_lose_no_edit():
    write_logs()

    def label_every_other(first):
        project = reopened()
        for start in range(first, 40, 2):
            project.label("a", start, start + 1, f"by {first}")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(label_every_other, [0, 1]))
    assert len(intervals(reopened())) == 40


def test_a_failed_save_leaves_the_annotation_whole(project, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left")

    before = visible()
    monkeypatch.setattr(shutil, "copymode", fail)
    with pytest.raises(OSError, match="No space"):
        project.label("a", 40, 50, "rest")
    assert visible() == before and not project.undo()


def test_renaming_keeps_each_row_s_other_cells_and_origin_and_is_one_step(project):
    diary = "recording,start,end,label,note\na,0,10,rest,calm\na,10,20,walk,brisk\nb,10,20,walk,slow\n"
    Path("diary.csv").write_text(diary)
    project = Project("logs", annotations="diary.csv", **QUICK)
    project.train()
    project.accept("b", 32, 38)
    accepted = Path("diary.csv").read_text()
    project.rename("walk", "stroll")
    assert Path("diary.csv").read_text() == accepted.replace("walk", "stroll")
    assert intervals(project, "b") == [(10, 20, "stroll", "given"), (32, 38, "stroll", "accepted")]
    assert project.undo() and Path("diary.csv").read_text() == accepted
