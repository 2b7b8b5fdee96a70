//! Lists, a page at a time. A cursor names the last item seen, so no page skips or repeats one.

use crate::domain::input::{fault::Faults, field::Field};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Page<C> {
    pub limit: usize,
    pub after: Option<C>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Paged<T, C> {
    pub items: Vec<T>,
    pub next: Option<C>,
}

pub const DEFAULT_LIMIT: usize = 100;
pub const MAX_LIMIT: usize = 1000;

impl<C> Page<C> {
    /// How many items to fetch: one extra shows whether there is another page.
    pub fn fetch(&self) -> i64 {
        i64::try_from(self.limit + 1).unwrap_or(i64::MAX)
    }

    /// Cuts the page from items that start after the cursor.
    pub fn cut<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        cursor: impl Fn(&T) -> C,
    ) -> Paged<T, C> {
        let mut rest = items.into_iter();
        let items: Vec<T> = rest.by_ref().take(self.limit).collect();
        let next = rest.next().and(items.last()).map(cursor);
        Paged { items, next }
    }

    /// Picks the page out of a whole list.
    pub fn pick<T>(&self, mut items: Vec<T>, cursor: impl Fn(&T) -> C) -> Paged<T, C>
    where
        C: Ord,
    {
        items.retain(|item| self.after.as_ref().is_none_or(|after| cursor(item) > *after));
        items.sort_by_cached_key(&cursor);
        self.cut(items, cursor)
    }
}

impl<T, C> Default for Paged<T, C> {
    fn default() -> Self {
        Self { items: Vec::new(), next: None }
    }
}

impl<T, C> Paged<T, C> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Paged<U, C> {
        Paged { items: self.items.into_iter().map(convert).collect(), next: self.next }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct PageDraft<C> {
    pub limit: Field<i64>,
    pub after: Field<C>,
    pub faults: Faults,
}

impl<C> Default for PageDraft<C> {
    fn default() -> Self {
        Self { limit: Field::Absent, after: Field::Absent, faults: Faults::default() }
    }
}

impl<C> PageDraft<C> {
    pub fn check(self) -> Result<Page<C>, Faults> {
        let mut faults = self.faults;
        let limit = self.limit.optional("limit", &mut faults).map_or(Ok(DEFAULT_LIMIT), |limit| {
            let limit = usize::try_from(limit).ok().filter(|limit| (1..=MAX_LIMIT).contains(limit));
            limit.ok_or_else(|| format!("must be from 1 to {MAX_LIMIT}"))
        });
        let limit = faults.keep("limit", limit);
        let after = self.after.optional("after", &mut faults);
        faults.finish(limit.map(|limit| Page { limit, after }))
    }
}
