"""Each route turns a request into one call of the project, and its result into a response."""

import mimetypes
import secrets
from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from graphkernel.project.live import videos, views
from graphkernel.project.live.contents import Entry
from graphkernel.project.live.project import LiveProject
from graphkernel.project.live.questions import Problem
from graphkernel.project.live.spectra import Spectra
from graphkernel.web.wire import as_json, as_matrix, body_of, checked, number_in

_ACTS: dict[str, Callable[..., object]] = {
    act.__name__: act
    for act in (
        *(LiveProject.paint, LiveProject.move_boundary, LiveProject.accept_shown, LiveProject.take_back),
        *(
            LiveProject.create_label,
            LiveProject.restyle_label,
            LiveProject.rename_label,
            LiveProject.remove_label,
        ),
        *(LiveProject.open_audit, LiveProject.close_audit, LiveProject.answer_clip),
        *(LiveProject.set_option, LiveProject.set_rule, LiveProject.pair_video, LiveProject.export),
        *(
            LiveProject.look_at,
            LiveProject.leave_stretch,
            LiveProject.seek,
            views.bout_beside,
            views.unsure_bout,
        ),
    )
}
_WIDEST, _MOST_VALUES = 8192, 4_000_000  # Of a picture.


def app_for(project: LiveProject) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # The registry of Windows may say otherwise.
    of_a_recording = (
        _description,
        _labels,
        _predictions,
        _confidence,
        _traces,
        _spectrogram,
        _sound,
        _video,
        _frame,
    )
    app = Starlette(
        routes=[
            Route("/api/state", _state),
            Route("/api/acts/{name}", _act, methods=["POST"]),
            Route("/api/exports/{id}", _export),
            *(Route(f"/api/recordings/{{id}}/{each.__name__[1:]}", each) for each in of_a_recording),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        exception_handlers=dict.fromkeys([HTTPException, ValueError, OSError, LookupError], _failure),
    )
    app.state.project, app.state.run = project, secrets.token_hex(4)
    return app


def _state(request: Request) -> Response:
    revision = f"{request.app.state.run}-{_project(request).revision}"
    if request.query_params.get("since") == revision:
        return Response(status_code=204)
    return as_json({"revision": revision, **views.state(_project(request))})


async def _act(request: Request) -> Response:
    act, project = _ACTS[request.path_params["name"]], _project(request)
    arguments = checked(await body_of(request), act)
    # A tab may outlive its server, and find that of another folder at the same port.
    if request.query_params.get("project", own := views.project_id(project)) != own:
        raise HTTPException(409, "The server now has another folder. Start it on this one again.")
    return as_json(await run_in_threadpool(act, project, **arguments))


def _export(request: Request) -> Response:
    file = _project(request).exports.file(request.path_params["id"])
    return FileResponse(file, filename=file.name, media_type="application/octet-stream")


def _description(request: Request) -> Response:
    return as_json(views.description(_project(request), _entry(request)))


def _labels(request: Request) -> Response:
    return as_json(views.labels(_project(request), _entry(request)))


def _predictions(request: Request) -> Response:
    return as_json(views.predictions(_project(request), _entry(request)))


def _confidence(request: Request) -> Response:
    edition = _project(request).visible.latest[_entry(request).recording.name]
    return as_matrix(edition.predictions.confidence(*_span(request), _width(request)))


def _traces(request: Request) -> Response:
    samples, width = views.samples_of(_project(request), _entry(request)), _width(request)
    channels = request.query_params.get("channels", "0").split(",")
    if not all(each.isdecimal() for each in channels) or width * len(channels) > _MOST_VALUES:
        raise HTTPException(400, "The request's channels must be a few whole numbers.")
    return as_matrix(samples.picture(*_span(request), width, list(map(int, channels))))


def _spectrogram(request: Request) -> Response:
    return as_matrix(_spectra(request).spectrogram(*_span(request), _width(request)))


def _sound(request: Request) -> Response:
    return as_matrix(_spectra(request).clip(*_span(request)))


def _video(request: Request) -> Response:
    return FileResponse(_video_file(request))


def _frame(request: Request) -> Response:
    opened = videos.opened(_video_file(request))
    return Response(opened.jpeg_at(number_in(request, "time", most=1e7)), media_type="image/jpeg")


def _failure(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return as_json(Problem(error.detail), error.status_code)
    if isinstance(error, LookupError):
        return as_json(Problem("There is no such thing in this project, or no longer."), 404)
    return as_json(Problem.of(error), 507 if isinstance(error, OSError) else 400)


def _project(request: Request) -> LiveProject:
    project: LiveProject = request.app.state.project
    return project


def _entry(request: Request) -> Entry:
    return views.entry_with_id(_project(request), request.path_params["id"])


def _spectra(request: Request) -> Spectra:
    if not isinstance(samples := views.samples_of(_project(request), _entry(request)), Spectra):
        raise HTTPException(404, "This recording is no sound.")
    return samples


def _video_file(request: Request) -> Path:
    if (pairing := views.pairing_of(_project(request), _entry(request))) is None:
        raise HTTPException(404, "This recording has no video.")
    return pairing.file


def _span(request: Request) -> tuple[float, float]:
    start = number_in(request, "start")
    return start, number_in(request, "end", least=start + 1e-6)


def _width(request: Request) -> int:
    return int(number_in(request, "width", 1, _WIDEST))
