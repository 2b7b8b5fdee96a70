//! Finding groups by name, many in one query.

use std::collections::HashMap;

use futures_util::{StreamExt, stream};

use crate::{
    app::{App, Error, Result},
    domain::value::{id::GroupId, name::Name},
};

/// How many groups of one request are waited for at a time.
pub(in crate::app) const FAN_OUT: usize = 256;

impl App {
    pub(in crate::app) async fn group_id(&self, name: &Name) -> Result<GroupId> {
        self.0.group_ids.find(name.clone()).await?.ok_or_else(|| Error::no_group(name))
    }

    /// The ids of those of the groups that exist.
    pub(in crate::app) async fn group_ids(
        &self,
        names: Vec<Name>,
    ) -> Result<HashMap<Name, GroupId>> {
        let find = |name: Name| async move {
            Ok(self.0.group_ids.find(name.clone()).await?.map(|id| (name, id)))
        };
        let found: Vec<Result<_>> =
            stream::iter(names).map(find).buffer_unordered(FAN_OUT).collect().await;
        found.into_iter().filter_map(Result::transpose).collect()
    }
}
