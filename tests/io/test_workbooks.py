"""Workbooks, as people save them."""

import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import pytest
from lab_files import START, write_workbook

from graphkernel import Project
from graphkernel.io import read_annotation, read_table, workbooks
from graphkernel.io.sheets import read_sheet

HEADER = ["Start", "End", "Label"]
STEPS = [["time", "x"], *([at / 2, at % 3 + 0.125] for at in range(40))]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_steps(*names):
    for name in names:
        Path(name).write_text("".join(f"{time},{x}\n" for time, x in STEPS))


def intervals(**options):
    recordings = Project(".", time_column="time", **options).recordings
    return {name: [each[:3] for each in own.intervals] for name, own in recordings.items()}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([HEADER, [1.5, 2, 7], [3, "4", "a, b\nc"]], [(1.5, 2, "7"), (3, 4, "a, b c")]),
        ([HEADER, [time(9, 30), time(9, 30, 1, 250_000), "a"]], [(34200, 34201.25, "a")]),
        (
            [["Start", "Duration", "Label"], [timedelta(hours=25), timedelta(seconds=90), "a"]],
            [(90000, 90090, "a")],
        ),
        ([HEADER, [datetime(2024, 5, 31, 22, 30), datetime(2024, 6, 1), "a"]], [(START, START + 5400, "a")]),
        ([["Date", *HEADER], [date(2024, 5, 31), time(22, 30), time(1), "a"]], [(START, START + 9000, "a")]),
        ([[*HEADER, "Length"], [1, 2, "a", "=B4-A4"], [], ["", "", "", "=SUM(D4:D5)"]], [(1, 2, "a")]),
    ],
)
def test_cells_of_each_type_below_a_title_and_beside_an_empty_column(rows, expected):
    write_workbook(
        "a.xlsx", Notes=[["Scored in May"]], Diary=[["Pilot"], [], *([None, *row] for row in rows)], Empty=[]
    )
    assert read_annotation("a.xlsx") == expected


def test_a_merged_cell_stands_in_each_row_and_a_time_may_pass_24_hours():
    book = write_workbook("a.xlsx", Diary=[HEADER, [time(1), time(2), "a"], [time(23), 1.25]])
    book.active.merge_cells("C2:C3")
    book.active["B3"].number_format = "h:mm"
    book.save("a.xlsx")
    assert read_annotation("a.xlsx") == [(3600, 7200, "a"), (82800, 108000, "a")]


@pytest.mark.parametrize("cell", ["=A2+1", "#REF!"])
def test_a_time_that_was_not_computed_is_no_empty_cell(cell):
    write_workbook("a.xlsx", Diary=[HEADER, [1, 2, "a"], [3, cell, "a"]])
    with pytest.raises(ValueError, match=r"a\.xlsx, line 3, column 'End'"):
        read_annotation("a.xlsx")


def test_several_sheets_are_named_and_the_tier_chooses():
    book = write_workbook(
        "a.xlsx",
        Novice=[HEADER, [1, 2, "a"]],
        Expert=[[*HEADER, "Place"], [1, 3, "b", "nest"]],
        Blank=[HEADER],
    )
    with pytest.raises(ValueError, match=r"'Novice', 'Expert' could be meant.*tier="):
        read_annotation("a.xlsx")
    assert read_annotation("a.xlsx", tier="expert") == [(1, 3, "b")]
    assert read_annotation("a.xlsx", tier="Expert/Place") == [(1, 3, "nest")]
    book["Expert"].sheet_state = "hidden"
    book.save("a.xlsx")
    assert read_annotation("a.xlsx") == [(1, 2, "a")]


def test_a_diary_may_have_a_sheet_for_each_recording():
    write_steps("m1.csv", "m2.csv", "m3.csv")
    write_workbook("diary.xlsx", m1=[HEADER, [1, 2, "a"]], M2=[HEADER, [3, 4, "b"]], m9=[HEADER, [3, 4, "b"]])
    with pytest.warns(UserWarning, match="rows of diary.xlsx for m9"):
        assert intervals(annotations="diary.xlsx") == {"m1": [(1, 2, "a")], "m2": [(3, 4, "b")], "m3": []}


def test_an_edit_leaves_the_workbook_alone():
    write_steps("m1.csv")
    write_workbook("m1.xlsx", Diary=[HEADER, [1, 5, "a"]])
    Path("~$m1.xlsx").write_bytes(b"\x05Excel")
    before = Path("m1.xlsx").read_bytes()
    Project(".", time_column="time").label("m1", 2, 3, None)
    assert intervals() == {"m1": [(1, 2, "a"), (3, 5, "a")]}
    assert Path("m1.xlsx").read_bytes() == before


def test_a_table_of_bouts_that_was_saved_as_a_workbook_is_still_a_prediction():
    write_steps("m1.csv")
    rows = [["sequence", "start", "end", "label", "confidence"], ["m1", 1, 2, "a", 0.9], ["m1", 2, 3, "b"]]
    write_workbook("bouts.xlsx", Bouts=rows)
    found = Project(".", time_column="time").recordings["m1"].intervals
    assert [each.origin for each in found] == ["predicted", "given"]


def test_a_table_is_read_like_its_csv_and_may_have_its_labels_on_another_sheet():
    write_steps("twin.csv")
    write_workbook(
        "a.xlsx", About=[["Rate", 2]], Data=[["Logger 3"], [], *STEPS], Bouts=[HEADER, [1, 2, "a"]]
    )
    read, twin = (read_table(name, time_column="time") for name in ("a.xlsx", "twin.csv"))
    np.testing.assert_array_equal(read.data[0], twin.data[0])
    write_workbook("animals.xlsx", Animals=[["animal", "weight"], *([f"m{at}", 20.5] for at in range(30))])
    assert intervals() == {"a": [(1, 2, "a")], "twin": []}


def test_of_several_sheets_of_steps_one_must_be_named():
    write_workbook("a.xlsx", One=STEPS, Two=STEPS[:30])
    with pytest.raises(ValueError, match=r"'One', 'Two' could be meant.*sheet="):
        read_table("a.xlsx")
    assert len(read_table("a.xlsx", sheet="two").data[0]) == 29


def test_a_small_sheet_is_the_same_from_text_and_from_a_workbook():
    Path("a.csv").write_text("My mice\n\nrecording;animal;dose\nm1;7;\n\nm2;a, b;0.5\n")
    rows = [["My mice"], [], ["recording", "animal", "dose"], ["m1", 7], [], ["m2", "a, b", 0.5]]
    write_workbook("a.xlsx", Doses=[["drug", "dose"], ["x", 1]], Mice=rows)
    expected = ("recording", "animal", "dose"), [["m1", "7", ""], ["m2", "a, b", "0.5"]], [4, 6]
    assert read_sheet("a.csv") == read_sheet("a.xlsx", ["Recording"]) == expected
    with pytest.raises(ValueError, match="'Doses', 'Mice'"):
        read_sheet("a.xlsx")


def test_a_workbook_past_the_limits_or_cut_short_is_refused(monkeypatch):
    book = write_workbook("shared.xlsx", Diary=[HEADER, *[[1, 2, "a" * 30_000]] * 50])
    book.active["XFD100000"] = 1
    book.save("far.xlsx")
    Path("cut.xlsx").write_bytes(Path("shared.xlsx").read_bytes()[:-200])
    Path("locked.xlsx").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(100))
    with zipfile.ZipFile("packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(5 << 20))
    monkeypatch.setattr(workbooks, "MAX_BYTES", 4 << 20)
    assert len(read_annotation("shared.xlsx")) == 1
    for name, message in [
        ("far", "row 100,000"),
        ("cut", "cut short"),
        ("locked", "password"),
        ("packed", "unpacks"),
    ]:
        with pytest.raises(ValueError, match=rf"{name}\.xlsx.*{message}"):
            read_annotation(f"{name}.xlsx")
    monkeypatch.setattr(workbooks, "MAX_BYTES", 1 << 20)
    Path("shared.xlsx").rename("again.xlsx")
    with pytest.raises(ValueError, match="unpacks"):
        read_annotation("again.xlsx")
