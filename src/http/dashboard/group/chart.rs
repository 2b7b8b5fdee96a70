//! Desired and ready capacity over time.
//!
//! Lines are drawn in a box that stretches. Text is placed by percentages outside that box, so it
//! keeps its size on any screen.

use std::ops::Range;

use maud::{Markup, html};

use super::PageContext;
use crate::{
    domain::{
        Time,
        value::{seconds::Seconds, size::Size},
        views::timeline::{Level, Timeline},
    },
    http::dashboard::{
        failure::Result,
        widgets::{percent, tab},
    },
};

const HOUR: Seconds = Seconds::new(3600);
const SPANS: [&str; 4] = ["1h", "6h", "24h", "7d"];

pub async fn card(context: &PageContext<'_>) -> Result<Markup> {
    let span = context.params.optional::<Seconds>("span")?.unwrap_or(HOUR);
    let timeline = context.app.timeline(context.caller, context.name(), span).await?;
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
        }
    })
}

struct Frame<'a> {
    during: &'a Range<Time>,
    top: u32,
}

impl Frame<'_> {
    fn x(&self, time: Time) -> f64 {
        let since_start = |time: Time| (time - self.during.start).as_seconds_f64();
        since_start(time) / since_start(self.during.end).max(1e-6)
    }

    fn y(&self, size: u32) -> f64 {
        1.0 - f64::from(size) / f64::from(self.top)
    }

    /// A stepped line, broken where nothing was known.
    fn line(&self, levels: &[Level]) -> String {
        let mut pen = None;
        let stroke = |Level { during, size }: &Level| {
            let command = if pen.replace(during.end) == Some(during.start) { 'L' } else { 'M' };
            let (from, to, y) = (self.x(during.start), self.x(during.end), self.y(size.get()));
            format!("{command}{from:.4} {y:.4}H{to:.4}")
        };
        levels.iter().map(stroke).collect()
    }

    /// One shape, so that no seam shows between neighbours.
    fn bars<'a>(&self, bars: impl Iterator<Item = (&'a Range<Time>, f64)>) -> String {
        let bar = |(during, y): (&Range<Time>, f64)| {
            format!("M{:.4} 1V{y:.4}H{:.4}V1Z", self.x(during.start), self.x(during.end))
        };
        bars.map(bar).collect()
    }

    /// Round times, at most seven of them, with their labels.
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        const DAY: i64 = 86_400;
        let (start, end) = (self.during.start.timestamp(), self.during.end.timestamp());
        let gaps = [10, 60, 300, 600, 1800, 3600, 4 * 3600, 12 * 3600, DAY];
        let gap = gaps.into_iter().find(|gap| end - start <= 7 * gap).unwrap_or(5 * DAY);
        let format = match gap {
            ..60 => "%H:%M:%S",
            DAY.. => "%b %-d",
            _ => "%H:%M",
        };
        let times =
            (start / gap + 1..=end / gap).filter_map(move |n| Time::from_timestamp(n * gap, 0));
        times.map(move |time| (self.x(time), time.format(format).to_string()))
    }
}

/// A round gap between grid lines, such that at most five reach `highest`.
fn grid_gap(highest: u32) -> u32 {
    let mut gaps = (0..7).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u32.pow(power)));
    gaps.find(|gap| highest <= 5 * gap).unwrap_or(highest)
}

fn draw(timeline: &Timeline, max: Size) -> Markup {
    let sizes = |levels: &[Level]| levels.iter().map(|level| level.size.get()).collect::<Vec<_>>();
    let (desired, ready) = (sizes(&timeline.desired), sizes(&timeline.ready));
    let (least, most) = (desired.iter().min().unwrap_or(&0), desired.iter().max().unwrap_or(&0));
    let peak = ready.into_iter().fold(*most, u32::max);
    // A limit far above the data would flatten it.
    let max = Some(max.get()).filter(|max| *max <= 2 * peak);
    let highest = peak.max(max.unwrap_or(0)) + 1;
    let gap = grid_gap(highest);
    let frame = Frame { during: &timeline.during, top: highest.next_multiple_of(gap) };
    let shade = |spans: &[Range<Time>]| frame.bars(spans.iter().map(|span| (span, 0.0)));
    let ready = timeline.ready.iter().map(|level| (&level.during, frame.y(level.size.get())));
    html! {
        svg.chart role="img" aria-label={ "Desired capacity was between " (least) " and " (most) } {
            @for size in (0..=frame.top / gap).map(|line| line * gap) {
                @let y = percent(frame.y(size));
                line.grid x2="100%" y1=(y) y2=(y) {}
                text.end x="-8" y=(y) dy="4" { (size) }
            }
            @for (x, label) in frame.ticks() { text.middle x=(percent(x)) y="100%" dy="18" { (label) } }
            svg viewBox="0 0 1 1" preserveAspectRatio="none" {
                path.in-held d=(shade(&timeline.scale_in_held)) {}
                path.out-held d=(shade(&timeline.scale_out_held)) {}
                path.ready-area d=(frame.bars(ready)) {}
                path.line.ready d=(frame.line(&timeline.ready)) {}
                path.line.desired d=(frame.line(&timeline.desired)) {}
            }
            @if let Some(max) = max {
                @let y = percent(frame.y(max));
                line.limit x2="100%" y1=(y) y2=(y) {}
                text x="6" y=(y) dy="-5" { "maximum now: " (max) }
            }
        }
    }
}
