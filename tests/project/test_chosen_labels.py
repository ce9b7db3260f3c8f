"""Labels that `suggest` chose give no estimate of the error."""

import shutil
from pathlib import Path

from logs import QUICK, write_logs

import graphkernel
from graphkernel import Project
from graphkernel.project import chosen_labels

OPTIONS = QUICK | {"calibrate": True, "partial": True}


def label_bouts(project, stretches):
    """As a person does, who goes on to the ends of the bouts."""
    for name, start, _ in stretches:
        bout = start // 10
        project.label(name, 10 * bout, 10 * bout + 10, ["rest", "walk"][int(bout % 2)])


def estimate(**options):
    notes = []
    Project("logs", on_event=notes.append, **OPTIONS, **options).train("m")
    return graphkernel.load("m")[-1].estimated_error_, " ".join(getattr(each, "text", "") for each in notes)


def test_suggested_labels_give_no_estimate_after_a_restart_without_the_cache():
    write_logs(names="abcd")
    project = Project("logs", **OPTIONS)
    for _ in range(3):
        label_bouts(project, project.suggest(count=12, length=1)[:4])
    for folder in filter(Path.is_dir, Path("logs").glob(".*")):
        shutil.rmtree(folder)
    value, said = estimate()
    assert value is None
    assert "no random sample" in said
    Project("logs", model="m").report(count=0)
    assert "no random sample" in Path("report.html").read_text()


def test_suggestions_that_nobody_labelled_leave_the_estimate():
    write_logs(names="abcd")
    project = Project("logs", **OPTIONS)
    label_bouts(project, [(name, start, None) for name in "abc" for start in (0, 10, 50, 60)])
    before = estimate()[0]
    project.suggest(count=30, length=2)
    assert before is not None
    assert estimate()[0] == before


def test_a_recording_that_is_labelled_whole_was_not_chosen_by_a_stretch_in_it():
    write_logs()
    project = Project("logs", **OPTIONS)
    project.suggest(count=4, length=2)
    label_bouts(project, [(name, start, None) for name in "ab" for start in range(0, 80, 10)])
    assert estimate()[0] is not None


def test_suggestions_on_read_only_data_are_noted_with_the_annotations(monkeypatch):
    def write_entry(path, entry, write=chosen_labels.write_entry):
        if path.parent.name == "logs":
            raise PermissionError
        write(path, entry)

    write_logs(names="abcd")
    Path("labels").mkdir()
    monkeypatch.setattr(chosen_labels, "write_entry", write_entry)
    project = Project("logs", annotations="labels", **OPTIONS)
    label_bouts(project, project.suggest(count=12, length=1))
    assert "no random sample" in estimate(annotations="labels")[1]
