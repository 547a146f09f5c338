"""No bulk write may go on once its transaction has ended."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from todo_engine.store.sql.relay import MOST_WAITING, Relay

AFTER_THE_MAIN_THREAD = """
import threading
from todo_engine.store.sql.relay import Relay

def load():
    threading.main_thread().join()
    with Relay() as relay:
        relay.add(lambda: print("written"))

threading.Thread(target=load).start()
"""


def test_jobs_run_in_order_and_few_wait():
    done, ahead = [], []
    with Relay() as relay:
        for number in range(40):
            relay.add(lambda number=number: (time.sleep(0.002), done.append(number)))
            ahead.append(number - len(done))
    assert done == list(range(40))
    assert max(ahead) <= MOST_WAITING


def test_no_job_runs_after_one_that_fails():
    done = []

    def write():
        with Relay() as relay:
            for job in (lambda: done.append(1), lambda: 1 / 0, *[lambda: done.append(2)] * 20):
                relay.add(job)

    with pytest.raises(ZeroDivisionError):
        write()
    assert done == [1]


@pytest.mark.parametrize("interruption", [KeyboardInterrupt, SystemExit])
def test_a_signal_drops_the_waiting_jobs_but_never_leaves_one_running(interruption):
    done, queued = [], threading.Event()

    def interrupted_twice():
        queued.wait()
        for _ in range(2):
            time.sleep(0.1)
            os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.1)
        done.append("running")

    def write():
        with Relay() as relay:
            relay.add(interrupted_twice)
            relay.add(lambda: done.append("waiting"))
            queued.set()

    def interrupt(*_):
        raise interruption

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        with pytest.raises(interruption):
            write()
    finally:
        signal.signal(signal.SIGINT, before)
    assert done == ["running"]
    time.sleep(0.05)
    assert done == ["running"]


def test_it_works_on_a_thread_that_outlives_the_main_one():
    assert subprocess.check_output([sys.executable, "-c", AFTER_THE_MAIN_THREAD], text=True) == "written\n"
