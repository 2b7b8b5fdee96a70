//! Names in parameters, and ARNs.

use super::{
    Call, Params,
    params::{Read, at},
};
use crate::domain::{
    alerting::alarm::Action,
    aws::name::{AwsName, digest},
    value::name::Name,
};

/// There are no accounts, so every ARN has this one.
const ACCOUNT: &str = "000000000000";

/// Reading names from parameters.
impl AwsName {
    pub fn need(params: &mut Params, name: &str) -> Read<Self> {
        at(name, Self::new(params.need(name)?))
    }

    pub fn get(params: &mut Params, name: &str) -> Read<Option<Self>> {
        params.text(name)?.map(|text| at(name, Self::new(text))).transpose()
    }

    /// A list of names to look up. `None` stands for all.
    pub fn only(params: &mut Params, name: &str) -> Read<Option<Vec<Name>>> {
        let native = |text| at(name, Self::new(text)).map(|name| name.native);
        let names = params.list(name)?.into_iter().map(native).collect::<Read<Vec<_>>>()?;
        Ok(Some(names).filter(|names| !names.is_empty()))
    }
}

pub fn uuid(bits: u128) -> String {
    let mut text = format!("{bits:032x}");
    for place in [20, 16, 12, 8] {
        text.insert(place, '-');
    }
    text
}

/// ARNs hold native names, which have no `:` or `/` and so can always be read back.
impl Call<'_> {
    pub fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:aws:{service}:{}:{ACCOUNT}:{resource}", self.region)
    }

    /// The ARN of an Auto Scaling resource, whose `path` is pairs of a label and a name.
    pub fn scaling_arn(&self, kind: &str, path: &[(&str, &Name)]) -> String {
        let path: Vec<_> = path.iter().map(|(label, name)| format!("{label}/{name}")).collect();
        let path = path.join(":");
        self.arn("autoscaling", &format!("{kind}:{}:{path}", uuid(digest(&[&path]))))
    }

    pub fn policy_arn(&self, group: &Name, policy: &Name) -> String {
        self.scaling_arn(
            "scalingPolicy",
            &[("autoScalingGroupName", group), ("policyName", policy)],
        )
    }

    pub fn alarm_arn(&self, alarm: &Name) -> String {
        self.arn("cloudwatch", &format!("alarm:{alarm}"))
    }
}

/// What follows the account in an ARN of `service`.
pub fn resource<'a>(arn: &'a str, service: &str) -> Option<&'a str> {
    match arn.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["arn", _, named, _, _, resource] if named == service => Some(resource),
        _ => None,
    }
}

pub fn policy_in(arn: &str) -> Option<Action> {
    let path = resource(arn, "autoscaling")?.strip_prefix("scalingPolicy:")?;
    let (group, policy) =
        path.split_once(":autoScalingGroupName/")?.1.split_once(":policyName/")?;
    Some(Action { group: group.parse().ok()?, policy: policy.parse().ok()? })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::policy_in;

    proptest! {
        #![proptest_config(crate::domain::seeded())]

        #[test]
        fn no_arn_panics(rest in "(:|/|é|a|:autoScalingGroupName/|:policyName/){0,6}") {
            let found = policy_in(&format!("arn:aws:autoscaling:r:0:scalingPolicy:{rest}"));
            prop_assert!(found.is_none_or(|it| rest.ends_with(it.policy.as_str())));
        }
    }
}
