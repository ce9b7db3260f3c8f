from pathlib import Path

import numpy as np
from poses import as_frame, filmed_otherwise, wandering, write_deeplabcut

from graphkernel import Project
from graphkernel.io import read_table, to_segments, write_annotation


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
