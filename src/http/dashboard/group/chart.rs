//! Desired and ready capacity over time, and under it the metrics on the same time axis.

use std::ops::Range;

use maud::{Markup, html};

use super::{PageContext, forecasts, frame::Frame, plots};
use crate::{
    domain::{
        Time,
        value::{seconds::Seconds, size::Size},
        views::{
            resources::PolicyView,
            timeline::{Level, Timeline},
        },
    },
    http::dashboard::{
        failure::Result,
        widgets::{percent, tab},
    },
};

const HOUR: Seconds = Seconds::new(3600);
const SPANS: [&str; 6] = ["2m", "15m", "1h", "6h", "24h", "7d"];

pub async fn card(context: &PageContext<'_>, policies: &[PolicyView]) -> Result<Markup> {
    let span = context.params.optional::<Seconds>("span")?.unwrap_or(HOUR);
    let timeline = context.app.timeline(context.caller, context.name(), span).await?;
    let plots = plots::figures(context, policies, &timeline.during).await?;
    let forecasts = forecasts::figures(context, policies, span).await?;
    let has_ready = !timeline.ready.is_empty();
    let cools = !(timeline.scale_out_held.is_empty() && timeline.scale_in_held.is_empty());
    Ok(html! {
        section.card #capacity data-live {
            div.heading {
                h2 { "Capacity" }
                nav.tabs aria-label="Time span" {
                    @for text in SPANS {
                        (tab(&context.link(&context.params.with("span", text), "capacity"), text.parse() == Ok(span), text))
                    }
                }
            }
            (draw(&timeline, context.view.group.limits().max()))
            p.legend {
                span.key.desired { "Desired" }
                @if has_ready { span.key.ready { "Ready" } }
                @if cools {
                    span.key.out-held { "Scale-out cooling" }
                    span.key.in-held { "Scale-in cooling" }
                    span { "Group cooldowns, drawn with today's lengths." }
                }
                span { "Times are UTC." }
                @if timeline.cut_short {
                    span { "Only the newest " (Timeline::MOST_CHANGES) " changes are drawn." }
                }
            }
            (plots) (forecasts)
        }
    })
}

/// A stepped line, broken where nothing was known.
fn steps(frame: &Frame<'_>, levels: &[Level]) -> String {
    let mut pen = None;
    let stroke = |Level { during, size }: &Level| {
        let command = if pen.replace(during.end) == Some(during.start) { 'L' } else { 'M' };
        let (from, to, y) = (frame.x(during.start), frame.x(during.end), frame.y(size.get()));
        format!("{command}{from:.4} {y:.4}H{to:.4}")
    };
    levels.iter().map(stroke).collect()
}

/// One shape, so that no seam shows between neighbours.
fn bars<'a>(frame: &Frame<'_>, bars: impl Iterator<Item = (&'a Range<Time>, f64)>) -> String {
    let bar = |(during, y): (&Range<Time>, f64)| {
        format!("M{:.4} 1V{y:.4}H{:.4}V1Z", frame.x(during.start), frame.x(during.end))
    };
    bars.map(bar).collect()
}

fn draw(timeline: &Timeline, max: Size) -> Markup {
    let sizes = |levels: &[Level]| levels.iter().map(|level| level.size.get()).collect::<Vec<_>>();
    let (desired, ready) = (sizes(&timeline.desired), sizes(&timeline.ready));
    let (least, most) = (desired.iter().min().unwrap_or(&0), desired.iter().max().unwrap_or(&0));
    let peak = ready.into_iter().fold(*most, u32::max);
    // A limit far above the data would flatten it.
    let max = Some(max.get()).filter(|max| *max <= 2 * peak);
    let highest = peak.max(max.unwrap_or(0)) + 1;
    let frame = Frame::new(&timeline.during, [highest.into()], 5, 1.0);
    let shade = |spans: &[Range<Time>]| bars(&frame, spans.iter().map(|span| (span, 0.0)));
    let ready = timeline.ready.iter().map(|level| (&level.during, frame.y(level.size.get())));
    let paths = html! {
        path.in-held d=(shade(&timeline.scale_in_held)) {}
        path.out-held d=(shade(&timeline.scale_out_held)) {}
        path.ready-area d=(bars(&frame, ready)) {}
        path.line.ready d=(steps(&frame, &timeline.ready)) {}
        path.line.desired d=(steps(&frame, &timeline.desired)) {}
    };
    html! {
        svg.chart role="img" aria-label={ "Desired capacity was between " (least) " and " (most) } {
            (frame.axes())
            (Frame::canvas(&paths))
            @if let Some(max) = max {
                @let y = percent(frame.y(max));
                line.limit x2="100%" y1=(y) y2=(y) {}
                text.halo x="6" y=(y) dy="-5" { "maximum now: " (max) }
            }
        }
    }
}
