//! Writes a probe's findings as SARIF 2.1.0, which code scanning services and editors read.

use crate::{
    board::{
        account::Line,
        evidence::{BreakKind, Trial},
    },
    ops::probe::Probed,
    view::findings,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const UNEXAMINED: &str = "unexamined";
const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(super) fn log(probed: &Probed) -> Value {
    let kinds: BTreeSet<BreakKind> = probed.survivors.iter().map(|it| it.kind).collect();
    let unexamined = findings::unexamined(&probed.evidence);
    let text = "No break of these lines came to a result";
    let unexamined_rule =
        unexamined.first().map(|_| json!({"id": UNEXAMINED, "shortDescription": {"text": text}}));
    json!({
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(kinds.into_iter().map(rule).chain(unexamined_rule)),
            }},
            "invocations": [{"executionSuccessful": probed.inconclusive.is_none()}],
            "results": Vec::from_iter(probed.survivors.iter().map(result).chain(unexamined.iter().map(unexamined_result))),
            "properties": {"base": probed.base, "commit": probed.commit, "tally": probed.evidence.tally()},
        }],
    })
}

fn rule(kind: BreakKind) -> Value {
    let text = match kind {
        BreakKind::Executor | BreakKind::Observer => "No test notices a supplied break",
        BreakKind::Revert => "No test notices when the whole change is undone",
        BreakKind::Hunk => "No test notices when these lines are undone",
        BreakKind::Mutant => "No test notices a small fault in this line",
        BreakKind::WeakenedTest => "A test was weakened, skipped or removed",
        BreakKind::Runner => "The way that the tests are run has changed",
    };
    json!({"id": kind, "shortDescription": {"text": text}})
}

fn result(survivor: &Trial) -> Value {
    json!({
        "ruleId": survivor.kind,
        "level": "error",
        "message": {"text": plain(&findings::sentence(survivor))},
        "locations": locations(&survivor.file, survivor.line),
        "partialFingerprints": {"breakId/v1": survivor.id},
        "properties": {"patch": survivor.patch},
    })
}

fn unexamined_result(lines: &Line) -> Value {
    json!({
        "ruleId": UNEXAMINED,
        "level": "error",
        "message": {"text": plain(&format!("Not examined: {}", lines.why))},
        "locations": locations(&lines.file, if lines.deleted { 1 } else { lines.line }),
        "partialFingerprints": {"breakId/v1": lines.findings.first()},
    })
}

fn locations(file: &str, line: u32) -> Value {
    json!([{"physicalLocation": {
        "artifactLocation": {
            "uri": utf8_percent_encode(file, NOT_IN_A_PATH).to_string(),
            "uriBaseId": "%SRCROOT%",
        },
        "region": {"startLine": line.max(1)},
    }}])
}

/// Escapes braces and brackets, which in a SARIF message mark placeholders and links.
fn plain(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}").replace('[', r"\[").replace(']', r"\]")
}
