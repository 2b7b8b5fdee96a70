//! Scaling, pausing and taking tidegate's hands off a group.

use axum::{
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};

use super::{
    failure::Result,
    group::{self, Setback},
    params::Params,
    visitor::{GroupName, Posted, Visitor},
    widgets::{Tone, group_path, way},
};
use crate::{
    app::{App, Write},
    domain::{
        access::{Grant, Permission},
        adjustment::AdjustmentType,
        decision::{Answer, Outcome},
        field::Field,
        group::{Group, GroupDraft},
        id::Precondition,
        keyword::Keyword,
        limits::Direction,
        name::Name,
        request::AdjustDraft,
        size::Size,
    },
    http::{Context, Problem},
};

pub async fn scale(
    State(context): State<Context>,
    visitor: Visitor,
    GroupName(name): GroupName,
    Posted { form, .. }: Posted,
) -> Result<Response> {
    visitor.grant.may_on(Permission::Operate, &name)?;
    let (status, tone, message) = match adjust(&context.app, &visitor.grant, &name, &form).await {
        Ok(Answer { decision, activity: Some(id) }) if decision.outcome() == Outcome::Applied => {
            let next = Params::default().with("decided", &id).link(&group_path(&name));
            return Ok(Redirect::to(&next).into_response());
        }
        Ok(Answer { decision, .. }) => {
            (StatusCode::OK, Tone::Warn, format!("Not scaled: {}", decision.message))
        }
        Err(problem) if problem.is_callers_fault() => {
            (problem.status(), Tone::Bad, format!("Not scaled: {}", problem.detail()))
        }
        Err(problem) => return Err(problem.into()),
    };
    let setback = Setback { tone, message, form };
    let page =
        group::page(&context.app, &visitor, &name, &Params::default(), Some(setback)).await?;
    Ok((status, page).into_response())
}

async fn adjust(app: &App, caller: &Grant, name: &Name, form: &Params) -> Result<Answer, Problem> {
    let draft = AdjustDraft {
        adjustment_type: Field::Given(AdjustmentType::Exact),
        scaling_adjustment: Field::Given(form.required::<Size>("size")?.into()),
        honor_cooldown: Field::Given(form.text("ignore_cooldown").is_none()),
        ..AdjustDraft::default()
    };
    Ok(app.adjust(caller, name, draft, None).await?)
}

/// A form names one direction and what it should become, so a stale page undoes nobody's pause
/// of the other, and a double click does no harm.
pub async fn pause(
    State(context): State<Context>,
    Visitor { grant, .. }: Visitor,
    GroupName(name): GroupName,
    Posted { form, .. }: Posted,
) -> Result<Redirect> {
    let direction: Direction = form.required("direction")?;
    let group = context.app.group(&grant, &name).await?.group;
    let others = group.spec.paused.iter().copied().filter(|other| *other != direction);
    let paused = others.chain(form.required::<bool>("paused")?.then_some(direction)).collect();
    let draft = GroupDraft { paused: Field::Given(paused), ..GroupDraft::default() };
    let write = Write::Patch(name.clone(), Precondition::OneOf(vec![group.version()]));
    context.app.write_group(&grant, &write, draft).await?;
    Ok(Redirect::to(&group_path(&name)))
}

pub async fn hands_off(
    State(context): State<Context>,
    Visitor { grant, .. }: Visitor,
    GroupName(name): GroupName,
    Posted { form, .. }: Posted,
) -> Result<Redirect> {
    let mut draft = GroupDraft::default();
    draft.provisioning.hands_off = Field::Given(form.required("hands_off")?);
    let write = Write::Patch(name.clone(), Precondition::default());
    context.app.write_group(&grant, &write, draft).await?;
    Ok(Redirect::to(&group_path(&name)))
}

/// `typed` is what a form that did not go through held.
pub fn card(visitor: &Visitor, group: &Group, typed: Option<&Params>) -> Markup {
    let path = group_path(&group.name);
    let size = typed.and_then(|form| form.text("size"));
    let size = size.map_or_else(|| group.state.desired.to_string(), str::to_owned);
    html! {
        section.card #controls {
            h2 { "Controls" }
            @if visitor.grant.may_on(Permission::Operate, &group.name).is_ok() {
                form.stack method="post" action={ (path) "/scale" } {
                    (visitor.cookie.proof_field())
                    div.row {
                        label for="size" { "Scale to" }
                        input #size name="size" type="number" min="0" required value=(size);
                        button.primary { "Scale" }
                    }
                    label.check {
                        input #ignore-cooldown type="checkbox" name="ignore_cooldown"
                            checked[typed.is_some_and(|form| form.text("ignore_cooldown").is_some())];
                        "Skip the cooldown"
                    }
                }
                div.row.split #pauses data-live {
                    @for direction in Direction::ALL {
                        @let paused = group.spec.paused.contains(direction);
                        form method="post" action={ (path) "/pause" } {
                            (visitor.cookie.proof_field())
                            input type="hidden" name="direction" value=(direction);
                            input type="hidden" name="paused" value=(!paused);
                            // The id differs, so that focus is not kept on a button that has
                            // come to mean the opposite.
                            @let verb = if paused { "Resume" } else { "Pause" };
                            button.primary[paused] id={ (verb.to_lowercase()) "-" (way(*direction)) } {
                                (verb) " " (way(*direction))
                            }
                        }
                    }
                }
                p.small.quiet { "A pause holds policies and schedules only." }
                @if group.has_driver() {
                    @let off = group.spec.provisioning.hands_off;
                    form.stack #hands data-live method="post" action={ (path) "/hands-off" } {
                        (visitor.cookie.proof_field())
                        input type="hidden" name="hands_off" value=(!off);
                        @if off {
                            button.primary #hands-on { "Manage its members again" }
                        } @else {
                            button #hands-off { "Hands off its members" }
                        }
                    }
                }
            } @else {
                p.quiet { "Your token can only look. An operator's can scale and pause." }
            }
        }
    }
}
