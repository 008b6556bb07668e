//! `Reply` is what every verb returns: a result or an error that can be printed as text or as JSON,
//! with its exit code. A result becomes a reply by implementing `Render`.

use super::page::{Page, Printed, safe_json};
use crate::{
    board::{
        refusal::{Kind, Refusal},
        span::Span,
    },
    store::remote::Age,
};
use serde::Serialize;
use serde_json::{Map, Value, json};
use std::time::Duration;

/// How a result reads as text, and whether it makes the command fail.
pub trait Render: Serialize {
    fn render(&self, page: &mut Page);

    /// The error to print after the result, if the command fails although it has a result. A
    /// verdict with survivors is an example.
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
pub struct Reply {
    body: Box<dyn Body>,
    age: Option<Age>,
}

impl Reply {
    /// Output that has been printed already in both formats, as a job's result has.
    pub fn recorded(text: Printed, json: Printed) -> Reply {
        Reply { body: Box::new(Recorded { text, json }), age: None }
    }

    /// The same bytes in either format.
    pub fn fixed(printed: Printed) -> Reply {
        Reply::recorded(printed.clone(), printed)
    }

    /// Adds how old this clone's copy of a shared board is: on stderr, or as the JSON field
    /// `remote`.
    pub fn with_age(self, age: Age) -> Reply {
        Reply { age: Some(age), ..self }
    }

    pub fn print(&self, format: Format) -> Printed {
        match format {
            Format::Text => {
                let mut printed = self.body.text();
                printed.err.extend(self.age.iter().map(|age| age_notice(age).printed(0).err));
                printed
            }
            Format::Json => self.body.json(self.age.as_ref()).unwrap_or_else(|error| {
                Reply { age: self.age.clone(), ..Reply::error(error.into()) }.print(format)
            }),
        }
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
        Reply { body: Box::new(result), age: None }
    }
}

/// What a `Reply` holds. `Render` itself cannot be a trait object, because `Serialize` cannot.
trait Body {
    fn text(&self) -> Printed;
    fn json(&self, remote: Option<&Age>) -> serde_json::Result<Printed>;
}

impl<T: Render> Body for T {
    fn text(&self) -> Printed {
        let mut page = Page::default();
        self.render(&mut page);
        if let Some(refusal) = self.refusal() {
            page.error(&refusal.message);
            page.hint(&refusal.hint);
        }
        page.printed(self.exit_code())
    }

    fn json(&self, remote: Option<&Age>) -> serde_json::Result<Printed> {
        #[derive(Serialize)]
        struct Envelope<'a, T> {
            #[serde(flatten)]
            result: &'a T,
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<Refusal>,
            #[serde(skip_serializing_if = "Option::is_none")]
            remote: Option<&'a Age>,
        }

        let out = match (self.refusal(), remote) {
            (None, None) => json_line(self)?,
            (error, remote) => json_line(&Envelope { result: self, error, remote })?,
        };
        Ok(Printed { out, err: String::new(), code: self.exit_code() })
    }
}

struct Recorded {
    text: Printed,
    json: Printed,
}

impl Body for Recorded {
    fn text(&self) -> Printed {
        self.text.clone()
    }

    /// The age given here replaces any that was recorded with the result.
    fn json(&self, remote: Option<&Age>) -> serde_json::Result<Printed> {
        let mut printed = self.json.clone();
        if let Some(age) = remote {
            let mut fields: Map<String, Value> = serde_json::from_str(&printed.out)?;
            fields.insert("remote".into(), json!(age));
            printed.out = json_line(&fields)?;
        }
        Ok(printed)
    }
}

fn json_line(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(safe_json(serde_json::to_string(value)?) + "\n")
}

/// The refusal for a result in which a check failed, which exits 6.
pub(super) fn failed(message: String, hint: &str) -> Option<Refusal> {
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

fn age_notice(Age { name, age, trouble }: &Age) -> Page {
    let mut page = Page::default();
    let when = age.map_or("some time".into(), |age| Span(Duration::from_secs(age)).to_string());
    match trouble {
        None => page.hint(format!("as of {when} ago on {name}; for the newest: git artel sync")),
        Some(trouble) => page.warn(format!(
            "as of {when} ago on {name}, and what sessions write here is queued: {trouble}"
        )),
    }
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    fn aged(reply: Reply, seconds: u64) -> Reply {
        reply.with_age(Age { name: "origin".into(), age: Some(seconds), trouble: None })
    }

    #[test]
    fn the_age_of_a_shared_board_is_one_field_beside_the_result_even_if_a_job_recorded_it() {
        let expected = |age| {
            let error = r#""error":{"kind":"held","message":"taken","hint":"wait"}"#;
            format!(
                "{{{error},\"remote\":{{\"name\":\"origin\",\"age\":{age},\"trouble\":null}}}}\n"
            )
        };
        let first = aged(Reply::error(Kind::Held.because("taken", "wait")), 5);
        assert_eq!(first.print(Format::Json).out, expected(5));
        assert!(first.print(Format::Text).err.contains("hint: wait\nhint: as of 5s ago on origin"));

        let recorded = Reply::recorded(first.print(Format::Text), first.print(Format::Json));
        let Printed { out, code, .. } = aged(recorded, 9).print(Format::Json);
        let parsed = |text: &str| serde_json::from_str::<Value>(text).unwrap();
        assert_eq!(parsed(&out), parsed(&expected(9)));
        assert_eq!((out.matches("remote").count(), code), (1, 4));
    }
}
