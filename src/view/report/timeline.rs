//! Renders the timeline of the report's web page. Each session has a lane, and two more lanes show
//! the merges and the time lost.

use super::phrases::{self, clock, length, local};
use crate::{
    board::{ids::one_line, span::Span},
    night::{Activity, Stretch},
    ops::report::Report,
};
use jiff::{Timestamp, tz::TimeZone};
use maud::{Markup, html};
use strum::VariantArray;

const MOST_LABELS: i64 = 10;
/// The minutes between two labels of the axis.
const STEPS: [i64; 10] = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360];
/// A shorter stall would be too narrow to see.
const SHORTEST_STALL: Span = Span(std::time::Duration::from_secs(30));
const DAY: i64 = 24 * 60;

struct Axis {
    since: i64,
    seconds: i64,
}

impl Axis {
    fn percent(&self, at: Timestamp) -> f64 {
        (at.as_second() - self.since) as f64 * 100.0 / self.seconds as f64
    }

    fn point(&self, at: Timestamp) -> String {
        format!("left:{:.3}%", self.percent(at))
    }

    fn range(&self, from: Timestamp, to: Timestamp) -> String {
        format!("{};width:{:.3}%", self.point(from), self.percent(to) - self.percent(from))
    }

    /// The ticks of the axis, at round local times, with their labels.
    fn marks(&self, since: Timestamp) -> Vec<(Timestamp, String)> {
        let least = self.seconds / 60 / MOST_LABELS + 1;
        let step = STEPS.into_iter().find(|step| *step >= least).unwrap_or((least / DAY + 1) * DAY);
        let format = if step >= DAY { "%-d %b" } else { "%H:%M" };
        let offset = i64::from(TimeZone::system().to_offset(since).seconds());
        let first = self.since + (-self.since - offset).rem_euclid(step * 60);
        (first..=self.since + self.seconds)
            .step_by(step as usize * 60)
            .filter_map(|second| Timestamp::from_second(second).ok())
            .map(|at| (at, local(at, format)))
            .collect()
    }
}

fn when(from: Timestamp, to: Timestamp) -> String {
    format!("{} to {} ({})", clock(from), clock(to), length(Span::between(from, to)))
}

pub fn timeline(report: &Report) -> Markup {
    let since = report.since.as_second();
    let axis = Axis { since, seconds: (report.until.as_second() - since).max(1) };
    let marks = axis.marks(report.since);
    let stalls = report.account.stalls.iter();
    let stalls = stalls.filter(|it| Span::between(it.from, it.to) >= SHORTEST_STALL);
    let bar = |stretch: &Stretch| {
        let card = stretch.task.and_then(|id| report.cards.get(&id));
        let task = card.map(|card| format!(", task {}: {}", card.id, one_line(&card.title)));
        let (activity, when) = (stretch.activity, when(stretch.from, stretch.to));
        html! {
            a class=(activity) style=(axis.range(stretch.from, stretch.to))
                href=[card.map(|card| format!("#task-{}", card.id))]
                title={ (activity) ", " (when) (task.unwrap_or_default()) } {
                @if let (Activity::Work, Some(card)) = (activity, card) {
                    span { (card.id) i { " " (one_line(&card.title)) } }
                }
            }
        }
    };
    html! {
        div.timeline {
            div {}
            div.axis { @for (at, label) in &marks { time style=(axis.point(*at)) { (label) } } }
            @for lane in &report.account.lanes {
                div.who { (lane.session) small { (lane.role) } }
                div.lane { @for stretch in &lane.stretches { (bar(stretch)) } }
            }
            div.who.quiet { "landed" }
            div.lane.thin { @for it in &report.events.landed {
                a.landing style=(axis.point(it.at)) href={ "#task-" (it.task) }
                    title={ (clock(it.at)) ", task " (it.task) ": " (one_line(&it.title)) } {}
            } }
            div.who.quiet { "lost" }
            div.lane.thin { @for it in stalls {
                a.stall style=(axis.range(it.from, it.to))
                    title={ (when(it.from, it.to)) ": " (phrases::cause(it.cause)) } {}
            } }
        }
        ul.legend { @for activity in Activity::VARIANTS { li { span class=(activity) {} (activity) } } }
    }
}
