//! Reading and protecting members.

use crate::{
    app::{App, Error, Result},
    domain::{
        auth::access::{Grant, Principal},
        edit::{EditError, Scope},
        group::Group,
        reconcile::member::{Member, MemberDraft, MemberView},
        value::{
            name::Name,
            page::{PageDraft, Paged},
        },
    },
    store::{Session, reconcile::members},
};

impl App {
    pub async fn members(
        &self,
        caller: &Grant,
        name: &Name,
        page: PageDraft<u32>,
    ) -> Result<Paged<MemberView, u32>> {
        let group = self.group(caller, name).await?.group;
        let page = page.check()?;
        let first = page.after.map_or(0, |after| after.saturating_add(1));
        if !group.has_driver() {
            let numbers = page.cut(first..group.state.desired.get(), |number| *number);
            return Ok(numbers.map(|number| MemberView::nominal(&group, number)));
        }
        let mut db = self.store().session().await?;
        let found = members::list(&mut db, group.id, first, Some(page.fetch())).await?;
        Ok(page.cut(found, |member| member.number).map(|member| member.view(&group)))
    }

    pub async fn member(&self, caller: &Grant, group: &Name, name: &str) -> Result<MemberView> {
        let group = self.group(caller, group).await?.group;
        if group.has_driver() {
            return Ok(find(&mut self.store().session().await?, &group, name).await?.view(&group));
        }
        let number = group.member_number(name).filter(|number| *number < group.state.desired.get());
        number.map(|number| MemberView::nominal(&group, number)).ok_or_else(|| no_member(&group))
    }

    pub async fn patch_member(
        &self,
        caller: &Principal,
        group: &Name,
        name: &str,
        draft: MemberDraft,
    ) -> Result<MemberView> {
        let mut scope = Scope::group(group);
        scope.extras.member = Some(name.to_owned());
        Ok(self.edit(caller, scope, |it| it.patch_member(group, draft.clone())).await?.0)
    }
}

async fn find(db: &mut Session, group: &Group, name: &str) -> Result<Member> {
    let number = group.member_number(name).ok_or_else(|| no_member(group))?;
    members::find(db, group.id, number).await?.ok_or_else(|| no_member(group))
}

fn no_member(group: &Group) -> Error {
    EditError::no_member(&group.name).into()
}
