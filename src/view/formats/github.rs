//! Writes a probe's findings as workflow commands, which GitHub Actions shows as annotations on the
//! lines of a pull request.

use crate::{
    board::{account::Line, ids::one_line},
    ops::probe::Probed,
    view::{
        Page,
        findings::{self, short_diff},
    },
};

pub(super) fn annotate(page: &mut Page, probed: &Probed) {
    for survivor in &probed.survivors {
        let (file, line) = (property(&survivor.file), survivor.line.max(1));
        let title = property(&format!("survived {} ({})", survivor.id, survivor.kind));
        let lines = [findings::sentence(survivor)].into_iter().chain(short_diff(survivor));
        let lines = lines.map(|line| one_line(&line.trim_end().replace('\t', "    ")));
        let message = data(&Vec::from_iter(lines).join("\n"));
        page.line(format!("::error title={title},file={file},line={line}::{message}"));
    }
    for Line { file, line, through, deleted, why, .. } in findings::unexamined(&probed.evidence) {
        let (first, last) = if deleted { (1, 1) } else { (line, through.unwrap_or(line)) };
        let (file, message) = (property(&file), data(&format!("Not examined: {why}")));
        page.line(format!(
            "::error title=unexamined,file={file},line={first},endLine={last}::{message}"
        ));
    }
    page.line(format!("::notice title=git artel probe::{}", data(&probed.evidence.tally())));
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
