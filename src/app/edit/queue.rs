//! A line for each lock, in this process. However many edits wait for one locked group, they take
//! one connection between them. It is the row locks that keep order.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, PoisonError, Weak},
};

use tokio::sync::{Mutex as Line, OwnedMutexGuard};

use crate::domain::edit::Root;

/// Dropping it lets the next in line go.
pub type QueuePlace = OwnedMutexGuard<()>;

#[derive(Debug, Default)]
pub struct EditQueue(Mutex<HashMap<Root, Weak<Line<()>>>>);

impl EditQueue {
    /// Everyone takes them in one order, so no two can wait for each other.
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
