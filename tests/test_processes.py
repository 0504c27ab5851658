import subprocess
import sys

import pytest

PROGRAM = """
import atexit, pathlib, torch.distributed
from mosaic_ir import processes
names = lambda: " ".join(path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm"))
atexit.register(lambda: print("left running:", "gloo_runloop" in names()))
assert processes.gather(processes.shard()[0]) == [0, 1]
assert "gloo_runloop" in names()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the threads are read from /proc")
def test_no_thread_of_the_group_outlives_python():
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = [*launch, "--nproc-per-node=2", "--no-python", sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("False") == 2
