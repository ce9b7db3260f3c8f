"""The experiments in their quick forms, and work spread over a Dask cluster."""

import json
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from samples import flat, hide, sequences
from sklearn.model_selection import GridSearchCV

from graphkernel import SequenceLabeler
from graphkernel.model_selection import LabeledKFold

EXPERIMENTS = Path(__file__).parent.parent / "scripts" / "experiments"
NEED_DATA = ["curves speech", "curves uspst", "graphs"]

# Mean errors, in percent, as the quick experiments measured them, by the columns that tell their rows apart.
OURS, RBF = "graphkernel", "graphkernel, RBF alone"
MEASURED = {
    "targets": ("figure", {"default": 21.2, "RBF alone": 33.9}),
    "curves ocr": (
        "method",
        {OURS: 37.9, RBF: 45.8, "CRFsuite": 71.6, "SVC": 51.3, "Poisson learning": 44.8},
    ),
    "curves unlabelled": ("method", {OURS: 16.7, RBF: 15.9, "CRFsuite": 26.3, "LabelSpreading": 20.2}),
    "curves speech": ("method", {OURS: 69.4, RBF: 69.9, "CRFsuite": 72.6, "SVC": 73.1}),
    "curves uspst": ("method", {OURS: 34.3, RBF: 36.0, "SVC": 40.0, "Poisson learning": 32.0}),
    "published": ("model", {"linear": 20.4}),
    "graphs": (
        ["data", "method"],
        {
            ("WebKB", "words alone"): 21.5,
            ("Cora", "words alone"): 36.8,
            ("Cora", "logistic regression"): 39.7,
        },
    ),
}
# Another machine's rounding may tip a choice. An error far below the measured one suggests leaked labels.
ROOM_ABOVE, ROOM_BELOW = 3, 8


def run_quick(command, folder, *options):
    name, *arguments = command.split()
    script = [sys.executable, EXPERIMENTS / f"{name}.py", *arguments, "--quick", "--output", folder, *options]
    finished = subprocess.run(script, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    [trials] = Path(folder).glob("*-trials.csv")
    return pd.read_csv(trials)


@pytest.fixture(scope="module")
def cluster():
    local = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with local, Client(local, set_as_default=False) as client:
        yield client


@pytest.mark.slow
@pytest.mark.parametrize("command", MEASURED)
def test_an_experiment_gives_about_the_errors_that_it_gave(command, tmp_path, request):
    if command in NEED_DATA:
        request.getfixturevalue("data_folder")
    trials = run_quick(command, tmp_path)
    columns, measured = MEASURED[command]
    trials = trials[trials["figure"].isin(["error", "default", "RBF alone"])]
    assert trials["value"].notna().all()
    errors = trials.groupby(columns)["value"].mean()
    for row, error in measured.items():
        assert error - ROOM_BELOW < errors[row] < error + ROOM_ABOVE, row


@pytest.mark.slow
def test_each_loss_reaches_its_own_minimum(tmp_path):
    """The closest two, of m3 and ramp, are 7% apart."""
    minima = {
        "m3": 4.88,
        "slack": 1.37,
        "multiclass": 0.78,
        "bound_hinge": 11.04,
        "bound": 5.85,
        "ramp": 4.55,
        "log": 14.59,
    }
    means = run_quick("losses", tmp_path).groupby(["figure", "loss"])["value"].mean()
    assert means["objective on 8 words"].to_dict() == pytest.approx(minima, rel=0.025)
    for loss, error in means["error"].items():
        assert -ROOM_BELOW < error - (76.6 if loss == "multiclass" else 67.8) < ROOM_ABOVE, loss


@pytest.mark.slow
def test_signals_beat_the_forest(tmp_path, data_folder):
    means = run_quick("signals stretches", tmp_path).groupby(["figure", "method"])["value"].mean()
    assert means["error", OURS] < 0.7 * means["error", "forest and HMM"]
    assert means["segmental F1", OURS] > means["segmental F1", "forest and HMM"] + 10


@pytest.mark.slow
def test_an_audit_holds_the_truth_and_beats_the_clips_alone(tmp_path, data_folder):
    figures = run_quick("audits shares", tmp_path).set_index("figure")["value"]
    assert figures["share held"] >= 80 and figures["ratio of widths"] < 90


@pytest.mark.slow
def test_the_loop_beats_the_forest_s(tmp_path, data_folder):
    ours, forest = (
        run_quick(f"loop --only {method} --seeds 1", tmp_path / method).set_index("figure")["value"]
        for method in (OURS, "forest")
    )
    assert ours["rest 80"] < 0.8 * forest["rest 80"] and ours["rest 80"] < 0.7 * ours["rest 16"]


@pytest.mark.slow
def test_the_ablation_pairs_its_models(tmp_path):
    means = run_quick("ablation", tmp_path).groupby("figure")["value"].mean()
    assert means["error: reference"] < means["error: linear"]
    assert means["graph_effect: rbf + graph"] == pytest.approx(
        means["error: rbf + graph"] - means["error: rbf"]
    )


@pytest.mark.slow
def test_an_experiment_resumes_and_gives_the_same_on_a_cluster(tmp_path, cluster):
    serial = run_quick("safety", tmp_path / "serial")
    on_cluster = run_quick("safety", tmp_path / "dask", "--scheduler", cluster.scheduler.address)
    pd.testing.assert_frame_equal(on_cluster, serial)

    journal = tmp_path / "serial" / "safety-quick.jsonl"
    _, first, second = journal.read_text().split("\n")
    call, figures = json.loads(first)
    journal.write_text(json.dumps([call, figures | {"rbf": -1}]) + "\n" + second[:20])  # As if interrupted.
    serial.loc[(serial["seed"] == 0) & (serial["figure"] == "rbf"), "value"] = -1
    pd.testing.assert_frame_equal(run_quick("safety", tmp_path / "serial"), serial)


@pytest.mark.slow
def test_searches_and_batch_prediction_on_a_cluster_equal_the_serial_run(cluster):
    X, y = sequences(40, noise=1.0)

    def work(n_jobs):
        search = GridSearchCV(SequenceLabeler(), {"C": [0.01, 1]}, cv=LabeledKFold(3), n_jobs=n_jobs)
        model = search.fit(X, hide(y, 9)).best_estimator_
        batches = joblib.Parallel(n_jobs)(
            joblib.delayed(model.predict)(X[at : at + 10]) for at in range(0, 40, 10)
        )
        return search.cv_results_["mean_test_score"], flat(flat(batches))

    with joblib.parallel_config(backend="dask", client=cluster):
        spread = work(-1)
    np.testing.assert_equal(spread, work(1))
    assert any(cluster.run(lambda: "graphkernel.estimators" in sys.modules).values())
