import subprocess
import sys

import pytest

INTERRUPTED = """
import os, signal, time
from problems.exams import spread

def work(job):
    if job == 3:
        for _ in range(4):
            os.kill(os.getppid(), signal.SIGINT)
            time.sleep(0.1)

spread.ALONE_SECONDS = 0
try:
    list(spread.spread(work, range(100), 2))
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.skipif(sys.platform != "linux" or sys.version_info >= (3, 14), reason="the workers must be forked")
def test_repeated_interrupts_end_the_run():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, "stopped\n")


def test_workers_end_with_a_command_that_is_killed():
    script = (
        "import itertools, time; from problems.exams import spread; spread.ALONE_SECONDS = 0\n"
        "for n, _ in enumerate(spread.spread(time.sleep, itertools.repeat(0.01), 2)):\n"
        "    if n == 5: print('working', flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as command:
        assert command.stdout.readline() == b"working\n"
        command.terminate()
        assert command.communicate(timeout=30)[0] == b""  # the pipe closes only when the workers are gone too
