"""A real RTSP server on loopback, which is killed and started again."""

import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
import yaml

from tests.watching import events_in, record, running, wait_for, watching, yard

pytestmark = pytest.mark.skipif(
    not (shutil.which("mediamtx") and shutil.which("ffmpeg")), reason="needs mediamtx and ffmpeg on the PATH"
)
PASSWORD = "s3cret@#!"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def camera(video, port):
    """A server with one listener, and a publisher that loops the video."""
    settings = dict.fromkeys(["api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt"], False)
    settings |= {"rtspAddress": f"127.0.0.1:{port}", "rtspTransports": ["tcp"], "paths": {"live": {}}}
    settings["authInternalUsers"] = [
        {"user": "feeder", "pass": "feeds", "permissions": [{"action": "publish"}]},
        {"user": "guard", "pass": PASSWORD, "permissions": [{"action": "read"}]},
    ]
    (path := video.with_suffix(".yml")).write_text(yaml.safe_dump(settings))
    coding = "-c:v libx264 -preset ultrafast -tune zerolatency -g 5 -f rtsp -rtsp_transport tcp"
    feed = "ffmpeg", "-v", "quiet", "-re", "-stream_loop", -1, "-i", video, *coding.split()
    with running("mediamtx", path, stdout=subprocess.PIPE, text=True, cwd=video.parent) as server:
        next(line for line in server.stdout if "[RTSP]" in line)
        with running(*feed, f"rtsp://feeder:feeds@127.0.0.1:{port}/live"):
            next(line for line in server.stdout if "is publishing" in line)
            yield f"rtsp://guard:{PASSWORD}@127.0.0.1:{port}/live"


def test_a_lost_stream_is_an_event_and_the_other_band_carries_on(tmp_path):
    record(tmp_path, [yard(20 + abs(5 * index - 100)) for index in range(40)])
    (tmp_path / "zones.yaml").write_text("lines: [{name: gate, points: [[70, 0], [70, 120]]}]")
    out, port = tmp_path / "out", free_port()

    def after(number, kind, band=None):
        def later():
            assert process.poll() is None, process.stdout.read()
            return [each for each in events_in(out)[number:] if (each["event"], each.get("band")) == (kind, band)]

        return wait_for(later)[0]["number"]

    with ExitStack() as thermal_camera, camera(tmp_path / "vi.webm", free_port()) as visible:
        thermal = thermal_camera.enter_context(camera(tmp_path / "ir.webm", port))
        words = "--rgb", visible, "--ir", thermal, "--rig", "none", "--zones", tmp_path / "zones.yaml", "-o", out
        with watching(*words) as process:
            number = after(0, "cross")
            thermal_camera.close()
            number = after(after(number, "lost", "thermal"), "cross")
            with camera(tmp_path / "ir.webm", port):
                after(after(number, "restored", "thermal"), "cross")
                process.send_signal(signal.SIGINT)
                printed = process.communicate(timeout=60)[0]
    assert process.returncode == 0, printed
    assert "the thermal stream is lost" in printed
    assert "s3cret" not in printed
    assert not any(b"s3cret" in path.read_bytes() for path in out.rglob("*") if path.is_file())
