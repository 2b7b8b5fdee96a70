#!/usr/bin/env bash
# The README's walk-through, against a running server. It needs curl and jq, and creates or
# replaces the group "web".
#
#   TIDEGATE_URL     the server; by default http://127.0.0.1:8080
#   TIDEGATE_TOKEN   an operator's or admin's token; by default the one in the data folder
set -euo pipefail

data_dir() {
    if [ -n "${TIDEGATE_DATA_DIR:-}" ]; then
        echo "$TIDEGATE_DATA_DIR"
    elif [ "$(id -u)" = 0 ]; then
        echo /var/lib/tidegate
    elif [ "$(uname)" = Darwin ]; then
        echo "$HOME/Library/Application Support/tidegate"
    else
        echo "${XDG_DATA_HOME:-$HOME/.local/share}/tidegate"
    fi
}

: "${TIDEGATE_URL:=http://127.0.0.1:8080}"
if [ -z "${TIDEGATE_TOKEN:-}" ] && ! TIDEGATE_TOKEN=$(cat "$(data_dir)/admin-token"); then
    echo "There is no admin token: start the server with scripts/run, or set TIDEGATE_TOKEN." >&2
    exit 1
fi

# The walk-through.
api() { curl -sS --fail-with-body -H "Authorization: Bearer $TIDEGATE_TOKEN" "$@"; }
web=$TIDEGATE_URL/v1/groups/web

# A group, a policy that adds two members at most once a minute, and a webhook that fires it.
api -X PUT "$web" -d '{"min_size": 1, "max_size": 10}' | jq -c '{name, desired_capacity}'
api -X PUT "$web/policies/up" -d '{"adjustment_type": "ChangeInCapacity",
    "scaling_adjustment": 2, "cooldown": 60}' | jq -c '{name, cooldown}'
hook=$(api -X POST "$web/policies/up/webhooks" | jq -r .url)

# The first alarm scales the group. The second is told why it did not, and when it could.
curl -sS -X POST "$hook" | jq -c '{outcome, from, to}'
curl -sS -X POST "$hook" | jq '{outcome, reason, message, retry_at}'
