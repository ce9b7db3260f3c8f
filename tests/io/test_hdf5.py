"""The poses of DeepLabCut and SLEAP, and NWB."""

import json
import pickle
from pathlib import Path

import h5py
import numpy as np
import pytest
from lab_files import add_intervals, add_series, new_nwb, write_deeplabcut, write_slp

from graphkernel import Project
from graphkernel.io import read_annotation, read_table
from graphkernel.io.tables.header import ColumnChoice
from graphkernel.io.tables.reader import File, Reader

NAN = np.nan
COLUMNS = [
    (animal, point, axis)
    for animal in ("m2", "m1")
    for point in ("nöse", "ear")
    for axis in ("x", "y", "likelihood")
]
POSES = np.arange(1.0, 37).reshape(3, 12)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_csv(path, values, first_frame=0):
    levels = zip(
        ["scorer", "individuals", "bodyparts", "coords"],
        [["net"] * 12, *zip(*COLUMNS, strict=True)],
        strict=True,
    )
    rows = [[name, *own] for name, own in levels] + [
        [first_frame + at, *row] for at, row in enumerate(values)
    ]
    Path(path).write_text("".join(",".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")


@pytest.mark.parametrize("layout", ["table", "fixed"])
def test_deeplabcut_is_read_like_its_csv(layout):
    values = POSES.copy()
    values[0, :2], values[1, 3] = 0, NAN
    write_deeplabcut("a.h5", COLUMNS, values, layout, first_frame=50)
    write_csv("a.csv", values, 50)
    read, twin = (read_table(name, rate=25, holes=True) for name in ("a.h5", "a.csv"))
    assert read.feature_names == twin.feature_names and read.feature_names[0] == "m2_nöse_x"
    np.testing.assert_array_equal(read.data[0], twin.data[0])
    assert np.isnan(read.data[0]).sum() == 3 and read.timelines[0].edges[0] == 2


def test_numpys_strings_are_names_and_any_other_call_in_a_pickle_is_refused():
    class MakesFile:
        def __reduce__(self):
            return open, ("made", "w")

    write_deeplabcut("a.h5", [tuple(map(np.str_, column)) for column in COLUMNS], POSES)
    assert read_table("a.h5").feature_names[0] == "m2_nöse_x"
    with h5py.File("a.h5", "r+") as file:
        file["df_with_missing"].attrs["non_index_axes"] = np.bytes_(pickle.dumps(MakesFile(), 0))
    with pytest.raises(ValueError, match=r"a\.h5.*could run code"):
        read_table("a.h5")
    assert not Path("made").exists()


def test_a_folder_gives_each_video_once_with_its_projects_skeleton():
    Path("videos").mkdir()
    Path("config.yaml").write_text(
        "skeleton:\n- - nöse\n  - ear\n- [ear, tail]\nskeleton_color: black\n", "utf-8"
    )
    for name in "ab":
        write_deeplabcut(f"videos/{name}DLC_net.h5", COLUMNS, POSES)
    write_csv("videos/aDLC_net.csv", POSES)
    h5py.File("videos/weights.h5", "w").close()
    with pytest.warns(UserWarning, match=r"Not used: videos.aDLC_net\.h5"):
        recordings = Project("videos", rate=25).recordings
    assert list(recordings) == ["aDLC_net", "bDLC_net"]
    assert recordings["bDLC_net"].skeleton == (("m2_nöse", "m2_ear"), ("m1_nöse", "m1_ear"))


@pytest.mark.parametrize("axes", [None, ["frame", "track", "node", "xy"]])
def test_a_sleap_analysis_file_in_either_order_of_axes(axes):
    poses = np.arange(24.0).reshape(3, 2, 2, 2)
    with h5py.File("a.h5", "w") as file:
        file["tracks"] = poses if axes else poses.transpose(1, 3, 2, 0)
        file["tracks"].attrs.update({"dims": json.dumps(axes)} if axes else {})
        file.update(node_names=[b"head", b"tail"], track_names=[b"f", b"m"], edge_inds=[[0, 1]])
    read = read_table("a.h5", rate=10)
    np.testing.assert_array_equal(read.data[0], poses.reshape(3, 8))
    assert read.feature_names[:3] == ["f_head_x", "f_head_y", "f_tail_x"]
    assert Project("a.h5", rate=10).recordings["a"].skeleton == (("f_head", "f_tail"), ("m_head", "m_tail"))
    apart = read_table("a.h5", rate=10, sequence_column="track")
    assert (apart.names, apart.skeleton) == (["f", "m"], [("head", "tail")])
    np.testing.assert_array_equal(apart.data[1], poses[:, 1].reshape(3, 4))


def test_a_sleap_project_prefers_a_persons_instance_and_keeps_each_frames_place():
    write_slp(
        "a.slp", [(0, 2, 1, True, 7), (0, 2, 0, True, 5), (0, 2, 0, False, 6), (0, 0, 0, True, 0)], "fm"
    )
    read = read_table("a.slp", rate=10, holes=True, feature_columns=["f_head_x", "f_tail_x", "m_head_y"])
    np.testing.assert_array_equal(read.data[0], [[0, NAN, NAN], [NAN, NAN, NAN], [6, 7, -7]])
    assert read.skeleton == [("f_head", "f_tail"), ("m_head", "m_tail")]


def test_each_video_of_a_sleap_project_is_a_recording():
    write_slp("a.slp", [(0, 0, -1, True, 1), (1, 0, -1, True, 2)], videos=["C:\\v\\m1.mp4", "m2.avi"])
    read = read_table("a.slp", rate=10)
    assert (read.names, read.feature_names[0], read.data[1][0, 0]) == (["m1", "m2"], "head_x", 2)


@pytest.mark.parametrize(
    ("instances", "message"),
    [
        ([(0, 0, -1, True, 1), (0, 0, -1, True, 2)], "Run SLEAP's tracking"),
        ([(0, 10**12, -1, True, 1)], "limit"),
    ],
)
def test_a_sleap_project_is_refused(instances, message):
    write_slp("a.slp", instances)
    with pytest.raises(ValueError, match=message):
        read_table("a.slp", rate=10, holes=True)


def write_session(path="s.nwb"):
    with new_nwb(path) as file:
        emg = add_series(
            file,
            "acquisition/emg",
            np.arange(40, dtype="i2").reshape(20, 2),
            rate=10,
            start=5.0,
            conversion=0.5,
            offset=1.0,
        )
        emg["channel_conversion"] = [1, 2]
        place = add_series(
            file,
            "processing/b/Position/head",
            np.arange(20.0).reshape(10, 2),
            "SpatialSeries",
            timestamps=5 + np.arange(10) / 5,
        )
        add_series(
            file, "processing/b/speed", np.ones(10), timestamps=h5py.SoftLink(f"{place.name}/timestamps")
        )
        add_series(file, "stimulus/presentation/tone", np.ones(20), rate=10)
        add_intervals(file, "epochs", [(5, 6), (6, 7)], tags=[b"sleep", b"wake", b"run"], tags_index=[1, 3])
        add_intervals(file, "trials", [(5, 5.5)], level=[3])


def test_nwb_series_are_converted_and_joined_on_the_sessions_clock():
    write_session()
    read = read_table("s.nwb")
    assert read.feature_names == ["emg_0", "emg_1", "head_x", "head_y", "speed"]
    np.testing.assert_allclose(read.data[0][3], [4, 8, 3, 4, 1])
    np.testing.assert_allclose(read.timelines[0].edges, 5 + np.arange(21) / 10)
    for options in ({"feature_columns": ["head", "speed"]}, {"ignore_columns": ["emg"]}):
        assert read_table("s.nwb", **options).data[0].shape == (10, 3)


def test_nwb_intervals_are_labels_and_edits_go_beside_them():
    write_session()
    assert read_annotation("s.nwb") == [(5, 6, "sleep"), (6, 7, "wake run")]
    assert read_annotation("s.nwb", tier="trials/level") == [(5, 5.5, "3")]
    before = Path("s.nwb").read_bytes()
    Project(".").label("s", 5.5, 6.5, "groom")
    assert [each[:3] for each in Project(".").recordings["s"].intervals] == [
        (5, 5.5, "sleep"),
        (5.5, 6.5, "groom"),
        (6.5, 7, "wake run"),
    ]
    assert Path("s.nwb").read_bytes() == before and Path("s.edits.csv").exists()
    with h5py.File("s.nwb", "r+") as file:
        add_series(file, "processing/b/Epochs/rear", [1, -1], "IntervalSeries", timestamps=[5.2, 5.4])
        file["processing/b/Epochs"].attrs["neurodata_type"] = "BehavioralEpochs"
    with pytest.raises(ValueError, match=r"'epochs', 'Epochs'.*tier="):
        read_annotation("s.nwb")
    assert read_annotation("s.nwb", tier="Epochs") == [(5.2, 5.4, "rear")]


def test_nwb_poses_of_two_animals_have_a_linked_skeleton_and_may_count_frames():
    with new_nwb("p.nwb") as file:
        file.create_group("processing/b/Skeletons/s").update(nodes=[b"nose", b"ear"], edges=[[0, 1]])
        for place in ("m1/nose", "m1/ear", "m2/nose", "m2/ear"):
            add_series(
                file,
                f"processing/b/{place}",
                np.ones((9, 2)),
                "PoseEstimationSeries",
                timestamps=np.arange(9.0),
            )
        file["processing/b/m2/s"] = h5py.SoftLink("/processing/b/Skeletons/s")
    read = read_table("p.nwb", rate=30)
    assert read.feature_names[:2] == ["m1_ear_x", "m1_ear_y"] and read.skeleton == [("m2_nose", "m2_ear")]
    assert (read.timelines[0].period, read_table("p.nwb").timelines[0].period) == (pytest.approx(1 / 30), 1)


def test_a_point_of_low_confidence_in_nwb_is_a_hole_for_the_model_too():
    with new_nwb("p.nwb") as file:
        for point in ("nose", "ear"):
            series = add_series(
                file, f"processing/b/m/{point}", np.ones((9, 2)), "PoseEstimationSeries", rate=30
            )
            series["confidence"] = np.r_[0.1 if point == "nose" else 1, np.ones(8)]
    for features in (None, ["ear_x", "ear_y", "nose_x", "nose_y"]):
        choice = ColumnChoice(features=features, holes=True, min_likelihood=0.5)
        (steps,) = Reader(choice).dataset(File.at(Path("p.nwb"))).data
        np.testing.assert_array_equal(steps[:2], [[1, 1, NAN, NAN], [1, 1, 1, 1]])


@pytest.mark.parametrize(
    ("replace", "message"),
    [
        (lambda group: group.create_dataset("data", (10**11, 2), "f8", chunks=(8, 2)), "limit of 2 GiB"),
        (lambda group: group.update(data=h5py.ExternalLink("other.h5", "/data")), "kept in another file"),
        (
            lambda group: group.create_dataset("data", (20, 2), "u1", external=[("other", 0, 40)]),
            "another file",
        ),
        (lambda group: group.update(data=np.full((20, 2), NAN)), "sample 1 of 'emg_0'.*holes=True"),
    ],
)
def test_hdf5_that_is_too_large_or_lies_elsewhere_is_refused(replace, message):
    write_session()
    with h5py.File("s.nwb", "r+") as file:
        del file["acquisition/emg/data"]
        replace(file["acquisition/emg"])
    with pytest.raises(ValueError, match=rf"s\.nwb.*{message}"):
        read_table("s.nwb")


def test_hdf5_that_is_cut_short_or_of_another_program_is_named():
    write_session()
    Path("s.nwb").write_bytes(Path("s.nwb").read_bytes()[:-100])
    with pytest.raises(ValueError, match=r"s\.nwb is cut short"):
        list(Project(".").recordings)
    with h5py.File("w.h5", "w") as file:
        file["weights"] = [1]
    with pytest.raises(ValueError, match=r"It holds weights\. Export"):
        read_table("w.h5")


def test_matlabs_file_is_named_with_the_way_to_export_it():
    Path("a.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(200, b"\0"))
    for read in (lambda: read_table("a.mat"), lambda: read_annotation("a.mat"), lambda: Project(".")):
        with pytest.raises(ValueError, match=r"a\.mat is a MATLAB file.*writetable"):
            read()


@pytest.mark.parametrize(
    ("name", "shape", "n_edges"),
    [
        ("deeplabcut-h5/testDLC_h5_table_madlc.h5", (100, 56), 0),
        ("deeplabcut-h5/testDLC_square_arena.h5", (451, 28), 0),
        ("sleap/sample_sleap.h5", (3000, 52), 0),
        ("sleap/testDLC_sleap.slp", (101, 28), 13),
        ("nwb/sample_nwb_.nwb", (2330, 8), 0),
    ],
)
def test_real_files(data_folder, name, shape, n_edges):
    read = read_table(data_folder / "formats" / name, rate=30, holes=True)
    assert (read.data[0].shape, len(read.skeleton)) == (shape, n_edges)
