//! Planning for a driver that is told only how many members to run.

use super::{Action, InFlight, Plan, Progress, ReconcileState};
use crate::domain::{
    group::{Capacity, Group, Phase, Trouble, TroubleCode},
    input::fault::excerpt,
    reconcile::driver::ObservedCount,
    scaling::{decision::Reason, loaded_group::LoadedGroup},
    value::size::Size,
};

pub fn plan(
    loaded: &mut LoadedGroup,
    state: &mut ReconcileState,
    observed: &ObservedCount,
    in_flight: &InFlight,
) -> Plan {
    let (count, ready) = (Size::saturating(observed.count), Size::saturating(observed.ready));
    let known = std::mem::replace(&mut state.known_count, (!in_flight.set).then_some(count));
    // The adopted size is enforced from then on, so wait until two listings agree on it.
    if loaded.group().status.phase == Phase::Adopting && known != Some(count) {
        return Plan::default();
    }
    let blocked = loaded.adopt(count).err();

    let desired = loaded.group().state.desired;
    loaded.record_capacity(Capacity { total: count, ready }, count <= desired && ready <= desired);
    let wants_change = count != desired && !loaded.group().spec.provisioning.hands_off;
    if wants_change && known == Some(desired) {
        let message = format!(
            "something else set the count of {} to {count}, so it is put back to {desired}; set \
             hands_off to leave the count to others",
            loaded.group().name
        );
        loaded.note(Reason::CountRestored, message);
    }
    let hold = observed.hold.as_deref().filter(|_| wants_change && blocked.is_none());
    show_hold(loaded, hold, count);

    if blocked.is_some() {
        Plan { blocked, ..Plan::default() }
    } else if !wants_change {
        let progress = if ready == count { Progress::Settled } else { Progress::UnderWay };
        Plan { progress, ..Plan::default() }
    } else if hold.is_some() || in_flight.set {
        Plan::default()
    } else if state.retry_in(loaded.now()).is_some() {
        Plan { withheld: true, ..Plan::default() }
    } else {
        state.known_count = None;
        Plan { actions: vec![Action::Set(desired.get())], ..Plan::default() }
    }
}

fn show_hold(loaded: &mut LoadedGroup, hold: Option<&str>, count: Size) {
    let Group { name, state, status, .. } = loaded.group();
    let trouble = hold.map(|why| Trouble {
        code: TroubleCode::PlatformRollout,
        message: format!(
            "the count waits to go from {count} to {}, because {}",
            state.desired,
            excerpt(why, 300)
        ),
    });
    if let Some(new) = trouble.as_ref().filter(|new| status.trouble.as_ref() != Some(new)) {
        loaded.note(Reason::PlatformRollout, format!("{name}: {}", new.message));
    }
    loaded.set_trouble(trouble);
}
