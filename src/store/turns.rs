//! A line for each name, in this process. It spares connections; the row locks keep order.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use tokio::sync::{Mutex as Line, OwnedMutexGuard};

use crate::domain::name::Name;

/// Dropping it lets the next in line go.
pub type Turn = OwnedMutexGuard<()>;

#[derive(Debug, Default)]
pub struct Turns(Mutex<HashMap<Name, Weak<Line<()>>>>);

impl Turns {
    pub async fn take(&self, name: &Name) -> Turn {
        self.line(name).lock_owned().await
    }

    fn line(&self, name: &Name) -> Arc<Line<()>> {
        let mut lines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        lines.retain(|_, line| line.strong_count() > 0);
        let line = lines.get(name).and_then(Weak::upgrade).unwrap_or_default();
        lines.insert(name.clone(), Arc::downgrade(&line));
        line
    }
}
