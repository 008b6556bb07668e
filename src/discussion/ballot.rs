//! Writes the brief (the instructions) for an agent that is launched only to vote on a question,
//! and parses its answer into a ballot.

use super::{
    faults::Faults,
    form,
    headings::Field,
    markdown::fenced,
    words::{excerpt, fold},
};
use crate::{
    board::card::Card,
    ring::question::{Asked, Ballot},
};
use anyhow::Result;

const TEMPLATE: &str = include_str!("briefs/ballot.template.md");

/// The voter's brief. It leaves out the asker and the default, either of which would sway the vote.
pub fn brief(asked: &Asked, task: Option<&Card>) -> String {
    let task = task.map_or(String::new(), |card| {
        format!(
            "\n# The task that it concerns\n\n{}",
            fenced(&format!("{}\n\n{}", card.title, card.body))
        )
    });
    format!(
        "{}\n# The question\n\n{}\n# The options\n\n{}{task}\n# Your answer\n\n{}",
        include_str!("briefs/vote.md"),
        fenced(&asked.text),
        form::bullets(&asked.options),
        fenced(TEMPLATE),
    )
}

pub fn read(text: &str, asked: &Asked) -> Result<Ballot> {
    let sections = form::sections(text, &[Field::Choice, Field::Reasons]);
    let mut faults = Faults::default();
    let choice = form::required(&sections, Field::Choice, None, &mut faults);
    let reason = form::joined(&form::required(&sections, Field::Reasons, None, &mut faults));
    let option = choice.first().and_then(|line| {
        let mut alike = asked.options.iter().filter(|option| fold(option) == fold(&line.text));
        let loosely = alike.next().filter(|_| alike.next().is_none()).cloned();
        let option = asked.option(&line.text).ok().or(loosely);
        if option.is_none() {
            faults.form(
                line.number,
                format!("{} is not an option; copy one exactly", excerpt(&line.text)),
            );
        }
        option
    });
    faults.finish("ballot", TEMPLATE)?;
    Ok(Ballot { option: option.unwrap_or_default(), reason })
}
