//! The kinds of resource: where each lives, and what its table shows.

use serde::Serialize;
use serde_json::Value;

use crate::{
    cli::output,
    domain::{
        reconcile::member::Disposal,
        value::{keyword::Keyword, name::Name, words},
    },
};

/// A heading, and JSON pointers of which the first that finds something fills the cell.
pub type Column = (&'static str, &'static [&'static str]);

/// A list in the API. Its arguments name what it lies under.
pub trait Collection: clap::Args {
    /// As the command spells it.
    const NOUN: &str;
    const COLUMNS: &[Column];

    fn path(&self) -> Vec<&str>;

    /// How the list shows an item's value under a heading.
    fn cell(_heading: &str, value: &Value, _item: &Value) -> String {
        output::cell(value)
    }
}

/// A collection whose items can be deleted.
pub trait Deletable: Collection {
    /// Flags of `delete`, which become its query string.
    type Options: clap::Args + Serialize;
}

#[derive(clap::Args, Serialize)]
pub struct NoOptions {}

#[derive(clap::Args, Serialize)]
pub struct GroupDeletion {
    /// What becomes of its real members: delete or keep
    #[arg(long, value_parser = Disposal::parse)]
    members: Option<Disposal>,
}

#[derive(clap::Args)]
pub struct Groups {}

impl Collection for Groups {
    const NOUN: &str = "group";
    const COLUMNS: &[Column] = &[
        ("NAME", &["/name"]),
        ("DESIRED", &["/desired_capacity"]),
        ("READY", &["/ready_capacity"]),
        ("MIN", &["/effective_limits/min_size"]),
        ("MAX", &["/effective_limits/max_size"]),
        ("STATE", &["/state"]),
        ("PAUSED", &["/paused"]),
        ("DRIVER", &["/driver"]),
        ("TROUBLE", &["/driver_error", "/trouble/code", "/warnings/0/code"]),
    ];

    fn path(&self) -> Vec<&str> {
        vec!["groups"]
    }
}

impl Deletable for Groups {
    type Options = GroupDeletion;
}

#[derive(clap::Args)]
pub struct Policies {
    /// The group's name
    group: Name,
}

impl Collection for Policies {
    const NOUN: &str = "policy";
    const COLUMNS: &[Column] = &[
        ("NAME", &["/name"]),
        ("TYPE", &["/type"]),
        ("ADJUSTMENT", &["/adjustment_type"]),
        ("AMOUNT", &["/scaling_adjustment"]),
        ("TARGET", &["/target_value"]),
        ("COOLDOWN", &["/cooldown"]),
        ("ENABLED", &["/enabled"]),
        ("LAST_CHANGE", &["/last_adjustment/at"]),
        ("WARNING", &["/warnings/0/code"]),
    ];

    fn path(&self) -> Vec<&str> {
        vec!["groups", self.group.as_str(), "policies"]
    }
}

impl Deletable for Policies {
    type Options = NoOptions;
}

#[derive(clap::Args)]
pub struct Schedules {
    /// The group's name
    group: Name,
}

impl Collection for Schedules {
    const NOUN: &str = "schedule";
    const COLUMNS: &[Column] = &[
        ("NAME", &["/name"]),
        ("WHEN", &["/cron", "/at"]),
        ("ZONE", &["/time_zone"]),
        ("MIN", &["/min_size"]),
        ("MAX", &["/max_size"]),
        ("DESIRED", &["/desired_capacity"]),
        ("IN_FORCE", &["/in_force"]),
        ("NEXT_RUN", &["/next_runs/0"]),
    ];

    fn path(&self) -> Vec<&str> {
        vec!["groups", self.group.as_str(), "schedules"]
    }
}

impl Deletable for Schedules {
    type Options = NoOptions;
}

#[derive(clap::Args)]
pub struct Alarms {}

impl Collection for Alarms {
    const NOUN: &str = "alarm";
    const COLUMNS: &[Column] = &[
        ("NAME", &["/name"]),
        ("STATE", &["/state"]),
        ("METRIC", &["/metric/name", "/metric/query"]),
        ("VALUE", &["/value"]),
        ("FIRES", &["/comparison"]),
        ("THRESHOLD", &["/threshold"]),
        ("SINCE", &["/state_since"]),
        ("WARNING", &["/warnings/0/code"]),
    ];

    fn path(&self) -> Vec<&str> {
        vec!["alarms"]
    }
}

impl Deletable for Alarms {
    type Options = NoOptions;
}

#[derive(clap::Args)]
pub struct Members {
    /// The group's name
    group: Name,
}

impl Collection for Members {
    const NOUN: &str = "member";
    const COLUMNS: &[Column] = &[
        ("NAME", &["/name"]),
        ("STATE", &["/state"]),
        ("ADDRESS", &["/address"]),
        ("VERSION", &["/launch_version"]),
        ("PROTECTED", &["/protected"]),
        ("BUSY", &["/busy"]),
        ("AGE", &["/age"]),
        ("REASON", &["/reason"]),
    ];

    fn cell(heading: &str, value: &Value, member: &Value) -> String {
        // "draining" would suggest that it is about to go.
        let is_set_aside = member.get("reason").and_then(Value::as_str) == Some("quarantined");
        if heading == "STATE" && value.as_str() == Some("draining") && is_set_aside {
            return "quarantined".to_owned();
        }
        let age = value.as_u64().filter(|_| heading == "AGE");
        age.map_or_else(|| output::cell(value), words::rough_duration)
    }

    fn path(&self) -> Vec<&str> {
        vec!["groups", self.group.as_str(), "members"]
    }
}

#[derive(clap::Args)]
pub struct HeldAlarms {
    /// The group's name
    group: Name,
}

impl Collection for HeldAlarms {
    const NOUN: &str = "held-alarm";
    const COLUMNS: &[Column] = &[
        ("ID", &["/id"]),
        ("POLICY", &["/policy"]),
        ("VALUE", &["/value"]),
        ("EXPIRES", &["/expires_at"]),
        ("CHANGES_LEFT", &["/changes_left"]),
        ("OUTLOOK", &["/outlook/message"]),
    ];

    fn path(&self) -> Vec<&str> {
        vec!["groups", self.group.as_str(), "held-alarms"]
    }
}

impl Deletable for HeldAlarms {
    type Options = NoOptions;
}

#[derive(clap::Args)]
pub struct Webhooks {
    /// The group's name
    group: Name,
    /// The policy's name
    policy: Name,
}

impl Collection for Webhooks {
    const NOUN: &str = "webhook";
    const COLUMNS: &[Column] = &[
        ("ID", &["/id"]),
        ("FORMAT", &["/format"]),
        ("CREATED", &["/created_at"]),
        ("LAST_RECEIVED", &["/last_received_at"]),
        ("LAST_ERROR", &["/last_error"]),
    ];

    fn path(&self) -> Vec<&str> {
        vec!["groups", self.group.as_str(), "policies", self.policy.as_str(), "webhooks"]
    }
}

impl Deletable for Webhooks {
    type Options = NoOptions;
}

#[derive(clap::Args)]
pub struct Tokens {}

impl Collection for Tokens {
    const NOUN: &str = "token";
    const COLUMNS: &[Column] = &[
        ("ID", &["/id"]),
        ("NAME", &["/name"]),
        ("ROLE", &["/role"]),
        ("GROUPS", &["/groups"]),
        ("EXPIRES", &["/expires_at"]),
        ("LAST_USED", &["/last_used_at"]),
    ];

    fn path(&self) -> Vec<&str> {
        vec!["tokens"]
    }
}

impl Deletable for Tokens {
    type Options = NoOptions;
}
