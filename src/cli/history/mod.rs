//! `tidegate history`, and reading the history for other commands.

mod follow;
mod period;

use chrono::TimeDelta;
use serde_json::json;

pub use self::period::Period;
use super::{
    client::Client,
    output::{self, Format},
};
use crate::{
    domain::{
        scaling::decision::Outcome,
        value::{keyword::Keyword, name::Name, page::MAX_LIMIT},
    },
    wire::Activity,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// How many of the newest entries to show
    #[arg(long, short = 'n', default_value_t = 50)]
    limit: usize,
    /// Keep printing new decisions. With --json, an entry on each line
    #[arg(long, short, conflicts_with = "until")]
    follow: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Default, clap::Args)]
pub struct Filter {
    /// The group's name. Without it, every group
    pub group: Option<Name>,
    /// Only applied, refused, ignored or failed decisions
    #[arg(long, value_parser = Outcome::parse)]
    pub outcome: Option<Outcome>,
    /// Only the decisions of policies with this name
    #[arg(long)]
    pub policy: Option<Name>,
    /// Only what befell members with this name
    #[arg(long)]
    pub member: Option<String>,
    #[command(flatten)]
    pub period: Period,
}

pub async fn run(args: Args, client: &Client) -> anyhow::Result<()> {
    args.filter.period.check()?;
    if args.follow {
        return follow::run(&args, client).await;
    }
    let mut items = args.filter.newest(client, args.limit.saturating_add(1)).await?;
    output::keep_newest(&mut items, args.limit, "No decisions match.");
    args.format.print(&json!({ "items": items }), items.iter().map(line).collect())
}

impl Filter {
    /// Up to `most` of the newest entries that touch the period, oldest first.
    pub async fn newest(&self, client: &Client, most: usize) -> anyhow::Result<Vec<Activity>> {
        let (since, until) = (self.period.since, self.period.until());
        let path = match &self.group {
            Some(group) => vec!["groups", group.as_str(), "activities"],
            None => vec!["activities"],
        };
        // The API filters by an entry's last decision, which may be an hour after its first.
        let folds = self.outcome != Some(Outcome::Applied);
        let slack = TimeDelta::hours(folds.into());
        let latest = until.and_then(|until| until.checked_add_signed(slack));
        let limit = if until.is_some() && folds { MAX_LIMIT } else { most.clamp(1, MAX_LIMIT) };
        let query = (
            ("outcome", self.outcome),
            ("policy", &self.policy),
            ("member", &self.member),
            ("since", since),
            ("until", latest),
            ("limit", limit),
        );
        let began_in_time = |it: &Activity| until.is_none_or(|until| it.decision.at < until);
        let enough =
            |found: &[Activity]| found.iter().filter(|it| began_in_time(it)).count() >= most;
        let mut found = client.items_until(&path, query, enough).await?;
        found.retain(began_in_time);
        found.truncate(most);
        found.sort_by_key(|entry| (entry.last_at, entry.id));
        Ok(found)
    }
}

/// Columns of fixed width, so that lines that come later still line up.
fn line(entry: &Activity) -> String {
    let Activity { decision, count, actor, .. } = entry;
    let repeats = match count {
        1 => String::new(),
        _ => format!(", {count} times since {}", output::time(decision.at)),
    };
    let (at, outcome, reason) = (output::time(entry.last_at), decision.outcome, &decision.reason);
    format!("{at}  {outcome:7}  {reason:16}  {} [{actor}{repeats}]", decision.message)
}
