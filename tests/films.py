"""Real video files whose frames show their own number, as eight black or white bars."""

import av
import numpy as np

WIDTH, HEIGHT = 128, 96


def write_film(path, codec, n_frames=250, rate=25, **options):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate, options={"g": "40", **options})
        stream.width, stream.height = WIDTH, HEIGHT
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number in range(n_frames):
            bars = np.unpackbits(np.uint8([number % 256])).repeat(WIDTH // 8) * np.uint8(255)
            picture = np.ascontiguousarray(np.broadcast_to(bars[:, None], (HEIGHT, WIDTH, 3)))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return path


def number_in(row):
    """From the brightness along a row of a frame, at any scale."""
    middles = ((np.arange(8) + 0.5) * len(row) / 8).astype(int)
    return int(np.packbits(np.asarray(row)[middles] > 127)[0])
