//! One group on a fake clock, whose members take time to start.

use chrono::TimeDelta;
use serde_json::{Value, json};
use tidegate::{
    domain::{
        Time,
        alerting::alarm::{Alarm, AlarmDraft, Status},
        group::{Capacity, Group, GroupDraft, GroupStatus, ScalingState},
        input::warning::WarningCode,
        metric::{Aggregate, MetricDraft, Sampling, SeriesKey, Watcher, Window},
        policy::{Policy, PolicyDraft, PolicyState},
        scaling::{
            activity::Actor,
            decision::{Decision, Outcome},
            loaded_group::LoadedGroup,
            request::{Request, RequestKind},
        },
        value::{
            id::{AlarmId, GroupId, PolicyId},
            number::Number,
            size::Size,
        },
        views::resources::PolicyView,
    },
    wire,
};

use super::with;

pub fn at(second: i64) -> Time {
    Time::from_timestamp(1_800_000_000, 0).unwrap() + TimeDelta::seconds(second)
}

pub fn point(value: f64) -> Aggregate {
    Aggregate::of(Number::new(value).unwrap())
}

pub fn alarm(id: i64, definition: &Value) -> Alarm {
    let name = format!("alarm-{id}").parse().unwrap();
    let spec = wire::read::<AlarmDraft>(definition).unwrap().check(Some(&name), None).unwrap().spec;
    Alarm { id: AlarmId(id), name, revision: 1, status: Status::new(&spec, at(0)), spec }
}

pub struct World {
    pub loaded: LoadedGroup,
    pub alarms: Vec<Alarm>,
    pub decisions: Vec<Decision>,
    /// How many seconds a new member takes to be ready.
    pub start_up: i64,
    /// The share of the members that can be ready at all.
    pub ready_percent: usize,
    /// Whether the values from now on are partial answers.
    pub partial: bool,
    /// How the sampling goes, if the metrics are to be queries.
    pub sampling: Option<Sampling>,
    second: i64,
    /// When each member is ready.
    members: Vec<i64>,
    datapoints: Vec<(SeriesKey, Time, Aggregate)>,
}

impl World {
    /// The group `web`, and policies named `p0`, `p1` and so on.
    pub fn new(size: usize, policies: &[Value]) -> Self {
        let group = json!({"name": "web", "min_size": 0, "max_size": 1000, "driver": "fleet"});
        let group = wire::read::<GroupDraft>(&group).unwrap().create(None).unwrap();
        let (state, status) = (ScalingState::default(), GroupStatus::default());
        let group = Group {
            id: GroupId(1),
            name: group.name,
            revision: 1,
            spec: group.spec,
            state,
            status,
        };
        let mut loaded = LoadedGroup::open(group, [], at(0));
        loaded.start(Some(Size::saturating(size)), Actor::tracking());
        for (id, definition) in (0..).zip(policies) {
            let named = with(json!({"name": format!("p{id}")}), definition);
            let checked = wire::read::<PolicyDraft>(&named).unwrap().check(None, None).unwrap();
            let (id, name, spec) = (PolicyId(id), checked.name, checked.spec);
            let state = PolicyState::default();
            loaded.put_policy(Policy { id, name, revision: 1, spec, last_change: None, state });
        }
        let members = vec![0; size];
        let (alarms, decisions, datapoints) = Default::default();
        Self {
            loaded,
            alarms,
            decisions,
            start_up: 0,
            ready_percent: 100,
            partial: false,
            sampling: None,
            second: 0,
            members,
            datapoints,
        }
    }

    pub fn size(&self) -> u32 {
        self.loaded.group().state.desired.get()
    }

    /// The size after each change.
    pub fn sizes(&self) -> Vec<u32> {
        let applied = self.decisions.iter().filter(|it| it.outcome() == Outcome::Applied);
        applied.map(|decision| decision.subject.as_ref().unwrap().to.get()).collect()
    }

    pub fn last(&self) -> &Decision {
        self.decisions.last().unwrap()
    }

    /// Whether `p0` now has a warning.
    pub fn warns(&self, code: WarningCode) -> bool {
        let policy = self.loaded.policy("p0").unwrap().clone();
        let view = PolicyView::running(policy, &self.loaded, &self.alarms);
        view.warnings.iter().any(|warning| warning.code == code)
    }

    /// Each second, `metrics` gives the values of metrics by name, from how many members are ready.
    pub fn run<const N: usize>(
        &mut self,
        seconds: i64,
        mut metrics: impl FnMut(f64) -> [(&'static str, f64); N],
    ) {
        for _ in 0..seconds {
            for (name, value) in metrics(self.observe().get().into()) {
                let draft: MetricDraft = wire::read(&json!({"name": name})).unwrap();
                let watcher = Watcher::Alarm(AlarmId(0));
                let key = draft.check().unwrap().key(watcher);
                self.datapoints.push((
                    key,
                    at(self.second),
                    Aggregate { partial: self.partial, ..point(value) },
                ));
            }
            self.loaded.finish();
            self.second += 1;
            self.loaded.advance_to(at(self.second));
            self.observe();
            self.wake(at(self.second));
            self.evaluate(at(self.second));
            self.members.resize(self.size() as usize, self.second + self.start_up);
        }
    }

    /// Lets time pass with no server running.
    pub fn skip(&mut self, seconds: i64) {
        self.second += seconds;
    }

    /// Puts the clock back, and loses the datapoints.
    pub fn rewind(&mut self, second: i64) {
        self.second = second;
        self.datapoints.clear();
        self.loaded.rewind(at(second));
    }

    /// Goes on from an old copy of the policies, as a server does after a crash of Postgres.
    pub fn resume_from(&mut self, mut policies: Vec<Policy>) {
        let (group, now) = (self.loaded.group().clone(), at(self.second));
        for policy in policies.iter_mut().filter(|policy| policy.due_at().is_some()) {
            policy.state.tracking.resume(group.state.desired, now);
        }
        self.loaded = LoadedGroup::open(group, policies, now);
    }

    /// As a server does, it wakes the group only when that says it is due.
    fn wake(&mut self, now: Time) {
        if self.loaded.group().state.due_at.is_some_and(|due| due <= now) {
            let woken =
                self.loaded.handle(&Request::new(RequestKind::Wake, Actor::held_alarm())).unwrap();
            self.decisions.extend(woken.into_iter().map(|recorded| recorded.decision));
        }
    }

    fn observe(&mut self) -> Size {
        let started = self.members.iter().filter(|it| **it <= self.second).count();
        let ready = Size::saturating(started * self.ready_percent / 100);
        self.loaded
            .record_capacity(Capacity { total: Size::saturating(self.members.len()), ready }, true);
        ready
    }

    fn evaluate(&mut self, now: Time) {
        let measure = |series, window: Window| {
            let own = self.datapoints.iter().filter(|(key, ..)| *key == series);
            let mut measured = window.measure(own.map(|(_, at, aggregate)| (*at, *aggregate)));
            measured.sampling.clone_from(&self.sampling);
            measured
        };
        let mut updates = Vec::new();
        for alarm in self.alarms.iter_mut().filter(|alarm| alarm.status.due_at <= now) {
            updates
                .extend(alarm.evaluate(&measure(alarm.series(), alarm.window(now)), now).updates);
        }
        let due =
            self.loaded.due_targets(now).map(|(it, window)| (it.id, it.series().unwrap(), window));
        let targets: Vec<_> =
            due.map(|(id, series, window)| (id, measure(series, window))).collect();
        let decided = self.loaded.evaluate(&updates, &targets);
        self.decisions.extend(decided.into_iter().map(|recorded| recorded.decision));
    }
}
