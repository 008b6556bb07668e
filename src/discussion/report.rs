//! Renders a discussion as Markdown: the files of `discuss export`, and the text that `add --from`
//! puts into a task.

use super::{
    candidate,
    form::bullets,
    headings::Field,
    markdown::unwrapped,
    state::{Discussion, Phase},
};
use crate::refuse;
use anyhow::Result;

/// What each angle found on one candidate.
pub(super) fn findings(discussion: &Discussion, number: usize) -> String {
    let language = discussion.spec.language();
    let texts = language.texts();
    let (blocks, mut parts) = (discussion.blocks(number), Vec::new());
    for (angle, finding) in discussion.findings(number) {
        let blocks = blocks.iter().filter(|block| block.angle == angle.name);
        let blocks: Vec<String> =
            blocks.map(|block| format!("{}: {}", block.line, block.text)).collect();
        let cited = super::cite::ids(&finding.reasons.join(" "));
        let checklist = angle.lines.iter().filter(|line| cited.contains(&line.id));
        let checklist: Vec<String> = checklist.map(ToString::to_string).collect();
        let lists = [
            (Field::HardBlock.name_in(language), &blocks),
            (Field::Reasons.name_in(language), &finding.reasons),
            (texts.lines_cited, &checklist),
            (Field::Fixes.name_in(language), &finding.fixes),
            (Field::MissingFacts.name_in(language), &finding.missing_facts),
        ];
        let lists = lists.iter().filter(|(_, list)| !list.is_empty());
        let lists: String =
            lists.map(|(name, list)| format!("\n{name}:\n{}", bullets(*list))).collect();
        parts.push(format!("## {}: {} {}\n{lists}", angle.name, finding.score, texts.out_of_ten));
    }
    parts.join("\n")
}

/// Each file by its name. Nothing that is still sealed is among them.
pub fn files(discussion: &Discussion) -> Vec<(String, String)> {
    let mut files = vec![("spec.md".to_owned(), discussion.spec.text.clone())];
    for (document, number) in discussion.candidates.iter().zip(1..) {
        files.push((candidate::name(number) + ".md", unwrapped(&document.text)));
    }
    if let Some(subject) = &discussion.subject {
        let text = if subject.code.is_some() {
            subject.markdown(discussion.spec.language())
        } else {
            subject.text.clone()
        };
        files.push((candidate::name(1) + ".md", text));
    }
    if let Some(clustering) = &discussion.clustering {
        files.push(("clustered-options.md".into(), unwrapped(&clustering.text)));
    }
    for angle in &discussion.angles {
        let audits = discussion.rounds.iter().filter_map(|round| round.get(&angle.name)).zip(1..);
        let audits: Vec<String> = audits
            .map(|(audit, round)| match discussion.subject {
                Some(_) => format!("Round {round}\n\n{}", unwrapped(&audit.text)),
                None => unwrapped(&audit.text),
            })
            .collect();
        if !audits.is_empty() {
            files.push((format!("audit-{}.md", angle.name), audits.join("\n---\n\n")));
        }
    }
    if let Some(document) = &discussion.decision {
        let mut text = format!(
            "Chosen: {}\n\n{}",
            candidate::name(document.says.chosen),
            unwrapped(&document.text)
        );
        if !document.says.accepted_risks.is_empty() {
            text += &format!("\n## Accepted risks\n\n{}", bullets(&document.says.accepted_risks));
        }
        files.push(("decision.md".into(), text));
    }
    files.insert(0, ("discussion.md".into(), overview(discussion, &files)));
    files
}

fn overview(discussion: &Discussion, files: &[(String, String)]) -> String {
    let mut text = format!("# Discussion: {}\n\n", discussion.slug);
    text += &match discussion.decision.as_ref().map(|document| &document.says) {
        Some(says) => format!(
            "Decided for {}: {}\n\nRevisit when: {}\n",
            candidate::name(says.chosen),
            says.decision,
            says.revisit_when
        ),
        None if discussion.phase == Phase::Closed => {
            format!("Closed: {}\n", discussion.why_closed())
        }
        None if discussion.phase == Phase::Respec => format!("Stuck: {}.\n", discussion.dead_end()),
        None => format!("Not decided; the next step is `{}`.\n", discussion.phase),
    };
    if !discussion.findings(1).is_empty() {
        let names: String =
            discussion.angles.iter().map(|angle| format!(" {} |", angle.name)).collect();
        text += &format!("\n| Option |{names}\n|---|{}\n", "---|".repeat(discussion.angles.len()));
        for number in 1..=discussion.options() {
            text += &format!("| {} |", candidate::name(number));
            for (_, finding) in discussion.findings(number) {
                text += &format!(" {} |", finding.cell());
            }
            text.push('\n');
        }
    }
    text += "\n## Files\n\n";
    text += &bullets(files.iter().map(|(name, _)| format!("[{name}]({name})")));
    let checklists = discussion
        .angles
        .iter()
        .map(|angle| (format!("the {} checklist", angle.name), &angle.lines));
    for (name, lines) in [("the spec".into(), &discussion.spec.lines)].into_iter().chain(checklists)
    {
        text += &format!("\n## The lines of {name}\n\n");
        text += &bullets(lines);
    }
    if let Some(rules) = &discussion.rules {
        text += &format!("\n## The project's rules\n\n{rules}");
    }
    text
}

/// What `add --from` puts in a task's body.
pub fn carried_over(discussion: &Discussion) -> Result<String> {
    let slug = &discussion.slug;
    let Some(says) = discussion.decision.as_ref().map(|document| &document.says) else {
        let next = discussion.next_command();
        refuse!(
            Refused,
            "{slug} is not decided, so it has nothing to carry over",
            "it waits for: {next}"
        );
    };
    let design = match (&discussion.subject, discussion.candidates.get(says.chosen - 1)) {
        (Some(subject), _) if subject.code.is_some() => subject.title() + "\n",
        (Some(subject), _) => subject.text.trim_end().to_owned() + "\n",
        (None, chosen) => chosen
            .map(|document| document.says.markdown(discussion.spec.language()))
            .unwrap_or_default(),
    };
    let findings = discussion.findings(says.chosen);
    let fixes = findings.iter().flat_map(|(_, finding)| &finding.fixes);
    let lists = [
        ("Must not break", bullets(&says.must_not_break)),
        ("Fixes that the audits named", bullets(fixes)),
        ("Accepted risks", bullets(&says.accepted_risks)),
    ];
    let lists = lists.iter().filter(|(_, list)| !list.is_empty());
    let lists: String = lists.map(|(name, list)| format!("\n{name}:\n{list}")).collect();
    Ok(format!(
        "From discussion {slug}: {}\n\nThe chosen design:\n{design}{lists}\nAll of it: git artel discuss export {slug} DIR\n",
        says.decision
    ))
}
