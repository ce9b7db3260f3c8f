"""The model behind the screen, and the stretches that it puts to a person."""

from pathlib import Path

import numpy as np
import pytest
from logs import QUICK, answer_truly, intervals, truth_in, write_logs

from graphkernel import InputError, Project
from graphkernel.project.live import views
from graphkernel.project.live.messages import Predicted, Trained


def shown(live, name="b"):
    return views.predictions(live, live.contents.entries[name])


def test_the_recording_in_view_is_predicted_first(live):
    live.look_at("b")
    live.settle()
    assert [list(each.by_recording) for each in live.told if isinstance(each, Predicted)] == [["b"], ["a"]]
    assert [(round(start), label) for start, _, label, _ in shown(live)["bouts"][:2]] == [
        (0, "rest"),
        (10, "walk"),
    ]


def test_what_is_accepted_is_what_was_shown_though_the_model_has_moved_on(live):
    edition = shown(live.settle())["edition"]
    for start, label in ((0, "walk"), (10, "rest"), (20, "walk"), (30, "rest")):
        live.paint("a", start, start + 10, label)
    assert shown(live.settle())["bouts"][0][2] == "walk"
    live.accept_shown("b", 2, 8, edition)
    assert intervals(live, "b") == [(2, 8, "rest", "accepted")]
    with pytest.raises(InputError, match="changed since you saw them"):
        live.accept_shown("a", 42, 48, edition)


def test_an_old_prediction_cannot_bring_back_a_label_that_was_renamed(live):
    edition = shown(live.settle())["edition"]
    live.rename_label("walk", "stroll")
    assert shown(live)["bouts"] == []
    with pytest.raises(InputError, match="changed since"):
        live.accept_shown("b", 0, 20, edition)


def test_accepted_background_stays_blank_in_a_file_of_events(open_live):
    write_logs()
    Path("logs/a.txt").write_text("10\t20\twalk\n30\t40\twalk\n50\t60\twalk\n70\t80\twalk\n")
    live = open_live(background="none").settle()
    live.accept_shown("b", 5, 25, shown(live)["edition"])
    assert [(round(start), round(end), label) for start, end, label, _ in intervals(live, "b")] == [
        (10, 20, "walk")
    ]
    assert live.contents.entries["b"].times == pytest.approx({"walk": 10, "none": 10}, abs=0.5)


def test_a_skipped_stretch_does_not_come_back_and_nor_does_one_that_another_tab_left(live):
    seen = []
    for _ in range(12):
        seen.append(place := live.settle().agenda.standing.current.place[:3])
        for _tab in range(2):
            live.leave_stretch(*place, is_finished=False)
    assert len(set(seen)) == 12 == len(live.agenda.standing.passed)


def test_a_correction_is_measured_against_the_model_that_had_none_of_the_answer(live):
    name, start, end = live.settle().agenda.standing.current.place[:3]
    live.paint(name, start, end, "jump")
    live.settle().leave_stretch(name, start, end, is_finished=True)
    assert views.state(live)["corrections"] == [1.0]


def test_more_of_one_label(live):
    live.seek("walk")
    assert truth_in(live.settle().agenda.standing.current.place) == "walk"
    with pytest.raises(InputError, match="Label one example of 'run' first"):
        live.seek("run")


def test_stepping_through_bouts_passes_over_those_with_labels(live):
    place, visited = ("a", 0.0), []
    for _ in range(7):
        bout = views.bout_beside(live.settle(), "walk", *place, is_later=True)
        place = bout["sequence"], bout["start"]
        visited.append((place[0], round(place[1])))
    assert visited == [("a", 50), ("a", 70), ("b", 10), ("b", 30), ("b", 50), ("b", 70), ("a", 50)]
    least = views.unsure_bout(live, -1.0, is_later=True)
    second = views.unsure_bout(live, least["confidence"], is_later=True)
    assert least["confidence"] < second["confidence"]
    assert views.unsure_bout(live, second["confidence"], is_later=False) == least


def test_a_rule_changes_the_predictions_with_no_training_and_follows_its_label(live):
    live.settle().create_label("run")
    live.set_rule("run", "threshold", 0.2)
    live.set_rule("walk", "merge_gap", 12.0)
    assert [label for _, _, label, _ in shown(live.settle())["bouts"]] == ["rest", "walk"]
    assert sum(isinstance(each, Trained) for each in live.told) == 1
    live.rename_label("walk", "stroll")
    assert Project("logs")._options.merge_gap == {"stroll": 12}
    live.set_rule("stroll", "merge_gap", None)
    assert len(shown(live.settle())["bouts"]) == 8


def test_an_export_is_of_a_fresh_fit_after_any_rounds(live):
    live.settle().paint("b", 0, 10, "rest")
    key = live.settle().export("model")
    exported = Project("logs", model=live.settle().exports.file(key))
    (fresh := Project("logs", partial=True, **QUICK)).train()
    assert exported.bouts() == fresh.bouts()


def test_an_audit_hides_labels_and_predictions_and_gives_figures_ten_answers_at_a_time(live):
    live.settle().open_audit(adds_clips=False)
    entry = live.contents.entries["a"]
    assert shown(live)["bouts"] == views.labels(live, entry)["drawn"] == []
    assert views.unsure_bout(live, -1.0, is_later=True) is None
    answer_truly(live, list(live.answers())[:9])
    assert views.state(live.settle())["audit"]["figures"] is None
    live.answer_clip(*(clip := live.progress.next_clip), truth_in(clip))
    figures = views.state(live.settle())["audit"]["figures"]
    assert figures.n_clips == 10 and figures.error.low == 0 < figures.error.high
    live.take_back(again=False)
    live.take_back(again=False)
    assert live.answers()[clip] is None and shown(live)["bouts"]


def test_the_confidence_is_blank_in_a_pause(open_live):
    write_logs(change=lambda frame: frame[(frame.t < 50) | (frame.t >= 60)])
    Path("logs/a.txt").write_text("0\t10\trest\n10\t20\twalk\n")
    (confidence,) = open_live(partial=True).settle().forecasts.current()["b"].confidence(0, 80, 16)
    assert np.flatnonzero(np.isnan(confidence)).tolist() == [10, 11]
    assert 0.5 < np.nanmin(confidence) <= np.nanmax(confidence) <= 1
