"""Video and sound in a real browser."""

import io
from pathlib import Path

import numpy as np
import pytest
import soundfile
from films import HEIGHT, WIDTH, number_in, write_film
from logs import write_logs
from PIL import Image
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def grey(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("L"))


def frame_shown(screen):
    screen.frame()
    expect(screen.page.locator("#scene")).to_have_attribute("aria-busy", "false")
    picture = grey(screen.page.locator("#scene"))
    height, width = picture.shape
    half = height * WIDTH // HEIGHT // 2
    return number_in(picture[height // 2, width // 2 - half : width // 2 + half])


def test_a_video_is_in_step_frame_by_frame_whether_the_browser_plays_it_or_not(start):
    write_logs(change=lambda frame: frame[:100])
    Path("logs/videos").mkdir()
    write_film("logs/videos/a.webm", "libvpx")
    write_film("logs/videos/b.avi", "mpeg4")
    screen = start("logs", "--time-column=t")
    asked = []
    screen.page.on("request", lambda request: asked.append("/frame?" in request.url))
    screen.at_stretch(1)
    expect(screen.page.get_by_role("button", name="Pause")).to_be_visible()
    for name in "ab":
        screen.page.locator(f"#recordings [title={name}]").click()
        screen.drawn().press("o").click("signal", 4)
        assert frame_shown(screen) == 100
        asked.clear()
        assert [frame_shown(screen.press(key)) for key in "..,,,"] == [101, 102, 101, 100, 99]
        assert any(asked) == (name == "b")

        screen.drag("signal", 6, 8).press(" ").page.wait_for_timeout(700)
        assert 150 < frame_shown(screen) <= 200
        screen.press(" ").page.get_by_role("button", name="Video").click()
        screen.page.get_by_label("Offset").fill("1.2")
        screen.press("Enter")
        expect(screen.dialog).to_be_hidden()
        assert frame_shown(screen.drawn().click("signal", 4)) == 70
    assert 'b = {file = "videos/b.avi", offset = 1.2}' in Path("logs/graphkernel.toml").read_text()


def test_a_sound_shows_where_its_pitch_lies_and_plays(start):
    time = np.arange(16_000 * 20) / 16_000
    tones = np.sin(2 * np.pi * np.where(time < 10, 1000, 4000) * time) * (time % 2 < 1)
    soundfile.write("a.wav", 0.5 * tones + np.random.default_rng(0).normal(0, 0.001, len(time)), 16_000)
    screen = start("a.wav")
    screen.at_stretch(1)
    screen.press("o", "Home").drawn()
    picture, box = grey(screen.timeline)[100:-120], screen.timeline.bounding_box()
    low, high, silence = (
        picture[:, int(screen.point("signal", at)[0] - box["x"])] for at in (4.5, 14.5, 5.5)
    )
    assert silence.min() > 150 and max(low.min(), high.min()) < 110
    heights = [len(picture) - column.argmin() for column in (low, high)]
    assert heights[1] / heights[0] == pytest.approx(4, rel=0.2)

    screen.page.evaluate("""() => {
        const start = AudioBufferSourceNode.prototype.start;
        AudioBufferSourceNode.prototype.start = function (...how) {
            window.heard = [this.buffer.duration, this.loop, Math.max(...this.buffer.getChannelData(0))];
            start.apply(this, how);
        };
    }""")
    screen.drag("signal", 2, 3).press(" ")
    expect(screen.page.get_by_role("button", name="Pause")).to_be_visible()
    screen.page.mouse.move(0, 0)
    expect(screen.page.locator("#position")).to_contain_text("0:02.")
    assert screen.page.evaluate("window.heard") == pytest.approx([1, True, 0.5], abs=0.05)

    screen.press(" ", *["ArrowUp"] * 30)
    first, last = screen.drawn().view
    assert last - first == pytest.approx(8 / 16_000, rel=0.01)
