"""Runs one command, and ends all that it spawned once the harness lets go.

Usage: keeper.py STDOUT_FILE PROGRAM ARGS...

Standard output is a socket to the harness. The keeper writes the command's pid
to it, and later its wait status. Each byte read from it is a signal for the
command. The kernel closes the socket however the harness ends, SIGKILL included.

As a subreaper the keeper inherits every orphan below it, such as a container in
a session of its own. It signals only its own children, before it reaps them,
so a pid can never have passed to another process.
"""

import contextlib
import ctypes
import os
import select
import signal
import sys

HARNESS = 1
PR_SET_CHILD_SUBREAPER = 36


def tell(number: int) -> None:
    with contextlib.suppress(OSError):
        os.write(HARNESS, b"%d\n" % number)


def children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(pid))
    return found


def end_descendants() -> None:
    while orphans := children():
        for pid in orphans:
            os.kill(pid, signal.SIGKILL)
        for pid in orphans:
            os.waitpid(pid, 0)


def supervise(command: int, signals: int) -> None:
    running = True
    while True:
        ready = select.select([HARNESS, signals], [], [])[0]
        if signals in ready and set(os.read(signals, 4096)) != {signal.SIGCHLD}:
            return
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == command and running:
                    running = False
                    tell(ended[1])
        if HARNESS in ready:
            order = os.read(HARNESS, 1)
            if not order:
                return
            if running:
                os.kill(command, order[0])


def main() -> None:
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        sys.exit("keeper: cannot become a subreaper")
    signals, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wakeup)
    for caught in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(caught, lambda *_: None)
    stdout, *argv = sys.argv[1:]
    append = os.O_WRONLY | os.O_CREAT | os.O_APPEND
    command = os.posix_spawnp(
        argv[0],
        argv,
        os.environ,
        file_actions=[(os.POSIX_SPAWN_OPEN, 1, stdout, append, 0o644)],
        setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],
    )
    try:
        os.close(0)
        tell(command)
        with contextlib.suppress(ConnectionResetError):
            supervise(command, signals)
    finally:
        end_descendants()


if __name__ == "__main__":
    main()
