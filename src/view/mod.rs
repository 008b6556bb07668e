//! Text and JSON: two renderings of each operation's typed result.

mod agents;
mod crew;
mod demo;
mod discussion;
mod experiment;
mod findings;
pub mod formats;
mod gate;
mod import;
mod judgement;
mod page;
pub mod progress;
mod readiness;
pub mod report;
mod ring;
mod settings;
mod signers;
mod sync;
mod tasks;
mod up;
pub mod watch;

pub use page::{Page, Printed};

use crate::board::refusal::{Kind, Refusal};
use serde::Serialize;

/// How a result reads as text, and whether it makes the command fail.
pub trait Render: Serialize {
    fn render(&self, page: &mut Page);

    /// A result can be worth printing and still be a "no", as survivors are.
    fn refusal(&self) -> Option<Refusal> {
        None
    }

    fn exit_code(&self) -> u8 {
        self.refusal().map_or(0, |refusal| refusal.kind as u8)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

/// Any result, ready to be printed in either format.
pub struct Reply(Box<dyn Fn(Format) -> Printed>);

impl Reply {
    pub fn new(print: impl Fn(Format) -> Printed + 'static) -> Reply {
        Reply(Box::new(print))
    }

    /// The same bytes in either format.
    pub fn fixed(printed: Printed) -> Reply {
        Reply::new(move |_| printed.clone())
    }

    pub fn print(&self, format: Format) -> Printed {
        self.0(format)
    }

    pub fn of(result: anyhow::Result<impl Into<Reply>>) -> Reply {
        result.map_or_else(Reply::error, Into::into)
    }

    /// The one place where an error becomes a message and an exit code.
    pub fn error(error: anyhow::Error) -> Reply {
        Failure(Refusal::of(&error)).into()
    }
}

impl<T: Render + 'static> From<T> for Reply {
    fn from(result: T) -> Reply {
        Reply::new(move |format| print(&result, format))
    }
}

fn print(result: &impl Render, format: Format) -> Printed {
    #[derive(Serialize)]
    struct Refused<'a, T> {
        #[serde(flatten)]
        result: &'a T,
        error: &'a Refusal,
    }

    let (mut page, refusal) = (Page::default(), result.refusal());
    if format == Format::Json {
        let json = refusal.as_ref().map_or_else(
            || serde_json::to_string(result),
            |error| serde_json::to_string(&Refused { result, error }),
        );
        return match json {
            Ok(json) => Printed {
                out: page::safe_json(json) + "\n",
                err: String::new(),
                code: result.exit_code(),
            },
            Err(error) => Reply::error(error.into()).print(format),
        };
    }
    result.render(&mut page);
    if let Some(refusal) = refusal {
        page.error(&refusal.message);
        page.hint(&refusal.hint);
    }
    page.printed(result.exit_code())
}

/// The "no" of a result in which a check failed.
fn failed(message: String, hint: &str) -> Option<Refusal> {
    Some(Refusal { kind: Kind::Failed, message, hint: hint.into() })
}

struct Failure(Refusal);

impl Serialize for Failure {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit()
    }
}

impl Render for Failure {
    fn render(&self, _: &mut Page) {}

    fn refusal(&self) -> Option<Refusal> {
        Some(self.0.clone())
    }
}

/// An error as text, for a front end that has no other format.
impl From<anyhow::Error> for Printed {
    fn from(error: anyhow::Error) -> Printed {
        Reply::error(error).print(Format::Text)
    }
}
