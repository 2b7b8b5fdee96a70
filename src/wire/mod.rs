//! The JSON shapes that the server and its clients share.
//!
//! What comes in is read leniently into the domain's drafts, by a [`Shape`] that also gives its
//! OpenAPI schema. What goes out is plain structs.

mod alarm;
pub mod aws;
mod decision;
mod group;
mod list;
mod manifest;
mod member;
mod metric;
mod policy;
mod problem;
mod scalars;
mod schedule;
mod shape;
mod token;
mod webhook;

pub use self::{
    alarm::{Alarm, AlarmInput, AlarmPatch, AlarmStateInput, Transition},
    decision::{Activity, AdjustInput, Decision, Decisions, ExecuteInput, HeldAlarm},
    group::{
        CooldownUntil, Group, GroupInput, GroupPatch, GroupState, LastAdjustment, Repair, Trouble,
        Warning,
    },
    list::List,
    manifest::{
        Applied, ApplyInput, Change, ChangeAction, Definition, FieldChange, Resize, Review,
    },
    member::{Member, MemberPatch},
    metric::{DatapointsInput, Metric, Periods, PushResult},
    policy::{Policy, PolicyInput, PolicyPatch, PolicyRule},
    problem::{FieldError, Problem},
    schedule::{EffectiveLimits, Schedule, ScheduleInput, SchedulePatch},
    shape::{Input, Params, Shape, read},
    token::{Token, TokenInput},
    webhook::{Webhook, WebhookInput},
};
