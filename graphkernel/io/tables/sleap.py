"""SLEAP's poses: an analysis file, or a project's `.slp`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphkernel._runtime.errors import InputError
from graphkernel._runtime.warning import Remark, warn
from graphkernel._runtime.wording import counted
from graphkernel.io.annotations.names import media_stem
from graphkernel.io.cells import read_text_cell
from graphkernel.io.dataset import Dataset
from graphkernel.io.hdf5 import Hdf5, attribute
from graphkernel.io.tables.channels import distinct
from graphkernel.io.tables.dialects import Dialect, on_frames
from graphkernel.io.tables.header import ColumnChoice, Header
from graphkernel.io.tables.typed import read_arrays

_AXES = ["frame", "track", "node", "xy"]
_PREDICTED, _BODY_EDGE = 1, 1  # The other kinds are a person's instance, and a symmetry.

_Fields = dict[str, np.ndarray]


class _Skeleton(NamedTuple):
    points: list[str]
    edges: list[tuple[str, str]]


def read_analysis(file: Hdf5, choice: ColumnChoice) -> Dataset:
    tracks = file.dataset("tracks")
    usual = ["track", "xy", "node", "frame"] if file.root.attrs.get("transpose", True) else None
    axes = json.loads(attribute(tracks, "dims") or "null") or usual or ["frame", "node", "xy", "track"]
    poses = file.read("tracks").transpose(list(map(axes.index, _AXES)))
    scores = np.full((*poses.shape[:3], 1), np.nan)
    if file.find("point_scores") is not None:
        axes.remove("xy")
        scores[..., 0] = file.read("point_scores").transpose(list(map(axes.index, _AXES[:3])))
    points = file.texts("node_names")
    pairs = file.read("edge_inds").reshape(-1, 2) if file.find("edge_inds") is not None else ()
    skeleton = _Skeleton(points, [(points[int(one)], points[int(other)]) for one, other in pairs])
    animals = file.texts("track_names") or [f"track_{number}" for number in range(poses.shape[1])]
    return _as_steps({"": np.concatenate([poses, scores], axis=3)}, animals, skeleton, choice, file)


def read_project(file: Hdf5, choice: ColumnChoice) -> Dataset:
    """A person's instance counts in place of the prediction that it corrects."""
    about = file.find("metadata")
    assert about is not None
    if (version := float(about.attrs.get("format_id", 1))) >= 3:
        raise InputError(f"SLEAP's format {version:g} is too new. Export an analysis file.", file.path)
    frames, instances = _fields(file, "frames"), _fields(file, "instances")
    if not len(instances["track"]):
        raise InputError("it holds no poses.", file.path)
    if len(used := np.unique(instances["skeleton"])) > 1:
        raise InputError("it has several skeletons. Export an analysis file for each.", file.path)
    skeleton = _skeleton(attribute(about, "json") or file.texts("metadata/json")[0], int(used[0]))
    # Each frame lists a run of the instances.
    counts = (frames["instance_id_end"] - frames["instance_id_start"]).astype(np.int64)
    file.reserve(counts.sum())
    owners = np.repeat(np.arange(len(counts)), counts)
    rows = (
        np.arange(len(owners))
        + (frames["instance_id_start"].astype(np.int64) - np.cumsum(counts) + counts)[owners]
    )
    instances = {name: own[rows].astype(np.int64) for name, own in instances.items() if "score" not in name}
    kept, tracks = _one_for_each_animal(instances, owners, file)
    points = _points(file, {name: own[kept] for name, own in instances.items()}, len(skeleton.points))
    points[..., :2] -= 0.5 * (version < 1.1)  # Those counted from a pixel's corner, and not its centre.

    present, tracks = np.unique(tracks, return_inverse=True)
    names = [json.loads(each)[1] for each in file.texts("tracks_json")]
    videos, numbers = (frames[name][owners[kept]].astype(np.int64) for name in ("video", "frame_idx"))
    media, poses = distinct(map(_video_name, file.texts("videos_json"))), {}
    for video in np.unique(videos).tolist():
        own = videos == video
        shape = int(numbers[own].max()) + 1, len(present), *points.shape[1:]
        file.reserve(shape[0] * shape[1] * points[0].size)
        poses[media[video]] = np.full(shape, np.nan)
        poses[media[video]][numbers[own], tracks[own]] = points[own]
    return _as_steps(poses, [names[at] if names else "track_0" for at in present], skeleton, choice, file)


def _fields(file: Hdf5, name: str) -> _Fields:
    """SLEAP writes records. Its programs for the browser write a matrix, with the names beside it."""
    rows = file.read(name)
    if rows.dtype.names:
        return {field: rows[field] for field in rows.dtype.names}
    names = json.loads(attribute(file.dataset(name), "field_names"))
    return dict(zip(names, rows.reshape(-1, len(names)).T, strict=True))


def _skeleton(text: str, number: int) -> _Skeleton:
    about = json.loads(text)
    names, own = [node["name"] for node in about["nodes"]], about["skeletons"][number]
    graph, edges, kinds = own.get("nx_graph", own), [], list[int]()
    for link in graph["links"]:
        # A kind of edge is spelled out when it first comes, and from then on named by its place.
        if spelled := link["type"].get("py/reduce"):
            kinds.append(spelled[1]["py/tuple"][0])
        place = link["type"].get("py/id", len(kinds))
        if (kinds[place - 1] if place <= len(kinds) else place) == _BODY_EDGE:
            edges.append((names[link["source"]], names[link["target"]]))
    return _Skeleton([names[node["id"]] for node in graph["nodes"]], edges)


def _one_for_each_animal(instances: _Fields, frames: np.ndarray, file: Hdf5) -> tuple[np.ndarray, np.ndarray]:
    """The instances that count, and the track of each."""
    tracks, is_predicted = instances["track"], instances["instance_type"] == _PREDICTED
    is_kept = ~np.isin(instances["instance_id"], instances["from_predicted"][~is_predicted])
    if tracks.max() < 0:
        is_kept &= ~(is_predicted & np.isin(frames, frames[~is_predicted]))
        n_frames, n_instances = len(np.unique(frames)), np.count_nonzero(is_kept)
        if n_instances >= 1.05 * n_frames:  # Fewer are a tracker's stray detections.
            raise InputError(
                "its frames hold several animals, and no tracks tell them apart. Run SLEAP's tracking first.",
                file.path,
            )
        tracks = np.zeros_like(tracks)
    elif n_untracked := np.count_nonzero(is_kept & (tracks < 0)):
        warn(f"{file.path}: left out {counted(int(n_untracked), 'instance')} without a track.", Remark)
    kept = np.flatnonzero(is_kept & (tracks >= 0))
    kept = kept[np.argsort(is_predicted[kept], kind="stable")]
    kept = kept[np.unique(frames[kept] * (tracks.max() + 1) + tracks[kept], return_index=True)[1]]
    return kept, tracks[kept]


def _points(file: Hdf5, instances: _Fields, n_points: int) -> np.ndarray:
    """For each instance and point: x, y and the score. A person's point is certain."""
    file.reserve(3 * n_points * len(instances["track"]))
    points = np.ones((len(instances["track"]), n_points, 3))
    if (instances["point_id_end"] - instances["point_id_start"] != n_points).any():
        raise InputError("it is damaged: an instance has other points than its skeleton.", file.path)
    is_predicted = instances["instance_type"] == _PREDICTED
    for name, own in (("points", ~is_predicted), ("pred_points", is_predicted)):
        if own.any():
            stored, rows = _fields(file, name), instances["point_id_start"][own, None] + np.arange(n_points)
            for axis, field in enumerate(field for field in ("x", "y", "score") if field in stored):
                points[own, :, axis] = np.where(stored["visible"][rows], stored[field][rows], np.nan)
    return points


def _video_name(text: str) -> str:
    video = json.loads(text)
    video = video.get("source_video") or video  # A package holds frames of its own.
    name = video.get("backend", {}).get("filename") or video.get("filename") or "video"
    return media_stem(name if isinstance(name, str) else name[0])


def _as_steps(
    poses: dict[str, np.ndarray],
    animals: Sequence[str],
    skeleton: _Skeleton,
    choice: ColumnChoice,
    file: Hdf5,
) -> Dataset:
    """`poses` has (frames, animals, points, 3) for each video. Each animal may be a sequence instead."""
    animals = distinct(map(read_text_cell, animals))
    by_track = choice.sequence.casefold() == "track"
    sequences = {
        ":".join([*[video] * (len(poses) > 1), *[animal] * by_track]): own[:, [at]] if by_track else own
        for video, own in poses.items()
        for at, animal in enumerate(animals if by_track else [""])
    }
    prefixes = [f"{animal}_" for animal in animals] if len(animals) > 1 and not by_track else [""]
    names = [
        f"{prefix}{read_text_cell(point)}_{part}"
        for prefix in prefixes
        for point in skeleton.points
        for part in ("x", "y", "score")
    ]
    values = np.concatenate([own.reshape(len(own), len(names)) for own in sequences.values()])
    lengths = list(map(len, sequences.values()))
    columns = {"frame_idx": np.concatenate(list(map(np.arange, lengths)))}
    if by_track or len(poses) > 1:
        columns[choice.sequence] = np.repeat(list(sequences), lengths)
    choice = on_frames(choice, "frame_idx")
    choice = replace(choice, ignored=[*choice.ignored, "frame_idx", *names[2::3]])
    dialect = Dialect(Header(",", 0, (*columns, *names)), choice)
    edges = [
        (prefix + read_text_cell(one), prefix + read_text_cell(other))
        for prefix in prefixes
        for one, other in skeleton.edges
    ]
    return replace(read_arrays(dialect, [*columns.values(), *values.T], file.path), skeleton=edges)
