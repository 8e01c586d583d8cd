"""A dump that a second process reads."""

import logging
import os
import signal
import subprocess

import pytest

from producers.dump.apart import DumpApart
from producers.dump.reader import Dump, Reading
from producers.errors import InputError
from tests.driving import STARCAST

ROWS = "user,text,rating,date\nann,Fine,4,2021-03-02\nbob,Odd,good,\n" + "cy,Bad,1,2021-03-01\n" * 2


def all_that_comes(opener, path, caplog):
    caplog.clear()
    rejects, counts = [], []
    with opener([str(path)], Reading(), rejects.append, counts.append) as dump:
        rows = [row for chunk in dump.chunks() for row in chunk]
        facts = dump.scale, dump.order, dump.length, dump.files, dump.rejected, dump.copies
        return rows, rejects, counts, facts, dump.seen(), caplog.record_tuples


def test_it_gives_all_that_a_dump_in_this_process_gives(save, caplog):
    caplog.set_level(logging.INFO)
    path = save(ROWS, "reviews.csv")
    with DumpApart() as apart:
        found = all_that_comes(apart.open, path, caplog)
    assert all(found)
    assert found == all_that_comes(Dump, path, caplog)


def test_a_name_that_is_not_utf8_reaches_the_reader(save, caplog):
    with DumpApart() as apart:
        assert all_that_comes(apart.open, save(ROWS, "caf\udce9.csv"), caplog)[0]


def test_the_readers_error_is_raised_here(tmp_path, caplog):
    with DumpApart() as apart, pytest.raises(InputError, match=r"cannot read .*missing"):
        all_that_comes(apart.open, tmp_path / "missing", caplog)


def test_a_reader_that_dies_is_never_taken_for_the_end_of_the_dump(save, caplog):
    with DumpApart() as apart:
        apart._process.kill()
        with pytest.raises(InputError, match="ended with status -9"):
            all_that_comes(apart.open, save(ROWS, "reviews.csv"), caplog)


def test_a_replay_reads_a_descriptor_that_it_inherited():
    theirs, ours = os.pipe()
    os.write(ours, ROWS.encode())
    os.close(ours)
    command = [STARCAST, "replay", f"/dev/fd/{theirs}", "--json"]
    printed = subprocess.check_output(command, pass_fds=[theirs])
    os.close(theirs)
    assert b'"rated":2' in printed


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_reader_ends_with_a_replay_that_is_stopped_while_it_waits_for_input(stop):
    pipes = dict.fromkeys(["stdin", "stderr"], subprocess.PIPE)
    with subprocess.Popen([STARCAST, "replay", "-"], **pipes) as replay:
        replay.stdin.write(b'{"text": "Fine", "rating": 4}\n' * 150_000)
        replay.stdin.flush()
        replay.send_signal(stop)
        assert b"Traceback" not in replay.stderr.read()  # which ends once neither process has it
