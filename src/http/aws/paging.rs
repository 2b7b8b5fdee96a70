//! Lists, a page at a time. A token names the last item seen, so no page skips or repeats one.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use super::{Call, Code, Doc, Error, Params, Result, doc::structure};
use crate::{
    app::GroupDetails,
    domain::value::{
        name::Name,
        page::{Page, Paged},
    },
};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 100;

/// How many resources a filtered list reads at a time.
const CHUNK: usize = 200;

/// A resource, and the key of an item within it.
pub type Cursor = (Name, String);

pub struct Pager(Page<Cursor>);

/// A page of items, each with its place.
pub struct Listing<T>(pub Paged<(Cursor, T), Cursor>);

impl Pager {
    pub fn read(params: &mut Params, limit_name: &str) -> Result<Self> {
        let cursor = |token: String| {
            let text = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
            let (name, key) = text.split_once('/')?;
            Some((name.parse().ok()?, key.to_owned()))
        };
        let after = params.text("NextToken")?.map(|token| cursor(token).ok_or_else(bad_token));
        Ok(Self(Page { after: after.transpose()?, limit: limit(params, limit_name)? }))
    }

    pub fn limit(&self) -> usize {
        self.0.limit
    }

    pub fn after(&self) -> Option<&Cursor> {
        self.0.after.as_ref()
    }

    /// Fills the page with what `pick` finds in each group: in those of `only`, or in all.
    pub(super) async fn in_groups<T>(
        &self,
        call: &Call<'_>,
        only: Option<&[Name]>,
        pick: impl Fn(&GroupDetails) -> Vec<(String, T)>,
    ) -> Result<Listing<T>> {
        let mut found = Vec::new();
        let mut gather = |group_details: Vec<GroupDetails>| {
            for details in group_details {
                let name = &details.loaded.group().name;
                let items = pick(&details).into_iter().map(|(key, it)| ((name.clone(), key), it));
                found.extend(items.filter(|(place, _)| self.after().is_none_or(|it| place > it)));
            }
            found.len() > self.limit()
        };
        // The last page may have ended in the middle of a group.
        let mut chunk = self.first_chunk();
        if let Some(name) = chunk.after.clone().filter(|it| only.is_none_or(|all| all.contains(it)))
        {
            gather(call.details(&name).await?.into_iter().collect());
        }
        loop {
            let Paged { items, next } = call.app.group_details(&call.caller, only, &chunk).await?;
            if gather(items) || next.is_none() {
                return Ok(self.cut(found));
            }
            chunk.after = next;
        }
    }

    /// Fills the page from resources that `fetch` gives a chunk at a time.
    pub async fn in_chunks<R, T, F>(
        &self,
        fetch: impl Fn(Page<Name>) -> F,
        pick: impl Fn(R) -> Option<(Name, T)>,
    ) -> Result<Listing<T>>
    where
        F: Future<Output = crate::app::Result<Paged<R, Name>>>,
    {
        let (mut found, mut chunk) = (Vec::new(), self.first_chunk());
        loop {
            let Paged { items, next } = fetch(chunk.clone()).await?;
            let picked = items.into_iter().filter_map(&pick);
            found.extend(picked.map(|(name, item)| ((name, String::new()), item)));
            if found.len() > self.limit() || next.is_none() {
                return Ok(self.cut(found));
            }
            chunk.after = next;
        }
    }

    pub fn cut<T>(&self, found: Vec<(Cursor, T)>) -> Listing<T> {
        Listing(self.0.pick(found, |(place, _)| place.clone()))
    }

    fn first_chunk(&self) -> Page<Name> {
        Page { limit: CHUNK, after: self.after().map(|(name, _)| name.clone()) }
    }
}

impl Listing<Doc> {
    pub fn answer(self, member: &str) -> Doc {
        let token =
            self.0.next.map(|(name, key)| BASE64_URL_SAFE_NO_PAD.encode(format!("{name}/{key}")));
        let items: Doc = self.0.items.into_iter().map(|(_, item)| item).collect();
        structure! { "NextToken": token }.with(member, items)
    }
}

impl Call<'_> {
    pub async fn details(&self, group: &Name) -> Result<Option<GroupDetails>> {
        let (only, page) = (std::slice::from_ref(group), Page { limit: 1, after: None });
        Ok(self.app.group_details(&self.caller, Some(only), &page).await?.items.pop())
    }
}

pub fn limit(params: &mut Params, name: &str) -> Result<usize> {
    let limit = params.get::<i64>(name)?.map_or(Some(DEFAULT_LIMIT), |it| it.try_into().ok());
    let limit = limit.filter(|limit| (1..=MAX_LIMIT).contains(limit));
    limit.ok_or_else(|| Error::invalid(name, format!("must be from 1 to {MAX_LIMIT}")))
}

pub fn bad_token() -> Error {
    Code::InvalidNextToken.because("NextToken must be the one from the page before")
}
