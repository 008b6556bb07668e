//! The demo's temporary repository. It runs commands there as a user would type them, isolated from
//! the user's git config and identity, and keeps the transcript.

use super::transcript::TranscriptEntry;
use crate::{ops::identity::caller_variables, process::program::Program, refuse};
use anyhow::{Context, Result, ensure};
use std::{
    collections::HashMap,
    env, fs,
    path::{Path, PathBuf},
};

pub const OWNER: &str = "owner";

const PROJECT: &[(&str, &str)] = &[
    (".gitignore", "/target\n"),
    ("check.sh", include_str!("../../../fixtures/demo/project/check.sh")),
    ("src/lib.rs", include_str!("../../../fixtures/demo/project/src/lib.rs")),
    ("src/card.rs", include_str!("../../../fixtures/demo/project/src/card.rs")),
    ("src/fee.rs", include_str!("../../../fixtures/demo/project/src/fee.rs")),
];

/// Stands in for the user's global config. `HOME` stays, since toolchains are found through it.
const GIT_CONFIG: &str = "[core]\nexcludesFile = /dev/null\nattributesFile = /dev/null\n";

/// The demo's clock starts this far in the past, so that the demo ends at about the real time.
const SHIFT_MINUTES: i32 = 45;

pub struct DemoRepo<'a> {
    root: PathBuf,
    /// Each worker's worktree, by name.
    trees: HashMap<String, PathBuf>,
    show: &'a dyn Fn(&TranscriptEntry),
    /// How far the clock is behind the real one.
    minutes_behind: i32,
    pub transcript: Vec<TranscriptEntry>,
}

/// A command that has run, and is not in the transcript yet.
pub struct CommandResult {
    by: String,
    command: String,
    exit: i32,
    pub output: String,
}

impl<'a> DemoRepo<'a> {
    /// A new folder with the project committed on `main`.
    pub fn build(show: &'a dyn Fn(&TranscriptEntry)) -> Result<DemoRepo<'a>> {
        let temp = env::temp_dir();
        let folder = tempfile::Builder::new().prefix("artel-demo-").tempdir_in(&temp)?;
        let root = folder.path().canonicalize()?;
        if let Err(error) = Program::new("rustc", &root).arg("--version").run() {
            refuse!(
                Environment,
                "the demo's project needs rustc: {error:#}",
                "install the Rust toolchain, or put it on PATH"
            );
        }
        fs::create_dir(root.join("bin"))?;
        std::os::unix::fs::symlink(env::current_exe()?, root.join("bin/git-artel"))?;
        fs::write(root.join("gitconfig"), GIT_CONFIG)?;
        let mut repo = DemoRepo {
            root,
            trees: HashMap::new(),
            show,
            minutes_behind: SHIFT_MINUTES,
            transcript: Vec::new(),
        };
        repo.skip_minutes(0)?;
        let repository = repo.repository();
        fs::create_dir_all(repository.join("src"))?;
        PROJECT.iter().try_for_each(|(path, text)| fs::write(repository.join(path), text))?;
        repo.trees.insert(OWNER.into(), repository);
        repo.run(OWNER, "git init -q -b main --template=")?;
        repo.run(OWNER, "git add -A")?;
        repo.run(OWNER, "git commit -m 'Check PINs and charge fees'")?;
        let _kept = folder.keep();
        Ok(repo)
    }

    pub fn repository(&self) -> PathBuf {
        self.root.join("bank")
    }

    pub fn page(&self) -> PathBuf {
        self.root.join("night.html")
    }

    pub fn emit(&mut self, entry: TranscriptEntry) {
        (self.show)(&entry);
        self.transcript.push(entry);
    }

    pub fn narrate(&mut self, text: &str) {
        self.emit(TranscriptEntry::Narration { text: text.into() });
    }

    pub fn show(&mut self, CommandResult { by, command, exit, output }: CommandResult) {
        self.emit(TranscriptEntry::Command { by, command, exit, output });
    }

    /// Runs a command that must succeed, and shows it with its output.
    pub fn run_and_show(&mut self, by: &str, command: &str) -> Result<()> {
        self.run(by, command).map(|result| self.show(result))
    }

    /// Runs a command that must succeed, and leaves it out of the transcript.
    pub fn run(&self, by: &str, command: &str) -> Result<CommandResult> {
        self.expect(0, by, command)
    }

    /// Runs a command that must exit with `exit`. Any other status stops the demo, so that the
    /// narration never claims what did not happen.
    pub fn expect(&self, exit: i32, by: &str, command: &str) -> Result<CommandResult> {
        let ran = self.program(by, command)?.output()?;
        let [output, errors] = [&ran.stdout, &ran.stderr].map(|text| String::from_utf8_lossy(text));
        ensure!(
            ran.status.code() == Some(exit),
            "`{command}` was to exit {exit}, and ended with {}:\n{output}{errors}",
            ran.status
        );
        Ok(CommandResult { by: by.into(), command: command.into(), exit, output: output.into() })
    }

    pub fn join(&mut self, name: &str, role: &str) -> Result<()> {
        let joined = self.run(OWNER, &format!("git artel join {name} --role {role}"))?;
        self.trees.insert(name.into(), joined.output.trim_end_matches('\n').into());
        Ok(())
    }

    /// Advances the clock that later commands see.
    pub fn skip_minutes(&mut self, minutes: i32) -> Result<()> {
        self.minutes_behind -= minutes;
        Ok(fs::write(self.root.join("clock"), (self.minutes_behind * -60).to_string())?)
    }

    /// Applies a prepared patch in a worker's tree, and commits it.
    pub fn commit(&self, by: &str, patch: &str, subject: &str) -> Result<()> {
        self.program(by, "git apply --index")?.input(patch).run()?;
        self.program(by, "git commit -m")?.arg(subject).run()
    }

    fn program(&self, by: &str, command: &str) -> Result<Program> {
        let words = shlex::split(command).unwrap_or_default();
        let (name, args) = words.split_first().context("the script has a broken command")?;
        let tree: &Path = self.trees.get(by).with_context(|| format!("{by} has not joined"))?;
        let outside = env::vars_os().map(|(key, _)| key);
        let program = outside
            .filter(|key| key.to_str().is_some_and(affects_demo))
            .fold(Program::new(name, tree).args(args), Program::env_remove);
        let path = env::var_os("PATH").unwrap_or_default();
        let path = [self.root.join("bin")].into_iter().chain(env::split_paths(&path));
        let email = format!("{by}@demo.invalid");
        Ok(program
            .env("PATH", env::join_paths(path)?)
            .env("GIT_CONFIG_GLOBAL", self.root.join("gitconfig"))
            .env("ARTEL_CLOCK", self.root.join("clock"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
            .env("GIT_AUTHOR_NAME", by)
            .env("GIT_COMMITTER_NAME", by)
            .env("GIT_AUTHOR_EMAIL", &email)
            .env("GIT_COMMITTER_EMAIL", &email))
    }
}

/// Whether an environment variable could change what git does, which session is acting, or how the
/// tests report.
fn affects_demo(key: &str) -> bool {
    ["GIT_", "ARTEL_", "RUST_TEST_"].iter().any(|prefix| key.starts_with(prefix))
        || caller_variables().contains(&key)
}
