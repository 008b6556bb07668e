//! Sets up logging to stderr. By default only warnings are printed; `-v` or `ARTEL_LOG` adds a
//! trace of each step.

use std::fmt;
use tracing::{Event, Subscriber, level_filters::LevelFilter};
use tracing_subscriber::{
    fmt::{FmtContext, FormatEvent, FormatFields, format::Writer, time::uptime},
    registry::LookupSpan,
};

pub(super) fn start(verbose: bool) {
    let asked = std::env::var("ARTEL_LOG").ok().and_then(|level| level.parse().ok());
    let level = if verbose { LevelFilter::DEBUG } else { asked.unwrap_or(LevelFilter::WARN) };
    let output = tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr);
    match level > LevelFilter::WARN {
        true => output.with_timer(uptime()).init(),
        false => output.event_format(PlainWarning).init(),
    }
}

/// A line like those of errors and hints, with no time and no module's name.
struct PlainWarning;

impl<S, N> FormatEvent<S, N> for PlainWarning
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut line: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        write!(line, "warning: ")?;
        context.format_fields(line.by_ref(), event)?;
        writeln!(line)
    }
}
