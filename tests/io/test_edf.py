"""EDF, EDF+ and BDF."""

from pathlib import Path

import numpy as np
import pytest
from lab_files import START, write_edf

from graphkernel import Project
from graphkernel.io import read_annotation, read_table
from graphkernel.io.tables import channels, edf

RAMP = np.arange(40).reshape(10, 4) * 10
STAGES = ["+0\x154\x14W", "+2\x14Lights off", "+4\x153.5\x14Stufe ä@@EEG", "+8\x152\x14Sleep stage ?"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def intervals(name="n1", **options):
    recording = Project(".", **options).recordings[name]
    return [
        (start - recording.start, end - recording.start, label)
        for start, end, label, _ in recording.intervals
    ]


@pytest.mark.parametrize("name", ["a.edf", "a.BDF"])
@pytest.mark.parametrize("block", [7, 1000])
def test_channels_of_two_rates_come_in_physical_units_on_one_clock(name, block, monkeypatch):
    monkeypatch.setattr(edf, "_BLOCK_VALUES", block)
    write_edf(name, {"slow": RAMP[:, ::2], "EEG": -RAMP, "EEG'": RAMP}, seconds=0.5, unit="µV")
    read = read_table(name)
    assert read.feature_names == ["slow", "EEG", "EEG (2)"] and read.units[0] == ("slow", "µV")
    np.testing.assert_allclose(
        read.data[0], np.c_[np.minimum(range(40), 38), -np.arange(40), range(40)], atol=1e-9
    )
    np.testing.assert_array_equal(read.timelines[0].edges, START + np.arange(41) / 8)
    assert read_table(name, feature_columns=["slow"]).timelines[0].period == 0.25


def test_the_triggers_of_a_bdf_are_a_feature_only_on_request():
    write_edf("a.bdf", {"A1": RAMP, "Status": RAMP})
    assert read_table("a.bdf").feature_names == ["A1"]
    assert read_table("a.bdf", feature_columns=["Status"]).feature_names == ["Status"]


def test_a_gap_between_records_is_a_pause_and_labels_keep_their_time():
    write_edf("n1.edf", {"EEG": RAMP[:4]}, ["+60.25\x151\x14W"], onsets=[0.25, 1.25, 60.25, 61.25])
    read = read_table("n1.edf")
    assert read.names == ["n1", "n1"]
    assert [(each.edges[[0, -1]] - START).tolist() for each in read.timelines] == [
        [0.25, 2.25],
        [60.25, 62.25],
    ]
    assert read.data[1][0, 0] == pytest.approx(8)
    assert intervals() == intervals(annotation_offset=5) == [(60, 61, "W")]
    write_edf("n1.edf", {"EEG": RAMP[:2]}, onsets=[0, 0.5])
    with pytest.raises(ValueError, match="record 2 starts before"):
        read_table("n1.edf")


def test_annotations_with_a_duration_are_labels():
    write_edf("n1.edf", {"EEG": RAMP}, STAGES)
    assert read_annotation("n1.edf") == intervals() == [(0, 4, "W"), (4, 7.5, "Stufe ä")]


def test_moments_alone_do_not_make_a_night_reviewed():
    write_edf("n1.edf", {"EEG": RAMP}, ["+2\x14Lights off"])
    assert Project(".", background="none").recordings["n1"].reviewed == []


@pytest.mark.parametrize(
    ("night", "hypnogram", "start", "shift"),
    [
        ("n1", "n1-Hypnogram", "31.05.2422.30.02", 2),
        ("SC4001E0-PSG", "SC4001EC-Hypnogram", "31.05.2422.30.00", 0),
        ("SN001", "SN001_sleepscoring", "01.01.8522.30.01", 1),
        ("n1", "n1_annotations", "01.01.8500.00.00", 0),
    ],
)
def test_a_hypnogram_counts_from_its_own_start(night, hypnogram, start, shift):
    for name in (night, "SC4002E0-PSG"):
        write_edf(f"{name}.edf", {"EEG": RAMP})
    write_edf(f"{hypnogram}.edf", {}, STAGES[:1], start=start)
    assert set(Project(".").recordings) == {night, "SC4002E0-PSG"}
    assert intervals(night) == [(shift, shift + 4, "W")]
    assert intervals(night, annotation_times="start") == [(0, 4, "W")]
    assert intervals("SC4002E0-PSG") == []


def test_a_hypnogram_of_another_day_is_refused():
    write_edf("n1.edf", {"EEG": RAMP})
    write_edf("n1_hypnogram.edf", {}, STAGES, start="02.06.2409.00.00")
    with pytest.raises(ValueError, match=r"runs from 2024-06-02T09:00:00.*annotation_times='start'"):
        intervals()


@pytest.mark.filterwarnings("ignore:These probabilities")
def test_a_night_trains_and_the_patient_stays_out_of_the_model_and_the_report():
    noise = np.random.default_rng(0).normal(size=(40, 10)) * np.repeat([50, 900, 50, 900], 10)[:, None]
    write_edf("n1.edf", {"EEG": noise}, [f"+{10 * at}\x1510\x14{'WR'[at % 2]}" for at in range(3)])
    project = Project(".", kernel="linear")
    project.train("m")
    assert (last := project.bouts()[-1]).label == "R" and last.start == pytest.approx(START + 30, abs=1)
    project.report("r.html")
    assert not any(
        word in Path("r.html").read_text() + repr(vars(project.model[-1])) for word in ("Jane", "Code77")
    )


def test_an_edit_goes_to_the_file_of_edits():
    write_edf("n1.edf", {"EEG": RAMP}, STAGES)
    before, project = Path("n1.edf").read_bytes(), Project(".")
    project.label("n1", START + 1, START + 2, "R")
    project.label("n1", START + 7, START + 9, None)
    assert intervals() == [(0, 1, "W"), (1, 2, "R"), (2, 4, "W"), (4, 7, "Stufe ä")]
    assert project.undo() and project.undo() and intervals() == read_annotation("n1.edf")
    assert Path("n1.edf").read_bytes() == before


def test_one_channel_in_two_units_is_refused():
    for name, unit in [("a", "uV"), ("b", "µV"), ("c", "mV")]:
        write_edf(f"{name}.edf", {"EEG": RAMP}, STAGES, unit=unit)
    with pytest.raises(ValueError, match=r"c.edf: 'EEG' is in mV here, but in uV in a.edf"):
        Project(".").train()
    Project("a.edf", kernel="linear", partial=True, feature_columns="EEG").train("m")
    Project("b.edf", model="m").predict("b.csv")
    with pytest.raises(ValueError, match=r"c.edf: 'EEG' is in mV here, but in uV in m"):
        Project("c.edf", model="m").predict("c.csv")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: content[:-5], "cut short: its header tells of 10 records, and it holds 9"),
        (lambda content: content[:300], "cut short within its header"),
        (lambda content: content[:236] + b"99999999" + content[244:], "tells of 99,999,999 records"),
        (lambda content: content[:252] + b"many" + content[256:], "'many' is no number of signals"),
        (lambda content: content.replace(b"-30000", b" 30000"), "digital range of 'EEG' is empty"),
        (lambda content: b"SR_RESEARCH_1000FILE" + content, "EyeLink.*Data Viewer"),
        (lambda content: b"", "not an EDF"),
    ],
)
def test_a_damaged_file_is_refused(change, message):
    write_edf("a.edf", {"EEG": RAMP})
    Path("a.edf").write_bytes(change(Path("a.edf").read_bytes()))
    with pytest.raises(ValueError, match=rf"a\.edf.*{message}"):
        read_table("a.edf")


def test_an_unfinished_file_is_read_as_far_as_it_goes():
    write_edf("a.edf", {"EEG": RAMP})
    content = Path("a.edf").read_bytes()
    Path("a.edf").write_bytes(content[:236] + b"-1      " + content[244:-5])
    assert len(read_table("a.edf").data[0]) == 36


def test_the_limit_counts_the_chosen_channels_at_the_fastest_rate(monkeypatch):
    monkeypatch.setattr(channels, "MAX_VALUES", 79)
    write_edf("a.edf", {"slow": RAMP[:, :1], "EEG": RAMP})
    with pytest.raises(ValueError, match=r"80 values, past the limit of 79.*feature_columns"):
        read_table("a.edf")
    assert read_table("a.edf", ignore_columns=["EEG"]).data[0].shape == (10, 1)


def test_real_files(data_folder):
    read = read_table(data_folder / "formats/edf/test_subsecond.edf")
    np.testing.assert_allclose(read.data[0][:3, 0], [6.2473, 7.5765, 10.2349], atol=1e-3)
    assert read.timelines[0].edges[0] % 1 == pytest.approx(0.3945, abs=1e-4)
    assert read_table(data_folder / "formats/edf/test_generator.bdf").data[0].shape == (30_000, 5)
