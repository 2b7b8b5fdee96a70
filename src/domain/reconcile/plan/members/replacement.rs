//! Replacing members that work: for a rollout, a rollback, or `max_member_age`.
//!
//! - An *old* member is one that is to be replaced, for its version or its age.
//! - A *discarded* one is old and runs a launch that failed or was superseded, so it goes first and
//!   is never taken back.
//! - A *proven* member has been listed as ready for `repair.after`, and a new one for its
//!   rollout's warm-up too.
//!
//! New members start first, as far as the surge allows, and an old one goes only while enough others
//! are proven. It counts against the surge until it is gone.
//!
//! With a size of 8 and a surge of 2, there are never more than 10 members nor fewer than 8 ready.

use std::collections::BTreeSet;

use super::Planner;
use crate::domain::{
    Time,
    reconcile::member::{Leaving, Member, Symptom},
    rollout::{OnProtected, Rollout, Stage, Terms},
    scaling::decision::Reason,
};

/// How far replacing may go in this round.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// What has been started stays, and nothing more happens.
    Held,
    /// The canaries start, and no old member goes.
    Canaries,
    All,
}

/// Of members that are equally healthy, those of the earliest variant go first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Discarded,
    Old,
    Current,
}

impl Planner<'_> {
    pub(super) fn rollout(&self) -> Option<&Rollout> {
        self.versions.rollout.as_deref()
    }

    fn terms(&self) -> Option<&Terms> {
        self.rollout()?.terms_in_force()
    }

    /// Whether it is protected, in a rollout that does `this` about such a member.
    pub(super) fn is_protected_to(&self, member: &Member, this: OnProtected) -> bool {
        member.protected && self.terms().map(|it| it.on_protected).unwrap_or_default() == this
    }

    pub(super) fn extent(&self) -> Extent {
        match self.rollout() {
            _ if self.is_braking() || self.group.holds_replacements() => Extent::Held,
            Some(it) if it.has_given_up() => Extent::All,
            Some(it) if it.is_paused => Extent::Held,
            // Only what a rollback left behind is old, and it may be why an alarm fires.
            Some(it) if it.stage == Stage::Waiting => Extent::All,
            Some(_) if self.gate.obstacle().is_some() => Extent::Held,
            Some(it) if it.stage == Stage::Canary => Extent::Canaries,
            _ => Extent::All,
        }
    }

    pub(super) fn is_old(&self, member: &Member) -> bool {
        match self.rollout().filter(|it| !it.has_given_up()) {
            _ if self.is_protected_to(member, OnProtected::Skip) => false,
            Some(it) if it.stage == Stage::Waiting => {
                it.abandoned.is_some() && member.version == it.abandoned
            }
            Some(it) if it.is_under_way() => member.version != Some(it.version),
            Some(it) if it.is_rolled_back() && it.undoes(member.version) => true,
            _ => self.expiry(member).is_some_and(|at| at <= self.now),
        }
    }

    /// When it reaches `max_member_age`. One that has never been ready is left to repair.
    pub(super) fn expiry(&self, member: &Member) -> Option<Time> {
        let age = self.group.spec.provisioning.max_member_age?;
        member.ready_since.map(|_| member.created_at + age)
    }

    /// Whether it runs a launch that was dropped, or failed, before it was proven.
    fn is_discarded(&self, member: &Member) -> bool {
        self.is_old(member)
            && self.rollout().is_some_and(|it| it.stage != Stage::Done && it.undoes(member.version))
    }

    pub(super) fn rank(&self, member: &Member) -> Rank {
        // After a rollout, a member of another version may come back from quarantine.
        let preferred = self.rollout().and_then(|it| match it.stage {
            Stage::Waiting => Some(it.good),
            Stage::Done => Some(it.version),
            _ => it.has_given_up().then_some(it.good),
        });
        if self.is_discarded(member) {
            Rank::Discarded
        } else if self.is_old(member) || preferred.is_some_and(|it| member.version != Some(it)) {
            Rank::Old
        } else {
            Rank::Current
        }
    }

    fn is_replaceable(&self, member: &Member) -> bool {
        self.counts_toward_size(member)
            && self.is_old(member)
            && !self.is_protected_to(member, OnProtected::Wait)
    }

    pub(super) fn has_more_to_replace(&self) -> bool {
        self.extent() == Extent::All && self.members().any(|member| self.is_replaceable(member))
    }

    pub(super) fn is_proven(&self, member: &Member) -> bool {
        let after = self.group.spec.provisioning.repair.after;
        let is_new = self.rollout().is_some_and(|it| member.version == Some(it.version));
        let after = self.terms().filter(|_| is_new).map_or(after, |terms| terms.warmup.max(after));
        member.serves()
            && member.ready_since.is_some_and(|at| at < self.now && at + after <= self.now)
    }

    pub(super) fn canaries(&self) -> usize {
        self.settings.canary.of(self.desired)
    }

    /// A group of one behind a load balancer needs a surge, whatever its settings say.
    fn surge(&self) -> usize {
        self.settings
            .max_surge
            .of(self.desired)
            .max((self.unavailable() == 0).into())
            .min(self.desired)
    }

    /// A load balancer keeps its last member until there is another, so that one cannot go first.
    fn unavailable(&self) -> usize {
        let has_balancer = !self.group.spec.provisioning.load_balancers.is_empty();
        let most = self.desired.saturating_sub(has_balancer.into());
        self.settings.max_unavailable.of(self.desired).min(most)
    }

    /// How many members must be ready for an old one to go.
    fn fewest_ready(&self) -> usize {
        self.desired - if self.extent() == Extent::All { self.unavailable() } else { 0 }
    }

    fn most_extra(&self) -> usize {
        self.surge().max(self.canaries())
    }

    /// How many members may stay beyond the group's size.
    fn extra(&self) -> usize {
        let old = self.count(|member| self.is_replaceable(member));
        let new = self.count(|member| self.counts_toward_size(member) && !self.is_old(member));
        match self.extent() {
            Extent::Held => self.most_extra().min(old).min(new),
            Extent::Canaries => self.canaries().min(new),
            Extent::All => self.surge().min(old),
        }
    }

    /// How many members may stay. Any more are surplus.
    pub(super) fn most_staying(&self) -> usize {
        // A surge member that is protected before it is ready must not push out one that is.
        let has_surge =
            self.rollout().is_some() || self.group.spec.provisioning.max_member_age.is_some();
        let is_protected_early = |it: &Member| has_surge && it.protected && !it.serves();
        self.desired
            + self.extra()
            + self.count(|it| self.counts_toward_size(it) && is_protected_early(it))
    }

    /// How many members there should be. Any fewer are started.
    pub(super) fn wanted(&self) -> usize {
        let (extra, most_extra) = match self.extent() {
            Extent::Held => (0, self.most_extra()),
            Extent::Canaries => (self.canaries(), self.most_extra()),
            Extent::All => (self.extra(), self.surge()),
        };
        let leaving = self.count(|member| self.leaves_from_surge(member));
        let wanted = (self.desired + most_extra).saturating_sub(leaving).min(self.desired + extra);
        wanted.max(self.desired - self.unavailable())
    }

    /// Whether it is leaving, and counts against the surge until it is gone.
    fn leaves_from_surge(&self, member: &Member) -> bool {
        let Some(why) = member.leaving else { return false };
        match self.rollout().filter(|it| it.ended_at.is_none()).map(|it| it.stage) {
            // A bad release may never end its work or its hook, and the rest of it would keep serving.
            Some(Stage::RollingBack | Stage::Reverting) => {
                !(self.is_drained(member) && self.is_held_up(member))
            }
            Some(_) => true,
            None => why == Leaving::Replaced,
        }
    }

    /// Chooses the old members that go now, and keeps those that are needed after all.
    pub(super) fn replace(&mut self) {
        self.take_back_replaced();
        if self.is_braking() || self.group.holds_replacements() {
            return;
        }
        let surplus =
            || self.count(|it| self.counts_toward_size(it)).saturating_sub(self.most_staying());
        let most = if self.extent() == Extent::All { usize::MAX } else { surplus() };
        let mut old: Vec<_> = self.members().filter(|it| self.is_replaceable(it)).collect();
        old.sort_by_key(|it| (it.serves(), self.rank(it), it.is_busy(), it.created_at, it.number));

        let (mut proven, fewest) = (self.count(|it| self.is_proven(it)), self.fewest_ready());
        let may_go = |member: &&Member| {
            let is_useless = self.is_confirmed(member, Symptom::Failed)
                || (member.ready_since.is_none() && self.is_discarded(member));
            let left = proven - usize::from(self.is_proven(member));
            proven = if left >= fewest { left } else { proven };
            left >= fewest || is_useless
        };
        let chosen: Vec<_> = old.into_iter().filter(may_go).take(most).cloned().collect();
        for member in chosen {
            self.record_expiry(&member);
            self.change(member.number, |member| member.retire(Leaving::Replaced));
        }
    }

    fn record_expiry(&mut self, member: &Member) {
        let is_for_version = self.rollout().is_some_and(|it| {
            !it.has_given_up() && (it.is_under_way() || self.is_discarded(member))
        });
        if let Some(age) = self.group.spec.provisioning.max_member_age.filter(|_| !is_for_version) {
            let name = self.group.member_name(member.number);
            let message = format!("{name} has passed the max_member_age of {age}, and is replaced");
            self.loaded.note(Reason::MemberExpired, message);
        }
    }

    /// Keeps a member that is on its way out if too few are ready without it, or if a rollback
    /// wants its version again. That is quicker than starting one.
    fn take_back_replaced(&mut self) {
        let is_spare = |it: &&Member| {
            it.leaving == Some(Leaving::Replaced)
                && it.can_stay()
                && it.is_ready()
                && !self.is_discarded(it)
        };
        let spare = self.members().filter(is_spare).map(|it| (self.is_old(it), it.number));
        let mut lacking = self.fewest_ready().saturating_sub(self.count(Member::serves));
        let mut vacant =
            self.desired.saturating_sub(self.count(|it| it.is_staying() && !self.is_old(it)));
        for (is_old, number) in spare.collect::<BTreeSet<_>>() {
            if lacking > 0 || (vacant > 0 && !is_old) {
                (lacking, vacant) = (lacking.saturating_sub(1), vacant.saturating_sub(1));
                self.change(number, |member| member.leaving = None);
            }
        }
    }

    /// Whether a member that a scale-in chose may be taken back. An old one can fill a place in a
    /// group that `is_short`, but none in the surge.
    pub(super) fn is_worth_keeping(&self, member: &Member, is_short: bool) -> bool {
        !self.is_old(member) || (is_short && !self.is_discarded(member))
    }
}
