//! AWS's words and defaults, which the AWS API and the import of templates must read alike.

use crate::domain::{
    metric::MetricName,
    policy::PolicyType,
    value::{comparison::Comparison, seconds::Seconds},
};

pub const DEFAULT_COOLDOWN: Seconds = Seconds::new(300);
pub const DEFAULT_PERIOD: Seconds = Seconds::new(60);

pub const POLICY_TYPES: [(&str, PolicyType); 3] = [
    ("SimpleScaling", PolicyType::Simple),
    ("StepScaling", PolicyType::Step),
    ("TargetTrackingScaling", PolicyType::Target),
];

pub const COMPARISONS: [(&str, Comparison); 4] = [
    ("GreaterThanThreshold", Comparison::Above),
    ("GreaterThanOrEqualToThreshold", Comparison::AtOrAbove),
    ("LessThanThreshold", Comparison::Below),
    ("LessThanOrEqualToThreshold", Comparison::AtOrBelow),
];

/// The predefined metrics of a group, and what each is called in [`GROUP_NAMESPACE`].
pub const GROUP_METRICS: [(&str, &str); 3] = [
    ("ASGAverageCPUUtilization", "CPUUtilization"),
    ("ASGAverageNetworkIn", "NetworkIn"),
    ("ASGAverageNetworkOut", "NetworkOut"),
];
pub const GROUP_NAMESPACE: &str = "AWS/EC2";
pub const GROUP_DIMENSION: &str = "AutoScalingGroupName";

/// The namespace of the series whose names have none, such as `cpu`.
const BARE: &str = "tidegate";

/// A namespace may hold `/`, so the metric's own is escaped and the last one divides them.
pub fn metric_name(namespace: &str, metric: &str) -> Result<MetricName, String> {
    if namespace.is_empty() || metric.is_empty() {
        return Err("must not be empty, and nor must Namespace".to_owned());
    }
    let metric = metric.replace("%2", "%252").replace('/', "%2F");
    if namespace == BARE { metric.parse() } else { format!("{namespace}/{metric}").parse() }
}

/// The namespace and the metric that [`metric_name`] made a name of.
pub fn split_metric_name(name: &MetricName) -> (&str, String) {
    let (namespace, metric) = name.as_str().rsplit_once('/').unwrap_or((BARE, name.as_str()));
    (namespace, metric.replace("%2F", "/").replace("%252", "%2"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::domain::seeded())]

        #[test]
        fn names_come_back_as_they_went_in(
            namespace in "tidegate|[a/]{1,4}",
            metric in "(%|%2|%25|[/2F]){1,6}",
        ) {
            let name = super::metric_name(&namespace, &metric).unwrap();
            prop_assert_eq!(super::split_metric_name(&name), (namespace.as_str(), metric));
        }
    }
}
