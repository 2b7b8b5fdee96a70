//! Manual control of a group: scale, fire a policy, pause and resume.

use std::collections::BTreeSet;

use reqwest::{Method, header};
use serde_json::{Value, json};

use super::{
    Exit,
    client::Client,
    output::{self, Format},
    simulate::inputs::number,
};
use crate::{
    domain::{
        group::limits::Direction,
        scaling::{adjustment::AdjustmentType, decision::Outcome},
        value::{keyword::Keyword, name::Name, number::Number},
    },
    wire,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Change a group's size. Exits 3 if that is refused
    #[command(visible_alias = "adjust")]
    Scale {
        /// The group's name
        group: Name,
        /// A size such as 5, or a change such as +2, -1 or +25%
        #[arg(allow_hyphen_values = true, value_parser = amount)]
        size: (AdjustmentType, i64),
        /// Do not wait for the group's cooldown
        #[arg(long)]
        ignore_cooldown: bool,
        #[command(flatten)]
        asking: Asking,
    },
    /// Fire a policy once, as an alarm would. Exits 3 if that is refused
    #[command(visible_alias = "execute")]
    Fire {
        /// The group's name
        group: Name,
        /// The policy's name
        policy: Name,
        /// The metric's value, which step and target policies need
        #[arg(long, allow_negative_numbers = true, value_parser = number)]
        value: Option<Number>,
        /// Replaces the policy's threshold
        #[arg(long, allow_negative_numbers = true, value_parser = number)]
        threshold: Option<Number>,
        #[command(flatten)]
        asking: Asking,
    },
    /// Stop policies and schedules from scaling a group
    Pause(Pausing),
    /// Let policies and schedules scale a group again
    Resume(Pausing),
}

#[derive(clap::Args)]
pub struct Asking {
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Makes a retry safe: the same key again changes nothing, and exits 3
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<header::HeaderValue>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Pausing {
    /// The group's name
    group: Name,
    /// One direction, out or in. The other stays as it is
    #[arg(long, value_name = "DIRECTION", value_parser = direction)]
    only: Option<Direction>,
    #[command(flatten)]
    format: Format,
}

fn amount(text: &str) -> Result<(AdjustmentType, i64), &'static str> {
    const HINT: &str = "write a size such as 5, or a change with its sign, such as +2, -1 or +25%";
    let (kind, digits) = match (text.starts_with(['+', '-']), text.strip_suffix('%')) {
        (true, Some(digits)) => (AdjustmentType::Percent, digits),
        (true, None) => (AdjustmentType::Change, text),
        (false, _) => (AdjustmentType::Exact, text),
    };
    Ok((kind, digits.parse().map_err(|_| HINT)?))
}

fn direction(text: &str) -> Result<Direction, &'static str> {
    let named = |way: &&Direction| text == way.word() || text == way.as_str();
    Direction::ALL.iter().find(named).copied().ok_or("must be out or in")
}

impl Command {
    pub async fn run(self, client: &Client) -> anyhow::Result<Exit> {
        match self {
            Self::Scale { group, size: (kind, amount), ignore_cooldown, asking } => {
                let body = json!({
                    "adjustment_type": kind,
                    "scaling_adjustment": amount,
                    "honor_cooldown": !ignore_cooldown,
                    "dry_run": asking.dry_run,
                });
                asking.ask(client, &["groups", group.as_str(), "adjust"], &body).await
            }
            Self::Fire { group, policy, value, threshold, asking } => {
                let path = ["groups", group.as_str(), "policies", policy.as_str(), "execute"];
                let body =
                    json!({"value": value, "threshold": threshold, "dry_run": asking.dry_run});
                asking.ask(client, &path, &body).await
            }
            Self::Pause(pausing) => pausing.set(client, true).await,
            Self::Resume(pausing) => pausing.set(client, false).await,
        }
    }
}

impl Asking {
    async fn ask(self, client: &Client, path: &[&str], body: &Value) -> anyhow::Result<Exit> {
        let mut request = client.request(Method::POST, path).json(body);
        if let Some(key) = self.idempotency_key {
            request = request.header("idempotency-key", key);
        }
        let decision: wire::Decision = client.send(request).await?;
        let wire::Decision { outcome, reason, message, .. } = &decision;
        let mood = if self.dry_run { "dry run, would be " } else { "" };
        let mut lines = vec![format!("{mood}{outcome} ({reason}): {message}")];
        lines.extend(decision.retry_at.map(|at| format!("Try again after {}.", output::time(at))));
        self.format.print(&decision, lines)?;
        Ok(match outcome {
            Outcome::Applied => Exit::Done,
            Outcome::Refused | Outcome::Ignored => Exit::Refused,
            Outcome::Failed => Exit::Failed,
        })
    }
}

impl Pausing {
    async fn set(self, client: &Client, pause: bool) -> anyhow::Result<Exit> {
        let path = ["groups", self.group.as_str()];
        let before = client.exchange::<wire::Group>(client.request(Method::GET, &path)).await?;
        let is_paused = |way: &&Direction| {
            if self.only.is_none_or(|only| only == **way) {
                pause
            } else {
                before.body.paused.contains(way)
            }
        };
        let paused: BTreeSet<_> = Direction::ALL.iter().filter(is_paused).collect();
        let mut request = client.request(Method::PATCH, &path).json(&json!({ "paused": paused }));
        // The other direction is written back as read, which must not undo someone else's pause.
        if let Some(etag) = self.only.and(before.etag) {
            request = request.header(header::IF_MATCH, etag);
        }
        let group: wire::Group = client.send(request).await?;
        let line = match describe_pause(&group.paused) {
            Some(pause) => format!("{} is paused: {pause}", group.name),
            None => format!("{} is not paused", group.name),
        };
        self.format.print(&group, vec![line]).map(|()| Exit::Done)
    }
}

pub fn describe_pause(paused: &[Direction]) -> Option<String> {
    let ways: Vec<_> = paused.iter().map(|way| way.word()).collect();
    (!ways.is_empty())
        .then(|| format!("policies and schedules do not scale it {}", ways.join(" or ")))
}
