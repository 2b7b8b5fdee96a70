"""Runs the shell scripts named *.job in a folder. processes.py starts it.

A job stays in the folder, locked, until it is done. So it still counts as backlog, and
if its worker is killed the lock goes and another worker takes it.
"""

import fcntl
import os
import subprocess
import sys
import time
from pathlib import Path


def run(job: Path) -> bool:
    """Says whether the job was there for the taking."""
    try:
        with job.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            status = os.fstat(file.fileno())
            if status.st_nlink == 0 or status.st_size == 0:
                return False  # It is done already, or not written yet.
            subprocess.call(["sh", job], stdout=sys.stderr)
            job.unlink()
    except (BlockingIOError, FileNotFoundError):
        return False
    return True


def main() -> None:
    queue, wanted = map(Path, sys.argv[1:])
    print(flush=True)  # It is ready, and has no address.
    while wanted.exists():
        if not any(run(job) for job in sorted(queue.glob("*.job"))):
            time.sleep(0.2)


if __name__ == "__main__":
    main()
