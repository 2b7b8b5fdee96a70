//! The config file, made ready for use. A start, a reload and `check-config` all come this way.

use std::{collections::BTreeMap, fs, path::Path, sync::Arc};

use anyhow::{Context, ensure};

use super::{ConfigFile, aws};
use crate::{
    domain::{
        auth::access_key::AccessKey, event::Subscription, reconcile::driver::Catalogue,
        value::name::Name,
    },
    drivers::Drivers,
    receivers::{self, Receiver},
    sources::{self, Source},
};

/// What the config lets the server call, and be called by.
pub struct Outside {
    pub aws_keys: Vec<AccessKey>,
    pub drivers: Drivers,
    pub receivers: BTreeMap<Name, Arc<Receiver>>,
    pub sources: BTreeMap<Name, Arc<Source>>,
    has_aws_table: bool,
}

impl Outside {
    /// Reads the file, with the secrets and certificates that it names. It calls nothing.
    pub fn load(path: Option<&Path>) -> anyhow::Result<Self> {
        let Some(path) = path else { return Self::build(ConfigFile::default()) };
        Self::build(ConfigFile::read(path)?)
            .with_context(|| format!("cannot use the config file {}", path.display()))
    }

    /// As [`Self::load`], but refuses a file of no bytes. One that is being written would seem to
    /// remove every entry.
    pub fn load_unless_empty(path: &Path) -> anyhow::Result<Self> {
        let is_empty = fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() == 0);
        let name = path.display();
        ensure!(!is_empty, "{name} is empty; to have no entries, leave a comment in it");
        Self::load(Some(path))
    }

    /// As [`Self::load`], from the text of a file.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        Self::build(ConfigFile::parse(text)?)
    }

    fn build(file: ConfigFile) -> anyhow::Result<Self> {
        Ok(Self {
            has_aws_table: file.aws.is_some(),
            aws_keys: aws::keys(file.aws)?,
            drivers: Drivers::new(file.drivers, file.load_balancers)?,
            receivers: receivers::build(file.notifications)?,
            sources: sources::build(file.sources)?,
        })
    }

    pub fn catalogue(&self) -> Catalogue {
        Catalogue {
            sources: self.sources.keys().cloned().collect(),
            ..self.drivers.catalogue().clone()
        }
    }

    pub fn subscriptions(&self) -> impl Iterator<Item = (Name, Subscription)> {
        self.receivers.iter().map(|(name, it)| (name.clone(), it.subscription().clone()))
    }

    /// Every table, as `drivers.fleet`.
    pub fn entries(&self) -> Vec<String> {
        let Catalogue { drivers, load_balancers, .. } = self.drivers.catalogue();
        let mut entries = Vec::new();
        entries.extend(drivers.keys().map(|name| format!("drivers.{name}")));
        entries.extend(load_balancers.keys().map(|name| format!("load_balancers.{name}")));
        entries.extend(self.receivers.keys().map(|name| format!("notifications.{name}")));
        entries.extend(self.sources.keys().map(|name| format!("sources.{name}")));
        entries.extend(self.has_aws_table.then(|| "aws".to_owned()));
        entries
    }
}
