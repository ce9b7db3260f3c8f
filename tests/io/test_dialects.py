import numpy as np
import pandas as pd
import pytest

from graphkernel.io import read_table

POSE = "scorer,s,s,s,s,s,s\n{}bodyparts,nose,nose,nose,tail,tail,tail\ncoords,x,y,likelihood,x,y,likelihood\n"
POSE += "0,1,2,0.9,3,4,0.8\n1,0.0,0.0,0.0,5,6,0.7\n"
PREAMBLE = """------------ Data File Created By ActiGraph GT3X+ ActiLife v6 date format {} -----------
Serial Number: X
Start Time 09:00:00
Start Date 3/4/2020
Epoch Period (hh:mm:ss) {}
Download Time 12:00:00
Download Date 5/4/2020
Current Memory Address: 0
Current Battery Voltage: 4.03     Mode = 13
--------------------------------------------------
"""


def first_times(dataset):
    timeline = dataset.timelines[0]
    return timeline.clock.format(timeline.starts[:2])


@pytest.mark.parametrize(("individuals", "prefix"), [("", ""), ("individuals,m,m,m,m,m,m\n", "m_")])
def test_deeplabcut_gives_positions_and_a_lost_point_is_a_hole(tmp_path, individuals, prefix):
    (path := tmp_path / "mouse.csv").write_text(POSE.format(individuals))
    dataset = read_table(path, rate=25, holes=True)
    assert dataset.feature_names == [prefix + name for name in ("nose_x", "nose_y", "tail_x", "tail_y")]
    np.testing.assert_equal(np.asarray(dataset.data[0]), [[1, 2, 3, 4], [np.nan, np.nan, 5, 6]])
    assert read_table(path, feature_columns=[f"{prefix}tail_likelihood"]).data[0].tolist() == [[0.8], [0.7]]


@pytest.mark.parametrize(
    ("format_", "epoch", "rows", "names", "times"),
    [
        (
            "M/d/yyyy",
            "00:00:15",
            "1,2,3,4\n" * 2,
            "axis1,axis2,axis3,steps",
            ["03-04 09:00:00", "03-04 09:00:15"],
        ),
        (
            "d/M/yyyy at 40 Hz",
            "00:00:00",
            "a,b\n1,2\n3,4\n",
            "a,b",
            ["04-03 09:00:00.000", "04-03 09:00:00.025"],
        ),
        (
            "d/M/yyyy at 40 Hz",
            "00:00:00",
            "Timestamp,a\n3/4/2020 10:00:00.000,1\n3/4/2020 10:00:00.025,2\n",
            "a",
            ["04-03 10:00:00.000", "04-03 10:00:00.025"],
        ),
    ],
)
def test_actigraph_tells_its_own_start_and_rate(tmp_path, format_, epoch, rows, names, times):
    (path := tmp_path / "wrist.csv").write_text(PREAMBLE.format(format_, epoch) + rows)
    dataset = read_table(path)
    assert dataset.feature_names == names.split(",")
    assert first_times(dataset) == [f"2020-{time}" for time in times]


@pytest.mark.parametrize(
    ("name", "width", "times"),
    [
        ("ActiGraph13", 4, ["2013-08-26 09:00:00", "2013-08-26 09:00:15"]),
        ("ActiGraph61", 9, ["2016-08-15 21:35:00", "2016-08-15 21:35:05"]),
        ("ActiGraph13_timestamps_headers", 5, ["2017-09-12T15:00:00Z", "2017-09-12T15:00:01Z"]),
    ],
)
def test_real_actigraph_files(data_folder, name, width, times):
    path = data_folder / "formats/actigraph" / f"{name}.csv"
    dataset = read_table(path)
    expected = pd.read_csv(path, skiprows=10, header=0 if "headers" in name else None).select_dtypes("number")
    assert dataset.feature_names[:4] == ["axis1", "axis2", "axis3", "steps"]
    assert dataset.data[0].tolist() == expected.iloc[:, :width].to_numpy().tolist()
    assert first_times(dataset) == times


def test_real_deeplabcut_files(data_folder):
    paths = sorted((data_folder / "formats/deeplabcut").glob("*.csv"))
    assert paths
    for path in paths:
        table = pd.read_csv(path, header=list(range(3 + ("madlc" in path.name))), index_col=0)
        positions = table.drop(columns="likelihood", level="coords").to_numpy()
        np.testing.assert_allclose(np.nan_to_num(read_table(path, holes=True).data[0]), positions)


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2024-05-31 14:30", periods=4, freq="20ms", unit="ns"),
        pd.date_range("2024-05-31 14:30", periods=4, freq="20ms", tz="Europe/Paris"),
        np.arange(4) * 0.02,
    ],
)
def test_parquet_reads_as_its_csv_does(tmp_path, times):
    columns = {"t": times, "sequence": [7, 7, 8, 8], "x": [1, 2, None, 4], "on": [True, False, True, True]}
    table = pd.DataFrame({**columns, "label": pd.Categorical([" a", None, "b", "b"])}, index=[5, 3, 9, 1])
    table.to_parquet(tmp_path / "a.parquet")
    table.to_csv(tmp_path / "a.csv", index=False)
    one, other = (read_table(tmp_path / name, time_column="t", holes=True) for name in ("a.parquet", "a.csv"))
    assert (one.names, one.feature_names) == (other.names, other.feature_names) == (["7", "8"], ["x", "on"])
    assert np.concatenate(one.target).tolist() == ["a", None, "b", "b"]
    np.testing.assert_equal(np.concatenate(one.data), np.concatenate(other.data))
    assert first_times(one) == first_times(other)
    with pytest.raises(ValueError, match=r"row 3, column 'x'.*--features signal"):
        read_table(tmp_path / "a.parquet", time_column="t")


def test_parquet_durations_have_their_unit_and_dates_are_no_features(tmp_path):
    table = pd.DataFrame({"t": pd.to_timedelta([0, 20, 40], "ms"), "x": [1, 2, 3]})
    table.to_parquet(path := tmp_path / "a.parquet")
    assert read_table(path, time_column="t").timelines[0].period == 0.02
    with pytest.raises(ValueError, match=r"column 't'.*--time-column"):
        read_table(path)
