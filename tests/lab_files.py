"""Small EDF files, workbooks, poses and NWB files, laid out as their specifications say."""

import json
import pickle
from pathlib import Path

import h5py
import numpy as np
import openpyxl

START = 1717194600.0  # 2024-05-31 22:30:00.


def write_edf(path, channels, notes=(), onsets=None, start="31.05.2422.30.00", seconds=1, unit="uV"):
    """`channels` has digital values as (records, samples) by name. A physical value is a tenth of one.

    `notes` are time-stamped annotation lists, and `onsets` make the file discontinuous. With neither, it is
    plain EDF.
    """
    kind = Path(path).suffix[1:].upper()
    width, n_records = 3 if kind == "BDF" else 2, len(next(iter(channels.values()), [0]))
    times = seconds * np.arange(n_records) if onsets is None else onsets
    lists = [f"+{time}\x14\x14\0".encode() for time in times]
    lists[0] += b"".join(note.encode() + b"\x14\0" for note in notes)
    room = -(-max(map(len, lists)) // width)
    signals = [(name.strip("'"), np.shape(own)[1]) for name, own in channels.items()]
    is_plus = bool(notes or onsets)
    signals += [(f"{kind} Annotations", room)] * is_plus
    fields = [("Code77 F 02-AUG-1951 Jane_Patient", 80), ("Startdate X X X X", 80), (start, 16)]
    fields += [(256 * (len(signals) + 1), 8), (f"{kind}+{'C' if onsets is None else 'D'}" * is_plus, 44)]
    fields += [(n_records, 8), (seconds if channels else 0, 8), (len(signals), 4)]
    fields += [(name, 16) for name, _ in signals]
    for value, size in [("", 80), (unit, 8), (-3000, 8), (3000, 8), (-30000, 8), (30000, 8), ("", 80)]:
        fields += [(value, size)] * len(signals)
    fields += [(count, 8) for _, count in signals] + [("", 32)] * len(signals)
    content = b"\xffBIOSEMI" if kind == "BDF" else b"0       "
    content += "".join(str(value).ljust(size) for value, size in fields).encode("latin-1")
    for record, own in enumerate(lists):
        for values in channels.values():
            content += np.array(values[record], "<i4").view("u1").reshape(-1, 4)[:, :width].tobytes()
        content += own.ljust(width * room, b"\0") * is_plus
    Path(path).write_bytes(content)


def write_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def write_deeplabcut(path, columns, values, layout="table", first_frame=0):
    columns, frames = [("net", *column) for column in columns], first_frame + np.arange(len(values))
    with h5py.File(path, "w") as file:
        group = file.create_group("df_with_missing")
        if layout == "table":
            rows = np.zeros(len(values), [("index", "<i8"), ("values_block_0", "<f8", (len(columns),))])
            rows["index"], rows["values_block_0"] = frames, values
            group["table"] = rows
            group["table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(columns, 0))
            group.attrs.update(
                pandas_type="frame_table", non_index_axes=np.bytes_(pickle.dumps([(1, columns)], 0))
            )
            return
        group.attrs.update(pandas_type="frame", nblocks=1, axis1_variety="regular")
        group["axis1"], group["block0_values"] = frames, values
        flag = h5py.h5a.create(
            group["block0_values"].id, b"transposed", h5py.h5t.STD_B8LE, h5py.h5s.create(0)
        )
        flag.write(np.array(1, "u1"), h5py.h5t.STD_B8LE)
        for key in ("axis0", "block0_items"):
            group.attrs.update({f"{key}_variety": "multi", f"{key}_nlevels": len(columns[0])})
            for level, names in enumerate(zip(*columns, strict=True)):
                distinct, codes = np.unique(np.strings.encode(names), return_inverse=True)
                group[f"{key}_level{level}"], group[f"{key}_label{level}"] = distinct, codes


def write_slp(path, instances, tracks=(), videos=("a/m1.mp4",)):
    """Each instance is (video, frame, track, is_predicted, x of the head). At x = 0, its tail is unseen."""
    kinds = [{"py/reduce": [{}, {"py/tuple": [2]}]}, {"py/reduce": [{}, {"py/tuple": [1]}]}]
    links = [{"source": 0, "target": 1, "type": kinds[0]}, {"source": 1, "target": 0, "type": kinds[1]}]
    skeleton = {"nx_graph": {"nodes": [{"id": 1}, {"id": 0}], "links": links}}
    frames, rows, points = {}, [], ([], [])
    for number, (video, frame, track, is_predicted, x) in enumerate(instances):
        frames.setdefault((video, frame), [number, 0])[1] = number + 1
        own = points[is_predicted]
        rows.append((number, is_predicted, 0, track, -1, len(own), len(own) + 2))
        own += [(x, -x, True), (x + 1, -x, bool(x))]
    names = "instance_id instance_type skeleton track from_predicted point_id_start point_id_end"
    with h5py.File(path, "w") as file:
        about = json.dumps({"nodes": [{"name": "tail"}, {"name": "head"}], "skeletons": [skeleton]})
        file.create_group("metadata").attrs.update(format_id=1.2, json=about)
        file["instances"] = np.array(rows, [(name, "i8") for name in names.split()])
        file["frames"] = np.array(
            [(*key, *ends) for key, ends in frames.items()],
            [(name, "u8") for name in ("video", "frame_idx", "instance_id_start", "instance_id_end")],
        )
        for name, own in zip(("points", "pred_points"), points, strict=True):
            file[name] = np.array(own, [("x", "f8"), ("y", "f8"), ("visible", "?")])
        file["tracks_json"] = np.array([json.dumps([0, name]) for name in tracks], "S")
        file["videos_json"] = np.array([json.dumps({"backend": {"filename": name}}) for name in videos], "S")


def new_nwb(path):
    file = h5py.File(path, "w")
    file.attrs["nwb_version"] = "2.7.0"
    return file


def add_series(file, place, data, kind="TimeSeries", rate=None, start=0.0, timestamps=None, **attributes):
    group = file.create_group(place)
    group.attrs["neurodata_type"], group["data"] = kind, data
    group["data"].attrs.update(attributes)
    if rate is None:
        group["timestamps"] = timestamps
    else:
        group["starting_time"] = start
        group["starting_time"].attrs["rate"] = np.float32(rate)
    return group


def add_intervals(file, name, spans, **columns):
    group = file.create_group(f"intervals/{name}")
    group["start_time"], group["stop_time"] = np.array(spans, float).T
    group.update(columns)
    group.attrs["colnames"] = ["start_time", "stop_time", *(own for own in columns if "index" not in own)]
