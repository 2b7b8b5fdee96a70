//! `history --follow`.
//!
//! Neither ids nor times are committed in order, and a folded entry grows in place, so no cursor
//! can say "what is new". Each poll reads the recent past again, and prints what it has not seen.

use std::{collections::HashMap, time::Duration};

use chrono::TimeDelta;

use super::{Args, Filter, Period, line};
use crate::{
    cli::{
        client::{Client, Rejected},
        output::{self, Reader},
    },
    domain::Time,
    wire::Activity,
};

const POLL: Duration = Duration::from_secs(1);
/// Longer than the server lets a transaction take from its decision to its commit.
const OVERLAP: TimeDelta = TimeDelta::minutes(1);

/// The count and time of each entry that a poll may bring again.
#[derive(Default)]
struct Seen(HashMap<i64, (i64, Time)>);

impl Seen {
    /// Keeps the entries that are new, or have grown.
    fn updates(&mut self, mut entries: Vec<Activity>) -> Vec<Activity> {
        entries.retain(|entry| {
            let is_news = self.0.get(&entry.id).is_none_or(|(count, _)| entry.count > *count);
            if is_news {
                self.0.insert(entry.id, (entry.count, entry.last_at));
            }
            is_news
        });
        entries
    }

    /// Where the next poll starts, by the server's clock. An older entry returns only if a repeat
    /// folds into it.
    fn advance(&mut self) -> Option<Time> {
        let start = self.0.values().map(|(_, at)| *at).max()?.checked_sub_signed(OVERLAP)?;
        self.0.retain(|_, (_, at)| *at >= start);
        Some(start)
    }

    async fn poll(&mut self, client: &Client, filter: &Filter) -> anyhow::Result<Vec<Activity>> {
        let period = Period::new(self.advance().max(filter.period.since), None);
        Ok(self.updates(Filter { period, ..filter.clone() }.newest(client, usize::MAX).await?))
    }
}

pub async fn run(args: &Args, client: &Client) -> anyhow::Result<()> {
    // Mark existing entries as seen. The backlog is read afterwards, so no entry is missed.
    let mut seen = Seen::default();
    seen.updates(args.filter.newest(client, 1).await?);
    seen.poll(client, &args.filter).await?;
    let mut updates = args.filter.newest(client, args.limit).await?;
    seen.updates(updates.clone());
    output::remark("Following; press Ctrl-C to stop.");

    let mut is_cut_off = false;
    loop {
        let write =
            |entry| if args.format.json { serde_json::to_string(entry) } else { Ok(line(entry)) };
        if output::print(updates.iter().map(write).collect::<Result<Vec<_>, _>>()?)? == Reader::Gone
        {
            return Ok(());
        }
        tokio::time::sleep(POLL).await;
        let polled = seen.poll(client, &args.filter).await;
        let was_cut_off = std::mem::replace(&mut is_cut_off, polled.is_err());
        updates = match polled {
            Ok(updates) => updates,
            Err(error) if error.downcast_ref().is_some_and(Rejected::is_final) => {
                return Err(error);
            }
            Err(error) => {
                if !was_cut_off {
                    output::remark(&format!("warning: trying again until this passes: {error:#}"));
                }
                Vec::new()
            }
        };
    }
}
