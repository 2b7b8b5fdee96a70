//! A `LoadedGroup` on a pretend clock.

use serde_json::{Value, json};
use tidegate::{
    domain::{
        Time,
        group::{Group, GroupDraft, GroupStatus, ScalingState},
        input::fault::Faults,
        scaling::{
            activity::{Actor, NewActivity},
            adjustment::Adjustment,
            decision::Decision,
            loaded_group::LoadedGroup,
            request::{Request, RequestKind},
        },
        schedule::{CheckedSchedule, ScheduleDraft},
        value::{
            id::{GroupId, Version},
            name::Name,
            size::Size,
        },
    },
    wire,
};

/// `2027-03-28 02:30` in UTC, or `02:30` on Monday, 4 January 2027.
pub fn time(text: &str) -> Time {
    let text =
        if text.contains(' ') { text.replace(' ', "T") } else { format!("2027-01-04T{text}") };
    format!("{text}:00Z").parse().unwrap()
}

pub fn name(text: &str) -> Name {
    text.parse().unwrap()
}

pub fn check(called: &str, definition: &Value) -> Result<CheckedSchedule, Faults> {
    wire::read::<ScheduleDraft>(definition)?.check(Some(&name(called)), None)
}

fn operator() -> Actor {
    Actor::token(&name("ops"))
}

pub struct Rig(pub LoadedGroup);

impl Rig {
    /// The group `web` at midnight, with limits of 1..10 unless `fields` say otherwise.
    pub fn new(fields: &Value) -> Self {
        let mut definition = json!({"name": "web", "min_size": 1, "max_size": 10});
        definition.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let checked = wire::read::<GroupDraft>(&definition).unwrap().create(None).unwrap();
        let (name, spec, state) = (checked.name, checked.spec, ScalingState::default());
        let group = Group {
            id: GroupId(1),
            name,
            revision: 1,
            spec,
            state,
            status: GroupStatus::default(),
        };
        let mut loaded = LoadedGroup::open(group, [], time("00:00"));
        loaded.start(checked.desired, operator());
        Self(loaded)
    }

    /// Writes a schedule, and leaves the transaction open.
    pub fn stage(&mut self, called: &str, definition: &Value) {
        self.0.put_schedule(check(called, definition).unwrap(), Version { id: 1, revision: 1 });
    }

    pub fn put(&mut self, called: &str, definition: &Value) {
        self.stage(called, definition);
        self.0.finish();
    }

    pub fn delete(&mut self, called: &str) {
        self.0.remove_schedule(&name(called));
        self.0.finish();
    }

    pub fn patch(&mut self, fields: &Value) {
        let checked = wire::read::<GroupDraft>(fields).unwrap().patch(self.0.group()).unwrap();
        self.0.redefine(checked.spec, checked.desired, operator());
        self.0.finish();
    }

    pub fn resize(&mut self, to: u32) -> Decision {
        let adjustment = Adjustment::exact(Size::saturating(to));
        let request =
            Request::new(RequestKind::Adjust { adjustment, honor_cooldown: true }, operator());
        let decision = self.0.handle(&request).unwrap().remove(0).decision;
        self.0.finish();
        decision
    }

    /// Lets time pass with a server running, which wakes the group only when it says it is due.
    pub fn run_until(&mut self, end: &str) {
        self.run_to(time(end));
    }

    pub fn run_to(&mut self, end: Time) {
        while let Some(due) = self.0.group().state.due_at.filter(|due| *due <= end) {
            self.wake_at(due);
            assert_ne!(self.0.group().state.due_at, Some(due), "waking settled nothing");
        }
        let before = self.0.group().clone();
        self.0.advance_to(end);
        assert_eq!(*self.0.group(), before, "something happened that was not due");
    }

    /// Lets time pass with no server running, and then starts one.
    pub fn wake_at(&mut self, at: Time) {
        self.0.advance_to(at);
        self.0.handle(&Request::new(RequestKind::Wake, Actor::held_alarm())).unwrap();
        self.0.finish();
    }

    /// The minimum in force, the size, and the maximum in force.
    pub fn state(&self) -> (u32, u32, u32) {
        let group = self.0.group();
        (group.limits().min().get(), group.state.desired.get(), group.limits().max().get())
    }

    /// Every size that the group has had.
    pub fn sizes(&self) -> Vec<u32> {
        let subjects = self.0.entries().iter().filter_map(|it| it.decision.subject.as_ref());
        subjects.filter(|it| it.from != it.to).map(|it| it.to.get()).collect()
    }

    pub fn last(&self) -> &NewActivity {
        self.0.entries().last().unwrap()
    }

    /// The latest entry's actor, reason and message.
    pub fn told(&self) -> String {
        let NewActivity { actor, decision, .. } = self.last();
        format!("{actor} {}: {}", decision.reason, decision.message)
    }
}
