import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from logs import FIRST_BOUTS, intervals, write_logs
from playwright.sync_api import expect
from screen import Screen

from graphkernel import Project

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.slow
ARGUMENTS = "logs", "--time-column=t", "--partial"


def on_disk():
    return [each[:3] for each in intervals(Project("logs/a.csv", time_column="t"))][4:]


def looking_at_a(screen):
    screen.page.locator("#recordings [title=a]").click()
    return screen.drawn().press("o").drawn()


@pytest.fixture
def screen(start):
    write_logs()
    Path("logs/a.txt").write_text(FIRST_BOUTS)
    return looking_at_a(start(*ARGUMENTS))


def test_a_reload_a_second_tab_another_tool_and_a_bad_file(screen, context):
    screen.drag("labels", 42, 44).page.reload()
    other = looking_at_a(Screen(context, screen.server.link))
    other.drag("labels", 46, 48).saved()
    with Path("logs/a.txt").open("a") as file:
        file.write("50\t52\tjump\n")
    looking_at_a(screen).drag("labels", 54, 56).saved()
    assert [each[:2] for each in on_disk()] == [(42, 44), (46, 48), (50, 52), (54, 56)]
    for tab in (screen, other):
        expect(tab.page.locator("#labels")).to_contain_text("jump")
    assert "token" not in screen.page.url

    Path("logs/<i>c.csv").write_text("t,x,y\n0,1,2\n0.1,1\n0.2,1,2\n")
    screen.page.get_by_role("button", name="1 to look at").click()
    expect(screen.dialog).to_contain_text("<i>c.csv, line 3")
    screen.press("Escape").drag("labels", 60, 62).saved().predicted()
    assert len(on_disk()) == 5


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Only Linux can limit another process")
def test_a_full_disk_and_a_killed_server(screen, start):
    banner, unlimited = screen.page.locator("#banner"), resource.RLIM_INFINITY
    screen.predicted()
    resource.prlimit(screen.server.pid, resource.RLIMIT_FSIZE, (10, unlimited))
    screen.drag("labels", 42, 44)
    expect(banner).to_contain_text("One edit is not saved yet")
    assert Path("logs/a.txt").read_text() == FIRST_BOUTS
    resource.prlimit(screen.server.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    screen.saved()
    expect(banner).to_be_hidden()
    assert on_disk() == [(42, 44, "rest")]

    tasks = Path(f"/proc/{screen.server.pid}/task").glob("*/children")
    (learner,) = (Path("/proc", pid, "cwd") for task in tasks for pid in task.read_text().split())
    screen.server.kill()
    screen.drag("labels", 50, 52).drag("labels", 60, 62)
    expect(banner).to_contain_text("2 edits are not saved yet. The server does not answer")
    screen.page.close(run_before_unload=False)
    again = start(*ARGUMENTS, port=urlsplit(screen.server.link).port)
    again.page.get_by_role("button", name="Save now").click()
    again.saved()
    assert [each[:2] for each in on_disk()] == [(42, 44), (50, 52), (60, 62)]
    for _ in range(300):
        time.sleep(0.1 * learner.exists())
    assert not learner.exists()
