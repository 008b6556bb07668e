//! Tells from a command's words whether it would change the settings that loosen the sandbox.
//!
//! The names of sections and keys have no case in git, and a long option may be abbreviated.

pub const SANDBOX: &str = "artel.sandbox";
pub const WRITABLE: &str = "artel.writable";
const SECTION: &str = "artel";

/// The options of `git config` whose value may be the next word.
const VALUED: &[&str] =
    &["-f", "--file", "--blob", "-t", "--type", "--default", "--comment", "--value", "--url"];

#[derive(Clone, Copy, PartialEq)]
enum Action {
    /// It reads a key that stands alone, and sets one that a value follows.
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

/// For the words that follow `git config`.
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

/// For one of the words between `git` and its command, such as the value of `-c`.
pub(super) fn is_set_by_option(word: &str) -> bool {
    let pair = word.strip_prefix("--config-env=").unwrap_or(word);
    is_guarded(pair.split('=').next().unwrap_or(pair))
}

/// For a word of the form `NAME=VALUE`.
pub(super) fn is_set_by_variable(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, value)| {
        name.starts_with("GIT_CONFIG_") && value.split(['\'', '=', ' ']).any(is_guarded)
    })
}
