"""The loop in a real browser, checked against the files on disk."""

import os
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from logs import FIRST_BOUTS, intervals, truth_in, write_logs
from playwright.sync_api import expect
from screen import PATIENCE

import graphkernel
from graphkernel import Project
from graphkernel.cli import main

pytestmark = pytest.mark.slow


def on_disk(name="a"):
    return intervals(Project("logs", time_column="t"), name)


def test_from_no_labels_to_an_exported_model_with_the_keyboard_alone(start):
    write_logs()
    screen = start("logs")
    expect(screen.dialog).to_contain_text("How does time pass", timeout=PATIENCE)
    screen.press("Enter")
    stretch = screen.at_stretch(1)
    assert screen.view[0] <= stretch["start"] < stretch["end"] <= screen.view[1]
    screen.press("?")
    expect(screen.dialog).to_contain_text("Skip this stretch")
    screen.press("Escape").new_label("rest").new_label("walk")

    for number in range(1, 5):
        name, first, last = screen.at_stretch(number).values()
        change = min(last, first // 10 * 10 + 10)
        if change < last:
            screen.press(*["."] * round(10 * (change - first)), "12"[int(first // 10 % 2)])
        screen.press("12"[int((last - 0.01) // 10 % 2)], "Enter").saved()
    project = Project("logs")
    given = [(name, *each) for name in "ab" for each in project.recordings[name].intervals]
    assert all(label == truth_in((name, start, end)) for name, start, end, label, _ in given)
    assert {each[3] for each in given} == {"rest", "walk"}

    skipped = screen.at_stretch(5)
    name, first, last = screen.press("s").at_stretch(6).values()
    screen.predicted().press("a").saved()
    accepted = [each for each in on_disk(name) if each[3] == "accepted"]
    assert (accepted[0][0], accepted[-1][1]) == (first, last)
    screen.press("Enter").at_stretch(7)
    expect(screen.page.locator("#corrections")).to_contain_text("not the error on the rest")
    assert screen.state["corrections"][-1] == pytest.approx(0, abs=0.1)
    assert screen.press(*["Control+z"] * 3).saved().at_stretch(5) == skipped
    assert not any(each[3] == "accepted" for each in on_disk(name))

    for tabs, file in enumerate(["bouts.csv", "summary.csv", "report.html"]):
        with screen.page.expect_download(timeout=PATIENCE) as download:
            screen.press("e", *["Tab"] * tabs, "Enter")
        download.value.save_as(file)
    with screen.page.expect_download(timeout=PATIENCE) as download:
        screen.press("e").dialog.get_by_role("button", name="Model").click()
    download.value.save_as("screen.model")
    assert set(pd.read_csv("bouts.csv").sequence) == {"a", "b"}
    assert set(pd.read_csv("summary.csv").label) == {"rest", "walk"}
    assert "walk" in Path("report.html").read_text("utf-8")
    assert CliRunner().invoke(main, ["train", "logs", "--model", "command.model"]).exit_code == 0
    X = [pd.read_csv("logs/b.csv")]
    np.testing.assert_array_equal(
        *(graphkernel.load(f"{each}.model").predict_proba(X)[0] for each in ("screen", "command"))
    )


def test_the_mouse_paints_erases_and_moves_boundaries_in_the_person_s_own_file(start):
    write_logs()
    Path("logs/a.txt").write_text(FIRST_BOUTS)
    screen = start("logs", "--time-column=t", "--partial")
    screen.page.get_by_role("button", name="a 40 s").click()
    screen.drawn().press("o").page.get_by_role("button", name="walk 20 s").click()
    screen.drag("labels", 50, 60).drag("labels", 4, 6, "right").drag("labels", 20, 23).drag("labels", 40, 38)
    screen.drag("signal", 70, 65).press("1").saved()
    expected = [(0, 4, "rest"), (6, 10, "rest"), (10, 23, "walk"), (23, 30, "rest"), (30, 38, "walk")]
    expected += [(50, 60, "walk"), (65, 70, "rest")]
    assert [each[:3] for each in on_disk()] == expected
    assert sorted(file.name for file in Path("logs").glob("a*")) == ["a.csv", "a.txt"]

    screen.page.mouse.move(*screen.point("signal", 45))
    screen.page.mouse.wheel(0, -700)
    first, last = screen.drawn().view
    assert first < 45 < last < first + 15
    screen.predicted().drag("signal", 42, 44).press("Escape", "a").saved()
    accepted = [each for each in on_disk() if each[3] == "accepted"]
    assert accepted and first - 0.01 <= accepted[0][0] and accepted[-1][1] <= last + 0.01

    screen.page.get_by_role("button", name="Change walk").click()
    screen.page.get_by_label("Name").fill("<b>stroll</b>")
    screen.page.get_by_label("Key", exact=True).select_option("w")
    screen.page.get_by_role("button", name="Save").click()
    expect(screen.page.locator("#labels")).to_contain_text("W<b>stroll</b>")
    assert {each[2] for each in on_disk()} == {"rest", "<b>stroll</b>"}
    screen.predicted().press("w", "b")
    expect(screen.page.locator("#toast")).to_contain_text("“<b>stroll</b>”")
    expect(screen.page.locator("#toast")).to_contain_text("Predicted bout")
    assert screen.page.locator("b").count() == 0

    edition = screen.timeline.get_attribute("data-predictions")
    screen.page.get_by_role("button", name="Bouts").click()
    screen.page.get_by_label("Shortest").fill("2")
    screen.press("Tab", "Escape", "o").saved()
    expect(screen.timeline).not_to_have_attribute("data-predictions", edition, timeout=PATIENCE)
    assert tomllib.loads(Path("logs/graphkernel.toml").read_text())["min_bout"] == {"<b>stroll</b>": 2}

    while screen.state["can_undo"]:
        screen.press("Control+z").saved()
    assert Path("logs/a.txt").read_text() == FIRST_BOUTS
    assert not Path("logs/graphkernel.toml").exists()


def test_events_on_a_background_and_a_blind_audit(start):
    write_logs()
    screen = start("logs", "--time-column=t")
    name, first, last = screen.at_stretch(1).values()
    screen.new_label("call").drag("labels", first + 0.3, first + 0.6).saved().press("Enter")
    expect(screen.dialog).to_contain_text("What does time without a label mean?")
    screen.press("Enter").at_stretch(2)
    assert tomllib.loads(Path("logs/graphkernel.toml").read_text())["background"] == "none"
    assert Project("logs", time_column="t").recordings[name].reviewed == [(first, last)]
    expect(screen.page.locator("body")).not_to_contain_text("review")

    skipped = screen.predicted().state["stretch"]
    screen.press("s").at_stretch(3)
    assert len(Project("logs", time_column="t").recordings[skipped["recording"]].reviewed) <= 1

    screen.press("x")
    for number, key in enumerate(["1", "s", "Enter", "0"], 1):
        expect(screen.page.locator("#task")).to_contain_text(f"clip {number} of", timeout=PATIENCE)
        assert screen.drawn().timeline.get_attribute("data-predictions") == ""
        screen.press(key).saved()
    screen.press("Control+z").saved()
    project = Project("logs", time_column="t")
    answers = [own and own[0].label for own in list(project.answers().values())[:4]]
    assert answers == ["call", [], "none", None]
    assert len([each for own in project.recordings.values() for each in own.intervals]) == 1


def test_the_demo_shows_a_moving_animal(start, tmp_path):
    screen = start("--demo", env=os.environ | {"TMPDIR": str(tmp_path)})
    screen.at_stretch(1)
    scene = screen.page.locator("#scene")
    pictures = {scene.screenshot() for _ in range(3)}
    assert len(pictures) > 1
    folder = next(tmp_path.glob("*/simulated mice"))
    screen.press("2").saved()
    assert "walk" in next(folder.glob("*.edits.csv")).read_text()
    screen.server.terminate()
    assert screen.server.wait() == 0 and not folder.exists()
