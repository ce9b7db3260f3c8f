"""The tidy table, and the report's figures from an audit."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from logs import FIRST_BOUTS, QUICK, answer_truly, log, truth_in, write_logs
from report_pages import cells, downloads, parse, records, select, texts

from graphkernel import InputError, Project

SHEET = "recording,animal,treatment\na,1,saline\nb,2,drug\n"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    write_logs(folder)
    (folder / "a.txt").write_text(FIRST_BOUTS)
    return Project(folder, **QUICK).train()


@pytest.fixture
def project(model):
    write_logs()
    return Project("logs", model=model)


@pytest.fixture
def audited(project):
    """In b, the first half of each seeming walk is really rest. So a walks for 50%, and b for 25%."""
    Path("logs/animals.csv").write_text(SHEET)
    for clip in project.audit_clips(60, length=1):
        project.answer(clip, "rest" if clip.sequence == "b" and clip.start % 20 < 15 else truth_in(clip))
    return project


def table(rows, level, *index):
    frame = pd.DataFrame(rows)
    return frame[frame.level == level].set_index([*index, "label"])


def test_each_recording_has_each_label_and_its_missing_time(project):
    frame = log(2).assign(x=0.0)
    frame[~frame.t.between(20, 49.95)].assign(t=lambda own: own.t + 500).to_csv("logs/c.csv", index=False)
    rows = table(project.summary(), "recording", "sequence")
    columns = ["time", "share", "bouts", "median_bout", "latency", "observed_time", "missing_time"]
    assert rows.loc[("a", "walk"), columns].tolist() == pytest.approx([40, 0.5, 4, 10, 10, 80, 0], abs=0.21)
    assert rows.loc[("c", "rest"), columns].tolist() == pytest.approx([50, 1, 2, 25, 0, 50, 30])
    absent = [0, 0, 0, np.nan, np.nan, 50, 30]
    assert rows.loc[("c", "walk"), columns].tolist() == pytest.approx(absent, nan_ok=True)
    assert set(rows.basis) == {"model"}
    assert rows.share_low.isna().all()


def test_given_labels_count_and_bins_divide_time_but_not_bouts(project):
    Path("logs/a.txt").write_text("0\t25\trest\n25\t65\twalk\n65\t80\tjump\n")
    with pytest.warns(UserWarning, match="never trained"):
        whole, binned = project.summary(), project.summary(bins="0.5min")
        assert table(whole, "all").bouts.sum() == len(project.bouts())
    rows = table(binned, "recording", "sequence", "bin_start").sort_index()
    walks = rows.xs(("a", "walk"), level=["sequence", "label"])
    assert walks[["bin_end", "time", "bouts"]].to_numpy().tolist() == [[30, 5, 1], [60, 30, 0], [80, 5, 0]]
    assert walks.loc[0, ["longest_bout", "latency"]].tolist() == [40, 25]
    assert rows.loc[("a", 60, "jump"), ["share", "latency", "basis"]].tolist() == [0.75, 5, "given"]
    by_label = rows.groupby("label").time.sum().to_dict()
    assert by_label == pytest.approx(table(whole, "all").time.to_dict())


@pytest.mark.parametrize(
    ("bins", "message"), [(0, "longer"), ("1ns", "longer"), ("soon", "such as"), (-1, "such as")]
)
def test_bad_bins_are_refused(project, bins, message):
    with pytest.raises(InputError, match=message):
        project.summary(bins=bins)


def test_groups_are_corrected_by_their_own_clips(audited):
    rows = audited.summary(by="Treatment")
    groups, (difference,) = (
        table(rows, "group", "group"),
        table(rows, "difference").loc[["walk"]].itertuples(),
    )
    drug = groups.loc["drug", "walk"]
    assert drug.share_low < 0.25 < drug.share_high < drug.model_share
    assert (drug.time, drug.basis, drug.bout_basis) == (pytest.approx(80 * drug.share), "corrected", "model")
    assert (difference.group, difference.versus) == ("saline", "drug")
    assert difference.share_low < 0.25 < difference.share_high
    assert difference.model_share == pytest.approx(0, abs=0.01)
    assert table(rows, "all").share["walk"] == audited.audit().shares["walk"].value
    assert table(rows, "recording", "sequence").animal["b", "rest"] == "2"

    log(3).to_csv("logs/c.csv", index=False)
    Path("logs/animals.csv").write_text(SHEET + "c,3,drug\n")
    with pytest.warns(UserWarning, match="do not cover c"):
        later = (
            pd.DataFrame(audited.summary(by="treatment")).fillna({"group": ""}).query("level != 'recording'")
        )
    assert set(later[later.basis == "corrected"][["level", "group"]].itertuples(index=False)) == {
        ("group", "saline"),
        ("audited", ""),
    }


def test_a_group_with_few_clips_is_not_corrected(model):
    Path("study").mkdir()
    write_logs("study/day 10", "a")
    write_logs("study/day 2", "b")
    project = Project("study", model=model)
    answer_truly(project, project.audit_clips(12, length=1))
    groups = table(project.summary(by="folder"), "group", "group").xs("walk", level="label")
    assert groups.index.tolist() == ["day 2", "day 10"]
    assert groups.note.str.contains("needs 10").all()
    assert groups.share_low.isna().all()


def test_clips_that_were_made_labels_no_longer_count(project):
    clips = project.audit_clips(12, length=1)
    answer_truly(project, clips)
    for clip in clips:
        project.label(*clip, truth_in(clip))
    with pytest.warns(UserWarning, match="no longer test the model"):
        assert project.audit() is None


@pytest.mark.parametrize(
    "text",
    [
        "Mice of May\n\nVideo;Treatment\nC:\\videos\\B.mp4;drug\na.mp4;saline\nother.mp4;\n",
        "file\ttreatment\r\na.csv\tsaline\r\nlogs/b.csv\t drug \r\n",
    ],
)
def test_a_sheet_as_people_save_it_lies_among_the_data(project, text, recwarn):
    Path("logs/list.csv").write_text(text, "utf-16")
    project.summary(by="treatment", output="logs/summary.csv")
    rows = project.summary(by="treatment", output="logs/summary.csv")
    assert table(rows, "recording", "sequence").group.xs("walk", level=1).to_dict() == {
        "a": "saline",
        "b": "drug",
    }
    assert len(pd.read_csv("logs/summary.csv")) == len(rows)
    assert [str(each.message) for each in recwarn] == []


def test_a_workbook_may_drop_the_zeros_of_names(model, recwarn):
    write_logs(names=["007", "012"])
    pd.DataFrame({"animal": [12, 7], "recording": [7, 12], "sex": ["f", "m"]}).to_excel(
        "logs/x.xlsx", index=False
    )
    rows = Project("logs", model=model).summary(by=["sex", "animal"])
    assert table(rows, "recording", "sequence").group["007", "rest"] == "f / 12"
    assert [str(each.message) for each in recwarn] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recording,treatment\na,x\n", "no 'treatment' for b"),
        ("recording,treatment\na,x\nb,X\n", "one group"),
        ("recording,treatment\na,x\nb,y\na,y\n", "line 4: a also has line 2"),
        ("recording,sex\na,x\nb,y\n", "no column 'treatment', only sex"),
        ("animal,treatment\nq,x\nr,y\n", "no column of it names"),
    ],
)
def test_a_sheet_that_leaves_a_group_in_doubt_is_refused(project, text, message):
    Path("sheet.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        project.summary(by="treatment", groups="sheet.csv")


def test_a_summary_replaces_nothing_else(project):
    Path("mine.csv").write_text(SHEET)
    for output, message in [("mine.csv", "not a summary"), ("logs/a.csv", "reads")]:
        with pytest.raises(InputError, match=message):
            project.summary(output=output)
    with pytest.raises(InputError, match="`groups=`"):
        project.summary(by="treatment")


def test_the_report_leads_with_the_audit(audited):
    Path("logs/animals.csv").write_text(SHEET.replace("drug", "<b>=drug"))
    audited.report(count=0, by="treatment", tables="out")
    page, found = parse(Path("report.html").read_text("utf-8")), audited.audit()
    assert select(page, "section")[0].get("id") == "shares"
    value, low, high = found.shares["walk"]
    assert cells(page, ".shares")[1][2:5] == [f"{value:.1%}", f"{low:.1%} to {high:.1%}", "50.0%"]
    assert texts(page, ".differences bdi")[1:3] == ["saline", "<b>=drug"]
    assert cells(page, ".scores")[1][1] == f"{found.precision['walk'].value:.0%}"
    assert "not the variation between animals" in texts(page, "#shares")[0]
    (methods,) = texts(page, ".methods")
    for words in ("2 recordings", "on 40 s of labelled", "60 clips of up to 1 s", f"{found.error.value:.1%}"):
        assert words in methods
    assert Path("out/shares.csv").read_text() == downloads(page)["shares.csv"]
    assert float(records(downloads(page)["shares.csv"])[1]["share"]) == pytest.approx(value, abs=1e-6)

    Path("logs/graphkernel-audit.json").unlink()
    audited.report(count=0, tables="out")
    page = parse(Path("report.html").read_text("utf-8"))
    assert "were not corrected" in texts(page, ".methods")[0]
    assert not (select(page, "#shares") or Path("out/shares.csv").exists())


def test_the_report_and_the_summary_follow_drawn_bouts_and_the_options_on_bouts(model):
    write_logs()
    Path("logs/b.txt").write_text("0\t10\trest\n10\t14.99\twalk\n15\t20\twalk\n20\t40\trest\n")
    assert table(Project("logs", model=model).summary(), "recording", "sequence").bouts["b", "walk"] == 4
    Project("logs", model=model).report(count=0)
    page = parse(Path("report.html").read_text("utf-8"))
    assert cells(page, ".events") == [["rest", "2", "2", "0", "0"], ["walk", "2", "1", "1", "1"]]
    assert "flatter" not in texts(page, "#trust")[0]

    merging = Project("logs/a.csv", model=model, merge_gap={"walk": 11})
    assert table(merging.summary(), "all").bouts["walk"] == 1
    Path("logs/a.txt").write_text(FIRST_BOUTS)
    merging.report(count=0)
    page = parse(Path("report.html").read_text("utf-8"))
    assert "merge-gap walk=11" in texts(page, ".methods")[0]
    assert "about 100% of these labels" in texts(page, "#trust")[0]
