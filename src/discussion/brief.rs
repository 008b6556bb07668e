//! Writes a participant's brief, the only text that it may read: the rules, the spec, the inputs of
//! its step, and a template for the answer.
//!
//! A brief draws only on phases that have closed, and never says who wrote a file.

use super::{
    audit, candidate, clustering,
    form::bullets,
    markdown::fenced,
    places::Ticket,
    report,
    spec::Clause,
    state::{Discussion, Phase, ROUNDS},
};
use crate::board::refusal::Refusal;
use anyhow::Result;

pub fn of(ticket: &Ticket) -> Result<String> {
    let discussion = &ticket.discussion;
    let angle = ticket.angle.as_ref().map(|angle| discussion.angle(angle)).transpose()?;
    let (job, inputs, template) = match (discussion.phase, angle) {
        (_, Some(angle)) => {
            let mut job = include_str!("briefs/audit.md").replace("{angle}", angle.name.as_str());
            job += match (&discussion.subject, discussion.code()) {
                (None, _) => include_str!("briefs/audit-options.md"),
                (_, Some(_)) => include_str!("briefs/audit-code.md"),
                _ => "",
            };
            let checklist = bullets(&angle.lines);
            let inputs = format!(
                "# Your checklist\n\nEvery line of it forbids.\n\n{checklist}\n{}",
                options(discussion)
            );
            (job, inputs, audit::template(discussion, angle))
        }
        (Phase::Propose, _) => {
            (include_str!("briefs/propose.md").into(), String::new(), candidate::TEMPLATE.into())
        }
        (Phase::Cluster, _) => (
            include_str!("briefs/cluster.md").into(),
            options(discussion),
            clustering::TEMPLATE.into(),
        ),
        _ => {
            let left = (ROUNDS - discussion.round()).to_string();
            let inputs = format!(
                "{}# What the audits found\n\n{}\n",
                options(discussion),
                report::findings(discussion, 1)
            );
            let answer = match discussion.code() {
                Some(_) => "<commit the fixes; here, say in a few lines what changed>",
                None => "<the whole design, with the fixes made, and nothing else>",
            };
            (include_str!("briefs/revise.md").replace("{left}", &left), inputs, answer.into())
        }
    };
    let project_rules = discussion
        .rules
        .as_ref()
        .map_or(String::new(), |rules| format!("\nThis project adds:\n\n{}", fenced(rules)));
    Ok(format!(
        "{job}\n{}{project_rules}\n# The spec\n{}\n{inputs}# Your answer\n\n{}\n{}",
        include_str!("briefs/rules.md"),
        spec(&discussion.spec.lines),
        include_str!("briefs/answer.md"),
        fenced(&template),
    ))
}

/// The same brief for a second process, with the first answer and all that was wrong with it.
pub fn retry(brief: &str, answer: &str, refusal: &Refusal) -> String {
    format!(
        "{brief}\n# A first answer was refused\n\n{}\n{}\nMend these faults and change nothing else. \
         Reply with the whole answer again. There is no third try.\n",
        fenced(answer),
        fenced(&refusal.message),
    )
}

fn spec(lines: &[Clause]) -> String {
    let line = |line: &Clause| {
        format!("{}{}: {}", line.id, if line.forbids { " (forbids)" } else { "" }, line.text)
    };
    let parts = lines.chunk_by(|a, b| a.part == b.part);
    parts
        .map(|part| format!("\n## {}\n\n{}", part[0].part, bullets(part.iter().map(line))))
        .collect()
}

fn options(discussion: &Discussion) -> String {
    if let Some(subject) = &discussion.subject {
        return format!("# Under review: candidate-1\n\n{}\n", subject.markdown());
    }
    let mut text = "# The candidates\n\n".to_owned();
    for (document, number) in discussion.candidates.iter().zip(1..) {
        text += &format!("## {}\n\n{}\n", candidate::name(number), document.says.markdown());
    }
    if !discussion.groups().is_empty() {
        text += "# The groups\n\n";
    }
    for group in discussion.groups() {
        let members =
            Vec::from_iter(group.candidates.iter().copied().map(candidate::name)).join(", ");
        text += &format!("## {} ({members})\n\n{}\n", group.name(), bullets(&group.notes));
    }
    text
}
