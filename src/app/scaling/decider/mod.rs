//! Decides waiting requests in batches: one transaction and one fsync for many.
//!
//! A *lane* is a slot that runs one batch at a time, on one connection. There is no timer. A
//! request starts a batch at once if a lane is free, and otherwise joins the next batch, so batches
//! grow when the database is slow. A group is in one batch at a time, which keeps its requests in
//! order of arrival.
//!
//! A batch skips a group that another transaction has locked. That group then waits for its lock in
//! a separate lane, where it delays no other group.

mod batch;
mod queue;

use std::time::Duration;

use futures_util::FutureExt;
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinSet,
    time::Instant,
};

use self::queue::{Queue, Work};
use crate::{
    app::{Error, Result, Task},
    domain::{
        scaling::{decision::Answer, request::Request},
        value::id::GroupId,
    },
    store::{
        Store,
        scaling::{groups::IfLocked, webhooks::WebhookDelivery},
    },
};

/// With two, one batch is decided while the other waits for the disk.
const SHARED_LANES: u32 = 2;
const WAITING_LANES: u32 = 4;
pub const CONNECTIONS: u32 = SHARED_LANES + WAITING_LANES;

/// How long a request may wait in the queue: longer than a frozen replica's transaction lasts, and
/// shorter than the 5 s after which EventBridge gives up.
const PATIENCE: Duration = Duration::from_secs(4);

/// The delay before a locked group is tried again, when it gets no lane to wait in.
const REST: Duration = Duration::from_millis(10);

struct Job {
    request: Request,
    /// Committed with the decision.
    touch: Option<WebhookDelivery>,
    deadline: Instant,
    reply: oneshot::Sender<Result<Vec<Answer>>>,
}

impl Job {
    fn answer(self, result: Result<Vec<Answer>>) {
        // A caller that hung up still had its alarm decided.
        let _ = self.reply.send(result);
    }
}

pub struct Decider(mpsc::UnboundedSender<(GroupId, Job)>);

impl Decider {
    pub fn start(store: Store) -> Self {
        // The channel can be unbounded, because it feeds straight into the bounded queue.
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let task = Task::on_demand("decider");
        tokio::spawn(async move {
            let dispatcher = || Dispatcher {
                store: store.clone(),
                task: task.clone(),
                queue: Queue::default(),
                running: JoinSet::new(),
                shared: 0,
                waiting: 0,
            };
            // A panic drops the current jobs, whose callers then get an error.
            while task.catch_panic(dispatcher().run(&mut receiver)).await.is_none() {}
        });
        Self(sender)
    }

    /// Answers once the decision is committed.
    pub async fn decide(
        &self,
        group: GroupId,
        request: Request,
        touch: Option<WebhookDelivery>,
    ) -> Result<Vec<Answer>> {
        let (reply, answer) = oneshot::channel();
        let job = Job { request, touch, deadline: Instant::now() + PATIENCE, reply };
        self.0.send((group, job)).map_err(|_| Error::Internal)?;
        answer.await.map_err(|_| Error::Internal)?
    }
}

struct Dispatcher {
    store: Store,
    task: Task,
    queue: Queue,
    running: JoinSet<Finished>,
    shared: u32,
    waiting: u32,
}

struct Finished {
    /// The kind of lane that is free again; `None` after a `REST` delay, which uses no lane.
    lane: Option<IfLocked>,
    groups: Vec<GroupId>,
    /// The work that was not done because its group was locked.
    locked_out: Vec<Work>,
}

impl Dispatcher {
    async fn run(mut self, receiver: &mut mpsc::UnboundedReceiver<(GroupId, Job)>) {
        let mut arrivals = Vec::new();
        loop {
            tokio::select! {
                1.. = receiver.recv_many(&mut arrivals, queue::MOST_WAITING) => {
                    // One lookup releases many requests at once. Yield, so that they share a batch.
                    tokio::task::yield_now().await;
                    arrivals.extend(std::iter::from_fn(|| receiver.try_recv().ok()));
                    arrivals.drain(..).for_each(|(group, job)| self.queue.push(group, job));
                }
                Some(Ok(finished)) = self.running.join_next() => self.finish(finished),
                else => return,
            }
            while self.shared < SHARED_LANES
                && let Some(batch) = self.queue.take_batch()
            {
                self.shared += 1;
                self.start(batch, IfLocked::Skip);
            }
            metrics::gauge!("tidegate_decisions_waiting").set(self.queue.gauge());
        }
    }

    fn start(&mut self, batch: Vec<Work>, lane: IfLocked) {
        let (store, task) = (self.store.clone(), self.task.clone());
        let groups = batch.iter().map(|work| work.group).collect();
        self.running.spawn(async move {
            // Even a bug must free the lane and the groups. Dropped jobs answer with an error.
            let locked_out = task.catch_panic(batch::run(&store, batch, lane)).await;
            task.record_run();
            Finished { lane: Some(lane), groups, locked_out: locked_out.unwrap_or_default() }
        });
    }

    fn finish(&mut self, Finished { lane, mut groups, locked_out }: Finished) {
        match lane {
            Some(IfLocked::Skip) => self.shared -= 1,
            Some(IfLocked::Wait) => self.waiting -= 1,
            None => {}
        }
        let mut resting = Vec::new();
        for work in locked_out {
            let group = work.group;
            groups.retain(|other| *other != group);
            self.queue.put_back(work);
            // A group that has just waited and timed out leaves the lane to other locked groups.
            if lane == Some(IfLocked::Skip) && self.waiting < WAITING_LANES {
                self.waiting += 1;
                let work = self.queue.take(group);
                self.start(vec![work], IfLocked::Wait);
            } else {
                resting.push(group);
            }
        }
        for group in groups {
            self.queue.release(group);
        }
        if !resting.is_empty() {
            let rested = Finished { lane: None, groups: resting, locked_out: Vec::new() };
            self.running.spawn(tokio::time::sleep(REST).map(|()| rested));
        }
    }
}
