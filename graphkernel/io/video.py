"""Single frames of a video, for the codecs that browsers do not play. It needs the extra `video`."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from graphkernel._runtime.errors import InputError

if TYPE_CHECKING:
    from av import VideoFrame

SUFFIXES = (".mp4", ".m4v", ".webm", ".mov", ".mkv", ".avi", ".mpg", ".mpeg", ".wmv", ".mts", ".ogv")
# Others, such as playlists, make FFmpeg open what they name.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegvideo,mpegts,asf,ogg,h264,hevc"
_WIDEST = 1280
_SECONDS_TO_DECODE = 2.0  # To go further ahead than this, seeking is quicker.


class Video:
    """Its time is 0 at the first frame."""

    _shown: tuple[float, "VideoFrame"] | None  # With its time in the file.
    _next: tuple[float, "VideoFrame"] | None

    def __init__(self, file: Path):
        if find_spec("av") is None:
            raise InputError(
                f"Your browser cannot play {file.name}. In your clone of graphkernel, run: "
                'pip install ".[video]"'
            )
        import av

        self._file, self._decoding = file, threading.Lock()
        with self._blaming_the_file():
            self._container = av.open(str(file.absolute()), options={"format_whitelist": _CONTAINERS})
            if not self._container.streams.video:
                raise InputError("it holds no video.", file)
            self._stream = stream = self._container.streams.video[0]
            self.rate = float(stream.average_rate or stream.guessed_rate or 30)
            self.n_frames, self.size = stream.frames, (stream.width, stream.height)  # It may not count them.
            self.duration = self._container.duration and self._container.duration / av.time_base
            self._zero = 0.0
            self._start_from(0.0)
        if self._next is None:
            raise InputError("it holds no frame that can be read.", file)
        self._zero = self._next[0]

    def jpeg_at(self, seconds: float) -> bytes:
        """The frame that shows then, or the nearest."""
        with self._decoding, self._blaming_the_file():
            frame = self._frame_at(self._zero + max(0.0, seconds))
            scale = min(1.0, _WIDEST / frame.width)
            picture = frame.to_image(width=round(scale * frame.width), height=round(scale * frame.height))
        picture.save(content := io.BytesIO(), "JPEG", quality=85)
        return content.getvalue()

    def _frame_at(self, time: float) -> "VideoFrame":
        if not (self._shown and self._shown[0] <= time < self._shown[0] + _SECONDS_TO_DECODE):
            # An MPEG file stamps only some frames, and those just after a seek may get wrong times.
            back = _SECONDS_TO_DECODE * (self._container.format.name == "mpeg")
            while self._start_from(time - back) and (self._next is None or self._next[0] > time):
                back = 4 * back or 1.0  # Some containers seek too far.
        while self._next and (self._next[0] <= time or not self._shown):
            self._shown, self._next = self._next, next(self._frames, None)
        assert self._shown is not None
        return self._shown[1]

    def _start_from(self, time: float) -> bool:
        """From the key frame before `time`. False if that is the beginning."""
        is_later = time > self._zero
        self._container.seek(int(is_later * time / (self._stream.time_base or 1)), stream=self._stream)
        self._frames = self._timed_frames()
        self._shown, self._next = None, next(self._frames, None)
        return is_later

    def _timed_frames(self) -> Iterator[tuple[float, "VideoFrame"]]:
        """AVI stamps frames in the order of decoding, which is not that of showing, so they are counted."""
        is_counted, time = self._container.format.name == "avi", None
        for frame in self._container.decode(self._stream):
            is_stamped = frame.pts is not None and not (is_counted and time is not None)
            time = frame.time if is_stamped else 0.0 if time is None else time + 1 / self.rate
            yield time, frame

    @contextmanager
    def _blaming_the_file(self) -> Iterator[None]:
        import av

        try:
            yield
        except av.FFmpegError as error:
            raise InputError(f"it cannot be read as a video: {error.strerror}.", self._file) from None
