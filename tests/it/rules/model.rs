//! One `LoadedGroup`, driven by JSON under a clock that the test sets.

use chrono::TimeDelta;
use serde_json::{Value, json};
use tidegate::{
    domain::{
        Time,
        group::{Group, GroupDraft, GroupStatus, ScalingState},
        input::fault::Faults,
        policy::{Policy, PolicyDraft, PolicyState},
        scaling::{
            activity::Actor,
            decision::Decision,
            loaded_group::LoadedGroup,
            request::{ExecuteDraft, Request},
        },
        value::{
            id::{GroupId, PolicyId},
            name::Name,
        },
        views::resources::PolicyView,
    },
    wire,
};

pub struct Model(LoadedGroup);

impl Model {
    /// Creates the group at 0 seconds.
    pub fn new<'a>(
        group: &Value,
        policies: impl IntoIterator<Item = (&'a String, &'a Value)>,
    ) -> Self {
        let checked = wire::read::<GroupDraft>(group).unwrap().create(Some(&name("web"))).unwrap();
        let (spec, state) = (checked.spec, ScalingState::default());
        let group = Group {
            id: GroupId(1),
            name: checked.name,
            revision: 1,
            spec,
            state,
            status: GroupStatus::default(),
        };
        let policies = policies.into_iter().zip(1..);
        let policies = policies.map(|((name, json), id)| policy(id, name, json).unwrap());
        let mut loaded = LoadedGroup::open(group, policies, at(0.0));
        loaded.start(checked.desired, actor());
        Self(loaded)
    }

    pub fn fire(&mut self, seconds: f64, policy: &str, value: &Value) -> Decision {
        let draft: ExecuteDraft = wire::read(&json!({"value": value})).unwrap();
        let request: Request = draft.check(name(policy), actor()).unwrap();
        self.0.advance_to(at(seconds));
        self.0.handle(&request).unwrap().remove(0).decision
    }

    pub fn edit(&mut self, seconds: f64, patch: &Value) {
        let (draft, group) = (wire::read::<GroupDraft>(patch).unwrap(), self.0.group());
        let checked = draft.patch(group).unwrap();
        self.0.advance_to(at(seconds));
        self.0.redefine(checked.spec, checked.desired, actor());
    }

    pub fn size(&self) -> u32 {
        self.0.group().state.desired.get()
    }
}

pub fn policy(id: i64, named: &str, json: &Value) -> Result<Policy, Faults> {
    let checked = wire::read::<PolicyDraft>(json)?.check(Some(&name(named)), None)?;
    let (name, spec) = (checked.name, checked.spec);
    Ok(Policy {
        id: PolicyId(id),
        name,
        revision: 1,
        spec,
        last_change: None,
        state: PolicyState::default(),
    })
}

/// A policy as it is shown in a plain group.
pub fn view(policy: Policy) -> PolicyView {
    PolicyView::new(
        policy,
        Model::new(&json!({"min_size": 0, "max_size": 9}), []).0.group(),
        [],
        &[],
    )
}

pub fn at(seconds: f64) -> Time {
    Time::UNIX_EPOCH + TimeDelta::from_std(std::time::Duration::from_secs_f64(seconds)).unwrap()
}

pub fn name(text: &str) -> Name {
    text.parse().unwrap()
}

pub fn actor() -> Actor {
    Actor::token(&name("test"))
}
