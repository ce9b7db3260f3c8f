"""How soon the labelling screen answers, in a real Chromium. The simulated files are kept in FOLDER.

The last measure needs the set `hapt` under GRAPHKERNEL_DATA. Memory is read as Linux tells it.
"""

import argparse
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import soundfile
from benchmark_week import RATE, ROWS_IN_A_WEEK, simulated_day, write_week
from pyarrow import csv

sys.path += [str(Path(__file__).parent / "experiments"), str(Path(__file__).parents[1] / "tests")]

from screen import PATIENCE, Screen, browser_at, find_browser, serving

REPEATS = 5
# Milliseconds from the next event to the frame after the one in which the timeline is ready again.
TIMER = """([event, ready]) => {
    const timeline = document.getElementById("timeline");
    const isReady = new Function("now", "before", `return ${ready}`);
    const before = {...timeline.dataset};
    window.took = new Promise((done) => addEventListener(event, ({timeStamp}) => {
        const check = () => isReady({...timeline.dataset, isBusy: timeline.ariaBusy === "true"}, before)
            ? done(performance.now() - timeStamp) : requestAnimationFrame(check);
        requestAnimationFrame(check);
    }, {once: true, capture: true}));
}"""


def timed(screen, event, ready, act):
    screen.page.evaluate(TIMER, [event, ready])
    act()
    return screen.page.evaluate("window.took") / 1000


def show(name, seconds):
    median, most, longest = np.quantile(seconds, [0.5, 0.95, 1])
    print(
        f"{name:58}median {median:.3f} s, 95% {most:.3f}, longest {longest:.3f}, of {len(seconds)}",
        flush=True,
    )


def without_traces(folder):
    shutil.rmtree(folder / ".graphkernel-cache", ignore_errors=True)
    for file in (*folder.glob("*.edits.csv"), *folder.glob(".graphkernel-predictions")):
        file.unlink()
    return folder


def until_idle(screen):
    while (state := screen.state)["learning"] or state["reading"] or not state["recordings"]:
        time.sleep(0.3)


def first_picture(context, folder):
    (table := folder / "hour").mkdir(exist_ok=True)
    csv.write_csv(simulated_day(0, 3600 * RATE)[0], table / "hour.csv")
    (sound := folder / "sound").mkdir(exist_ok=True)
    soundfile.write(sound / "hour.wav", np.random.default_rng(0).normal(0, 0.1, 3600 * 16_000), 16_000)
    for name, data, *options in (("table", table, "--time-column=time"), ("sound", sound)):
        seconds = []
        for _ in range(REPEATS):
            without_traces(data)
            began = time.perf_counter()
            with serving(data, *options) as server:
                screen = Screen(context, server.link)
                screen.page.wait_for_function("() => timeline.ariaBusy === 'false'", timeout=PATIENCE)
                seconds.append(time.perf_counter() - began)
                screen.page.close()
        show(f"First picture, an hour of {name}", seconds)


def moving(context, folder):
    if not (folder / "all.csv").exists():
        write_week(folder, ROWS_IN_A_WEEK, 7)
    if not (whole := folder / "whole" / "week.csv").exists():
        whole.parent.mkdir(exist_ok=True)
        with whole.open("wb") as joined:
            for day, file in enumerate(sorted((folder / "data").glob("day?.csv"))):
                with file.open("rb") as own:
                    own.readline() if day else None
                    shutil.copyfileobj(own, joined)
    for name, data in (("a file a day", folder / "data"), ("one file", whole.parent)):
        with serving(without_traces(data), "--time-column=time") as server:
            began = time.perf_counter()
            screen = Screen(context, server.link).drawn()
            print(f"A week as {name}: read and indexed after {time.perf_counter() - began:.0f} s")
            for when in ("while the learner works", "afterwards"):
                show(f"  Pan or zoom, {when}", tour(screen))
                until_idle(screen)
            for _ in screen.state["recordings"]:
                screen.press("j", "o").drawn()
            children = Path(f"/proc/{server.pid}/task").glob("*/children")
            (learner,) = (pid for each in children for pid in each.read_text().split())
            for field, when in (("VmRSS", "now"), ("VmHWM", "at its peak")):
                sizes = (gigabytes(pid, field) for pid in (server.pid, learner))
                print("  Memory {}: server {:.2f} GB, learner {:.2f} GB".format(when, *sizes))
            screen.page.close()


def tour(screen):
    """From the whole recording down to single samples and back, with a long pan at each scale."""
    screen.press("o").drawn()
    screen.page.mouse.move(700, 300)
    moves = [(0, -350), (700, 0)] * 13 + [(0, 350), (-700, 0)] * 9
    ready = "!now.isBusy && now.start !== before.start"
    seconds = []
    for move in moves:
        first, last = screen.view
        recording = next(each for each in screen.state["recordings"] if each["start"] <= first < each["end"])
        has_room = {700: last < recording["end"], -700: first > recording["start"]}.get(
            move[0], last - first > 0.5
        )
        if has_room or move[1] > 0:
            seconds.append(timed(screen, "wheel", ready, lambda move=move: screen.page.mouse.wheel(*move)))
    return seconds


def gigabytes(pid, field):
    line = next(each for each in Path(f"/proc/{pid}/status").read_text().splitlines() if field in each)
    return int(line.split()[1]) * 1024 / 1e9


def following(context, folder, n_stretches=40):
    """A person labels each suggested stretch from the truth, and waits for the model after each stroke."""
    from signal_tasks import fully_labelled, with_names

    from graphkernel.io import to_segments

    shutil.rmtree(data := folder / "hapt", ignore_errors=True)
    data.mkdir()
    task, truth, seconds = with_names(fully_labelled("hapt"), "hapt"), {}, []
    for number, (x, y) in enumerate(zip(task[0], task[1], strict=True)):
        x.to_csv(data / f"p{number}.csv", index=False)
        truth[f"p{number}"] = to_segments(y, frame_step=1 / 50)
    with serving(data, "--rate=50", "--partial") as server:
        screen = Screen(context, server.link)
        for number in range(1, n_stretches + 1):
            name, start, end = screen.at_stretch(number).values()
            bouts = [each for each in truth[name] if min(end, each.end) - max(start, each.start) > 0.3]
            for first, last, label in bouts:
                if label not in (each["name"] for each in screen.state["labels"]):
                    screen.new_label(label)
                key = next(each["key"] for each in screen.state["labels"] if each["name"] == label)
                screen.drag("signal", max(start, first), min(end, last))
                ready = "now.labels !== before.labels && !['', before.predictions].includes(now.predictions)"
                seconds.append(timed(screen, "keydown", ready, lambda key=key: screen.press(key)))
            screen.saved().press("Enter" if bouts else "s")
    show("New predictions in view after an edit of hapt", seconds)
    print(f"  Within 2 s: {np.mean(np.array(seconds) <= 2):.0%}. In order: {np.round(seconds, 1).tolist()}")


if __name__ == "__main__":
    measures = {"first": first_picture, "moving": moving, "following": following}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=measures, nargs="+", default=measures)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with browser_at(find_browser()) as browser:
        for measure in arguments.only:
            measures[measure](browser.new_context(viewport={"width": 1280, "height": 720}), arguments.folder)
