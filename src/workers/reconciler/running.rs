//! The calls of one group that are waiting, in flight or just ended.
//!
//! They run in the task that holds the lease, and not in tasks of their own, so that none takes
//! another step once the lease is lost.

use std::{collections::VecDeque, pin::pin, sync::Arc};

use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};

use super::calls::{DriverClient, Performed};
use crate::domain::reconcile::plan::{Action, CallResults, InFlight, Reload};

/// How many creates one group has in flight, and apart from those how many deletes.
const MOST_IN_FLIGHT: usize = 16;

enum Ended {
    Action(Action, Performed),
    Reload(Reload, Result<(), String>),
}

#[derive(Default)]
pub struct Running<'a> {
    calls: FuturesUnordered<BoxFuture<'a, Ended>>,
    /// The actions among `calls`.
    started: Vec<Action>,
    is_reloading: bool,
    /// The latest plan's actions that have not been started, and who is to make them.
    waiting: Option<(Arc<DriverClient<'a>>, VecDeque<Action>)>,
    done: CallResults,
}

impl<'a> Running<'a> {
    /// Takes on a plan's calls. The reload and the actions do not wait for each other, so a broken
    /// load balancer holds up no scale-out.
    pub fn start(
        &mut self,
        client: Arc<DriverClient<'a>>,
        reload: Option<Reload>,
        actions: Vec<Action>,
    ) {
        if let Some(reload) = reload {
            let client = client.clone();
            self.is_reloading = true;
            self.calls.push(Box::pin(async move {
                let result = client.reload(&reload).await;
                Ended::Reload(reload, result)
            }));
        }
        self.waiting = Some((client, actions.into()));
        self.start_waiting();
    }

    /// Leaves the actions that have not been started to the next plan.
    pub fn drop_waiting(&mut self) {
        self.done.skipped.extend(self.waiting.take().into_iter().flat_map(|(_, actions)| actions));
    }

    /// Returns when every call has ended. It can be dropped, and called again.
    pub async fn finish(&mut self) {
        loop {
            self.start_waiting();
            let Some(ended) = self.calls.next().await else { return };
            self.note(ended);
        }
    }

    /// Does other work while the calls in flight go on. It starts no more.
    pub async fn poll_during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        loop {
            tokio::select! {
                result = &mut work => return result,
                Some(ended) = self.calls.next() => self.note(ended),
            }
        }
    }

    /// Whether no call is in flight, and none has ended since [`Self::take_done`].
    pub fn is_idle(&self) -> bool {
        let CallResults { actions, skipped, reload, .. } = &self.done;
        self.calls.is_empty() && actions.is_empty() && skipped.is_empty() && reload.is_none()
    }

    /// The calls whose outcomes have not been taken yet.
    pub fn in_flight(&self) -> InFlight {
        let reload = self.is_reloading || self.done.reload.is_some();
        let mut in_flight = InFlight { reload, ..InFlight::default() };
        let ended = self.done.actions.iter().map(|(action, _)| action);
        self.started
            .iter()
            .chain(ended)
            .chain(&self.done.skipped)
            .for_each(|action| in_flight.add(action));
        in_flight
    }

    pub fn take_done(&mut self) -> CallResults {
        CallResults { withheld: !self.calls.is_empty(), ..std::mem::take(&mut self.done) }
    }

    /// Starts what there is room for. It stops once so many calls have failed that the provider is
    /// probably down.
    fn start_waiting(&mut self) {
        let failures = self.done.actions.iter().filter(|(_, result)| result.is_err()).count();
        if failures >= MOST_IN_FLIGHT {
            self.drop_waiting();
        }
        let Some((client, waiting)) = &mut self.waiting else { return };
        for action in std::mem::take(waiting) {
            let is_alike = |it: &&Action| is_delete(it) == is_delete(&action);
            let spare = match self.started.iter().filter(is_alike).count() {
                0 => Some(None),
                1..MOST_IN_FLIGHT => client.context.spare_calls.try_acquire().ok().map(Some),
                _ => None,
            };
            let Some(spare) = spare else {
                waiting.push_back(action);
                continue;
            };
            self.started.push(action.clone());
            let client = client.clone();
            let call = async move {
                let (result, _spare) = (client.perform(&action).await, spare);
                Ended::Action(action, result)
            };
            self.calls.push(call.boxed());
        }
    }

    fn note(&mut self, ended: Ended) {
        match ended {
            Ended::Action(action, Performed { was_sent, result }) => {
                self.started.retain(|started| *started != action);
                self.done.skipped.extend((!was_sent).then(|| action.clone()));
                self.done.actions.extend(result.map(|result| (action, result)));
            }
            Ended::Reload(reload, result) => {
                (self.is_reloading, self.done.reload) = (false, Some((reload, result)));
            }
        }
    }
}

fn is_delete(action: &Action) -> bool {
    matches!(action, Action::Delete { .. })
}
