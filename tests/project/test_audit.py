"""An audit through `Project`: clips, answers, their file, and the figures."""

import errno
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from logs import QUICK, answer_truly, log, truth_in, write_logs

from graphkernel import InputError, Project

RECORD = Path("logs/graphkernel-audit.json")
RELEASED = Path(__file__).parent / "audits"


def test_clips_need_no_model_and_stay_as_more_are_added(project):
    first = project.audit_clips(20, length=0.5)
    assert {round(end - start, 6) for _, start, end in first} == {0.5}
    more = Project("logs", **QUICK).audit_clips(60)
    assert more[:20] == first == project.audit_clips(20)
    assert len(set(more)) == 60
    assert project.answers() == dict.fromkeys(more)
    with pytest.raises(InputError, match="last 500 ms"):
        project.audit_clips(length=2)


def test_clips_cover_all_the_time_with_data_once_and_nothing_else():
    def holed(frame):
        frame.loc[frame.t.between(50, 64.95), ["x", "y"]] = np.nan
        return frame[~frame.t.between(20.25, 39.95)]

    write_logs(names="a", change=holed)
    clips = sorted(Project("logs", time_column="t", features="signal").audit_clips(1000, length=1))
    covered = np.zeros(800, int)
    for _, start, end in clips:
        covered[round(10 * start) : round(10 * end)] += 1
    assert covered.tolist() == [1] * 203 + [0] * 197 + [1] * 100 + [0] * 150 + [1] * 150


def test_an_answer_is_a_label_or_intervals_or_cannot_tell_and_can_be_taken_back(project):
    one, several, unknown, withdrawn = clips = project.audit_clips(4, length=1)
    middle = several.start + 0.5
    project.answer(one, "walk")
    project.answer(one, " rest ")
    project.answer(tuple(several), [(middle, 1000, "walk"), (-5, middle, "rest")])
    project.answer(unknown, None)
    project.answer(withdrawn, "walk")
    project.withdraw_answer(withdrawn)
    kept = [[(*one[1:], "rest")], [(several.start, middle, "rest"), (middle, several.end, "walk")], [], None]
    assert Project("logs", **QUICK).answers() == dict(zip(clips, kept, strict=True))
    assert project.audit_progress()[:5] == (4, 3, 3, withdrawn, [])


def test_blank_time_in_an_answer_is_background_unless_it_cannot_be_told():
    write_logs()
    project = Project("logs", background="none", **QUICK)
    _, start, end = clip = project.audit_clips(1, length=1)[0]
    project.answer(clip, [(start, start + 0.25, "walk"), (start + 0.25, start + 0.5, None)])
    assert project.answers()[clip] == [(start, start + 0.25, "walk"), (start + 0.5, end, "none")]
    project.answer(clip, [])
    assert project.answers()[clip] == [(start, end, "none")]
    project.answer(clip, "Cannot tell")
    assert project.answers()[clip] == []


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([(0, 0.5, "walk")], "recording's clock"),
        ([(3, 2, "walk")], "ends after it starts"),
        (["walk"], "An interval is"),
        ([(1, 2)], "An interval is"),
        ("reviewed", "cannot be a label"),
    ],
)
def test_a_bad_answer_is_refused_and_changes_nothing(project, answer, message):
    clip = max(project.audit_clips(5, length=1), key=lambda clip: clip.start)
    before = RECORD.read_bytes()
    with pytest.raises(InputError, match=message):
        project.answer(clip, answer)
    with pytest.raises(InputError, match="no clip of this audit"):
        project.answer(("a", 1.25, 7), "walk")
    assert RECORD.read_bytes() == before


def test_the_figures_correct_a_model_that_is_wrong_and_answers_are_not_trained_on(project):
    project.train()
    n_steps = project.model[-1].describe()["labelled_steps"]
    clips = project.audit_clips(60, length=0.5)
    assert project.audit() is None
    for clip in clips:  # In b, what looks like walking is running.
        truth = truth_in(clip)
        project.answer(clip, "run" if (clip.sequence, truth) == ("b", "walk") else f"{truth.title()}.")
    with pytest.warns(UserWarning, match="model lacks: run\\."):
        found = project.audit()
    for figure, true in [(found.error, 0.25), (found.shares["run"], 0.25), (found.precision["walk"], 0.5)]:
        assert figure.low < true < figure.high < figure.low + 0.4
    assert (found.recall["run"].value, found.precision["run"]) == (0, None)
    assert found.shares["rest"].value == pytest.approx(0.5, abs=0.02)
    assert project.train(fresh=True)[-1].describe()["labelled_steps"] == n_steps


def test_only_a_first_part_of_the_clips_counts(project):
    project.train()
    clips = project.audit_clips(40, length=0.5)
    answer_truly(project, [*clips[:12], *clips[13:20], *clips[30:]])
    with pytest.warns(UserWarning, match="Not counted yet: 10 answers"):
        found = project.audit()
    assert (found.n_clips, found.n_unknown) == (20, 1)
    assert project.audit_progress().next_clip == clips[12]


def test_a_later_recording_is_covered_once_it_has_its_share(project):
    project.train()
    answer_truly(project, first := project.audit_clips(30, length=0.5))
    before = project.audit()
    log(5).assign(x=0.0).to_csv("logs/c.csv", index=False)
    for _ in range(2):  # Before and after its clips are drawn.
        with pytest.warns(UserWarning, match="do not cover c"):
            assert project.audit() == before
        clips = project.audit_clips(30)
    added = [clip for clip in clips if clip not in first]
    assert {clip.sequence for clip in added} == {"c"}
    assert 7 < len(added) < 25
    for clip in added:
        project.answer(clip, "rest")
    assert project.audit_progress().uncovered == []
    assert project.audit().shares["rest"].value == pytest.approx(2 / 3, abs=0.05)


def test_answers_follow_files_that_are_moved_and_serve_a_part_of_the_data(project):
    project.train("m")
    answer_truly(project, clips := project.audit_clips(30, length=0.5))
    before = project.audit()
    Path("logs/treated").mkdir()
    Path("logs/b.csv").rename("logs/treated/b.csv")
    shutil.move("logs", "study")
    assert Project("study", model="m").audit().shares == before.shares
    assert Project("study/treated", model="m").audit().n_clips == sum(clip.sequence == "b" for clip in clips)


def test_answers_do_not_count_for_a_recording_whose_times_have_changed(project):
    project.train()
    answer_truly(project, clips := project.audit_clips(30, length=0.5))
    log(1, seconds=60).to_csv("logs/b.csv", index=False)
    with (
        pytest.warns(UserWarning, match="not cover b"),
        pytest.warns(UserWarning, match="on b.csv are not used"),
    ):
        assert project.audit().n_clips == sum(clip.sequence == "a" for clip in clips)
    with pytest.warns(UserWarning, match="on b.csv are not used"):
        project.audit_clips(30)
    log(1).to_csv("logs/b.csv", index=False)
    assert project.audit().n_clips == 30


def test_two_audits_of_the_same_data_are_refused():
    Path("study").mkdir()
    for group in ("study/x", "study/y"):
        write_logs(group)
        Project(group, **QUICK).audit_clips(3, length=1)
    with pytest.raises(InputError, match="two audits"):
        Project("study", **QUICK).answers()


def test_writers_side_by_side_lose_no_answer(project):
    clips = project.audit_clips(30, length=0.5)
    other = "import graphkernel as g\np = g.Project('logs', time_column='t')\nprint(flush=True)\n"
    other += "for clip in list(p.answers())[::3]: p.answer(clip, 'x')"
    with subprocess.Popen([sys.executable, "-c", other], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(answer_truly, [project, Project("logs", **QUICK)], [clips[1::3], clips[2::3]]))
    assert project.audit_progress().n_answered == 30


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_keeps_the_earlier_answers(project, monkeypatch, failure):
    first, second = project.audit_clips(2, length=1)
    project.answer(first, "walk")
    before = RECORD.read_bytes(), set(Path("logs").iterdir())

    def fail(path, text, *_):
        path.write_bytes(text[:50].encode())
        raise failure

    with monkeypatch.context() as patch, pytest.raises(type(failure)):
        patch.setattr(Path, "write_text", fail)
        project.answer(second, "rest")
    assert (RECORD.read_bytes(), set(Path("logs").iterdir())) == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "Upgrade"),
        ('"format": 1,', "", "names no"),
        ('"answer": null', '"answer": "walk"', '"answer" in entry 1 of "clips" cannot be "walk"'),
        ('"answer": null', '"answer": [[-2, -1, "walk"]]', "times of clip 1"),
        ('"lot"', '"note": 1, "lot"', 'unknown field "note"'),
        ('"number": 2', '"number": 1', "twice"),
        ("]\n}", "", "line"),
    ],
)
def test_a_record_that_cannot_be_read_is_named_and_kept(project, old, new, message):
    project.audit_clips(2, length=1)
    RECORD.write_text(text := RECORD.read_text().replace(old, new))
    with pytest.raises(InputError, match=message) as error:
        project.audit_clips(5)
    assert RECORD.name in str(error.value)
    assert RECORD.read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_record_of_format_1_opens_and_goes_on(project, encoding):
    """Never rewrite that file: users have ones like it."""
    text = (RELEASED / "format-1.json").read_text("utf-8")
    RECORD.write_text(text, encoding, newline="\r\n")
    answers = {
        ("b", 12.0, 13.0): [(12.0, 13.0, "walk")],
        ("a", 39.0, 40.0): [(39.0, 39.5, "gehen, zügig"), (39.75, 40.0, "rest")],
        ("a", 3.0, 4.0): [],
        ("b", 70.0, 71.0): None,
    }
    assert list(project.answers().items()) == list(answers.items())
    assert project.audit_clips(10)[:4] == list(answers)
    before, after = json.loads(text), json.loads(RECORD.read_text("utf-8"))
    assert (after["clips"][:4], after["tracks"]) == (before["clips"], before["tracks"])


def test_renaming_a_label_renames_the_answers_in_one_step(project):
    first, second = project.audit_clips(2, length=1)
    project.answer(first, "walk")
    project.answer(second, "rest")
    before = project.answers()
    project.rename("walk", "rest")
    assert [own[0].label for own in project.answers().values()] == ["rest", "rest"]
    assert project.undo()
    assert project.answers() == before
    assert project.recordings["a"].intervals[1].label == "walk"


def test_answers_for_one_kind_of_label_never_score_a_model_of_another():
    write_logs(change=lambda own: own.assign(gait=own.t // 10 % 2, phase=own.t // 40))
    gait, phase = (
        Project("logs", label_column=name, feature_columns=["x", "y"], **QUICK) for name in ("gait", "phase")
    )
    answer_truly(gait, gait.audit_clips(3, length=1))
    model = phase.train()
    with pytest.warns(UserWarning, match="Not used: graphkernel-audit@gait.json"):
        assert phase.audit() is None
    with pytest.warns(UserWarning, match="trained on other labels: those of 'phase'"):
        assert Project("logs", model=model, label_column="gait").audit() is None
