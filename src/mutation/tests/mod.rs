//! The engine against real git and sh, in scratch repositories.

mod breaks;
mod experiments;
mod findings;
mod mutants;
mod rewrites;
mod runs;
mod scratch;
mod trees;

use super::{
    breaks::{Break, Supplied},
    change::Change,
    experiment::{self, Plan, Report},
    lab::Lab,
    workshop::Workshop,
};
use crate::{
    board::{
        config::Config,
        evidence::{BreakKind, Outcome},
        ids::Oid,
    },
    git::Git,
    process::program::Program,
};
use anyhow::Result;
use std::{
    fs,
    path::PathBuf,
    time::{Duration, Instant},
};

/// A repository in `home`, in a folder that also takes its labs and the tests' own marks.
struct Scene {
    root: PathBuf,
    workshop: Workshop,
    _folder: tempfile::TempDir,
}

fn workshop_in(home: PathBuf) -> Workshop {
    Workshop {
        git: Git::at(&home),
        state: home.join(".git/artel"),
        home,
        session: "obs".parse().unwrap(),
        config: Config::default(),
    }
}

impl Scene {
    fn new() -> Scene {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("home")).unwrap();
        let scene = Scene { workshop: workshop_in(root.join("home")), root, _folder: folder };
        scene.sh(
            "git init -q -b main . && git config user.name T && git config user.email t@example.com
            git config core.autocrlf false && git config core.excludesFile /dev/null",
        );
        scene
    }

    /// Runs a script in the main checkout, and gives its output.
    fn sh(&self, script: &str) -> String {
        let shell = Program::new("sh", &self.workshop.home).args(["-ec", script]);
        shell.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").text().unwrap()
    }

    fn commit(&self, files: &[(&str, &str)]) -> Oid {
        for (path, text) in files {
            let path = self.workshop.home.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        self.sh("git add -A && git commit -q --allow-empty -m change && git rev-parse HEAD")
            .parse()
            .unwrap()
    }

    fn change(&self, before: &[(&str, &str)], after: &[(&str, &str)]) -> Change {
        let base = self.commit(before);
        self.change_since(&base, after)
    }

    fn change_since(&self, base: &Oid, files: &[(&str, &str)]) -> Change {
        let commit = self.commit(files);
        Change::between(&self.workshop.git, base, &commit, &self.workshop.config).unwrap()
    }

    fn lab(&self, commit: &Oid) -> Lab {
        self.workshop.lab(&self.root.join("lab"), commit).unwrap()
    }

    fn supply(&self, commit: &Oid, supplied: Supplied) -> Result<Break> {
        let Workshop { git, config, .. } = &self.workshop;
        Break::supplied(git, commit, config, BreakKind::Executor, &supplied)
    }

    fn replace(&self, commit: &Oid, file: &str, old: &str, new: &str) -> Result<Break> {
        self.supply(
            commit,
            Supplied::Replace { file: file.into(), old: old.into(), new: new.into() },
        )
    }

    fn run(&self, plan: Plan) -> Report {
        experiment::run(&self.workshop, &[self.root.join("lab")], plan, &|_| ()).unwrap()
    }

    /// A file beside the main checkout; empty if there is none.
    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_default()
    }
}

/// Everything but mutants.
fn plan<'a>(change: &'a Change, check: &'a str) -> Plan<'a> {
    Plan {
        change,
        check,
        supplied: Vec::new(),
        revert: true,
        hunks: true,
        mutants: false,
        findings: true,
        quick: true,
        confirm: true,
    }
}

fn rows(report: &Report) -> Vec<(BreakKind, u32, Outcome)> {
    report.trials.iter().map(|trial| (trial.kind, trial.line, trial.outcome)).collect()
}

fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
