import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

from bjc_runtime.judging.workers import map_ahead, map_on_workers
from tests.support.model_server import ModelServer, answer
from tests.support.refunds import bad, good, lines, log, many

JUDGE = [sys.executable, "-m", "bjc", "judge"]
EARLIER = '{"format":"bjc-judge-result"}'
FILES = ["--out", "r.json", "--md", "r.md", "--junit", "r.xml"]


@contextmanager
def started(*command, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@contextmanager
def halfway(*flags):
    """A run that has started its two workers, and waits for the rest of its input."""
    with started(*JUDGE, "judge.bj", "-", "-j2", *flags) as process:
        process.stdin.write(lines(many(400)))
        process.stdin.flush()
        until(lambda: len(psutil.Process(process.pid).children()) == 2)
        yield process, psutil.Process(process.pid).children()


def have_ended(workers):
    return all(not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE for worker in workers)


def test_work_is_taken_only_a_little_ahead_of_its_reader():
    taken = count()
    with ThreadPoolExecutor(2) as threads:
        results = map_ahead(threads, lambda item: time.sleep(0.01) or item, taken, 4)
        assert [next(results) for _ in range(10)] == list(range(10))
    assert next(taken) <= 14


def test_every_output_is_the_same_on_any_number_of_cores(bjc):
    Path("array.json").write_text(json.dumps(many()))
    Path("log.jsonl").write_text(lines(many(300)) + "{oops}\n" + lines([bad()]))
    outputs = []
    for jobs in (1, 3):
        done = bjc("judge", "judge.bj", "array.json", "log.jsonl", "--json", *FILES, "--jobs", jobs, code=2)
        outputs.append([done.stdout, done.stderr, *(Path(name).read_text() for name in FILES[1::2])])
    assert outputs[0] == outputs[1]
    assert [one["trajectoryId"] for one in json.loads(done.stdout)[:600]] == [f"t{number}" for number in range(600)]


def test_workers_keep_the_order_and_pass_on_an_error():
    large = [str(number) * 300_000 for number in range(9)]  # More than a pipe holds, in both directions.
    assert list(map_on_workers(str.strip, large, 2, None)) == large
    with pytest.raises(ValueError, match="oops"):
        list(map_on_workers(int, ["1", "oops"], 2, None))


def test_a_dead_worker_is_an_error_and_not_a_gap():
    Path("r.json").write_text(EARLIER)
    with halfway("--no-fail", "--out", "r.json") as (process, workers):
        workers[0].kill()
        _, errors = process.communicate(lines(many()), timeout=60)
    assert (process.returncode, Path("r.json").read_text()) == (3, EARLIER)
    assert "worker process died" in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_ctrl_c_or_a_cancelled_job_ends_everything_and_keeps_the_earlier_result(sent, code):
    Path("r.json").write_text(EARLIER)
    with halfway("--out", "r.json") as (process, workers):
        os.killpg(process.pid, sent)
        assert process.wait(60) == code
        assert "Traceback" not in process.stderr.read()
    assert have_ended(workers)
    assert Path("r.json").read_text() == EARLIER
    assert not list(Path().glob(".*tmp"))


def test_ctrl_c_does_not_wait_for_a_slow_model():
    slow = ModelServer(answer("yes"), latency=100)
    with slow, started(*JUDGE, "asking", log(good()), env=os.environ | slow.env) as process:
        until(lambda: slow.requests)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130


def test_workers_do_not_outlive_a_killed_run():
    with halfway() as (process, workers):
        process.kill()
    until(lambda: have_ended(workers))


@pytest.mark.parametrize(("last", "code"), [(good(), 0), (bad(), 1)])
def test_a_closed_pipe_leaves_the_exit_code_true(last, code):
    runs = log(*(good(padding=20_000) for _ in range(300)), last)
    with started(*JUDGE, "judge.bj", runs, "--jsonl", stderr=subprocess.STDOUT) as process:
        process.stdout.close()
        assert process.wait(60) == code


def test_a_cluster_that_loses_a_worker_gives_the_local_output(bjc, tmp_path_factory):
    arguments = ["judge.bj", log(*many()), "--json", "--out", "r.json"]
    local = bjc("judge", *arguments, code=1).stdout, Path("r.json").read_text()
    elsewhere = tmp_path_factory.mktemp("worker")
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        address, known = cluster.scheduler_address, cluster.scheduler.workers
        worker = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny", "--nthreads=1"]
        worker += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        with started(*worker, "--name=doomed", cwd=elsewhere) as doomed, started(*worker, cwd=elsewhere):
            until(lambda: [state.status.name for state in list(known.values())] == ["running"] * 2)
            doomed.send_signal(signal.SIGSTOP)  # So that it still holds a partition when it is killed.
            with started(*JUDGE, *arguments, "--cluster", address) as process:
                until(lambda: any(state.name == "doomed" and state.processing for state in list(known.values())))
                doomed.kill()
                printed, errors = process.communicate(timeout=60)
            assert process.returncode == 1, errors
            assert (printed, Path("r.json").read_text()) == local

            with ModelServer(answer("yes")) as server:
                url = Path("log.jsonl").absolute().as_uri()
                bjc("judge", "asking", url, "--json", "--cluster", address, "--max-calls=1", env=server.env, code=1)
            assert len(server.requests) == 1


def test_workers_also_start_where_forking_is_unsafe(bjc):
    arguments = ["judge", "judge.bj", log(*many(300)), "--json", "-j2"]
    program = (
        "import threading as t; t.Thread(target=t.Event().wait, daemon=True).start(); import bjc.cli.app as a; a.main()"
    )
    spawned = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, timeout=60)
    assert spawned.stdout == bjc(*arguments, code=1).stdout
