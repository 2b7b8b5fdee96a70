//! Mapping AWS names to native names.

use crate::domain::value::{digest, name::Name};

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

    /// A valid native name is used as it is. Any other gets one derived from `text` and
    /// `qualifiers`.
    pub fn qualified(text: String, qualifiers: &[&str]) -> Result<Self, String> {
        if !(1..=MAX_LEN).contains(&text.chars().count()) || text.contains(char::is_control) {
            return Err(format!("must be 1 to {MAX_LEN} characters on one line"));
        }
        // A name that looks derived is derived again, so that it cannot collide with one that is.
        let plain = text.parse().ok().filter(|_| !looks_derived(&text));
        let native = plain.map_or_else(|| derive(&text, qualifiers).parse(), Ok)?;
        Ok(Self { text, native })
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

pub fn digest(parts: &[&str]) -> u128 {
    u128::from_be_bytes(digest::of(parts).first_chunk().copied().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::AwsName;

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
    }
}
