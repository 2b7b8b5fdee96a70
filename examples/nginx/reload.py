"""A tidegate load balancer: writes a group's upstream, and reloads nginx."""

import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main() -> None:
    request = json.load(sys.stdin)
    group = request["group"]
    # nginx refuses an upstream with no servers.
    addresses = [it["address"] for it in request["members"]] or ["127.0.0.1:1 down"]
    servers = " ".join(f"server {address};" for address in addresses)

    draft = HERE / "run" / f"{group}.draft"
    draft.write_text(f"upstream {group} {{ {servers} }}\n")
    draft.replace(draft.with_suffix(".upstream"))
    nginx = ["nginx", "-p", str(HERE), "-c", "nginx.conf", "-e", "stderr"]
    sys.exit(subprocess.call([*nginx, "-s", "reload"]))


if __name__ == "__main__":
    main()
