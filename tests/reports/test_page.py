"""Pages made from known predictions."""

from functools import partial

import numpy as np
import pytest
from report_pages import cells, downloads, heights, parse, records, select, strips, texts
from scipy import sparse

from graphkernel.model.confidence import ErrorEstimate
from graphkernel.reports.axis import Axis
from graphkernel.reports.bouts import Census
from graphkernel.reports.digests import digests_of, pictures_of
from graphkernel.reports.findings import Findings, Stretch
from graphkernel.reports.page import render
from graphkernel.reports.pieces import Piece
from graphkernel.reports.traces import channel_trace, confidence_trace, telling_channels
from graphkernel.timeline.clock import ROWS, SECONDS, Clock
from graphkernel.timeline.steps import Timeline

NOON = 1717156800  # 2024-05-31 12:00 UTC


def piece(codes, name="a", start=0, period=1, clock=SECONDS, given=None, confidence=0.9, signal=None):
    codes = np.asarray(codes, int)
    timeline = Timeline.regular(name, len(codes), period, clock, start)
    signal = codes[:, None].astype(float) if signal is None else signal
    return Piece(timeline, signal, given, codes, np.broadcast_to(confidence, len(codes)))


def html_of(pieces, classes=("rest", "walk", "fall"), **more):
    more = {"model_name": "m", "classes": list(classes), "channels": {0: "x"}, **more}
    timelines, signals, *_ = zip(*pieces, strict=True)
    pictures = partial(pictures_of, timelines, signals, more["channels"])
    findings = Findings(recordings=digests_of(pieces), pictures=pictures, **more)
    return render(findings, Census.of(findings))


def page_of(*arguments, **more):
    return parse(html_of(*arguments, **more))


def estimate(confusions):
    return ErrorEstimate(0.25, 0.1, 0.4, "stretch", 6, np.array(confusions))


def test_totals_and_bouts_end_at_pauses_and_recordings():
    page = page_of(
        [
            piece(
                [0, 0, 1, 1, 1], confidence=[1, 1, 0.5, 0.6, 0.7], given=["rest", None, "walk", "walk", "hop"]
            ),
            piece([1, 0, 0, 0, 0, 0], start=100, confidence=1),
            piece([0] * 20, "b", period=0.5, confidence=1),
        ]
    )
    assert [[cell for cell in row if cell] for row in cells(page, "#labels")] == [
        ["rest", "17 s", "81%", "3", "2 s", "5 s", "10 s", "100%", "1 s"],
        ["walk", "4 s", "19%", "2", "1 s", "2 s", "3 s", "70%", "2 s"],
        ["fall", "\u2013", "0%", "0", *["\u2013"] * 5],
        ["hop", "\u2013", "0%", "0", *["\u2013"] * 4, "1 s"],
    ]
    assert downloads(page)["labels-by-recording.csv"].splitlines()[1:] == [
        "a,rest,7,0.636364,2,3.5,2,3.5,5,1,1,seconds",
        "a,walk,4,0.363636,2,2,1,2,3,0.7,2,seconds",
        "a,fall,0,0,0,,,,,,0,seconds",
        "a,hop,0,0,0,,,,,,1,seconds",
        "b,rest,10,1,1,10,10,10,10,1,0,seconds",
        *(f"b,{label},0,0,0,,,,,,0,seconds" for label in ("walk", "fall", "hop")),
    ]
    assert cells(page, "#timeline-1")[0][:4] == ["rest", "10 s", "100%", "1"]
    cautions = " ".join(texts(page, ".caution"))
    assert "Never predicted in this data: fall." in cautions and "unknown to the model: hop." in cautions


def test_the_estimate_and_the_confusions():
    page = page_of(
        [piece([0, 1, 2])], estimate=estimate([[9, 1, 0], [3, 1, 0], [0, 0, 0]]), is_calibrated=True
    )
    assert "25.0% (likely 10.0% to 40.0%), measured on 6 labelled stretches" in texts(page, "#trust")[0]
    assert cells(page, ".matrix") == [
        ["rest", "90", "10", ""],
        ["walk", "75", "25", ""],
        ["fall", "not tested"],
    ]
    assert cells(page, ".mistakes") == [["walk", "rest", "75%", "75%"], ["rest", "walk", "10%", "25%"]]
    (caution,) = texts(page, ".caution")
    assert caution.startswith("Missed more often than found on held-out labels: walk.")
    assert "walk,rest,3,0.75" in downloads(page)["confusions.csv"].splitlines()


@pytest.mark.parametrize("at", [0, 499_999, 500_000, 777_777, 999_999])
def test_one_sample_in_a_million_does_not_vanish(at):
    codes = np.repeat([0, 1], 500_000)
    codes[at] = 2
    page = page_of([piece(codes, start=NOON, period=0.02, given=np.where(codes == 2, "fall", None))])
    column = at * 800 // len(codes)
    for row in (".predicted", ".given", ".lane"):
        assert np.flatnonzero(strips(page, row)["fall"]).tolist() == [column]
    assert texts(page, ".lane .name") == ["fall"]
    assert set(sum(strips(page, ".predicted").values())) == {40}


def test_mixed_labels_share_a_column_by_their_time():
    drawn = strips(page_of([piece(np.tile([0, 0, 0, 1], 8000))]), ".predicted")
    assert set(drawn["walk"]) <= {10, 11} and set(drawn["rest"] + drawn["walk"]) == {40}


def test_pauses_and_suggestions_lie_at_their_times():
    page = page_of(
        [piece([0] * 40), piece([0] * 10 + [1] * 30, start=60)], suggestions=[Stretch("a", 65, 90)]
    )
    assert np.flatnonzero(heights(*select(page, ".pauses path"))).tolist() == list(range(320, 480))
    assert np.flatnonzero(strips(page, ".predicted")["walk"]).tolist() == list(range(560, 800))
    assert select(page, ".suggested")[0].get("style") == "left:65.00%;width:25.00%"
    assert cells(page, "#next") == [["1", "a", "65", "90", "25 s", "walk"]]
    assert select(page, ".tag")[-1].get("title") == "walk: 70 to 100, confidence 90%"


def test_the_ranks_of_neighbouring_suggestions_do_not_cover_each_other():
    page = page_of([piece([0] * 800)], suggestions=[Stretch("a", at, at + 2) for at in (101, 798, 99, 796)])
    assert [(each.text, each.get("style")) for each in select(page, ".over .rank")] == [
        (rank, f"left:{x / 8:.2f}%") for rank, x in [("3", 100), ("1", 118), ("4", 782), ("2", 800)]
    ]


def test_a_long_pause_does_not_crowd_out_the_data():
    clock = Clock("date", digits=0)
    page = page_of([piece([code] * 60, start=NOON + code * 90_007, clock=clock) for code in (0, 1)])
    assert [np.count_nonzero(each) for each in strips(page, ".predicted").values()] == [348, 348]
    assert "1 pause, drawn short" in texts(page, ".timeline header")[0]
    assert {"12:00:002024-05-31", "13:00:072024-06-01"} <= set(texts(page, ".tick"))


@pytest.mark.parametrize(
    ("clock", "start", "length", "first_ticks"),
    [
        (ROWS, 0, 3, [("0", ""), ("1", "")]),
        (SECONDS, 0.25, 0.5, [("0.3", ""), ("0.4", "")]),
        (Clock("number", unit=0.001), 10, 30, [("10000", ""), ("15000", "")]),
        (Clock("elapsed"), 50, 200, [("00:01:00", ""), ("00:01:30", "")]),
        (Clock("date", zone=19800), NOON, 7 * 3600, [("18:00", "2024-05-31"), ("19:00", "")]),
        (Clock("date", zone=-3600), NOON, 7 * 86400, [("2024-06-01", ""), ("2024-06-02", "")]),
        (Clock("date"), NOON, 3, [("12:00:00.000", "2024-05-31"), ("12:00:00.500", "")]),
    ],
)
def test_ticks_are_round_times_on_the_user_s_clock(clock, start, length, first_ticks):
    ticks = Axis([Timeline.regular("a", 1, length, clock, start)]).ticks()
    assert [tick[1:] for tick in ticks[:2]] == first_ticks and len(ticks) <= 8


def test_traces_keep_peaks_and_holes():
    values, confidence = np.zeros((8000, 1)), np.repeat([1, 0.25], 4000)
    values[1003], values[4000:4100], values[6001] = 5, np.nan, np.nan
    pieces = [piece([0] * 8000, signal=values, confidence=confidence)]
    axis = Axis([pieces[0].timeline])
    trace = channel_trace([pieces[0].timeline], [values], 0, axis)
    assert (trace.low, trace.high) == (0, 5)
    assert trace.outline == "M0 40V40h100V0h1V40h299V40h-400zM410 40V40h390V40h-390z"
    assert trace.holes == "M400 0H410V40H400zM600 0H601V40H600z"
    assert confidence_trace(pieces, axis) == "M0 0V0h400V30h400V40h-800z"


def test_empty_and_constant_channels_and_an_empty_recording_are_drawn():
    signal = np.tile([np.nan, 7], (10, 1))
    page = page_of([piece([0] * 10, signal=signal), piece([], "b")], channels={0: "dead", 1: "flat"})
    assert [each.get("d") for each in select(page, ".trace")] == ["", "M0 20V20h800V20h-800z"]
    assert [row[0] for row in cells(page, "#recordings")] == ["a", "b"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_channels_that_tell_labels_apart_come_first(form):
    codes, noise = np.tile([0, 1, 2], 100), np.random.default_rng(0).normal(size=300)
    signal = form(np.column_stack([np.full(300, 0.1), 1000 * noise, codes + noise, 50 + 0.1 * codes]))
    assert telling_channels([signal], codes)[:2] == [3, 2]


def test_many_recordings_and_labels_give_a_small_page_that_says_what_it_left_out():
    random, classes = np.random.default_rng(0), [f"label {code}" for code in range(250)]
    pieces = [piece(random.integers(250, size=60), f"r{number}") for number in range(400)]
    pieces[300] = piece([0] * 60, "r300", confidence=0.1)
    html = html_of(
        pieces, classes, estimate=estimate(np.ones((250, 250), int)), suggestions=[Stretch("r399", 0, 5)]
    )
    page = parse(html)
    assert len(html) < 4e6
    assert {"r300", "r399"} <= set(drawn := texts(page, ".timeline h3")) and len(drawn) == 40
    said = " ".join(texts(page, ".left-out") + texts(page, ".download"))
    for words in (
        "40 of the 400 recordings",
        "200 labels with most time",
        "first 200 of 400",
        "232 with least",
    ):
        assert words in said
    assert "labels-by-recording.csv is too large" in said and not select(page, ".matrix")
    assert len(records(downloads(page)["labels.csv"])) == 250


@pytest.mark.parametrize(
    "text",
    ['"><script>alert(1)</script>', "</title></svg><img src=x onerror=a>", "' style='x", "{{ 7*7 }}&amp;"],
)
def test_users_text_stays_text(text):
    def page_with(text):
        codes = np.repeat([0, 1, 2], [5000, 1, 5000])
        return page_of(
            [piece(codes, name, given=[text] * 10001) for name in (text, "b")],
            [text, f"rare {text}", "c"],
            model_name=text,
            channels={0: text},
            choices=[text],
            estimate=estimate(np.ones((3, 3), int)),
            suggestions=[Stretch(text, 0, 5)],
        )

    page, plain = page_with(text), page_with("plain")
    assert [(each.tag, *each.attrib) for each in page.iter()] == [
        (each.tag, *each.attrib) for each in plain.iter()
    ]
    for path in ("h3", ".legend li", ".choices li", ".channel bdi", "svg title", ".tag", ".matrix th"):
        assert text in texts(page, path)
    assert select(page, ".tag")[0].get("title").startswith(f"{text}: 0 to")


def test_the_page_needs_nothing_from_outside():
    html = html_of([piece([0, 1]), piece([1, 2], "b")], suggestions=[Stretch("b", 0, 1)])
    page = parse(html)
    links = {each.get(name) for each in page.iter() for name in ("href", "src")} - {None}
    assert {link for link in links if not link.startswith("data:")} <= {
        f"#{each.get('id')}" for each in page.iter()
    }
    assert not select(page, "script") and "url(" not in html and "@import" not in html


def test_transitions_pass_over_the_background_and_cross_no_pause():
    pieces = [piece([1, 0, 2, 0, 2, 1, 0]), piece([2, 0], start=100)]
    assert downloads(page_of(pieces, background="rest"))["transitions.csv"].splitlines()[1:] == [
        "walk,fall,1,1",
        "fall,walk,1,0.5",
        "fall,fall,1,0.5",
    ]
    assert cells(page_of(pieces), "#transitions .grid") == [
        ["rest", "", "", "100"],
        ["walk", "100", "", ""],
        ["fall", "67", "33", ""],
    ]
