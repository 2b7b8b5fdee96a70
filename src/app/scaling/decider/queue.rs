//! The requests that wait for a batch, in one first-in, first-out *line* per group.

use std::collections::{HashMap, VecDeque, hash_map::Entry};

use tokio::time::Instant;

use super::Job;
use crate::{app::Error, domain::value::id::GroupId};

/// How many alarms may wait. Operators' requests are bounded before they get here.
pub const MOST_WAITING: usize = 1024;

/// A batch stops growing at this many requests and alerts, which bounds how long it holds locks.
const FULL_BATCH: usize = 512;

/// One group's part of a batch, in order of arrival.
pub struct Work {
    pub group: GroupId,
    pub jobs: Vec<Job>,
}

impl Work {
    /// Rejects the jobs that have waited too long.
    pub fn drop_late(&mut self) {
        let now = Instant::now();
        for job in self.jobs.extract_if(.., |job| job.deadline < now) {
            turn_away(job, "queue_wait", Error::Busy("the request waited too long for its group"));
        }
    }
}

/// A group that has a line is either in `ready` or claimed by a lane, until it is released.
#[derive(Default)]
pub struct Queue {
    lines: HashMap<GroupId, VecDeque<Job>>,
    ready: VecDeque<GroupId>,
    waiting: usize,
}

impl Queue {
    pub fn push(&mut self, group: GroupId, job: Job) {
        let line = self.lines.entry(group).or_insert_with(|| {
            self.ready.push_back(group);
            VecDeque::new()
        });
        line.push_back(job);
        self.waiting += 1;
        if self.waiting > MOST_WAITING {
            self.shed();
        }
    }

    /// Rejects the newest alarm of the longest line, so that a storm or a lock on one group does
    /// not push other groups' alarms out.
    fn shed(&mut self) {
        let Some(line) = self.lines.values_mut().max_by_key(|line| line.len()) else { return };
        let newest = line.iter().rposition(|job| !job.request.is_from_operator());
        if let Some(job) = newest.and_then(|place| line.remove(place)) {
            self.waiting -= 1;
            turn_away(job, "queue_length", Error::Busy("too many alarms are waiting"));
        }
    }

    /// Claims the groups that have waited longest.
    pub fn take_batch(&mut self) -> Option<Vec<Work>> {
        let (mut batch, mut weight) = (Vec::new(), 0);
        while weight < FULL_BATCH
            && let Some(group) = self.ready.pop_front()
        {
            let work = self.take(group);
            weight += work.jobs.iter().map(weigh).sum::<usize>();
            if work.jobs.is_empty() {
                self.release(group);
            } else {
                batch.push(work);
            }
        }
        (!batch.is_empty()).then_some(batch)
    }

    /// Takes the head of a claimed group's line.
    pub fn take(&mut self, group: GroupId) -> Work {
        let line = self.lines.entry(group).or_default();
        let (mut jobs, mut weight) = (Vec::new(), 0);
        while weight < FULL_BATCH
            && let Some(job) = line.pop_front()
        {
            self.waiting -= 1;
            weight += weigh(&job);
            jobs.push(job);
        }
        Work { group, jobs }
    }

    /// Returns work to the head of its line. The group stays claimed.
    pub fn put_back(&mut self, work: Work) {
        self.waiting += work.jobs.len();
        let line = self.lines.entry(work.group).or_default();
        work.jobs.into_iter().rev().for_each(|job| line.push_front(job));
    }

    pub fn release(&mut self, group: GroupId) {
        match self.lines.entry(group) {
            Entry::Occupied(line) if line.get().is_empty() => drop(line.remove()),
            Entry::Occupied(_) => self.ready.push_back(group),
            Entry::Vacant(_) => {}
        }
    }

    pub fn gauge(&self) -> u32 {
        self.waiting.try_into().unwrap_or(u32::MAX)
    }
}

fn weigh(job: &Job) -> usize {
    job.request.alerts().len().max(1)
}

fn turn_away(job: Job, limit: &'static str, error: Error) {
    metrics::counter!("tidegate_requests_shed_total", "limit" => limit).increment(1);
    job.answer(Err(error));
}
