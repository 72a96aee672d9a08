import gc
import os
import subprocess
import sys

import pytest

from preabridge.support.parallel import WARM_UP_TASKS, in_processes, in_threads


def test_threads_spare_the_collector_only_while_they_run():
    frozen = [gc.get_freeze_count() > 0 for _ in in_threads(lambda *_: None, range(WARM_UP_TASKS + 2), 2)]
    assert frozen[WARM_UP_TASKS:] == [True, True]
    assert gc.get_freeze_count() == 0


def test_processes_keep_the_order_and_pass_errors_on():
    found = in_processes(lambda number: (number**2, os.getpid()), range(6), 2)
    assert [square for square, _ in found] == [0, 1, 4, 9, 16, 25]
    assert os.getpid() not in {process for _, process in found}
    with pytest.raises(ZeroDivisionError):
        in_processes(lambda number: 1 / number, [1, 0], 2)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_processes_end_when_their_parent_is_killed():
    code = """
import time
from preabridge.support.parallel import in_processes
in_processes(lambda _: print("working", flush=True) or time.sleep(600), [1], 2)
"""
    parent = subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert parent.stdout.readline() == b"working\n"
    parent.kill()
    assert parent.communicate(timeout=60)[0] == b""  # the pipe closes once no process holds it
