//! Writes a probe as the JSON report of mutation-testing-elements, the viewer that Stryker uses.
//! Unlike the other formats, it includes the breaks that were caught.

use crate::{
    board::evidence::{Outcome, Row, Trial},
    mutation::region::Region,
    ops::probe::Probed,
};
use serde_json::{Value, json};
use std::{collections::BTreeMap, path::Path};

pub(super) fn report(probed: &Probed, regions: &[Region]) -> Value {
    let mut by_file: BTreeMap<&str, (&str, Vec<Value>)> = BTreeMap::new();
    for ((trial, row), region) in probed.trials.iter().zip(&probed.evidence.breaks).zip(regions) {
        let (_, mutants) = by_file.entry(&trial.file).or_insert((&region.source, Vec::new()));
        mutants.push(mutant(trial, row, region));
    }
    let file = |(path, (source, mutants))| {
        (path, json!({"language": language(path), "source": source, "mutants": mutants}))
    };
    json!({
        "schemaVersion": "2",
        // One survivor fails a probe.
        "thresholds": {"high": 100, "low": 100},
        "framework": {"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")},
        "files": BTreeMap::from_iter(by_file.into_iter().map(file)),
    })
}

fn mutant(trial: &Trial, row: &Row, region: &Region) -> Value {
    let status = match trial.outcome {
        Outcome::Caught => "Killed",
        Outcome::Survived if row.waived => "Ignored",
        Outcome::Survived => "Survived",
        Outcome::Unviable => "CompileError",
        Outcome::Timeout => "Timeout",
    };
    let mut mutant = json!({
        "id": trial.id,
        "mutatorName": trial.kind,
        "description": trial.what,
        "location": {"start": region.start(), "end": region.end()},
        "status": status,
    });
    if let Some(replacement) = &region.replacement {
        mutant["replacement"] = json!(replacement);
    }
    if let Some(run) = &trial.run {
        mutant["duration"] = json!(run.millis);
        mutant["statusReason"] = json!(match &run.failing[..] {
            [] => run.summary.clone(),
            failing => format!("failing: {}", failing.join(", ")),
        });
    }
    mutant
}

/// The file's extension serves as its language, since the viewer highlights by extension too.
fn language(path: &str) -> &str {
    Path::new(path).extension().and_then(|ending| ending.to_str()).unwrap_or("text")
}
