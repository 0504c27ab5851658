import numpy as np
import pytest

from mosaic_ir.formats.video import Video
from mosaic_ir.formats.webm import WebmWriter, encode_frame

TIMES = [0, 0.1, 0.5, 1.7, 3]


@pytest.mark.parametrize("finished", [True, False])
def test_frames_keep_their_times_and_colours_even_in_a_file_that_was_cut_off(tmp_path, finished):
    pictures = [np.full((45, 61, 3), (40 * index, 100, 200), np.uint8) for index in range(len(TIMES))]
    with (tmp_path / "clip.webm").open("wb") as file:
        writer = WebmWriter(file, (45, 61), 10)
        for picture, time in zip(pictures, TIMES, strict=True):
            writer.write(encode_frame(picture), time)
        if finished:
            writer.finish()
    times, frames = zip(*Video(tmp_path / "clip.webm").frames(), strict=True)
    assert times == pytest.approx(TIMES)
    assert np.abs(np.subtract(frames, pictures, dtype=int)).max() < 8
