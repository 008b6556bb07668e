//! Runs checks in one lab, reads them, and tells whose fault a red one is.

use super::{breaks::Break, checked::Checked, memory, secrets::Secrets};
use crate::{
    board::{evidence::Run, ids::Oid},
    project::words,
    worktree::{
        lab::{Breakage, Lab, Labs, Ran},
        sandbox::Way,
    },
};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Runs confined: both breaks, and the unbroken runs that they are compared with.
pub struct Checker<'a> {
    reader: Reader<'a>,
    way: Way,
}

/// Runs the gate: with no break and no sandbox, in a lab that is as a fresh clone would be.
pub struct GateChecker<'a>(Reader<'a>);

/// A lab, with what it takes to read its runs.
struct Reader<'a> {
    labs: &'a Labs,
    lab: Lab<'a>,
    /// Found at the first run, when the lab has its copies.
    secrets: Option<Secrets>,
}

/// Each holds the run on the commit that was judged.
#[derive(Debug)]
pub enum Judged {
    Green(Checked),
    Red(Checked),
    /// The base is red too, so the fault may be the environment's.
    BaseRed(Checked),
}

impl<'a> Checker<'a> {
    /// Waits for the lab in `folder`.
    pub fn open(labs: &'a Labs, folder: &Path, commit: &Oid, way: Way) -> Result<Checker<'a>> {
        Ok(Checker { reader: Reader::open(labs, folder, commit)?, way })
    }

    pub fn way(&self) -> Way {
        self.way
    }

    /// Runs `command` on `commit`, unless this session has seen it green here on the same tree.
    pub fn check(&mut self, commit: &Oid, command: &str) -> Result<Checked> {
        self.reader.lab.prepare(commit)?;
        match memory::recall(&self.reader.labs.pool, &self.key(commit, command)?) {
            Some(green) => Ok(green),
            None => self.check_afresh(commit, command),
        }
    }

    pub fn check_afresh(&mut self, commit: &Oid, command: &str) -> Result<Checked> {
        let ran = self.reader.lab.run(commit, command, self.way)?;
        let mut checked = self.reader.read(ran)?;
        checked.run.confinement = Some(self.way.confinement());
        memory::remember(&self.reader.labs.pool, &self.key(commit, command)?, &checked);
        Ok(checked)
    }

    /// As [`check`](Checker::check), and after a red run also checks `base`, to learn whose fault it is.
    pub fn judge(&mut self, commit: &Oid, base: &Oid, command: &str) -> Result<Judged> {
        // Builds seldom remove what they once made of a file that is gone.
        let lab = &mut self.reader.lab;
        if lab.has_leftovers()
            && lab.tree().changed(base, commit)?.iter().any(|file| file.new.is_none())
        {
            lab.start_afresh(commit)?;
        }
        let checked = self.first_run(commit, command, Checker::check)?;
        if checked.green {
            return Ok(Judged::Green(checked));
        }
        // A task's own check may name a test that the base lacks, and would always be red there.
        let on_base = self.reader.labs.pool.config.check.clone().unwrap_or_else(|| command.into());
        if self.reader.is_surely_the_commits(&checked, commit, base, &on_base)? {
            return Ok(Judged::Red(checked));
        }
        self.reader.lab.start_afresh(base)?;
        Ok(Judged::blamed(checked, &self.check_afresh(base, &on_base)?))
    }

    /// Makes the first run of an experiment by `check`, and believes a red one only once neither the
    /// lab nor the sandbox can be the cause. Later runs are confined in the way that served. It is an
    /// error if the sandbox is the cause, and no way serves.
    pub fn first_run(
        &mut self,
        commit: &Oid,
        command: &str,
        check: fn(&mut Self, &Oid, &str) -> Result<Checked>,
    ) -> Result<Checked> {
        let has_failed = |it: &Checked| it.stop.is_none() && it.run.exit != Some(0);
        self.reader.lab.prepare(commit)?;
        let had_leftovers = self.reader.lab.has_leftovers();
        let mut checked = check(self, commit, command)?;
        if has_failed(&checked) && had_leftovers {
            self.reader.lab.start_afresh(commit)?;
            checked = self.check_afresh(commit, command)?;
        }
        let (first, sandbox) = (self.way, &self.reader.labs.sandbox);
        // A link in a private home can fail a test in ways that no denial shows.
        if !has_failed(&checked) || (checked.denials.is_empty() && !matches!(first, Way::Links(..)))
        {
            return Ok(checked);
        }
        for way in sandbox.after(first) {
            self.way = way;
            let other = self.check_afresh(commit, command)?;
            if other.green {
                return Ok(other);
            }
        }
        self.way = first;
        match checked.denials.is_empty() {
            true => Ok(checked),
            false => Err(sandbox.stands_in_the_way(&checked.denials, &checked.tail)),
        }
    }

    /// Runs the command of `unbroken` on `commit` with a break in it, within what that run allows.
    pub(super) fn check_broken(
        &mut self,
        commit: &Oid,
        broken: &Break,
        unbroken: &Checked,
    ) -> Result<Checked> {
        let mut run = || {
            let ((time, usage), paths) =
                (unbroken.allowance(), broken.paths().map(PathBuf::from).collect());
            let breakage = Breakage { patch: broken.patch(), paths, time, usage };
            let ran = self.reader.lab.run_broken(commit, &unbroken.run.command, self.way, breakage);
            self.reader.read(ran?)
        };
        let mut checked = run()?;
        // A denial that does not come again was a test's own doing, and not the break's.
        if checked.stop.is_none() && checked.was_refused(unbroken) {
            checked = run()?;
        }
        if checked.stop.is_none() && checked.was_refused(unbroken) {
            checked.run.summary =
                format!("the sandbox refused it something; {}", checked.run.summary);
        }
        Ok(checked)
    }

    pub(super) fn outdate(&mut self, files: &[String]) -> Result<()> {
        self.reader.lab.outdate(files)
    }

    /// All that a remembered result depends on. A new lab recalls nothing, since its first run is
    /// a cold one, and the bounds of breaks must follow from that.
    fn key(&self, commit: &Oid, command: &str) -> Result<String> {
        let Reader { labs: Labs { pool, sandbox, .. }, lab, .. } = &self.reader;
        let (tree, config) = (lab.tree().tree_of(commit)?, &pool.config);
        let settings = (&config.build, &config.setup, self.way, sandbox.writable());
        Ok(format!("{:?}", (tree, command, &pool.session, lab.generation()?, settings)))
    }
}

impl<'a> GateChecker<'a> {
    /// Waits for the first of `labs`.
    pub fn open(labs: &'a Labs, commit: &Oid) -> Result<GateChecker<'a>> {
        Reader::open(labs, &labs.folders[0], commit).map(GateChecker)
    }

    /// Runs each command on `commit`. Gives their runs if all are green, and else the first red one.
    pub fn check(
        &mut self,
        commit: &Oid,
        commands: &[String],
    ) -> Result<Result<Vec<Run>, Checked>> {
        self.0.lab.start_afresh(commit)?;
        let mut runs = Vec::new();
        for command in commands {
            let ran = self.0.lab.run_unconfined(commit, command)?;
            match self.0.read(ran)? {
                checked if checked.green => runs.push(checked.run),
                red => return Ok(Err(red)),
            }
        }
        Ok(Ok(runs))
    }

    /// Tells whose fault a red run on `commit` is, by running `on_base` on `base`.
    pub fn blame(
        &mut self,
        red: Checked,
        commit: &Oid,
        base: &Oid,
        on_base: &str,
    ) -> Result<Judged> {
        if self.0.is_surely_the_commits(&red, commit, base, on_base)? {
            return Ok(Judged::Red(red));
        }
        Ok(match self.check(base, &[on_base.into()])? {
            Ok(_) => Judged::Red(red),
            Err(before) => Judged::blamed(red, &before),
        })
    }
}

impl<'a> Reader<'a> {
    fn open(labs: &'a Labs, folder: &Path, commit: &Oid) -> Result<Reader<'a>> {
        Ok(Reader { labs, lab: labs.open(folder, commit)?, secrets: None })
    }

    fn read(&mut self, ran: Ran) -> Result<Checked> {
        let secrets = match &mut self.secrets {
            Some(secrets) => secrets,
            unknown => unknown.insert(Secrets::of(&self.lab.private_files()?)?),
        };
        Checked::of(ran, &self.labs.pool, secrets)
    }

    /// Whether a run of the base could tell nothing: the commit ran no tests, or brings a file that
    /// the command names.
    fn is_surely_the_commits(
        &self,
        red: &Checked,
        commit: &Oid,
        base: &Oid,
        on_base: &str,
    ) -> Result<bool> {
        let changed = self.lab.tree().changed(base, commit)?;
        let is_new =
            |word: &str| changed.iter().any(|file| file.old.is_none() && file.path == word);
        Ok(red.run.exit == Some(0) || words(on_base).any(is_new))
    }
}

impl Judged {
    /// For a `red` commit, given the run on its base.
    fn blamed(red: Checked, before: &Checked) -> Judged {
        if before.green || before.found_no_tests() {
            Judged::Red(red)
        } else {
            Judged::BaseRed(red)
        }
    }
}
