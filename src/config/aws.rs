//! The access keys that turn the AWS API on.

use anyhow::{anyhow, bail};

use crate::domain::auth::access_key::AccessKey;

const ID: &str = "TIDEGATE_AWS_ACCESS_KEY_ID";
const SECRET: &str = "TIDEGATE_AWS_SECRET_ACCESS_KEY";

/// The environment's key and the config file's. Both work, which is the way to rotate one.
pub fn aws_keys(from_file: Option<AccessKey>) -> anyhow::Result<Vec<AccessKey>> {
    let read =
        |name| std::env::var(name).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
    let from_env = match (read(ID), read(SECRET)) {
        (None, None) => None,
        (Some(id), Some(secret)) => {
            Some(AccessKey::new(&id, &secret).map_err(|why| anyhow!("{ID}: {why}"))?)
        }
        _ => bail!("set both {ID} and {SECRET}, or neither"),
    };
    if from_env.as_ref().zip(from_file.as_ref()).is_some_and(|(a, b)| a.id() == b.id()) {
        bail!("{ID} and the config file name the same access key; remove one, or change its id");
    }
    Ok(from_env.into_iter().chain(from_file).collect())
}
