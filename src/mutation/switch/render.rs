//! Generates the text of a file with its breaks (deliberate faults) behind the switch. It records
//! where each generated line comes from, so that compiler errors can be traced to breaks.

use super::variant::{File, Variant};
use std::{cmp::Reverse, ops::Range};

/// Where a generated line comes from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    /// The original file, near this byte.
    Source(usize),
    Copy(&'a Variant),
    Helper,
}

pub(super) struct Rendered<'a> {
    file: &'a File,
    pub text: String,
    /// One for each line.
    pub origins: Vec<Origin<'a>>,
    /// How much of the source has been written.
    done: usize,
}

pub(super) fn render(file: &File) -> Rendered<'_> {
    let mut out = Rendered { file, text: String::new(), origins: vec![Origin::Source(0)], done: 0 };
    if file.variants.is_empty() {
        out.source_up_to(file.source.len());
        return out;
    }
    let mut variants = Vec::from_iter(&file.variants);
    variants.sort_by_key(|it| (it.site.range.start, Reverse(it.site.range.end)));
    let sites = Vec::from_iter(variants.chunk_by(|a, b| a.site.range == b.site.range));
    let table = &file.recipe.table;
    out.source_up_to(file.header_end);
    out.push(&table.header, Origin::Helper);
    // A stack of the sites that are still open, each with the part of its template that follows the
    // original code.
    let mut open: Vec<(&[&Variant], String)> = Vec::new();
    for (number, &variants) in sites.iter().enumerate() {
        let start = variants[0].site.range.start;
        while let Some((variants, rest)) = open.pop_if(|(it, _)| it[0].site.range.end <= start) {
            out.close(variants, &rest);
        }
        let template = site_template(file, number, variants);
        let (before, rest) = template.split_once("{original}").unwrap_or_default();
        out.source_up_to(start);
        out.with_copies(before, variants);
        open.push((variants, rest.into()));
    }
    open.iter().rev().for_each(|(variants, rest)| out.close(variants, rest));
    out.source_up_to(file.source.len());
    let values = [("{file}", file.number.to_string()), ("{sites}", sites.len().to_string())];
    out.push(&filled(&table.helper, &values), Origin::Helper);
    out
}

impl<'a> Rendered<'a> {
    /// The lines that begin in `text` get this origin.
    fn push(&mut self, text: &str, origin: Origin<'a>) {
        self.text += text;
        self.origins.extend(text.matches('\n').map(|_| origin));
    }

    fn source_up_to(&mut self, end: usize) {
        for line in self.file.source[self.done..end].split_inclusive('\n') {
            self.done += line.len();
            self.push(line, Origin::Source(self.done));
        }
    }

    fn close(&mut self, variants: &[&'a Variant], rest: &str) {
        self.source_up_to(variants[0].site.range.end);
        self.with_copies(rest, variants);
    }

    /// Each copy has its lines to itself, so that a line's number says which break is at fault.
    fn with_copies(&mut self, template: &str, variants: &[&'a Variant]) {
        let here = Origin::Source(self.done);
        let Some((before, after)) = template.split_once("{copies}") else {
            return self.push(template, here);
        };
        self.push(before, here);
        for variant in variants {
            self.push(&format!("\n{}", copy(self.file, variant)), Origin::Copy(variant));
        }
        self.push(&format!("\n{after}"), here);
    }
}

fn site_template(file: &File, number: usize, variants: &[&Variant]) -> String {
    let (table, Variant { site, marker, .. }) = (&file.recipe.table, variants[0]);
    let numbers = Vec::from_iter(variants.iter().map(|variant| variant.index.to_string()));
    let values = [
        ("{chosen}", table.chosen.clone()),
        ("{outwards}", table.outwards.repeat(site.depth)),
        ("{file}", file.number.to_string()),
        ("{site}", number.to_string()),
        ("{marker}", marker.to_string()),
        ("{numbers}", numbers.join(" | ")),
    ];
    filled(&table.form(site.shape).site, &values)
}

fn copy(file: &File, Variant { index, site, splice, .. }: &Variant) -> String {
    let (table, Range { start, end }) = (&file.recipe.table, site.range.clone());
    let (before, after) =
        (&file.source[start..splice.range.start], &file.source[splice.range.end..end]);
    let parameters = site.parameters.iter().map(|name| table.parameter.replace("{name}", name));
    let values = [
        ("{file}", file.number.to_string()),
        ("{number}", index.to_string()),
        ("{parameters}", parameters.collect()),
        ("{result}", site.result.clone()),
        // Filled in last, since the code may itself contain something that looks like a
        // placeholder.
        ("{code}", [before, &splice.text, after].concat()),
    ];
    filled(&table.form(site.shape).copy, &values)
}

fn filled(template: &str, values: &[(&str, String)]) -> String {
    values.iter().fold(template.into(), |text, (name, value)| text.replace(name, value))
}
