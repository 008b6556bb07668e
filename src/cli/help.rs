//! The parts of the help that clap does not write: the verbs in groups, and their examples.
//! `git artel -h` is a one-screen overview, and `git artel help` describes every verb. None of this
//! is built for a command line that parses.

use clap::{
    Command,
    builder::{StyledStr, Styles},
};
use strum::VariantArray;

/// The width of the lists of verbs. It is fixed, so the overview is as long on any wide terminal.
const COLUMNS: usize = 80;

pub const FIRST_STEPS: &str = "\
New here? Run `git artel demo`. An agent needs only `git artel join`, and then
`git artel next --wait` in a loop.";

const MORE_HELP: [(&str, &str); 2] = [
    ("git artel help COMMAND", "A command's options, with examples"),
    ("git artel help", "All commands, the global options and the exit codes"),
];

pub const EXIT_CODES: [(&str, &str); 9] = [
    ("0", "Done"),
    ("1", "The environment failed"),
    ("2", "Bad usage or input"),
    ("3", "Nothing to do"),
    ("4", "Someone else holds it"),
    ("5", "Refused by a rule"),
    ("6", "A check failed or a break survived"),
    ("7", "The remote is unreachable"),
    ("8", "Still running"),
];

/// Who needs a verb, in the order of the help. It only sorts the help: the board's rules decide
/// who may run what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Group {
    Newcomer,
    Owner,
    Session,
    Coordinator,
    Executor,
    Observer,
    Reader,
    Tooling,
}

impl Group {
    pub fn heading(self) -> &'static str {
        match self {
            Group::Newcomer => "To try it out, with no board",
            Group::Owner => "For the owner (you), to set up and run a crew",
            Group::Session => "For every session (one agent of the crew)",
            Group::Coordinator => "For the coordinator, who plans and merges",
            Group::Executor => "For executors, who write the code and its tests",
            Group::Observer => "For observers, who verify that work",
            Group::Reader => "For anyone, to read the board",
            Group::Tooling => "For git hooks, CI, agent clients and your shell",
        }
    }
}

/// How much `git artel -h` says of a verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// A line with its summary, for the few verbs that a newcomer begins with.
    Summary,
    NameOnly,
}

/// What an example does, and its command line as it is typed in a shell.
pub type Example = (&'static str, &'static str);

/// What a verb declares for the help.
pub struct Entry {
    /// The verb's name, capitalised as in `verbs.rs`.
    pub name: &'static str,
    pub group: Group,
    pub listing: Listing,
    pub examples: &'static [Example],
    pub notes: fn() -> Option<String>,
}

/// The whole command line: clap's parser, and what each verb declares for the help.
pub struct Definition {
    pub parser: Command,
    pub entries: &'static [Entry],
}

impl Definition {
    /// The verbs of a group that are not hidden.
    pub fn verbs(&self, group: Group) -> impl Iterator<Item = (&Command, &Entry)> {
        let entries = self.entries.iter().filter(move |entry| entry.group == group);
        entries.filter_map(|entry| {
            let verb = self.parser.find_subcommand(entry.name.to_ascii_lowercase())?;
            (!verb.is_hide_set()).then_some((verb, entry))
        })
    }

    /// The examples of a verb such as `["claim"]`, or of a sub-verb such as `["hooks", "status"]`.
    pub fn examples(&self, path: &[&str]) -> Vec<Example> {
        let runs_it = |(_, line): &Example| {
            line.split_whitespace().skip(2).take(path.len()).eq(path.iter().copied())
        };
        let examples = self.entry(path).map_or(&[][..], |entry| entry.examples);
        examples.iter().copied().filter(runs_it).collect()
    }

    /// The notes of a verb. A sub-verb has none.
    pub fn notes(&self, path: &[&str]) -> Option<StyledStr> {
        let entry = self.entry(path).filter(|_| path.len() == 1)?;
        (entry.notes)().map(Into::into)
    }

    fn entry(&self, path: &[&str]) -> Option<&Entry> {
        let verb = path.first()?;
        self.entries.iter().find(|entry| entry.name.eq_ignore_ascii_case(verb))
    }

    /// The parser, with the groups and the examples added to the help that it prints.
    pub fn with_help(&self) -> Command {
        self.with_examples(self.parser.clone(), &[])
            .help_template("{about}\n\n{usage-heading} {usage}{after-help}")
            .after_help(self.overview())
            .after_long_help(self.full_list())
    }

    fn with_examples(&self, mut command: Command, path: &[&str]) -> Command {
        let examples = self.examples(path);
        if !examples.is_empty() {
            let notes = self.notes(path).map(|notes| format!("{}\n", notes.ansi()));
            let mut text = notes.unwrap_or_default() + &heading("Examples");
            for (purpose, line) in examples {
                text += &format!("  # {purpose}\n  {}\n", line.replace('\n', "\n  "));
            }
            command = command.after_help(text);
        }
        command.mut_subcommands(|verb| {
            let name = verb.get_name().to_owned();
            self.with_examples(verb, &[path, &[&name]].concat())
        })
    }

    fn overview(&self) -> String {
        let is_summarised = |entry: &Entry| entry.listing == Listing::Summary;
        let width = longest(self.entries.iter().filter(|it| is_summarised(it)).map(|it| it.name));
        let mut text = String::new();
        for &group in Group::VARIANTS {
            let (summarised, rest): (Vec<_>, Vec<_>) =
                self.verbs(group).partition(|(_, entry)| is_summarised(entry));
            text += &heading(group.heading());
            text.extend(summarised.iter().map(|(verb, _)| summary_row(verb, width)));
            let names = Vec::from_iter(rest.iter().map(|(verb, _)| verb.get_name())).join(", ");
            if summarised.is_empty() {
                text += &wrapped("  ", 2, &names);
            } else if !rest.is_empty() {
                text += &wrapped(&format!("  {:width$}  ", "also:"), width + 4, &names);
            }
            text.push('\n');
        }
        format!("{text}{FIRST_STEPS}\n{}", table(&MORE_HELP))
    }

    fn full_list(&self) -> String {
        let width = longest(self.entries.iter().map(|entry| entry.name));
        let mut text = String::new();
        for &group in Group::VARIANTS {
            text += &heading(group.heading());
            text.extend(self.verbs(group).map(|(verb, _)| summary_row(verb, width)));
            text.push('\n');
        }
        let options = self.parser.clone().help_template("{options}").render_help();
        text += &format!("{}{}\n", heading("Options"), options.ansi());
        text += &format!("{}{}\n", heading("Exit codes"), table(&EXIT_CODES));
        format!("{text}{FIRST_STEPS}\n{}", table(&MORE_HELP[..1]))
    }
}

/// The first line of a verb's help.
pub fn summary(verb: &Command) -> String {
    verb.get_about().map(ToString::to_string).unwrap_or_default()
}

fn longest<'a>(names: impl Iterator<Item = &'a str>) -> usize {
    names.map(str::len).max().unwrap_or(0)
}

/// A heading in clap's style, which clap strips where colour is not wanted.
pub fn heading(text: &str) -> String {
    let style = *Styles::default().get_header();
    format!("{style}{text}:{style:#}\n")
}

fn summary_row(verb: &Command, width: usize) -> String {
    row(verb.get_name(), width, &summary(verb))
}

/// Names with their descriptions, which are wrapped in a column of their own.
pub fn table(rows: &[(&str, &str)]) -> String {
    let width = longest(rows.iter().map(|(name, _)| *name));
    rows.iter().map(|(name, text)| row(name, width, text)).collect()
}

fn row(name: &str, width: usize, text: &str) -> String {
    let style = *Styles::default().get_literal();
    wrapped(&format!("  {style}{name:width$}{style:#}  "), width + 4, text)
}

/// Wraps `text` after `start`, which is `indent` columns wide, and indents further lines as far.
fn wrapped(start: &str, indent: usize, text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if indent + line.len() + word.len() < COLUMNS => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.into()),
        }
    }
    format!("{start}{}\n", lines.join(&format!("\n{:indent$}", "")))
}
