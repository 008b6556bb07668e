//! Tells the JSON formats apart, and cuts a file into records that know their place in it.

use super::{
    beads, github,
    reading::{Reading, invalid, unknown_kind},
    record::Record,
    taskmaster,
};
use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, value::RawValue};

/// Reads a text that starts as JSON does. `None` means that it is a plan.
pub(super) fn read(text: &str, tag: Option<&str>, now: Timestamp) -> Result<Option<Reading>> {
    let records = match serde_json::from_str::<Value>(text) {
        Ok(whole) if taskmaster::is_its_file(&whole) => {
            return taskmaster::read(whole, tag).map(Some);
        }
        Ok(whole) if whole.get("tasks").is_some() => return Ok(None),
        Ok(Value::Array(all)) if all.is_empty() || all.iter().any(is_record) => list(text)?,
        Ok(whole) if is_record(&whole) => vec![(1, text)],
        Ok(_) => return Err(unknown_kind("JSON")),
        // YAML takes more than JSON does, such as a comma at the end of a list.
        Err(_) if text.trim_start_matches(['{', ' ', '\n']).starts_with("\"tasks\"") => {
            return Ok(None);
        }
        Err(error) => {
            let is_filled = |line: &str| !line.is_empty() && !line.starts_with(['#', '/']);
            let lines =
                Vec::from_iter((1..).zip(text.lines()).filter(|(_, it)| is_filled(it.trim())));
            // A file with a record on each line does not start with a lone bracket.
            if lines
                .first()
                .is_some_and(|(_, it)| it.trim() == "{" || it.trim_start().starts_with('['))
            {
                return Err(malformed(1, &error));
            }
            lines
        }
    };
    let is_one_line = records.len() > 1 && records[0].0 == records[1].0;
    let record = |(nth, (line, text)): (usize, (usize, &str))| {
        let mut record: Record =
            serde_json::from_str(text).map_err(|error| malformed(line, &error))?;
        record.place =
            if is_one_line { format!("line {line}, record {nth}") } else { format!("line {line}") };
        Ok(record)
    };
    let records = (1..).zip(records).map(record).collect::<Result<Vec<Record>>>()?;
    if !records.is_empty()
        && records
            .iter()
            .all(|it| it.key().is_none() && it.title.is_none() && it.record_type.is_none())
    {
        return Err(unknown_kind("JSON"));
    }
    match records.iter().any(|record| record.number.is_some() || record.url.is_some()) {
        true => github::read(&records).map(Some),
        false => beads::read(&records, now).map(Some),
    }
}

fn is_record(value: &Value) -> bool {
    ["title", "number", "_type"].iter().any(|key| value.get(key).is_some())
}

/// The items of a list, each with the number of the line that it starts on.
fn list(text: &str) -> Result<Vec<(usize, &str)>> {
    let records: Vec<&RawValue> = serde_json::from_str(text)?;
    let (mut line, mut counted) = (1, 0);
    let locate = |record: &'_ RawValue| {
        let start = record.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..start].matches('\n').count();
        counted = start;
        (line, &text[start..start + record.get().len()])
    };
    Ok(records.into_iter().map(locate).collect())
}

/// The error for bad JSON. `first` is the line of the file on which the parsed text began.
fn malformed(first: usize, error: &serde_json::Error) -> anyhow::Error {
    let text = error.to_string();
    let what = text.rsplit_once(" at line ").map_or(text.as_str(), |(what, _)| what);
    invalid(
        &format!("line {}, column {}", first + error.line().saturating_sub(1), error.column()),
        format!("not a JSON record of a task ({what})"),
    )
}
