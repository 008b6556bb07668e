//! The verb `man` generates the man pages from the same definition as the help. A test checks that
//! the pages in `man/` are current.

use super::{
    call::Call,
    help::{self, Definition, Example, Group},
    verb::Verb,
};
use crate::view::{Page, Render, Reply};
use anyhow::{Context, Result};
use clap::Command;
use clap_mangen::roff::{Roff, bold, roman};
use serde::Serialize;
use std::{fs, path::PathBuf};
use strum::VariantArray;

/// Every page, by file name.
pub fn pages(definition: &Definition) -> Result<Vec<(String, Vec<u8>)>> {
    let mut program = definition.parser.clone().disable_help_subcommand(true);
    program.build();
    let mut pages = vec![main_page(definition, &program)?];
    add_verb_pages(definition, &program, &[], &mut pages)?;
    Ok(pages)
}

fn generator(command: Command) -> clap_mangen::Man {
    clap_mangen::Man::new(command).source("git-artel").manual("Git Artel Manual")
}

fn main_page(definition: &Definition, program: &Command) -> Result<(String, Vec<u8>)> {
    let (page, mut text, mut roff) = (generator(program.clone()), Vec::new(), Roff::new());
    page.render_title(&mut text)?;
    page.render_name_section(&mut text)?;
    page.render_synopsis_section(&mut text)?;
    page.render_description_section(&mut text)?;
    page.render_options_section(&mut text)?;
    roff.control("SH", ["COMMANDS"]).text([roman(help::FIRST_STEPS)]);
    for &group in Group::VARIANTS {
        roff.control("SS", [group.heading()]);
        for (verb, _) in definition.verbs(group) {
            let name = bold(format!("git-artel-{}", verb.get_name()));
            roff.control("TP", []).text([name, roman("(1)")]).text([roman(help::summary(verb))]);
        }
    }
    roff.control("SH", ["EXIT STATUS"]);
    for (code, meaning) in help::EXIT_CODES {
        roff.control("TP", []).text([bold(code)]).text([roman(meaning)]);
    }
    roff.to_writer(&mut text)?;
    page.render_version_section(&mut text)?;
    Ok((page.get_filename(), text))
}

/// Adds a page for each verb under `parent`, which `path` names, and for each of their sub-verbs.
fn add_verb_pages(
    definition: &Definition,
    parent: &Command,
    path: &[&str],
    pages: &mut Vec<(String, Vec<u8>)>,
) -> Result<()> {
    for verb in parent.get_subcommands().filter(|verb| !verb.is_hide_set()) {
        let path = [path, &[verb.get_name()]].concat();
        let page = generator(verb.clone());
        let (mut text, mut roff) = (Vec::new(), Roff::new());
        page.render(&mut text)?;
        if let Some(notes) = definition.notes(&path) {
            preformatted(roff.control("SH", ["NOTES"]), &notes.to_string());
        }
        roff.control("SH", ["EXAMPLES"]);
        for (purpose, line) in definition.examples(&path) {
            roff.control("PP", []).text([roman(format!("{purpose}:"))]).control("RS", ["4"]);
            preformatted(&mut roff, line).control("RE", []);
        }
        roff.to_writer(&mut text)?;
        pages.push((page.get_filename(), text));
        add_verb_pages(definition, verb, &path, pages)?;
    }
    Ok(())
}

fn preformatted<'a>(roff: &'a mut Roff, text: &str) -> &'a mut Roff {
    let lines = text.lines();
    lines.fold(roff.control("nf", []), |roff, line| roff.text([roman(line)])).control("fi", [])
}

/// Write the man pages, which `git artel --help` needs
#[derive(Debug, clap::Args)]
pub struct Man {
    /// The folder to write them to
    #[arg(value_name = "DIR", required_unless_present = "install")]
    folder: Option<PathBuf>,
    /// Write them where man finds them: share/man/man1, beside the folder of this program
    #[arg(long, conflicts_with = "folder")]
    install: bool,
}

#[derive(Serialize)]
struct Written {
    folder: PathBuf,
    pages: usize,
}

impl Render for Written {
    fn render(&self, page: &mut Page) {
        page.line(format!("wrote {} pages to {}", self.pages, self.folder.display()));
    }
}

impl Verb for Man {
    const GROUP: Group = Group::Tooling;
    const EXAMPLES: &[Example] = &[
        ("Make `git artel --help` work", "git artel man --install"),
        ("Write the pages to a folder, for a package", "git artel man dist/man1"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        let folder = match &self.folder {
            Some(folder) => call.dir.join(folder),
            None => std::env::current_exe()?
                .ancestors()
                .nth(2)
                .context("this program is not in a bin folder")?
                .join("share/man/man1"),
        };
        let pages = pages(&(call.definition)())?;
        let write = || {
            fs::create_dir_all(&folder)?;
            pages.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
        };
        write().with_context(|| format!("cannot write to {}", folder.display()))?;
        Ok(Written { folder, pages: pages.len() }.into())
    }
}
