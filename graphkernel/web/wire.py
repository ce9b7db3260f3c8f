"""Values as they travel between the page and the routes."""

import json
import math
from collections.abc import Callable, Mapping
from typing import get_type_hints

import numpy as np
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

MOST_BYTES = 64 << 10  # Of a request. None holds more than a few names and times.
_LONGEST_TEXT = 1000
_LATEST = 1e12  # Seconds.


def as_json(value: object, status: int = 200) -> Response:
    return Response(json.dumps(_plain(value), separators=(",", ":")), status, media_type="application/json")


def as_matrix(values: np.ndarray) -> Response:
    headers = {"Rows": str(len(values)), "Number-Type": values.dtype.name}
    return Response(values.tobytes(), headers=headers, media_type="application/octet-stream")


async def body_of(request: Request) -> dict[str, object]:
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "A request must be JSON.")
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > MOST_BYTES:
            raise HTTPException(413, f"A request may have at most {MOST_BYTES:,} bytes.")
    try:
        body = json.loads(content, parse_int=float)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise HTTPException(400, "A request must be a JSON object.")
    return body


def checked(arguments: Mapping[str, object], function: Callable[..., object]) -> Mapping[str, object]:
    """They must be those of the function, in the types that it declares."""
    kinds = {
        name: kind for name, kind in get_type_hints(function).items() if name not in ("return", "project")
    }
    if arguments.keys() != kinds.keys():
        raise HTTPException(400, f"The request must give {', '.join(kinds)}.")
    for name, value in arguments.items():
        is_wild = isinstance(value, float) and not abs(value) < _LATEST
        if not isinstance(value, kinds[name]) or is_wild:
            raise HTTPException(400, f"The request's {name} is not valid.")
        if isinstance(value, str) and len(value) > _LONGEST_TEXT:
            raise HTTPException(400, f"A name may have at most {_LONGEST_TEXT:,} characters.")
    return arguments


def number_in(request: Request, name: str, least: float = -_LATEST, most: float = _LATEST) -> float:
    try:
        number = float(request.query_params.get(name, ""))
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise HTTPException(400, f"The request's {name} must be a number from {least:g} to {most:g}.")
    return number


def _plain(value: object) -> object:
    """A named tuple keeps its names."""
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: _plain(own) for key, own in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
