//! Native names for AWS's, and ARNs.

use super::{
    Call, Params,
    params::{Read, at},
};
use crate::domain::{alarm::Action, digest, name::Name};

/// There are no accounts, so every ARN has this one.
const ACCOUNT: &str = "000000000000";
const MAX_LEN: usize = 1600;
const MARK: &str = "--";
const DIGEST_LEN: usize = 16;

/// A name as the caller wrote it, and as tidegate knows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AwsName {
    pub text: String,
    pub native: Name,
}

impl AwsName {
    pub fn new(text: String) -> Result<Self, String> {
        Self::qualified(text, &[])
    }

    /// A name that is the same only together with its `qualifiers`, unless it can stand as it is.
    pub fn qualified(text: String, qualifiers: &[&str]) -> Result<Self, String> {
        if !(1..=MAX_LEN).contains(&text.chars().count()) || text.contains(char::is_control) {
            return Err(format!("must be 1 to {MAX_LEN} characters on one line"));
        }
        // One that looks derived is derived again, so that it cannot take another's place.
        let plain = text.parse().ok().filter(|_| !looks_derived(&text));
        let native = plain.map_or_else(|| derive(&text, qualifiers).parse(), Ok)?;
        Ok(Self { text, native })
    }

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

/// The words of the name, and then a digest of all of it.
fn derive(text: &str, qualifiers: &[&str]) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut words = words.collect::<Vec<_>>().join("-");
    words.truncate(Name::MAX_LEN - MARK.len() - DIGEST_LEN);
    let words = if words.is_empty() { "aws" } else { &words };
    let digest = digest(&[&[text], qualifiers].concat()) >> 64;
    format!("{words}{MARK}{digest:0DIGEST_LEN$x}")
}

fn looks_derived(text: &str) -> bool {
    let is_digest =
        |end: &str| end.len() == DIGEST_LEN && end.bytes().all(|it| it.is_ascii_hexdigit());
    text.rsplit_once(MARK).is_some_and(|(_, end)| is_digest(end))
}

fn digest(parts: &[&str]) -> u128 {
    u128::from_be_bytes(digest::of(parts).first_chunk().copied().unwrap_or_default())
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

    use super::{AwsName, policy_in};

    fn native(text: &str) -> String {
        AwsName::new(text.to_owned()).unwrap().native.to_string()
    }

    #[test]
    fn names_stay_readable() {
        assert_eq!(native("web.eu_1"), "web.eu_1");
        // Stored resources are found by this, so it must never change.
        assert_eq!(native("prod/web cpu"), "prod-web-cpu--e209ac95d21e37a6");
    }

    proptest! {
        #![proptest_config(crate::domain::seeded())]

        #[test]
        fn different_names_never_meet(a in "[a /é-]{1,4}|\\PC{1,300}", b in "[a /é-]{1,4}") {
            prop_assert_eq!(native(&a) == native(&b), a == b);
            let derived = native(&a);
            prop_assert!(derived == a || native(&derived) != derived);
        }

        #[test]
        fn no_arn_panics(rest in "(:|/|é|a|:autoScalingGroupName/|:policyName/){0,6}") {
            let found = policy_in(&format!("arn:aws:autoscaling:r:0:scalingPolicy:{rest}"));
            prop_assert!(found.is_none_or(|it| rest.ends_with(it.policy.as_str())));
        }
    }
}
