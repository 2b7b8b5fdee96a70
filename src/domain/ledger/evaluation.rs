//! One evaluation: all that built-in alarms and tracked metrics have to say to a group at once.

use std::collections::BTreeMap;

use super::{Ledger, Recorded};
use crate::domain::{
    Time,
    activity::Actor,
    alarm::News,
    decision::Reason,
    id::PolicyId,
    metric::{Measured, SeriesKey, Window},
    notification::Reading,
    policy::{Memory, Policy},
};

/// A policy that is to be decided.
struct Call {
    policy: PolicyId,
    reading: Reading,
    actor: Actor,
    /// Ends the decision's message.
    remark: String,
}

impl Ledger {
    /// The target policies that are due by `now`, and what to measure for each.
    pub fn due_targets(&self, now: Time) -> impl Iterator<Item = (PolicyId, SeriesKey, Window)> {
        self.policies().filter_map(move |policy| {
            let rule = policy.spec.rule.target()?;
            let series = policy.series()?;
            (policy.due_at()? <= now).then(|| (policy.id, series, rule.window(now)))
        })
    }

    /// Every policy first takes in its news or its metric, so that each decision knows of all the
    /// others. Then each is decided once, the largest resulting size first.
    pub fn evaluate(&mut self, news: &[News], targets: &[(PolicyId, Measured)]) -> Vec<Recorded> {
        let mut answers = Vec::new();
        let mut calls = self.hear_alarms(news, &mut answers);
        for (id, measured) in targets {
            let value = self.measure(*id, measured);
            let reading = Reading { value, threshold: None, mend: Some("its metric had no data") };
            let remark = if value.is_some() { String::new() } else { measured.excuse() };
            if calls.iter().all(|call| call.policy != *id) {
                calls.push(Call { policy: *id, reading, actor: Actor::tracking(), remark });
            }
        }
        calls.sort_by_cached_key(|call| {
            let policy = self.policies.get(&call.policy)?;
            self.precedence(policy, Some(call.reading))
        });
        for Call { policy, reading, actor, remark } in calls {
            let Ok(mut decision) = self.act(policy, reading) else { continue };
            decision.message += &remark;
            answers.push(self.record(decision, actor));
        }
        answers
    }

    /// Of several alarms that fire one policy, the worst speaks for all.
    fn hear_alarms(&mut self, news: &[News], answers: &mut Vec<Recorded>) -> Vec<Call> {
        let mut firing: BTreeMap<PolicyId, Vec<(&News, Reading)>> = BTreeMap::new();
        for item in news {
            let Some(id) = self.policy(item.action.policy.as_str()).map(|policy| policy.id) else {
                answers.extend(item.firing.map(|_| self.stray(item)));
                continue;
            };
            self.remember(id, |memory, _| match item.firing {
                Some(firing) => drop(memory.firing.insert(item.alarm, firing)),
                None => drop(memory.firing.remove(&item.alarm)),
            });
            if let Some(now) = item.firing {
                firing.entry(id).or_default().push((item, now.reading()));
            }
        }
        let call = |(id, alarms): (PolicyId, Vec<(&News, Reading)>)| {
            let readings = alarms.iter().map(|(_, reading)| *reading);
            let reading = self.policies.get(&id)?.spec.rule.worst(readings)?;
            let (worst, _) = alarms.iter().find(|(_, other)| *other == reading)?;
            self.hear(id, reading);
            Some(Call {
                policy: id,
                reading,
                actor: Actor::alarm(&worst.name),
                remark: String::new(),
            })
        };
        firing.into_iter().filter_map(call).collect()
    }

    fn stray(&mut self, News { name, action, .. }: &News) -> Recorded {
        let message = format!(
            "the alarm {name} fired the policy {}, which {} no longer has; create it again, or \
             edit the alarm's actions",
            action.policy, action.group
        );
        self.record(self.unchanged(None, Reason::Unrouted, message), Actor::alarm(name))
    }

    /// What the built-in alarms that are firing a policy last read, and until when that counts.
    pub(super) fn firing(&self, policy: &Policy) -> impl Iterator<Item = (Reading, Time)> {
        let live = policy.memory.firing.values().filter(|firing| self.now < firing.until);
        live.map(|firing| (firing.reading(), firing.until))
    }

    /// Changes what a policy remembers. Only a real difference is written back.
    pub(super) fn remember(&mut self, id: PolicyId, change: impl FnOnce(&mut Memory, &Policy)) {
        let Some(policy) = self.policies.get_mut(&id) else { return };
        let mut memory = policy.memory.clone();
        change(&mut memory, policy);
        if memory != policy.memory {
            policy.memory = memory;
            self.journal.memories.insert(id);
        }
    }

    pub fn changed_memories(&self) -> impl Iterator<Item = &Policy> {
        self.journal.memories.iter().filter_map(|id| self.policies.get(id))
    }
}
