#!/bin/sh
# Pushes the number of jobs, waiting or in hand. Zero is pushed too: silence never scales in.
set -eu
jobs=$(find "$(dirname "$0")/run" -maxdepth 1 -name '*.job' | wc -l)
curl -fsS -o /dev/null -H "Authorization: Bearer $TIDEGATE_TOKEN" "$TIDEGATE_URL/v1/datapoints" \
    -d '{"items": [{"metric": "jobs", "labels": {"group": "workers"}, "value": '"$jobs"'}]}'
