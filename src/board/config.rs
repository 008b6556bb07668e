//! The crew's settings, which are kept on the board so that every session works under the same
//! ones. The `settings!` table declares each of them once.

use super::{
    ids::{Name, listed},
    landing_style::LandingStyle,
    scope::{Glob, Matcher},
    signers::{Signer, Signers, lines_of},
    span::Span,
};
use crate::refuse;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, str::FromStr};

const TESTS: &[&str] = &[
    "**/{test,tests,__tests__,spec,testdata,__snapshots__}/**",
    "**/{test,tests,conftest}.*",
    "**/{test_*,test-*,*_test,*_tests,*-test,*_spec,*.test,*.spec,*.test-d,*.tst}.*",
    "**/*{Test,Tests}.{java,kt,cs,php}",
];
/// The narrower pattern that a board of format 1 stored in place of the last of [`TESTS`].
const JAVA_TESTS: &str = "**/*{Test,Tests}.java";
const DOCS: &[&str] = &[
    "{doc,docs,man}/**",
    "**/*.{md,markdown,rst,adoc}",
    "**/{README,CHANGELOG,LICENSE,NOTICE}{.txt,}",
];

/// How a setting is read from, and written as, the words of `git artel config KEY VALUE...`.
trait Setting: Sized {
    fn read(words: &[String]) -> Result<Self>;
    fn words(&self) -> Vec<String>;
}

/// Declares each key once: its meaning, field, type and default, and the function that says which
/// changes of it a coordinator may make. The others are the owner's.
macro_rules! settings {
    ($(#[doc = $about:literal] $key:ident: $kind:ty = $default:expr, $may:ident;)*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Config {
            $(#[doc = $about] pub $key: $kind,)*
        }

        impl Default for Config {
            fn default() -> Self {
                Config { $($key: $default,)* }
            }
        }

        impl Config {
            /// Every key, with its meaning.
            pub const KEYS: &[(&str, &str)] = &[$((stringify!($key), $about.trim_ascii()),)*];

            pub fn get(&self, key: &str) -> Result<Vec<String>> {
                match key {
                    $(stringify!($key) => Ok(self.$key.words()),)*
                    _ => unknown(key),
                }
            }

            pub(super) fn coordinator_may_change(&self, new: &Config, key: &str) -> bool {
                match key {
                    $(stringify!($key) => $may(&self.$key, &new.$key),)*
                    _ => false,
                }
            }

            /// Sets `key` from `words`, or to its default if `words` is empty.
            fn assign(&mut self, key: &str, words: &[String]) -> Result<()> {
                match key {
                    $(stringify!($key) => self.$key = if words.is_empty() { $default } else { Setting::read(words)? },)*
                    _ => unknown(key)?,
                }
                Ok(())
            }
        }
    };
}

settings! {
    /// The branch that verified work lands on.
    target: String = String::new(), never;
    /// The command that runs the tests.
    check: Option<String> = None, once;
    /// A faster command that runs only the tests related to {files}.
    quick_check: Option<String> = None, remove;
    /// A command that only builds; a break that fails it is unviable.
    build: Option<String> = None, never;
    /// A command that must be green, beside check, on the tree that lands.
    gate: Option<String> = None, once;
    /// Runs in each new tree, and again when a lock file changes.
    setup: Option<String> = None, never;
    /// Runs after every check, killed ones too.
    teardown: Option<String> = None, never;
    /// Ignored files to bring from the main checkout into each tree.
    copy: Vec<Glob> = Vec::new(), never;
    /// How many checks may run at once in a clone. 0: no limit.
    check_slots: u32 = 0, always;
    /// The longest that a check of unbroken code may run.
    check_timeout: Span = Span::minutes(30), raise;
    /// The files that are tests.
    tests: Vec<Glob> = globs(TESTS), never;
    /// The files that are documentation.
    docs: Vec<Glob> = globs(DOCS), never;
    /// Files that a tool writes, besides those that the base commit already marks so.
    generated: Vec<Glob> = Vec::new(), never;
    /// Files that every task would touch; only the coordinator lands changes to them.
    registries: Vec<Glob> = Vec::new(), remove;
    /// GLOB=ANGLE,ANGLE pairs: a change to these files needs a second opinion from these angles.
    guarded: Vec<Guard> = Vec::new(), never;
    /// NAME=GLOB pairs: the numbered files, such as migrations, that each counter numbers.
    counters: BTreeMap<Name, Glob> = BTreeMap::new(), always;
    /// The folder for the crew's trees, from the main checkout. Unset: beside it.
    worktrees: Option<String> = None, never;
    /// How often a session looks at its neighbour.
    tick: Span = Span::minutes(5), always;
    /// How long a session may be silent before it counts as stale.
    stale_after: Span = Span::minutes(20), raise;
    /// How long a question stays open before its default stands. Unset: one tick.
    vote_within: Option<Span> = None, always;
    /// The most mutants that one run of verify tries; a further run goes on. Unset: no limit.
    max_breaks: Cap = Cap::NONE, raise;
    /// The time after which a run of verify starts no more breaks; a further run goes on.
    verify_budget: Span = Span::minutes(20), raise;
    /// Whether the gate also stops the owner's own commits.
    strict: bool = false, once;
    /// How a task's commits reach the target: merge, squash or rebase.
    landing: LandingStyle = LandingStyle::Merge, never;
    /// Whether landed work is pushed to the target on the shared remote.
    push_target: bool = false, never;
    /// A folder of branches for the board's refs, on a host that takes only branches.
    namespace: Option<String> = None, always;
    /// Who may sign for each name: SSH allowed-signers lines, or a file. Unset: nothing is checked.
    signers: Signers = Signers::default(), never;
}

fn always<T>(_: &T, _: &T) -> bool {
    true
}

fn never<T>(_: &T, _: &T) -> bool {
    false
}

/// A coordinator may change the setting only while it is unset or off.
fn once<T: Default + PartialEq>(old: &T, _: &T) -> bool {
    *old == T::default()
}

/// A coordinator may raise the value, but not lower it.
fn raise<T: PartialOrd>(old: &T, new: &T) -> bool {
    new >= old
}

/// A coordinator may take values away, but add none.
fn remove<T: Setting>(old: &T, new: &T) -> bool {
    let old = old.words();
    new.words().iter().all(|word| old.contains(word))
}

impl Config {
    /// Sets `key` from `words`. If there are none, or all are blank, the setting returns to its
    /// default.
    pub fn set(&mut self, key: &str, words: &[String]) -> Result<()> {
        let is_empty = words.iter().all(|word| word.trim().is_empty());
        self.assign(key, if is_empty { &[] } else { words })?;
        self.namespace = self.namespace.as_deref().map(super::ref_names::namespace).transpose()?;
        if self.quick_check.as_ref().is_some_and(|command| !command.contains("{files}")) {
            refuse!(
                Usage,
                "quick_check has no {{files}}",
                "put {{files}} where the changed files go: 'jest --findRelatedTests {{files}}'"
            );
        }
        Ok(())
    }

    /// Whether the owner has said which files are tests, in place of the usual layouts.
    pub fn names_its_tests(&self) -> bool {
        self.tests.iter().any(|glob| !TESTS.contains(&glob.as_str()) && glob.as_str() != JAVA_TESTS)
    }

    pub fn paths(&self) -> Result<Paths> {
        Ok(Paths {
            tests: Matcher::new(&self.tests)?,
            docs: Matcher::new(&self.docs)?,
            generated: Matcher::new(&self.generated)?,
            registries: Matcher::new(&self.registries)?,
        })
    }
}

/// The settings' globs, compiled, which say what sort of file a path is.
#[derive(Clone, Debug)]
pub struct Paths {
    pub tests: Matcher,
    pub docs: Matcher,
    pub generated: Matcher,
    pub registries: Matcher,
}

fn globs(patterns: &[&'static str]) -> Vec<Glob> {
    patterns.iter().map(|pattern| Glob::built_in(pattern)).collect()
}

fn unknown<T>(key: &str) -> Result<T> {
    refuse!(Usage, "there is no setting {key:?}", "list them: git artel config")
}

fn single<T: FromStr>(words: &[String], what: &str) -> Result<T> {
    let given = listed(words);
    match words {
        [word] if let Ok(value) = word.trim().to_lowercase().parse() => Ok(value),
        _ => refuse!(Usage, "{given:?} is not {what}", "give one value: {what}"),
    }
}

impl Setting for String {
    /// One word is a shell command as it stands; several are one command's arguments.
    fn read(words: &[String]) -> Result<Self> {
        match words {
            [word] => Ok(word.clone()),
            _ => {
                Ok(shlex::try_join(words.iter().map(String::as_str))?
                    .replace("'{files}'", "{files}"))
            }
        }
    }
    fn words(&self) -> Vec<String> {
        vec![self.clone()]
    }
}

impl<T: Setting> Setting for Option<T> {
    fn read(words: &[String]) -> Result<Self> {
        T::read(words).map(Some)
    }
    fn words(&self) -> Vec<String> {
        self.iter().flat_map(T::words).collect()
    }
}

impl Setting for u32 {
    fn read(words: &[String]) -> Result<Self> {
        single(words, "a whole number")
    }
    fn words(&self) -> Vec<String> {
        vec![self.to_string()]
    }
}

/// A limit that may be absent. It is stored as text, to tell it from the number 20 that format 1
/// wrote to every board as its default. That number is read as no limit.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(into = "StoredCap", try_from = "StoredCap")]
pub struct Cap(pub u32);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredCap {
    Text(Option<String>),
    FirstFormat(u32),
}

impl Cap {
    pub const NONE: Cap = Cap(u32::MAX);
}

impl From<Cap> for StoredCap {
    fn from(cap: Cap) -> StoredCap {
        StoredCap::Text(cap.words().pop())
    }
}

impl TryFrom<StoredCap> for Cap {
    type Error = std::num::ParseIntError;

    fn try_from(stored: StoredCap) -> Result<Cap, Self::Error> {
        match stored {
            StoredCap::Text(None) | StoredCap::FirstFormat(20) => Ok(Cap::NONE),
            StoredCap::Text(Some(text)) => text.parse().map(Cap),
            StoredCap::FirstFormat(most) => Ok(Cap(most)),
        }
    }
}

impl Setting for Cap {
    fn read(words: &[String]) -> Result<Self> {
        u32::read(words).map(Cap)
    }
    fn words(&self) -> Vec<String> {
        if *self == Cap::NONE { Vec::new() } else { self.0.words() }
    }
}

impl Setting for bool {
    fn read(words: &[String]) -> Result<Self> {
        single(words, "true or false")
    }
    fn words(&self) -> Vec<String> {
        vec![self.to_string()]
    }
}

impl Setting for LandingStyle {
    fn read(words: &[String]) -> Result<Self> {
        single(words, "merge, squash or rebase")
    }
    fn words(&self) -> Vec<String> {
        vec![self.to_string()]
    }
}

impl Setting for Span {
    fn read(words: &[String]) -> Result<Self> {
        let span: Span = words.join(" ").parse()?;
        if span.0.is_zero() {
            refuse!(Usage, "this setting cannot be zero", "give a duration such as 90s or 20m");
        }
        Ok(span)
    }
    fn words(&self) -> Vec<String> {
        vec![self.to_string()]
    }
}

impl Setting for Signers {
    fn read(words: &[String]) -> Result<Self> {
        lines_of(words).parse()
    }
    fn words(&self) -> Vec<String> {
        self.0.iter().map(Signer::to_string).collect()
    }
}

impl Setting for Vec<Glob> {
    fn read(words: &[String]) -> Result<Self> {
        words.iter().map(|word| word.parse()).collect()
    }
    fn words(&self) -> Vec<String> {
        self.iter().map(Glob::to_string).collect()
    }
}

/// Files whose changes must pass an audit from some angles, such as security, before they land.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guard {
    pub glob: Glob,
    pub angles: Vec<Name>,
}

impl Setting for Vec<Guard> {
    fn read(words: &[String]) -> Result<Self> {
        let guard = |word: &String| match word.rsplit_once('=') {
            Some((glob, angles)) => Ok(Guard {
                glob: glob.trim().parse()?,
                angles: angles.split(',').map(|it| it.trim().parse()).collect::<Result<_>>()?,
            }),
            None => refuse!(
                Usage,
                "{word:?} is not GLOB=ANGLE",
                "for example: git artel config guarded 'auth/**=security'"
            ),
        };
        words.iter().map(guard).collect()
    }
    fn words(&self) -> Vec<String> {
        let word = |Guard { glob, angles }: &Guard| {
            format!("{glob}={}", Vec::from_iter(angles.iter().map(Name::as_str)).join(","))
        };
        self.iter().map(word).collect()
    }
}

impl Setting for BTreeMap<Name, Glob> {
    fn read(words: &[String]) -> Result<Self> {
        let counter = |word: &String| match word.split_once('=') {
            Some((name, pattern)) => Ok((name.trim().parse()?, pattern.trim().parse()?)),
            None => refuse!(
                Usage,
                "{word:?} is not NAME=GLOB",
                "for example: git artel config counters 'migration=db/migrations/*.sql'"
            ),
        };
        words.iter().map(counter).collect()
    }
    fn words(&self) -> Vec<String> {
        self.iter().map(|(name, pattern)| format!("{name}={pattern}")).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(key: &str, words: &[&str]) -> Result<Config> {
        let mut config = Config::default();
        config.set(key, &words.iter().map(|word| word.to_string()).collect::<Vec<_>>())?;
        Ok(config)
    }

    #[test]
    fn every_setting_reads_back_what_it_prints() {
        let mut config = set("counters", &["db=m/*.sql"]).unwrap();
        let before = config.clone();
        for (key, _) in Config::KEYS {
            config.set(key, &before.get(key).unwrap()).unwrap();
        }
        assert_eq!(config, before);
    }

    #[test]
    fn several_words_stay_the_arguments_of_one_command() {
        assert_eq!(
            set("check", &["tape", "test/*.js"]).unwrap().check.unwrap(),
            "tape 'test/*.js'"
        );
        assert_eq!(
            set("quick_check", &["jest", "{files}"]).unwrap().quick_check.unwrap(),
            "jest {files}"
        );
    }

    #[test]
    fn bad_values_are_refused() {
        for (key, value) in [
            ("tick", "5"),
            ("tick", "0s"),
            ("strict", "maybe"),
            ("max_breaks", "-1"),
            ("tests", "["),
            ("counters", "db"),
            ("quick_check", "jest"),
            ("colour", "red"),
        ] {
            assert!(set(key, &[value]).is_err(), "{key} {value}");
        }
    }

    #[test]
    fn the_default_globs_know_the_usual_layouts() {
        let paths = Config::default().paths().unwrap();
        for test in [
            "tests/a.rs",
            "test.sh",
            "pkg/a_test.go",
            "src/a.spec.ts",
            "app/test_a.py",
            "src/test/java/A.java",
            "src/a/tests.rs",
        ] {
            assert!(paths.tests.covers(test), "{test}");
        }
        for code in ["src/contest.rs", "latest.py", "requirements.txt", "src/license.rs"] {
            assert!(!paths.tests.covers(code) && !paths.docs.covers(code), "{code}");
        }
        assert!(paths.docs.covers("README.md") && paths.docs.covers("LICENSE"));
    }
}
