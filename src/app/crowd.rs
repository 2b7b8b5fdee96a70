//! Letting requests that have already reached the process join a batch.

/// About how many have arrived together of late.
#[derive(Default)]
pub struct Crowd(usize);

impl Crowd {
    /// Adds `more` to `arrivals`. Under load other tasks first get a turn, so that the head of a
    /// wave does not leave alone. A lone request is spared that, since it wakes a second thread.
    pub async fn gather<T>(
        &mut self,
        is_busy: bool,
        arrivals: &mut Vec<T>,
        more: impl Iterator<Item = T>,
    ) {
        if is_busy || self.0.max(arrivals.len()) > 1 {
            tokio::task::yield_now().await;
        }
        arrivals.extend(more);
        self.0 = arrivals.len().max(self.0 / 2);
    }
}
