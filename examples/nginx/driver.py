"""A tidegate driver whose members are local processes.

Each member is a file, which is its worker's stdout. It holds the generation that
made it and then the worker's address, and it is locked for as long as the worker
lives. The worker stops when the file is removed, so no process id is ever trusted.
"""

import fcntl
import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def describe(member: Path) -> dict[str, str]:
    with member.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            match file.read().split():
                case [_, address]:
                    return {"name": member.name, "state": "ready", "address": address}
                case _:
                    return {"name": member.name, "state": "starting"}
    return {"name": member.name, "state": "failed"}


def create(member: Path, generation: int) -> None:
    if member.exists():
        return
    with member.open("x") as file, (HERE / "run/workers.log").open("a") as log:
        fcntl.flock(file, fcntl.LOCK_EX)
        print(generation, file=file, flush=True)
        worker = [sys.executable, str(HERE / "worker.py"), member.name]
        subprocess.Popen(worker, stdout=file, stderr=log, start_new_session=True)


def delete(member: Path, generation: int) -> None:
    if member.exists():
        made_by = int(member.read_text().partition("\n")[0] or 0)
        if made_by <= generation:
            member.unlink()


def main() -> None:
    request = json.load(sys.stdin)
    home = HERE / "run/members" / request["installation"] / str(request["group_id"])
    home.mkdir(parents=True, exist_ok=True)
    match request["action"]:
        case "list":
            print(json.dumps({"members": [describe(it) for it in home.iterdir()]}))
        case "create":
            create(home / request["member"], request["generation"])
        case "delete":
            delete(home / request["member"], request["generation"])
        case other:
            sys.exit(f"cannot {other}")


if __name__ == "__main__":
    main()
