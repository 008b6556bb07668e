//! Chooses how the runs in a lab (a scratch worktree for tests) are confined, from the owner's
//! settings `artel.sandbox` and `artel.writable` and from what works on this machine. It also words
//! the errors for when no sandbox will do.

pub use super::links::LinkedEntries;
use crate::{
    board::{
        evidence::Confinement,
        ids::{Name, listed},
        refusal::Kind,
    },
    process::{
        file::resolve,
        sandbox::{Denial, Mechanism},
    },
    refuse,
};
use anyhow::{Error, Result};
use std::{
    collections::BTreeSet,
    env,
    path::{Path, PathBuf},
};

/// One way to confine a lab's runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SandboxMode {
    Off,
    /// Namespaces. The real home and `/tmp` are there, under overlays.
    Overlays,
    /// A mechanism without overlays, which can only refuse a write. The run gets a private home
    /// made of links. With `None` it gets the real home, read-only, for tests that compare `$HOME`
    /// with the account's.
    Links(Mechanism, Option<LinkedEntries>),
}

/// The sandbox settings of one clone, and which mechanisms work here.
#[derive(Clone, Debug)]
pub struct Sandbox {
    /// The mechanisms that the setting allows, starting with the first that works here.
    mechanisms: Vec<Mechanism>,
    /// The mode that is tried first, or why there is none.
    first: Result<SandboxMode, String>,
    pub(super) writable: Vec<PathBuf>,
    /// The main checkout.
    home: PathBuf,
    user: Name,
}

impl SandboxMode {
    /// The modes of one mechanism, in the order in which they are tried.
    fn of(mechanism: Mechanism) -> Vec<SandboxMode> {
        match mechanism {
            Mechanism::Namespaces => vec![SandboxMode::Overlays],
            other => [Some(LinkedEntries::Everything), Some(LinkedEntries::Toolchains), None]
                .map(|home| SandboxMode::Links(other, home))
                .into(),
        }
    }

    pub fn mechanism(self) -> Option<Mechanism> {
        match self {
            SandboxMode::Off => None,
            SandboxMode::Overlays => Some(Mechanism::Namespaces),
            SandboxMode::Links(mechanism, _) => Some(mechanism),
        }
    }

    /// The mode's name in the evidence.
    pub fn confinement(self) -> Confinement {
        self.mechanism().map_or(Confinement::Off, name_of)
    }
}

fn name_of(mechanism: Mechanism) -> Confinement {
    match mechanism {
        Mechanism::Namespaces => Confinement::Namespaces,
        Mechanism::Landlock => Confinement::Landlock,
        Mechanism::Seatbelt => Confinement::Seatbelt,
    }
}

impl Sandbox {
    /// Takes the values of `artel.sandbox` and `artel.writable`, and tests the allowed mechanisms
    /// until one works.
    pub fn new(
        setting: Option<&str>,
        writable: &[String],
        home: &Path,
        user: &Name,
    ) -> Result<Sandbox> {
        let mut sandbox = Sandbox {
            mechanisms: Vec::new(),
            first: Ok(SandboxMode::Off),
            writable: Vec::new(),
            home: home.into(),
            user: user.clone(),
        };
        let word = setting.unwrap_or_default().trim().to_lowercase();
        let native = Mechanism::NATIVE.iter().copied();
        let allowed: Vec<Mechanism> = match word.as_str() {
            "off" | "false" | "no" | "0" => return Ok(sandbox),
            "" | "on" | "true" | "yes" | "1" => native.collect(),
            _ => native.filter(|&it| name_of(it).into_str() == word).collect(),
        };
        if allowed.is_empty() {
            let names = listed(Mechanism::NATIVE.iter().map(|&it| name_of(it)));
            return Err(Kind::Usage.because(
                format!("artel.sandbox is {word:?}, which is none of on, off, {names}"),
                sandbox.owner_only_hint("go back to the default: git config --unset artel.sandbox"),
            ));
        }
        let paths = writable.iter().map(|path| path.trim()).filter(|path| !path.is_empty());
        sandbox.writable = paths.map(|path| sandbox.existing(path)).collect::<Result<_>>()?;
        let mut reasons = Vec::new();
        for (nth, &mechanism) in allowed.iter().enumerate() {
            match mechanism.self_test()? {
                Err(error) => reasons.push(format!("{}: {error}", name_of(mechanism))),
                Ok(()) => {
                    sandbox.mechanisms = allowed[nth..].into();
                    break;
                }
            }
        }
        sandbox.first =
            sandbox.mechanisms.first().map(|&it| SandboxMode::of(it)[0]).ok_or(reasons.join("; "));
        Ok(sandbox)
    }

    /// The mode to try first. Fails if no mechanism works on this machine.
    pub fn first(&self) -> Result<SandboxMode> {
        self.first.clone().map_err(|why| {
            Kind::Environment.because(
                format!("no break was run, since this machine has no sandbox to confine one: {why}"),
                self.owner_only_hint("only where all can be thrown away, as in a container, go without: git config artel.sandbox off"),
            )
        })
    }

    /// The modes that are left to try after `mode`.
    pub fn after(&self, mode: SandboxMode) -> impl Iterator<Item = SandboxMode> {
        let works = move |it: &&Mechanism| {
            Some(**it) == mode.mechanism() || matches!(it.self_test(), Ok(Ok(())))
        };
        let mechanisms =
            self.mechanisms.iter().skip_while(move |it| Some(**it) != mode.mechanism());
        mechanisms
            .filter(works)
            .flat_map(|&it| SandboxMode::of(it))
            .skip_while(move |it| *it != mode)
            .skip(1)
    }

    pub fn writable(&self) -> &[PathBuf] {
        &self.writable
    }

    /// The error for unbroken tests that fail because the sandbox refused these writes. Its hint
    /// suggests a folder for `artel.writable`.
    pub fn denial_error(&self, denials: &[Denial], output: &str) -> Error {
        let paths: BTreeSet<&PathBuf> = denials.iter().flat_map(|denial| &denial.path).collect();
        let what = match paths.is_empty() {
            true => "something that the output does not name".into(),
            false => format!("a write to {}", listed(paths.iter().map(|path| path.display()))),
        };
        // Never suggest a folder that contains the main checkout or the user's home.
        let precious =
            [Some(self.home.clone()), env::home_dir()].map(|it| it.map(|it| resolve(&it)));
        let is_narrow = |path: &&Path| !precious.iter().flatten().any(|it| it.starts_with(path));
        // Suggest a folder and not the file, since a program may replace its file or write others
        // beside it.
        let existing = paths.iter().filter_map(|path| path.ancestors().find(|it| it.is_dir()));
        let path = existing
            .filter(is_narrow)
            .find_map(|it| Some(shlex::try_quote(it.to_str()?).ok()?.into_owned()));
        let path = path.unwrap_or("FOLDER".into());
        Kind::Environment.because(
            format!("no break was run, since the unbroken tests fail in the sandbox: it refused {what}\n{output}"),
            self.owner_only_hint(&format!(
                "have the tests write under $TMPDIR, or let breaks write there: git config --add artel.writable {path}; the last resort is: git config artel.sandbox off"
            )),
        )
    }

    /// Words a hint that only the owner may follow. A session is told to escalate it.
    fn owner_only_hint(&self, step: &str) -> String {
        match self.user.is_owner() {
            true => step.into(),
            false => format!(
                "only the owner may change the sandbox, so run `git artel escalate TEXT` and pass this on: {step}"
            ),
        }
    }

    /// Resolves a value of `artel.writable`, which must exist. A path that starts with `~/` is
    /// relative to the user's home, and any other to the main checkout.
    fn existing(&self, value: &str) -> Result<PathBuf> {
        let path = match (Path::new(value).strip_prefix("~"), env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.home.join(value),
        };
        let Ok(path) = path.canonicalize() else {
            let path = path.display();
            let hint = self.owner_only_hint("make it, or take it out: git config --edit");
            refuse!(Environment, "artel.writable names {path}, which does not exist", "{hint}");
        };
        Ok(path)
    }
}
