//! From a group's machines to its members.

use std::{collections::BTreeSet, net::SocketAddr, num::NonZeroU16};

use chrono::{DateTime, Utc};

use super::{
    labels::Identity,
    listing::{Listing, Owned},
    provider::State,
};
use crate::{
    domain::{
        group::Group,
        reconcile::driver::{ObservedMember, ObservedState},
        value::{digest, name::Name},
    },
    drivers::interface::Call,
};

/// The first of as many numbers for second machines. No group is this large.
const SPARE_NUMBERS: u32 = 1_000_000_000;

/// Gives each machine the name that it is listed and deleted under. Of those with one member's
/// labels, the oldest that has not failed gets the member's. Each other one gets its [`spare_name`].
pub fn named(group: &Name, mut machines: Vec<Owned>) -> Vec<(String, Owned)> {
    machines.sort_by_cached_key(|it| {
        let has_failed = matches!(it.state, State::Failed(_) | State::NoCapacity(_));
        let created = it.created.unwrap_or(DateTime::<Utc>::MAX_UTC);
        (has_failed, it.identity.generation, created, it.id.clone())
    });
    let mut taken = BTreeSet::new();
    let name = |machine: Owned| {
        let member = &machine.identity.member;
        let name =
            if taken.contains(member) { spare_name(group, &machine.id) } else { member.clone() };
        taken.insert(name.clone()).then_some((name, machine))
    };
    machines.into_iter().filter_map(name).collect()
}

pub fn observe(
    call: &Call<'_>,
    machines: Vec<Owned>,
    listing: &Listing,
    port: Option<NonZeroU16>,
) -> Vec<ObservedMember> {
    let gone = listing.last_gone(call.group_id);
    let member = |(name, Owned { id, identity, state, address, .. }): (String, Owned)| {
        if name != identity.member {
            // It must never serve: it would take the member's name when the first machine is
            // deleted, and follow that one undrained.
            let note = format!("is a second machine, {id}, with the labels of {}", identity.member);
            return Some(ObservedMember {
                detail: Some(format!("it {note}")),
                note: Some(note),
                ..ObservedMember::new(name, ObservedState::Failed, None)
            });
        }
        let (state, detail) = match state {
            State::Queued | State::Starting => (ObservedState::Starting, None),
            State::Running => (ObservedState::Ready, None),
            State::Failed(why) | State::NoCapacity(why) => (ObservedState::Failed, Some(why)),
            State::Gone | State::Ended { .. } => return None,
        };
        let note = note(&identity, gone.get(&*name).copied());
        let address = address.map(|ip| match port {
            Some(port) => SocketAddr::new(ip, port.get()).to_string(),
            None => ip.to_string(),
        });
        Some(ObservedMember { detail, note, ..ObservedMember::new(name, state, address) })
    };
    named(call.group, machines).into_iter().filter_map(member).collect()
}

fn note(
    Identity { placement, wanted, .. }: &Identity,
    predecessor: Option<&Owned>,
) -> Option<String> {
    let mut parts = Vec::new();
    if let Some(wanted) = wanted {
        parts.push(format!("runs as {placement}, since there was no capacity for {wanted}"));
    }
    if let Some(Owned { id, state: State::Ended { why, .. }, .. }) = predecessor {
        parts.push(format!("follows {id}, which the cloud ended: {why}"));
    }
    (!parts.is_empty()).then(|| parts.join("; it "))
}

/// It comes from the machine's id, so every replica gives the same.
fn spare_name(group: &Name, id: &str) -> String {
    let [first, second, third, fourth, ..] = digest::of([id]);
    let number = u32::from_be_bytes([first, second, third, fourth]) % SPARE_NUMBERS;
    Group::name_of_member(group, SPARE_NUMBERS + number)
}
