//! The JSON shapes that the server and its clients share.
//!
//! What comes in is read leniently into the domain's drafts, by a [`Shape`] that also gives its
//! OpenAPI schema. What goes out is plain structs.

mod decision;
mod group;
mod list;
mod member;
mod policy;
mod problem;
mod scalars;
mod schedule;
mod shape;
mod token;
mod webhook;

pub use self::{
    decision::{Activity, AdjustInput, Decision, Decisions, ExecuteInput, HeldAlarm},
    group::{Group, GroupInput, GroupPatch, GroupState, LastAdjustment, Warning},
    list::List,
    member::{Member, MemberPatch},
    policy::{Policy, PolicyInput, PolicyPatch},
    problem::{FieldError, Problem},
    schedule::{EffectiveLimits, Schedule, ScheduleInput, SchedulePatch},
    shape::{Input, Params, Shape, read},
    token::{Token, TokenInput},
    webhook::{Webhook, WebhookInput},
};
