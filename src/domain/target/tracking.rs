//! What a target policy remembers from one value to the next.

use serde::{Deserialize, Serialize};

use super::TargetRule;
use crate::domain::{
    Time,
    metric::{Measured, next_multiple},
    number::Number,
    size::Size,
};

/// Bounds what is stored, however often values come.
const MOST_WISHES: usize = 64;

/// A size that was wanted, and when it last was.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wish {
    pub size: Size,
    pub at: Time,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tracking {
    /// Those that can still be the highest in the window: each later and lower than the last.
    wishes: Vec<Wish>,
    /// What the last value called for by itself, and when it came.
    pub latest: Option<Wish>,
    /// The size to ask for, with the window and the group's other policies taken into account.
    pub aim: Option<Size>,
    /// The members were changing when the last value was measured.
    pub unsettled: bool,
    /// How many were ready when the last period with data was evaluated.
    ready: Option<Size>,
    /// The end of the last period whose value was used. Each is used once.
    used_through: Option<Time>,
    pub evaluated_through: Option<Time>,
}

impl Tracking {
    /// When its metric is next to be evaluated, if it has one.
    pub fn due_at(&self, rule: &TargetRule) -> Option<Time> {
        let last = self.evaluated_through.unwrap_or(Time::UNIX_EPOCH);
        rule.metric.as_ref().map(|_| next_multiple(last, rule.period))
    }

    /// Takes in a value of this moment.
    pub fn hear(&mut self, rule: &TargetRule, value: Number, sizes: (Size, Size), now: Time) {
        let (ready, desired) = sizes;
        self.unsettled = ready < desired;
        self.want(rule, rule.wanted(value, ready, desired), desired, now);
    }

    /// Takes in the newest period that has not been used yet, and gives its value.
    pub fn measure(
        &mut self,
        rule: &TargetRule,
        measured: &Measured,
        (ready, desired): (Size, Size),
        now: Time,
    ) -> Option<Number> {
        self.evaluated_through = Some(measured.window.end);
        let newest = measured.present().next();
        let newest = newest.map(|(age, aggregate)| (measured.window.end_of(age), aggregate));
        let fresh = newest.filter(|(end, _)| Some(*end) > self.used_through);
        let Some((end, value)) = fresh.and_then(|(end, it)| Some((end, it.get(rule.statistic)?)))
        else {
            // Silence is no sign that the load has gone, so it does not run the window down.
            let size = self.wishes.last().map_or(desired, |wish| wish.size);
            self.note(rule, Wish { size, at: now });
            return None;
        };
        self.used_through = Some(end);

        // Members that became ready during the period did not carry all of its load. Counting
        // them would multiply a value from before they came, and pile on.
        let before = self.ready.replace(ready).unwrap_or(ready);
        self.unsettled = ready < desired || (rule.per_member && before != ready);
        self.want(rule, rule.wanted(value, before.min(ready), desired), desired, now);
        Some(value)
    }

    /// The highest size wanted during the last `scale_in_after`, or failing that the last one.
    pub fn peak(&self, rule: &TargetRule, now: Time) -> Option<Wish> {
        let live = self.wishes.iter().find(|wish| now < wish.at + rule.scale_in_after);
        live.or(self.wishes.last()).copied()
    }

    /// Until when its last value speaks for it.
    pub fn informed_until(&self, rule: &TargetRule) -> Option<Time> {
        self.latest.map(|latest| latest.at + rule.memory())
    }

    fn want(&mut self, rule: &TargetRule, size: Size, desired: Size, now: Time) {
        // What a new policy would have wanted so far is unknown, so it starts from the present.
        if self.wishes.is_empty() {
            self.note(rule, Wish { size: desired, at: now });
        }
        self.latest = Some(Wish { size, at: now });
        let size = if self.unsettled { size.max(desired) } else { size };
        self.note(rule, Wish { size, at: now });
    }

    fn note(&mut self, rule: &TargetRule, new: Wish) {
        self.wishes.retain(|old| old.size > new.size && new.at < old.at + rule.scale_in_after);
        if self.wishes.len() >= MOST_WISHES {
            self.merge_closest();
        }
        self.wishes.push(new);
    }

    /// Lets a wish stand in for its successor, which errs towards more members.
    fn merge_closest(&mut self) {
        let pairs = self.wishes.array_windows().enumerate();
        let Some((index, _)) = pairs.min_by_key(|(_, [old, new])| new.at - old.at) else { return };
        let higher = self.wishes.remove(index);
        if let Some(successor) = self.wishes.get_mut(index) {
            successor.size = higher.size;
        }
    }
}
