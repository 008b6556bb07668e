//! The decision: the owner's alone, and never for a hard-blocked candidate.

use super::{
    candidate::{self, mentioned},
    clustering::resolve,
    faults::Faults,
    form,
    headings::Field,
    state::{Discussion, Paper, Phase},
};
use crate::{
    board::{
        Board,
        crew::Actor,
        ids::{Name, listed},
    },
    refuse,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};

pub const TEMPLATE: &str = include_str!("briefs/decision.template.md");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub chosen: usize,
    pub decision: String,
    pub why: Vec<String>,
    pub must_not_break: Vec<String>,
    pub revisit_when: String,
    /// The hard blocks that the owner chose to live with.
    pub accepted_risks: Vec<String>,
}

impl Decision {
    pub fn read(text: &str, chosen: usize, accepted_risks: Vec<String>) -> Result<Decision> {
        let fields = [Field::Decision, Field::Why, Field::MustNotBreak, Field::RevisitWhen];
        let (mut sections, mut faults) = (form::sections(text, &fields), Faults::default());
        // "# Decision: CSV import" above the real heading is a title.
        if sections.get(2).is_some_and(|section| section.field == Some(Field::Decision))
            && sections[1].field == Some(Field::Decision)
        {
            sections.remove(1);
        }
        let [what, why, kept, revisit] =
            fields.map(|field| form::required(&sections, field, None, &mut faults));
        let decision = form::joined(&what);
        let named = mentioned(&decision);
        if let Some(other) = named.first().filter(|_| !named.contains(&chosen)) {
            let (other, chosen) = (candidate::name(*other), candidate::name(chosen));
            faults.form(
                what[0].number,
                format!("this speaks of {other}, and --choose names {chosen}"),
            );
        }
        faults.finish("decision", TEMPLATE)?;
        Ok(Decision {
            chosen,
            decision,
            why: form::texts(why),
            must_not_break: form::texts(kept),
            revisit_when: form::texts(revisit).join("; "),
            accepted_risks,
        })
    }
}

impl Board {
    pub fn decide(
        &mut self,
        actor: Actor,
        slug: &Name,
        text: &str,
        choice: Option<&str>,
        accepts_risk: bool,
    ) -> Result<Discussion> {
        let name = actor.name;
        if !name.is_owner() {
            refuse!(
                Refused,
                "only the owner may decide, not {name}",
                "it waits in the owner's queue and blocks no one; go on with other work"
            );
        }
        let mut discussion = self.discussion(slug)?;
        let (phase, next) = (discussion.phase, discussion.next_command());
        match phase {
            Phase::Decide | Phase::Revise => {}
            Phase::Decided => {
                refuse!(Refused, "{slug} is decided", "see it: git artel discuss show {slug}")
            }
            Phase::Respec => {
                let why = discussion.dead_end();
                refuse!(Refused, "nothing can be chosen in {slug}: {why}", "run: {next}")
            }
            _ => refuse!(
                Refused,
                "{slug} is at \"{phase}\", and the audits come first",
                "it waits for: {next}"
            ),
        }
        let chosen = discussion.chosen(choice)?;
        let risks: Vec<String> =
            discussion.blocks(chosen).iter().map(ToString::to_string).collect();
        let (option, blocks) = (candidate::name(chosen), risks.join("; "));
        match discussion.subject {
            _ if risks.is_empty() => {}
            None => refuse!(
                Refused,
                "{option} is hard-blocked, and cannot be chosen ({blocks})",
                "choose another; or, if the line is wrong: git artel discuss respec {slug} FILE"
            ),
            Some(_) if !accepts_risk => refuse!(
                Refused,
                "{option} is hard-blocked ({blocks})",
                "to take it as it is, with the risk on the record, add --accept-risk"
            ),
            Some(_) => {}
        }
        let says = Decision::read(text, chosen, risks)?;
        self.log("decide", None, format!("{slug}: {option}: {}", says.decision));
        discussion.decision = Some(Paper { by: name.clone(), text: text.into(), says });
        self.enter(actor, &mut discussion, Phase::Decided)?;
        self.save_discussion(&discussion);
        Ok(discussion)
    }
}

impl Discussion {
    /// A candidate's name or number, or the name of a group that holds just one.
    fn chosen(&self, choice: Option<&str>) -> Result<usize> {
        let (options, text) = (1..=self.options(), choice.unwrap_or_default());
        let numbers = text
            .trim()
            .parse()
            .map(|number| vec![number])
            .ok()
            .or_else(|| resolve(text, self.groups()));
        match numbers.as_deref() {
            Some([number]) if options.contains(number) => Ok(*number),
            None if self.subject.is_some() => Ok(1),
            _ => {
                let options = listed(options.map(candidate::name));
                refuse!(Usage, "--choose must name exactly one candidate", "give one of {options}")
            }
        }
    }
}
