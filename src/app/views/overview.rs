//! Views of groups: a summary of all, and the timeline of one.

use std::collections::BTreeMap;

use crate::{
    app::{App, Error, Result},
    domain::{
        auth::access::{Grant, Permission},
        scaling::loaded_group::LoadedGroup,
        value::{name::Name, page::Page, seconds::Seconds},
        views::{
            overview::{Overview, OverviewQuery, Summary},
            resources::{GroupView, PolicyView},
            timeline::Timeline,
        },
    },
    store::{
        Transaction,
        metrics::alarms,
        scaling::{
            groups::{self, GroupRow},
            stored_groups,
        },
        views::{overview, size_changes},
    },
};

const PAGE_LENGTH: usize = 50;

impl App {
    /// A page of the groups that the caller may see, those in trouble first.
    pub async fn overview(&self, caller: &Grant, query: &OverviewQuery) -> Result<Overview> {
        caller.may(Permission::Read)?;
        let only = caller.confinement();
        let page = Page { limit: PAGE_LENGTH, after: query.after.clone() };
        let mut db = self.store().begin(Transaction::Read).await?;
        let counts = overview::count(&mut db, only.as_deref(), query.search.as_ref()).await?;
        let found = overview::list(&mut db, only.as_deref(), query, page.fetch()).await?;
        let names: Vec<_> = found.iter().map(|found| found.group.name.clone()).collect();
        let alarms = alarms::acting_on_any(&mut db, &names).await?;
        let views = self.group_views(&mut db, &found).await?;
        let stored = stored_groups::load(&mut db, found).await?;
        db.finish().await?;
        let loaded_groups: BTreeMap<_, _> =
            stored.into_iter().map(|(id, it)| (id, LoadedGroup::new(it))).collect();

        let summarise = |view: GroupView| {
            let theirs = loaded_groups.get(&view.group.id).into_iter().flat_map(|loaded| {
                loaded.policies().map(|it| PolicyView::running(it.clone(), loaded, &alarms))
            });
            let warnings = view.warnings.len() + theirs.map(|it| it.warnings.len()).sum::<usize>();
            Summary { view, warnings }
        };
        let groups = page.cut(views, |view| (view.group.condition(), view.group.name.clone()));
        Ok(Overview { counts, groups: groups.map(summarise) })
    }

    /// A group's last `span`.
    pub async fn timeline(&self, caller: &Grant, name: &Name, span: Seconds) -> Result<Timeline> {
        caller.may_on(Permission::Read, name)?;
        let mut db = self.store().begin(Transaction::Read).await?;
        let found = groups::find(&mut db, name).await?;
        let GroupRow { group, now } = found.ok_or_else(|| Error::no_group(name))?;
        let since = Timeline::reaches_back_to(&group, span, now);
        let desired = size_changes::of_desired(&mut db, group.id, since).await?;
        let ready = size_changes::of_ready(&mut db, group.id, since).await?;
        db.finish().await?;
        Ok(Timeline::new(&group, &desired, &ready, span, now))
    }
}
