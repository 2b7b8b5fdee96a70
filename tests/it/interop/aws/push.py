"""Pushes one CPU value with boto3: push.py NAMESPACE VALUE NAME=VALUE..."""

import sys

import boto3

namespace, value, *pairs = sys.argv[1:]
dimensions = [dict(zip(["Name", "Value"], pair.split("="))) for pair in pairs]
datum = {
    "MetricName": "CPUUtilization",
    "Dimensions": dimensions,
    "Value": float(value),
}

cloudwatch = boto3.client("cloudwatch")
codings = []
cloudwatch.meta.events.register(
    "before-send",
    lambda request, **_: codings.append(request.headers.get("Content-Encoding")),
)
# This many make boto3 zip the body.
cloudwatch.put_metric_data(Namespace=namespace, MetricData=[datum] * 300)
assert codings == [b"gzip"], codings

try:
    cloudwatch.set_alarm_state(AlarmName="missing", StateValue="OK", StateReason="")
except cloudwatch.exceptions.ResourceNotFound:
    pass
else:
    sys.exit("an unknown alarm was no error")
