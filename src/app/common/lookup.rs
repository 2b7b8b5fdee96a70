//! Batches concurrent lookups into one query.
//!
//! Nothing is cached, so a revoked token stops working on every replica at once. A flood of wrong
//! tokens uses one connection, and one index probe per token. Valid tokens keep their place in the
//! queue.

use std::{
    collections::{HashMap, HashSet},
    hash::Hash,
    time::Duration,
};

use futures_util::future::BoxFuture;
use tokio::sync::{mpsc, oneshot};

use crate::{
    app::{Error, Result, Task},
    store::{self, Session, Store},
};

const MOST: usize = 1024;
const TIMEOUT: Duration = Duration::from_secs(3);

type Fetch<K, V> =
    for<'a> fn(&'a mut Session, &'a [K]) -> BoxFuture<'a, store::Result<Vec<(K, V)>>>;
type Question<K, V> = (K, oneshot::Sender<Result<Option<V>>>);

pub struct Lookup<K, V>(mpsc::Sender<Question<K, V>>);

impl<K, V> Lookup<K, V>
where
    K: Clone + Eq + Hash + Send + Sync + 'static,
    V: Clone + Send + 'static,
{
    pub fn start(store: Store, fetch: Fetch<K, V>) -> Self {
        let (sender, mut receiver) = mpsc::channel(MOST);
        tokio::spawn(async move {
            // A panic drops the current batch, whose callers then get an error.
            let task = Task::on_demand("lookup");
            while task.catch_panic(Self::serve(&task, &store, fetch, &mut receiver)).await.is_none()
            {
            }
        });
        Self(sender)
    }

    pub async fn find(&self, key: K) -> Result<Option<V>> {
        let (reply, answer) = oneshot::channel();
        self.0.send((key, reply)).await.map_err(|_| Error::Internal)?;
        answer.await.map_err(|_| Error::Internal)?
    }

    async fn serve(
        task: &Task,
        store: &Store,
        fetch: Fetch<K, V>,
        receiver: &mut mpsc::Receiver<Question<K, V>>,
    ) {
        let mut questions = Vec::new();
        while receiver.recv_many(&mut questions, MOST).await > 0 {
            // Let requests that have already reached the process join this batch.
            tokio::task::yield_now().await;
            questions.extend(std::iter::from_fn(|| receiver.try_recv().ok()).take(MOST));
            let keys: HashSet<&K> = questions.iter().map(|(key, _)| key).collect();
            let keys: Vec<K> = keys.into_iter().cloned().collect();
            let found = tokio::time::timeout(TIMEOUT, Self::fetch_all(store, fetch, &keys)).await;
            let found = found.unwrap_or(Err(Error::Unavailable));
            for (key, reply) in questions.drain(..) {
                let answer = match &found {
                    Ok(found) => found.get(&key).cloned().transpose(),
                    Err(error) => Err(error.clone()),
                };
                // The caller may have gone.
                let _ = reply.send(answer);
            }
            task.record_run();
        }
    }

    /// If a row is corrupt, splits the keys in half until it is found, so that only its key fails.
    async fn fetch_all(
        store: &Store,
        fetch: Fetch<K, V>,
        keys: &[K],
    ) -> Result<HashMap<K, Result<V>>> {
        let mut db = store.session().await?;
        let (mut found, mut parts) = (HashMap::new(), vec![keys]);
        while let Some(part) = parts.pop() {
            match (fetch(&mut db, part).await, part) {
                (Ok(rows), _) => found.extend(rows.into_iter().map(|(key, row)| (key, Ok(row)))),
                (Err(error), _) if !error.is_corrupt_row() => return Err(error.into()),
                (Err(error), [key]) => drop(found.insert(key.clone(), Err(error.into()))),
                (Err(_), _) => parts.extend(<[_; 2]>::from(part.split_at(part.len() / 2))),
            }
        }
        db.finish().await?;
        Ok(found)
    }
}
