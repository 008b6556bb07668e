//! Reads and checks the file in which the owner writes down a discussion's decision.

use super::{
    candidate::{self, mentioned},
    faults::Faults,
    form,
    headings::Field,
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
