//! Writes a participant's brief, the only text that it may read: the rules, the spec, the inputs of
//! its step, and a template for the answer.
//!
//! A brief draws only on phases that have closed, and never says who wrote a file.

use super::{
    audit, candidate,
    form::bullets,
    language::Language,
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
    let language = discussion.spec.language();
    let (texts, options) = (language.texts(), options(discussion, language));
    let (job, inputs, template) = match (discussion.phase, angle) {
        (_, Some(angle)) => {
            let mut job = texts.audit.replace("{angle}", angle.name.as_str());
            job += match (&discussion.subject, discussion.code()) {
                (None, _) => texts.audit_options,
                (_, Some(_)) => texts.audit_code,
                _ => "",
            };
            let inputs = format!("# {}\n\n{}\n{options}", texts.checklist, bullets(&angle.lines));
            (job, inputs, audit::template(discussion, angle))
        }
        (Phase::Propose, _) => {
            (texts.propose.into(), String::new(), texts.candidate_template.into())
        }
        (Phase::Cluster, _) => (texts.cluster.into(), options, texts.clustering_template.into()),
        _ => {
            let left = (ROUNDS - discussion.round()).to_string();
            let findings = report::findings(discussion, 1);
            let inputs = format!("{options}# {}\n\n{findings}\n", texts.findings);
            let answer = match discussion.code() {
                Some(_) => texts.revised_code,
                None => texts.revised_design,
            };
            (texts.revise.replace("{left}", &left), inputs, answer.into())
        }
    };
    let added = |rules: &String| format!("\n{}:\n\n{}", texts.project_adds, fenced(rules));
    let project_rules = discussion.rules.as_ref().map(added).unwrap_or_default();
    Ok(format!(
        "{job}\n{}{project_rules}\n# {}\n{}\n{inputs}# {}\n\n{}\n{}",
        texts.rules,
        texts.spec,
        spec(&discussion.spec.lines, language),
        texts.your_answer,
        texts.answer,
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

fn spec(lines: &[Clause], language: Language) -> String {
    let texts = language.texts();
    let line = |line: &Clause| {
        let mark = if line.forbids { format!(" ({})", texts.forbids) } else { String::new() };
        format!("{}{mark}: {}", line.id, line.text)
    };
    let parts = lines.chunk_by(|a, b| a.part == b.part);
    parts
        .map(|part| {
            format!("\n## {}\n\n{}", part[0].part_in(language), bullets(part.iter().map(line)))
        })
        .collect()
}

fn options(discussion: &Discussion, language: Language) -> String {
    let texts = language.texts();
    if let Some(subject) = &discussion.subject {
        return format!(
            "# {}: candidate-1\n\n{}\n",
            texts.under_review,
            subject.markdown(language)
        );
    }
    let mut text = format!("# {}\n\n", texts.candidates);
    for (document, number) in discussion.candidates.iter().zip(1..) {
        text +=
            &format!("## {}\n\n{}\n", candidate::name(number), document.says.markdown(language));
    }
    if !discussion.groups().is_empty() {
        text += &format!("# {}\n\n", texts.groups);
    }
    for group in discussion.groups() {
        let members =
            Vec::from_iter(group.candidates.iter().copied().map(candidate::name)).join(", ");
        text += &format!("## {} ({members})\n\n{}\n", group.name(), bullets(&group.notes));
    }
    text
}
