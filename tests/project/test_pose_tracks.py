from pathlib import Path

import numpy as np
import pandas as pd
from poses import as_frame, filmed_otherwise, wandering, write_deeplabcut

from graphkernel import Project
from graphkernel.io import read_table, to_segments, write_annotation
from graphkernel.io.tables.header import ColumnChoice
from graphkernel.io.tables.joining import Join
from graphkernel.io.tables.reader import File, Reader


def test_a_track_with_wild_unlikely_points_gives_the_bouts_of_one_with_holes():
    points, labels = wandering(0)
    likelihoods = np.where(np.random.default_rng(0).random(points.shape[:2]) < 0.1, 0.2, 0.95)
    bouts = {}
    for name, lost in (("wild", 2000.0), ("holes", np.nan)):
        Path(name).mkdir()
        write_deeplabcut(f"{name}/a.csv", np.where(likelihoods[..., None] < 0.5, lost, points), likelihoods)
        write_annotation(f"{name}/a.txt", to_segments(labels[:800], frame_step=0.1))
        project = Project(name, rate=10, kernel="rbf")
        project.train(f"{name}.model")
        bouts[name] = project.bouts()
    assert bouts["wild"] == bouts["holes"] == Project("wild", model="wild.model").bouts()
    assert Project("wild", model="wild.model", min_likelihood=0.1).bouts() != bouts["wild"]
    assert not np.isnan(read_table("wild/a.csv").data[0]).any()

    points, labels = wandering(1)
    frame = as_frame(filmed_otherwise(points)).assign(nose_likelihood=np.where(np.arange(1500) % 5, 1, 0))
    frame.loc[::5, "nose_x"] = 0
    assert np.mean(project.model.predict([frame])[0] == labels) > 0.93


def test_unlikely_points_of_a_slower_joined_file_spoil_no_neighbour():
    rows = np.arange(40)
    pd.DataFrame({"time": rows / 20, "force": rows}).to_csv("a_plate.csv", index=False)
    is_lost = rows[::4] == 20
    points = {"nose_x": np.where(is_lost, 900, 1), "nose_y": 2, "nose_likelihood": np.where(is_lost, 0.2, 1)}
    pd.DataFrame({"time": rows[::4] / 20, **points}).to_csv("a_cam.csv", index=False)
    join = Join("a", (("plate", Path("a_plate.csv")), ("cam", Path("a_cam.csv"))))
    for features in (None, ["cam_nose_x", "cam_nose_y"]):
        choice = ColumnChoice(time="time", features=features, holes=True, min_likelihood=0.5)
        dataset = Reader(choice).dataset(File.at(join.paths[0], join))
        x = dataset.data[0][:, dataset.feature_names.index("cam_nose_x")]
        assert np.isnan(x).any() and np.nanmax(x) == 1
