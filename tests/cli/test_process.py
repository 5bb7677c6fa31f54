import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.processes import ROOT

# A command that prints, writes a file and prints much more, without the imports of a real one.
PROGRAM = """
import sys, typer
from declcv.cli import app, main, streams

@app.command()
def work(status: int = 0):
    streams.show("summary")
    streams.say("note")
    open("saved", "w").close()
    streams.emit("x" * 300_000)
    raise typer.Exit(status)

@app.command()
def stuck():
    import hashlib
    print("started")
    hashlib.pbkdf2_hmac("sha512", b"", b"", 10**9)

main()
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1"}

    def start(*arguments, program=("-c", PROGRAM), **streams):
        return subprocess.Popen([sys.executable, *program, *arguments], env=environment, **streams)

    return start


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize(("status", "expected"), [("0", 141), ("1", 1)])
def test_a_closed_pipe_loses_no_file_and_no_failure(start, closed_pipe, status, expected):
    assert start("work", "--status", status, stdout=closed_pipe, stderr=closed_pipe).wait() == expected
    assert Path("saved").exists()


def test_a_closed_pipe_keeps_the_report(start, closed_pipe):
    Path("s.yaml").write_text("data: {builtin: iris}\nmodel: GaussianNB\n")
    command = ("validate", "s.yaml", "-o", "out", "--no-html")
    start(*command, program=("-m", "declcv"), stdout=closed_pipe, stderr=closed_pipe).wait()
    assert Path("out/report.json").exists()


def test_a_short_write_is_a_failure(start):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    with open("out", "wb") as out, start("work", stdout=out, stderr=subprocess.PIPE, preexec_fn=limit) as run:
        assert b"can't write to standard output" in run.stderr.read()
    assert run.returncode == 3


def test_a_slow_reader_of_a_non_blocking_pipe_gets_everything(start):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with start("work", stdout=writing) as run, open(reading, "rb") as pipe:
        os.close(writing)
        assert pipe.read().count(b"x") == 300_000
    assert run.returncode == 0


def test_a_second_ctrl_c_ends_a_fit_in_native_code(start):
    with start("stuck", stdout=subprocess.PIPE) as run:
        try:
            run.stdout.readline()
            for _ in range(2):
                time.sleep(0.5)
                run.send_signal(signal.SIGINT)
            assert run.wait(10) == 130
        finally:
            run.kill()
