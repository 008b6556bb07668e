//! Tells from a command's words whether it would change the git settings that loosen the sandbox.
//!
//! Git ignores case in the names of sections and keys, and accepts abbreviated long options, so the
//! checks here do too.

pub const SANDBOX: &str = "artel.sandbox";
pub const WRITABLE: &str = "artel.writable";
const SECTION: &str = "artel";

/// The options of `git config` whose value may be the next word.
const VALUED: &[&str] =
    &["-f", "--file", "--blob", "-t", "--type", "--default", "--comment", "--value", "--url"];

#[derive(Clone, Copy, PartialEq)]
enum Action {
    /// No action is named. `git config KEY` reads, and `git config KEY VALUE` sets.
    Implied,
    Read,
    ChangeKey,
    ChangeSection,
    Edit,
}

impl Action {
    /// Each action's name, which is both a subcommand and an option, and the fewest letters of the
    /// option that git knows it by.
    const NAMES: &[(&str, usize, Action)] = &[
        ("get", 3, Action::Read),
        ("get-all", 5, Action::Read),
        ("get-regexp", 5, Action::Read),
        ("get-urlmatch", 5, Action::Read),
        ("list", 2, Action::Read),
        ("set", 3, Action::ChangeKey),
        ("unset", 5, Action::ChangeKey),
        ("unset-all", 6, Action::ChangeKey),
        ("remove-section", 3, Action::ChangeSection),
        ("rename-section", 3, Action::ChangeSection),
        ("edit", 1, Action::Edit),
    ];

    fn named(word: &str) -> Option<Action> {
        let is_it = |(name, least, _): &&(&str, usize, Action)| match word.strip_prefix("--") {
            Some(start) => start.len() >= *least && name.starts_with(start),
            None => word == *name || (word, *name) == ("-e", "edit"),
        };
        Action::NAMES.iter().find(is_it).map(|(.., action)| *action)
    }
}

fn is_guarded(key: &str) -> bool {
    [SANDBOX, WRITABLE].iter().any(|guarded| key.eq_ignore_ascii_case(guarded))
}

/// Whether `git config` with these arguments would change a guarded key.
pub(super) fn is_changed_by(args: &[&str]) -> bool {
    let (mut action, mut rest) = (Action::Implied, args);
    // Git takes no option after the first name.
    while let [word, after @ ..] = rest {
        match Action::named(word) {
            Some(named) if action == Action::Implied => (action, rest) = (named, after),
            _ if VALUED.contains(word) => rest = after.get(1..).unwrap_or_default(),
            _ if word.starts_with('-') => rest = after,
            _ => break,
        }
    }
    // An abbreviated option may have left its value in front of the key.
    let key = rest.iter().position(|word| is_guarded(word));
    match action {
        Action::Read => false,
        Action::Implied => key.is_some_and(|at| at + 1 < rest.len()),
        Action::ChangeKey => key.is_some(),
        Action::ChangeSection => rest.iter().any(|name| name.eq_ignore_ascii_case(SECTION)),
        Action::Edit => true,
    }
}

/// Whether a word between `git` and its subcommand, such as the value of `-c`, sets a guarded key.
pub(super) fn is_set_by_option(word: &str) -> bool {
    let pair = word.strip_prefix("--config-env=").unwrap_or(word);
    is_guarded(pair.split('=').next().unwrap_or(pair))
}

/// Whether an assignment `NAME=VALUE` sets a guarded key through git's `GIT_CONFIG_*` variables.
pub(super) fn is_set_by_variable(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, value)| {
        name.starts_with("GIT_CONFIG_") && value.split(['\'', '=', ' ']).any(is_guarded)
    })
}
