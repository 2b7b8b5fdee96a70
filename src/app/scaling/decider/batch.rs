//! One batch's transaction: lock the groups, load them, decide each request in order, write and
//! commit. Callers are answered only after the commit.

use std::{
    collections::{BTreeMap, VecDeque},
    panic::AssertUnwindSafe,
    time::Duration,
};

use futures_util::FutureExt;

use super::queue::Work;
use crate::{
    app::{Error, Result, common::announce::announce},
    domain::{
        scaling::{
            decision::Answer,
            loaded_group::{LoadedGroup, Recorded, UnknownPolicy},
        },
        value::id::{ActivityId, GroupId},
    },
    store::{
        self, Store,
        scaling::{
            batch_start::BatchStart,
            groups::{self, IfLocked},
            stored_groups,
        },
    },
};

/// After this long Postgres is assumed to be down, and the commit's outcome is unknown.
const TIMEOUT: Duration = Duration::from_secs(5);

/// What became of one group's work.
enum GroupResult {
    /// One result for each job.
    Decided(Vec<Result<Vec<Answer>>>),
    Locked,
    Deleted,
}

/// Why a transaction gave no answers.
enum Failure {
    /// It may have been committed, so it must not be tried again.
    Unavailable,
    Locked,
    /// A prepared statement was stale. The next attempt prepares it again.
    StaleStatement,
    /// One request may be at fault.
    Request(String),
    /// A group's rows are corrupt, so every request to it would fail.
    Group(String),
}

impl From<store::Error> for Failure {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::Locked => Self::Locked,
            store::Error::StaleStatement => Self::StaleStatement,
            store::Error::Unavailable(_) => {
                tracing::warn!("{error}");
                Self::Unavailable
            }
            _ if error.is_corrupt_row() => Self::Group(error.to_string()),
            _ => Self::Request(error.to_string()),
        }
    }
}

/// Answers every job, except those of locked groups, which it gives back.
pub async fn run(store: &Store, batch: Vec<Work>, if_locked: IfLocked) -> Vec<Work> {
    let mut locked_out: Vec<Work> = Vec::new();
    let mut attempts = VecDeque::from([batch]);
    while let Some(mut batch) = attempts.pop_front() {
        batch.iter_mut().for_each(Work::drop_late);
        batch.retain(|work| !work.jobs.is_empty());
        if batch.is_empty() {
            continue;
        }
        match attempt(store, &batch, if_locked).await {
            Ok(results) => {
                let undecided = batch
                    .into_iter()
                    .zip(results)
                    .filter_map(|(work, result)| answer(work, result));
                locked_out.extend(undecided);
            }
            Err(Failure::Unavailable) => {
                fail(attempts.drain(..).flatten().chain(batch), &Error::Unavailable);
            }
            Err(Failure::StaleStatement) => attempts.push_front(batch),
            // Nothing was committed. Split the batch in half, so that only the faulty part fails.
            Err(_) if batch.len() > 1 => {
                halve(batch).into_iter().rev().for_each(|half| attempts.push_front(half));
            }
            Err(Failure::Locked) => locked_out.extend(batch),
            Err(Failure::Request(_)) if batch.iter().any(|work| work.jobs.len() > 1) => {
                for Work { group, jobs } in batch {
                    let halves = halve(jobs).map(|jobs| vec![Work { group, jobs }]);
                    halves.into_iter().rev().for_each(|half| attempts.push_front(half));
                }
            }
            Err(Failure::Request(why) | Failure::Group(why)) => {
                tracing::error!(group_id = batch.first().map(|work| work.group.0), "{why}");
                fail(batch, &Error::Internal);
            }
        }
        // Later requests must not overtake ones of the same group that were locked out.
        for earlier in &mut locked_out {
            for later in attempts.iter_mut().flatten().filter(|work| work.group == earlier.group) {
                earlier.jobs.append(&mut later.jobs);
            }
        }
    }
    locked_out
}

async fn attempt(
    store: &Store,
    batch: &[Work],
    if_locked: IfLocked,
) -> Result<Vec<GroupResult>, Failure> {
    let transaction = AssertUnwindSafe(transact(store, batch, if_locked)).catch_unwind();
    let Ok(ended) = tokio::time::timeout(TIMEOUT, transaction).await else {
        tracing::warn!("the database did not finish a transaction in time");
        return Err(Failure::Unavailable);
    };
    let committed = ended.map_err(|_| {
        metrics::counter!("tidegate_worker_panics_total", "worker" => "decider").increment(1);
        Failure::Request("deciding a request panicked".into())
    })??;
    Ok(committed.results(batch))
}

async fn transact(store: &Store, batch: &[Work], if_locked: IfLocked) -> store::Result<Committed> {
    let ids: Vec<GroupId> = batch.iter().map(|work| work.group).collect();
    let BatchStart { mut db, locked, policies } = BatchStart::begin(store, &ids, if_locked).await?;
    let existing =
        if locked.len() == ids.len() { ids } else { groups::existing(&mut db, &ids).await? };

    let requests: Vec<_> = (batch.iter())
        .flat_map(|work| work.jobs.iter().map(|job| (work.group, &job.request)))
        .collect();
    let stored = stored_groups::load_for_requests(&mut db, locked, policies, &requests).await?;
    let mut loaded_groups: BTreeMap<_, _> =
        stored.into_iter().map(|(id, it)| (id, LoadedGroup::new(it))).collect();

    let (mut decided, mut touched) = (BTreeMap::new(), Vec::new());
    for work in batch {
        let Some(loaded) = loaded_groups.get_mut(&work.group) else { continue };
        let results: Vec<_> = work.jobs.iter().map(|job| loaded.handle(&job.request)).collect();
        decided.insert(work.group, results);
        touched.extend(work.jobs.iter().filter_map(|job| job.touch.as_ref()));
    }

    let changes: Vec<_> = loaded_groups.values_mut().map(LoadedGroup::finish).collect();
    let activities = stored_groups::save(&mut db, &changes, &touched).await?;
    db.finish().await?;

    Ok(Committed { existing, loaded_groups, decided, activities })
}

/// Kept separate from `transact`, so that a failure after the commit cannot cause a second commit.
struct Committed {
    existing: Vec<GroupId>,
    loaded_groups: BTreeMap<GroupId, LoadedGroup>,
    decided: BTreeMap<GroupId, Vec<Result<Vec<Recorded>, UnknownPolicy>>>,
    /// The ids of each group's new history entries.
    activities: Vec<Vec<ActivityId>>,
}

impl Committed {
    fn results(self, batch: &[Work]) -> Vec<GroupResult> {
        let Self { existing, loaded_groups, mut decided, activities } = self;
        announce(loaded_groups.values().flat_map(LoadedGroup::entries));
        metrics::counter!("tidegate_decision_batches_total").increment(1);
        let activities: BTreeMap<_, _> = loaded_groups.keys().zip(activities).collect();
        let result =
            |work: &Work| match decided.remove(&work.group).zip(activities.get(&work.group)) {
                Some((results, ids)) => {
                    let answer = |Recorded { decision, entry }| Answer {
                        decision,
                        activity: entry.and_then(|index| ids.get(index).copied()),
                    };
                    let answers = results.into_iter().map(|result| match result {
                        Ok(recorded) => Ok(recorded.into_iter().map(answer).collect()),
                        Err(UnknownPolicy) => {
                            Err(Error::NotFound("there is no such policy".to_owned()))
                        }
                    });
                    GroupResult::Decided(answers.collect())
                }
                None if existing.contains(&work.group) => GroupResult::Locked,
                None => GroupResult::Deleted,
            };
        batch.iter().map(result).collect()
    }
}

/// Gives the work back if it is still to do.
fn answer(work: Work, result: GroupResult) -> Option<Work> {
    match result {
        GroupResult::Locked => return Some(work),
        GroupResult::Deleted => {
            fail([work], &Error::NotFound("the group has been deleted".to_owned()));
        }
        GroupResult::Decided(results) => {
            work.jobs.into_iter().zip(results).for_each(|(job, result)| job.answer(result));
        }
    }
    None
}

fn fail(batch: impl IntoIterator<Item = Work>, error: &Error) {
    batch.into_iter().flat_map(|work| work.jobs).for_each(|job| job.answer(Err(error.clone())));
}

fn halve<T>(mut items: Vec<T>) -> [Vec<T>; 2] {
    let second = items.split_off(items.len() / 2);
    [items, second]
}
