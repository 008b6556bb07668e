//! The help: its length, its groups and its examples, and snapshots of all of it.

use crate::world::{Place, World};
use clap::Command;
use git_artel::cli::{definition, help::Group};
use std::collections::BTreeSet;
use strum::VariantArray;

/// A folder with no repository, whose commands see a terminal of 80 columns.
fn terminal(world: &World) -> Place {
    world.place("user").with_env("COLUMNS", "80")
}

/// The words that name each verb and sub-verb that is not hidden.
fn paths(parent: &Command) -> Vec<Vec<&str>> {
    let mut all = Vec::new();
    for verb in parent.get_subcommands().filter(|verb| !verb.is_hide_set()) {
        all.push(vec![verb.get_name()]);
        all.extend(paths(verb).iter().map(|rest| [&[verb.get_name()], &rest[..]].concat()));
    }
    all
}

#[test]
fn the_overview_fits_in_50_lines_of_80_columns() {
    let world = World::empty();
    let overview = terminal(&world).ok(&["-h"]);
    assert!(overview.lines().count() <= 50, "{overview}");
    assert!(overview.lines().all(|line| line.chars().count() <= 80), "{overview}");
    assert_eq!(terminal(&world).with_env("COLUMNS", "200").ok(&["-h"]), overview);
    assert_eq!(terminal(&world).exits(2, &[]), overview);
    insta::assert_snapshot!("overview", overview);
}

#[test]
fn every_visible_verb_is_printed_under_its_group() {
    let (world, definition) = (World::empty(), definition());
    let (overview, full) = (terminal(&world).ok(&["-h"]), terminal(&world).ok(&["help"]));
    let mut grouped = BTreeSet::new();
    for &group in Group::VARIANTS {
        let section = |help: &str| {
            let found = help.split("\n\n").find(|part| part.starts_with(group.heading()));
            found.unwrap_or_else(|| panic!("no {group:?} in:\n{help}")).to_owned()
        };
        for name in definition.verbs(group).map(|(verb, _)| verb.get_name()) {
            assert!(section(&overview).split([' ', ',', '\n']).any(|word| word == name), "{name}");
            assert!(section(&full).contains(&format!("\n  {name} ")), "{name}");
            grouped.insert(name);
        }
    }
    assert_eq!(grouped, paths(&definition.parser).iter().map(|path| path[0]).collect());
    insta::assert_snapshot!("all_verbs", full);
}

#[test]
fn every_verb_and_sub_verb_has_an_example_in_its_man_page() {
    let definition = definition();
    let pages = git_artel::cli::manual::pages(&definition).unwrap();
    for path in paths(&definition.parser) {
        assert!(!definition.examples(&path).is_empty(), "{path:?} has no example");
        let file = format!("git-artel-{}.1", path.join("-"));
        let page = crate::world::text(&pages.iter().find(|(name, _)| *name == file).unwrap().1);
        assert!(page.contains(&format!(".nf\ngit artel {}", path.join(" "))), "{page}");
    }
}

#[test]
fn every_example_parses_as_its_own_verb_and_fits_in_80_columns() {
    let mut definition = definition();
    for entry in definition.entries {
        for (purpose, line) in entry.examples {
            // The help indents both, and a command that clap has wrapped cannot be pasted.
            assert!(purpose.len() <= 76 && line.lines().all(|it| it.len() <= 78), "{line}");
            let words = shlex::split(&line.replace("\\\n", "")).expect(line);
            assert_eq!(words[..3], ["git", "artel", &entry.name.to_lowercase()]);
            let is_argument = |word: &&String| !["<", ">"].contains(&word.as_str());
            let parsed = definition
                .parser
                .try_get_matches_from_mut(words[1..].iter().take_while(is_argument));
            parsed.unwrap_or_else(|error| panic!("{line}\n{error}"));
        }
    }
}

/// The longer paragraphs of `git artel help VERB` are in the man pages, which `manual.rs` checks.
#[test]
fn each_verbs_help_reads_as_recorded() {
    let (world, definition) = (World::empty(), definition());
    let (user, mut sections, mut transcript) = (terminal(&world), BTreeSet::new(), String::new());
    for path in paths(&definition.parser) {
        let help = user.ok(&[&path[..], &["-h"]].concat());
        // The global options are recorded once.
        let is_new =
            |part: &&str| !part.starts_with("Global options:") || sections.insert(part.to_string());
        let help = Vec::from_iter(help.split("\n\n").filter(is_new)).join("\n\n");
        transcript += &format!("$ git artel {} -h\n{help}\n", path.join(" "));
    }
    transcript += &format!("$ git artel help claim\n{}", user.ok(&["help", "claim"]));
    insta::assert_snapshot!("each_verb", transcript);
}
