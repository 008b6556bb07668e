//! The lab: a tree that belongs to the tool, holds exactly one commit, and runs checks on it.

use super::{
    breaks::Break,
    checked::Checked,
    isolation::{Site, Step},
    slate::Slate,
    workshop::{LAB_FILE, Purpose, Workshop},
};
use crate::{board::ids::Oid, git::Git, process::lock::Lock};
use anyhow::Result;
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

/// Holds the lab's lock for as long as it lives.
pub struct Lab {
    workshop: Workshop,
    slate: Slate,
    lock: Lock,
    /// The commit that the lab is furnished for, and its site or else the failed `setup`.
    furnished: Option<(Oid, Result<Site, Checked>)>,
    /// Nothing has happened since it was wiped back to that commit.
    is_clean: bool,
}

/// Each holds the run on the commit that was judged.
#[derive(Debug)]
pub enum Judged {
    Green(Checked),
    Red(Checked),
    /// The base is red too, so the fault may be the environment's.
    BaseRed(Checked),
}

impl Workshop {
    /// Waits for the lab at `path`, makes it if need be, and resets it to `commit`. A `setup` that
    /// fails is not an error here: it may be the commit's fault, so it makes each check red.
    pub fn lab(&self, path: &Path, commit: &Oid) -> Result<Lab> {
        let (path, lock) = self.lock_tree(path)?;
        let private = self.ensure_tree(&path, commit, Purpose::Lab, &lock)?;
        self.prune_logs();
        let slate = Slate { tree: Git::at(path), private };
        let mut lab = Lab { workshop: self.clone(), slate, lock, furnished: None, is_clean: false };
        lab.reset(commit)?;
        Ok(lab)
    }
}

impl Lab {
    /// Runs `command` on `commit`, unless this session has seen it green here on the same tree.
    pub fn check(&mut self, commit: &Oid, command: &str) -> Result<Checked> {
        match self.workshop.recall(&self.key(commit, command)?) {
            Some(green) => Ok(green),
            None => self.check_afresh(commit, command),
        }
    }

    /// Checks `commit`, and after a red run also `base`, to learn whose fault it is.
    pub fn judge(&mut self, commit: &Oid, base: &Oid, command: &str) -> Result<Judged> {
        let checked = self.check(commit, command)?;
        if checked.green {
            return Ok(Judged::Green(checked));
        }
        // A task's own check may name a test that the base lacks, and would always be red there.
        let on_base = self.workshop.config.check.clone().unwrap_or_else(|| command.into());
        self.blame(checked, commit, base, &on_base)
    }

    /// Tells whose fault a red run on `commit` is, by running `on_base` on `base`.
    pub fn blame(
        &mut self,
        checked: Checked,
        commit: &Oid,
        base: &Oid,
        on_base: &str,
    ) -> Result<Judged> {
        let changed = self.slate.tree.changed(base, commit)?;
        let is_new =
            |word: &str| changed.iter().any(|file| file.old.is_none() && file.path == word);
        if checked.run.exit == Some(0) || words(on_base).any(is_new) {
            return Ok(Judged::Red(checked));
        }
        let before = self.check_afresh(base, on_base)?;
        Ok(match before.green || before.found_no_tests() {
            true => Judged::Red(checked),
            false => Judged::BaseRed(checked),
        })
    }

    pub fn check_afresh(&mut self, commit: &Oid, command: &str) -> Result<Checked> {
        self.reset(commit)?;
        self.is_clean = false;
        let checked = self.run(command, self.workshop.config.check_timeout.0)?;
        self.workshop.remember(&self.key(commit, command)?, &checked);
        Ok(checked)
    }

    /// Runs `command` on `commit` with a break in it, and takes the break out again.
    pub(super) fn check_broken(
        &mut self,
        commit: &Oid,
        broken: &Break,
        command: &str,
        limit: Duration,
    ) -> Result<Checked> {
        self.reset(commit)?;
        self.is_clean = false;
        let written = self.slate.write(broken.patch(), broken.paths().map(PathBuf::from).collect());
        let checked = written.and_then(|()| self.run(command, limit));
        self.reset(commit)?;
        checked
    }

    /// Makes the next run rebuild these files, so that it takes as long as a break's run will.
    pub(super) fn outdate(&mut self, files: &[String]) -> Result<()> {
        self.is_clean = false;
        self.slate.touch(files.iter().map(PathBuf::from).collect()).map(drop)
    }

    /// `build` goes before every run, unbroken ones too, so that none meets a break's artifacts.
    fn run(&self, command: &str, limit: Duration) -> Result<Checked> {
        let site = match &self.furnished {
            Some((_, Ok(site))) => site,
            Some((_, Err(setup))) => return Ok(setup.clone()),
            None => anyhow::bail!("the lab is not furnished"),
        };
        let workshop = &self.workshop;
        let run = |step, command, limit| {
            let finished = workshop.run_captured(site, step, Some(&self.lock), command, limit)?;
            workshop.record(command, step, finished)
        };
        if let Some(build) = &workshop.config.build {
            let built = run(Step::Preparation, build.as_str(), workshop.config.check_timeout.0)?;
            if !built.green {
                return Ok(built);
            }
        }
        run(Step::Check, command, limit)
    }

    fn reset(&mut self, commit: &Oid) -> Result<()> {
        let is_furnished =
            self.furnished.as_ref().is_some_and(|(furnished, _)| furnished == commit);
        if !is_furnished {
            self.furnished = None;
            self.wipe(commit)?;
            self.furnish(commit)?;
        } else if !self.is_clean {
            self.wipe(commit)?;
        }
        self.is_clean = true;
        Ok(())
    }

    fn furnish(&mut self, commit: &Oid) -> Result<()> {
        self.refresh_copies()?;
        let tree = &self.slate.tree;
        let setup =
            self.workshop.set_up(tree, &self.lock, || self.slate.keep(tree.untracked()?))?;
        if setup.is_some() {
            self.wipe(commit)?;
        }
        let site = match setup {
            Some(failed) if !failed.green => Err(failed),
            _ => Ok(self.workshop.site(tree)?),
        };
        self.furnished = Some((commit.clone(), site));
        Ok(())
    }

    fn wipe(&self, commit: &Oid) -> Result<()> {
        if self.slate.wipe(commit, &self.lock)? {
            self.workshop.update_submodules(&self.slate.tree, true)?;
        }
        Ok(())
    }

    fn refresh_copies(&self) -> Result<()> {
        let mut files = self.workshop.files_to_copy()?;
        if files.is_empty() {
            return Ok(());
        }
        for tracked in self.slate.tree.tracked()? {
            files.remove(&tracked);
        }
        self.slate.keep(files.iter().map(PathBuf::from).collect())?;
        let (home, lab) = (&self.workshop.home, self.slate.tree.dir());
        let mut copied = BTreeSet::new();
        for file in files {
            let copy = fs::read(lab.join(&file)).ok();
            if copy.is_none() || copy != fs::read(home.join(&file)).ok() {
                self.workshop.copy_in(&file, lab)?;
                copied.insert(file.into());
            }
        }
        self.slate.date(&copied)
    }

    /// All that a remembered result depends on. A new lab recalls nothing, since its first run is
    /// a cold one, and the time limits of breaks must follow from that.
    fn key(&self, commit: &Oid, command: &str) -> Result<String> {
        let Workshop { session, config, .. } = &self.workshop;
        let lab = fs::read_to_string(self.slate.private.join(LAB_FILE))?;
        let tree = self.slate.tree.tree_of(commit)?;
        Ok(format!("{:?}", (tree, command, session, lab, &config.build, &config.setup)))
    }
}

/// The words of a shell command that could be paths.
pub(super) fn words(command: &str) -> impl Iterator<Item = &str> {
    let parts = command.split(|c: char| c.is_whitespace() || "'\";&|()<>=:".contains(c));
    parts.filter(|word| !word.is_empty()).map(|word| word.trim_start_matches("./"))
}
