import io

import numpy as np
import pytest
from films import number_in, write_film
from PIL import Image

from graphkernel import InputError
from graphkernel.io.video import Video


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.avi", "mpeg4", {"bf": "2"}),
        ("a.avi", "mjpeg", {}),
        ("a.avi", "libx264", {"bf": "3"}),
        ("a.mp4", "libx264", {"bf": "3"}),
        ("a.mkv", "ffv1", {}),
        ("a.mpg", "mpeg2video", {"bf": "2"}),
        ("a.mts", "libx264", {}),
        ("a.wmv", "wmv2", {}),
    ],
)
def test_each_time_gives_its_own_frame_in_any_order(tmp_path, name, codec, options):
    video = Video(write_film(tmp_path / name, codec, **options))
    wanted = [0, 1, 2, 200, 199, 201, 39, 40, 41, 249, 0, 120, 81, 80, 79, 248]

    def shown(frame):
        return number_in(
            np.asarray(Image.open(io.BytesIO(video.jpeg_at((frame + 0.5) / 25))).convert("L"))[40]
        )

    assert video.rate == 25
    assert list(map(shown, wanted)) == wanted
    assert (shown(-10), shown(9000), shown(7)) == (0, 249, 7)


def test_a_playlist_under_a_video_s_name_is_not_followed(tmp_path):
    write_film(tmp_path / "other.avi", "mjpeg", 3)
    (tmp_path / "a.avi").write_text("ffconcat version 1.0\nfile other.avi\n")
    with pytest.raises(InputError, match=r"a\.avi: it cannot be read as a video"):
        Video(tmp_path / "a.avi")
