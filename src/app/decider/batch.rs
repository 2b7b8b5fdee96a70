//! The transaction: lock these groups, load, decide each request in order, write it all, commit.
//! Only then is anybody answered.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use super::queue::Work;
use crate::{
    app::{Error, Result, history::count_decisions},
    domain::{
        decision::Answer,
        id::GroupId,
        ledger::{Ledger, Recorded, UnknownPolicy},
    },
    store::{
        self, Store, Transaction,
        groups::{self, IfLocked},
        ledgers, webhooks,
    },
};

/// Past this, Postgres is taken to be gone, and nobody knows whether it committed.
const TIMEOUT: Duration = Duration::from_secs(5);

/// What became of one group's work.
enum Fate {
    /// One result for each job.
    Decided(Vec<Result<Vec<Answer>>>),
    Locked,
    Deleted,
}

/// Answers every job, except those of locked groups, which it gives back.
pub async fn run(store: &Store, batch: Vec<Work>, if_locked: IfLocked) -> Vec<Work> {
    let mut locked_out: Vec<Work> = Vec::new();
    let mut attempts = VecDeque::from([batch]);
    while let Some(batch) = attempts.pop_front() {
        match tokio::time::timeout(TIMEOUT, transact(store, &batch, if_locked)).await {
            Ok(Ok(fates)) => {
                let undecided =
                    batch.into_iter().zip(fates).filter_map(|(work, fate)| answer(work, fate));
                locked_out.extend(undecided);
            }
            // Nothing was committed. Halving finds the request at fault and spares the rest.
            Ok(Err(store::Error::Refused(_) | store::Error::Locked)) if batch.len() > 1 => {
                halve(batch).into_iter().rev().for_each(|half| attempts.push_front(half));
            }
            Ok(Err(store::Error::Locked)) => locked_out.extend(batch),
            Ok(Err(store::Error::Refused(_))) if batch.iter().any(|work| work.jobs.len() > 1) => {
                for Work { group, jobs } in batch {
                    let halves = halve(jobs).map(|jobs| vec![Work { group, jobs }]);
                    halves.into_iter().rev().for_each(|half| attempts.push_front(half));
                }
            }
            Ok(Err(error)) => fail(batch, &error.into()),
            Err(_) => {
                tracing::warn!("the database did not finish a transaction in time");
                fail(attempts.drain(..).flatten().chain(batch), &Error::Unavailable);
            }
        }
        // Later requests must not overtake ones of the same group that were locked out.
        for earlier in &mut locked_out {
            for later in attempts.iter_mut().flatten().filter(|work| work.group == earlier.group) {
                earlier.jobs.append(&mut later.jobs);
            }
        }
        attempts.retain(|batch| batch.iter().any(|work| !work.jobs.is_empty()));
    }
    locked_out
}

async fn transact(store: &Store, batch: &[Work], if_locked: IfLocked) -> store::Result<Vec<Fate>> {
    let mut db = store.begin(Transaction::Decide).await?;

    let ids: Vec<GroupId> = batch.iter().map(|work| work.group).collect();
    let locked = groups::lock(&mut db, &ids, if_locked).await?;
    let existing =
        if locked.len() == ids.len() { ids } else { groups::existing(&mut db, &ids).await? };

    let requests: Vec<_> = (batch.iter())
        .flat_map(|work| work.jobs.iter().map(|job| (work.group, &job.request)))
        .collect();
    let mut ledgers = ledgers::open(&mut db, locked, &requests).await?;

    let (mut decided, mut touched) = (BTreeMap::new(), Vec::new());
    for work in batch {
        let Some(ledger) = ledgers.get_mut(&work.group) else { continue };
        let results: Vec<_> = work.jobs.iter().map(|job| ledger.handle(&job.request)).collect();
        decided.insert(work.group, results);
        touched.extend(work.jobs.iter().filter_map(|job| job.touch));
    }

    let activities = ledgers::save(&mut db, ledgers.values_mut().collect()).await?;
    webhooks::touch(&mut db, &touched, None).await?;
    db.finish().await?;

    count_decisions(ledgers.values().flat_map(Ledger::entries));
    metrics::counter!("tidegate_batches_total").increment(1);
    let activities: BTreeMap<_, _> = ledgers.keys().zip(activities).collect();
    let fate = |work: &Work| match decided.remove(&work.group).zip(activities.get(&work.group)) {
        Some((results, ids)) => {
            let answer = |Recorded { decision, entry }| Answer {
                decision,
                activity: entry.and_then(|index| ids.get(index).copied()),
            };
            let answers = results.into_iter().map(|result| match result {
                Ok(recorded) => Ok(recorded.into_iter().map(answer).collect()),
                Err(UnknownPolicy) => Err(Error::NotFound("there is no such policy".to_owned())),
            });
            Fate::Decided(answers.collect())
        }
        None if existing.contains(&work.group) => Fate::Locked,
        None => Fate::Deleted,
    };
    Ok(batch.iter().map(fate).collect())
}

/// Gives the work back if it is still to do.
fn answer(work: Work, fate: Fate) -> Option<Work> {
    match fate {
        Fate::Locked => return Some(work),
        Fate::Deleted => fail([work], &Error::NotFound("the group has been deleted".to_owned())),
        Fate::Decided(results) => {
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
