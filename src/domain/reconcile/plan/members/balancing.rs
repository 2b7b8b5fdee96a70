//! What the load balancers are told, and when a member has left them.

use std::collections::BTreeSet;

use super::Planner;
use crate::domain::{
    Time,
    reconcile::{
        driver::{ObservedMember, ObservedState},
        member::{Member, Symptom},
        plan::{Digest, ReconcileState, Reload},
    },
    value::seconds::Seconds,
};

/// Members that left the load balancers within this time before a mass failure count as part of it.
const ONSET: Seconds = Seconds::new(60);

impl Planner<'_> {
    /// The call to the load balancers, unless they are known to be up to date.
    pub(super) fn reload(&mut self) -> Option<Reload> {
        if self.in_flight.reload {
            return None;
        }
        let mut members = Vec::new();
        let numbers = self.wanted_list();
        for member in self.state.members.values_mut().filter(|it| numbers.contains(&it.number)) {
            // Mark it before the call, which may take effect even if no reply arrives.
            (member.published, member.unpublished_at) = (true, None);
            let (name, address) = (self.group.member_name(member.number), member.address.clone());
            members.push(ObservedMember::new(name, ObservedState::Ready, address));
        }
        let current = self.group.spec.provisioning.load_balancers.clone();
        let (digest, detached) = (Digest::of(&members, &current), &self.state.attached - &current);
        let mut reload = Reload {
            current,
            detached,
            members,
            numbers,
            digest,
            replaces_list: true,
            restores: false,
        };

        let is_known = self.state.published == Some(digest);
        if reload.detached.is_empty() && (is_known || reload.current.is_empty()) {
            publish(self.state, &reload, self.now);
            return None;
        }
        if reload.members.is_empty() && self.keeps_last_list() {
            (reload.current, reload.replaces_list) = (BTreeSet::new(), false);
            return Some(reload).filter(|reload| !reload.detached.is_empty());
        }
        self.state.published = None;
        self.state.has_traffic |= !reload.members.is_empty();
        self.state.attached.extend(reload.current.iter().cloned());
        Some(reload)
    }

    /// The members that the load balancers should have: the ready ones, and in a mass failure those
    /// that are down too. They may still serve requests that do not need what is broken, and the
    /// few that are ready could not carry the load.
    fn wanted_list(&self) -> BTreeSet<u32> {
        let braking = self.state.mass_failure.filter(|_| self.is_braking() && self.are_most_down());
        let is_kept = |member: &Member| {
            braking.is_some_and(|it| {
                member.published || member.unpublished_at.is_some_and(|at| it.since <= at + ONSET)
            })
        };
        self.numbers(|it| it.serves() || (it.is_down() && is_kept(it))).into_iter().collect()
    }

    /// An empty list fails every request, so the last one is kept in its place. The exceptions are
    /// a group that should have no members, one whose members have all finished, and one with no
    /// room for new members until some of those in the list have gone.
    fn keeps_last_list(&self) -> bool {
        let balancers = &self.group.spec.provisioning.load_balancers;
        // A leaving member that is out of the list will make room by itself. But its delete may be
        // stuck, so that is waited for only while a member in the list works.
        let list_works = self.members().any(|it| it.published && it.is_ready());
        let makes_room =
            |it: &Member| it.leaving.is_some() && !it.published && (!it.stopping || list_works);
        let is_full =
            self.room() == 0 && !self.members().any(|it| it.is_staying() || makes_room(it));
        let has_list = self.state.has_traffic && !self.state.attached.is_disjoint(balancers);
        let mut published = self.members().filter(|member| member.published).peekable();
        let have_finished = published.peek().is_some()
            && published.all(|member| self.is_confirmed(member, Symptom::Finished));
        has_list && self.desired > 0 && !is_full && !have_finished
    }

    /// Whether the next reload can be expected to take a member out.
    pub(super) fn can_unpublish(&self) -> bool {
        let has_others = || self.members().any(Member::serves);
        self.state.failed_reload.is_none()
            && !self.in_flight.reload
            && (!self.keeps_last_list() || has_others())
    }

    /// Whether it gets no traffic, and its drain is over.
    pub(super) fn is_drained(&self, member: &Member) -> bool {
        let drain = self.group.spec.provisioning.drain;
        !member.published && member.unpublished_at.is_none_or(|at| at + drain <= self.now)
    }
}

/// Records that every load balancer has accepted a reload. Drains start here.
pub fn publish(state: &mut ReconcileState, reload: &Reload, now: Time) {
    state.failed_reload = None;
    if !reload.replaces_list {
        state.attached = &state.attached - &reload.detached;
        return;
    }
    state.published = Some(reload.digest);
    state.has_traffic = !reload.members.is_empty();
    state.attached.clone_from(&reload.current);
    for member in state.members.values_mut() {
        if member.published && !reload.numbers.contains(&member.number) {
            (member.published, member.unpublished_at) = (false, Some(now));
        }
    }
}
