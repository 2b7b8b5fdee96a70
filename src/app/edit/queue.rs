//! An in-process queue for each lock, so that all the edits that wait for one locked group use one
//! connection between them. Correctness still rests on the row locks.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, PoisonError, Weak},
};

use tokio::sync::{Mutex as Line, OwnedMutexGuard};

use crate::domain::edit::Root;

/// Dropping it lets the next edit in the queue proceed.
pub type QueuePlace = OwnedMutexGuard<()>;

#[derive(Debug, Default)]
pub struct EditQueue(Mutex<HashMap<Root, Weak<Line<()>>>>);

impl EditQueue {
    /// Waits in each root's queue. All edits do so in the same order, so they cannot deadlock.
    pub async fn take(&self, roots: &BTreeSet<Root>) -> Vec<QueuePlace> {
        let mut places = Vec::with_capacity(roots.len());
        for line in self.lines(roots) {
            places.push(line.lock_owned().await);
        }
        places
    }

    fn lines(&self, roots: &BTreeSet<Root>) -> Vec<Arc<Line<()>>> {
        let mut lines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        lines.retain(|_, line| line.strong_count() > 0);
        let line = |root: &Root| {
            let line = lines.get(root).and_then(Weak::upgrade).unwrap_or_default();
            lines.insert(root.clone(), Arc::downgrade(&line));
            line
        };
        roots.iter().map(line).collect()
    }
}
