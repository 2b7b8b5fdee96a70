//! An in-process queue for each lock, so that all the edits that wait for one locked group use one
//! connection between them. Correctness still rests on the row locks.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, PoisonError, Weak},
};

use tokio::sync::{Mutex as Line, OwnedMutexGuard};

use crate::domain::edit::LockKey;

/// Dropping it lets the next edit in the queue proceed.
pub type QueuePlace = OwnedMutexGuard<()>;

#[derive(Debug, Default)]
pub struct EditQueue {
    lines: Mutex<HashMap<LockKey, Weak<Line<()>>>>,
    manifests: Arc<Line<()>>,
}

impl EditQueue {
    /// Waits in each root's queue. All edits do so in the same order, so they cannot deadlock.
    pub async fn take(&self, roots: &BTreeSet<LockKey>) -> Vec<QueuePlace> {
        let mut places = Vec::with_capacity(roots.len());
        for line in self.lines(roots) {
            places.push(line.lock_owned().await);
        }
        places
    }

    /// Manifests commit one at a time. Call this after [`Self::take`], never before.
    pub async fn take_for_manifest(&self) -> QueuePlace {
        self.manifests.clone().lock_owned().await
    }

    fn lines(&self, roots: &BTreeSet<LockKey>) -> Vec<Arc<Line<()>>> {
        let mut lines = self.lines.lock().unwrap_or_else(PoisonError::into_inner);
        lines.retain(|_, line| line.strong_count() > 0);
        let line = |root: &LockKey| {
            let line = lines.get(root).and_then(Weak::upgrade).unwrap_or_default();
            lines.insert(root.clone(), Arc::downgrade(&line));
            line
        };
        roots.iter().map(line).collect()
    }
}
