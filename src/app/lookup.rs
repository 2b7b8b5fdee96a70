//! Looks up everything that is waiting in one query.
//!
//! Nothing is cached, so a revoked token stops working on every replica at once. A flood of wrong
//! tokens costs one connection and an index probe each, and real ones keep their place in line.

use std::{collections::HashMap, hash::Hash, time::Duration};

use futures_util::future::BoxFuture;
use tokio::sync::{mpsc, oneshot};

use super::{Error, Result};
use crate::store::{self, Session, Store};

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
        let (sender, receiver) = mpsc::channel(MOST);
        tokio::spawn(Self::serve(store, fetch, receiver));
        Self(sender)
    }

    pub async fn find(&self, key: K) -> Result<Option<V>> {
        let (reply, answer) = oneshot::channel();
        self.0.send((key, reply)).await.map_err(|_| Error::Internal)?;
        answer.await.map_err(|_| Error::Internal)?
    }

    async fn serve(store: Store, fetch: Fetch<K, V>, mut receiver: mpsc::Receiver<Question<K, V>>) {
        let mut questions = Vec::new();
        while receiver.recv_many(&mut questions, MOST).await > 0 {
            let keys: Vec<K> = questions.iter().map(|(key, _)| key.clone()).collect();
            let query = async {
                let mut db = store.session().await?;
                let found = fetch(&mut db, &keys).await?;
                db.finish().await?;
                Ok(found.into_iter().collect::<HashMap<K, V>>())
            };
            let found =
                tokio::time::timeout(TIMEOUT, query).await.unwrap_or(Err(Error::Unavailable));
            for (key, reply) in questions.drain(..) {
                let answer = found.as_ref().map(|found| found.get(&key).cloned());
                // The caller may have gone.
                let _ = reply.send(answer.map_err(Clone::clone));
            }
        }
    }
}
