//! Keeps the files of a lab (a scratch worktree for tests) in order. It checks out a commit,
//! provisions the lab with what git does not track, and removes what earlier runs have left.
//! [`super::lab`] decides when each is needed.

use super::{
    ignored_files::{Dependencies, bring_ignored},
    inventory::Inventory,
    lab_dirs::LabDirs,
    labs::{Labs, Source},
    pool::mark_lab,
    reset::Resetter,
};
use crate::{
    board::ids::Oid,
    git::LocalChanges,
    process::{
        file::{draft_of, remove},
        lock::Lock,
        series::Ended,
    },
    project::{cargo, dependencies::is_installed},
};
use anyhow::{Context, Result};
use std::{
    collections::{BTreeSet, HashMap},
    fs::{self, File},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};
use walkdir::WalkDir;

/// This file exists in the lab's git directory while no file in the lab is a hard link to one
/// outside.
const DETACHED_FILE: &str = "artel-detached";

/// What a lab may keep from earlier runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keep {
    /// All that git ignores, so that builds are warm.
    Output,
    /// Installed dependencies that are just as `setup` made them, and Cargo's builds of dependencies.
    Dependencies,
    /// Only Cargo's builds of dependencies.
    Nothing,
}

/// The files of one lab, with the lock that gives us the sole right to change them.
pub(super) struct LabFiles<'a> {
    pub labs: &'a Labs,
    pub dirs: LabDirs,
    pub lock: Lock,
    pub inventory: Inventory,
    /// Whether anything may have run here since the lab's build output was last removed.
    pub has_leftovers: bool,
    /// Whether a run may have changed the files since they were last reset.
    pub is_dirty: bool,
}

impl<'a> LabFiles<'a> {
    /// Assumes the worst of a lab that was just opened, since its last run may have been killed.
    pub fn new(labs: &'a Labs, dirs: LabDirs, lock: Lock) -> Self {
        let inventory = Inventory::load(dirs.tree.dir(), &dirs.git_dir);
        LabFiles { labs, dirs, lock, inventory, has_leftovers: true, is_dirty: true }
    }

    /// Checks out `commit`, copies the untracked files, and runs `setup` unless its earlier results
    /// are still valid. If `setup` fails, its run is returned.
    pub fn provision(&mut self, commit: &Oid, keep: Keep) -> Result<Option<Ended>> {
        self.reset_files(commit)?;
        let (pool, inventory) = (&self.labs.pool, &self.inventory);
        let digest = pool.setup_digest(&self.dirs.tree)?;
        let keep = match keep {
            _ if inventory.digest != digest => Keep::Nothing,
            Keep::Output if inventory.is_undamaged() => {
                return self.copy_untracked_files().map(|()| None);
            }
            Keep::Dependencies
                if pool.config.setup.is_some() && inventory.has_dependencies_as_made() =>
            {
                keep
            }
            _ => Keep::Nothing,
        };
        self.discard_output(keep)?;
        self.copy_untracked_files()?;
        if let Some(command) = &pool.config.setup {
            self.note_unconfined_run()?;
            let ended = pool.run_setup(command, &self.dirs.tree, &self.lock)?;
            match (ended.finished.exit, keep) {
                (Some(0), _) => {}
                // This `setup` may work only in an empty tree, so try again in one.
                (_, Keep::Dependencies) => return self.provision(commit, Keep::Nothing),
                _ => return Ok(Some(ended)),
            }
        }
        for path in self.dirs.tree.untracked_or_ignored()? {
            if !cargo::is_build_directory(&self.dirs.tree.dir().join(&path)) {
                self.inventory.add(&path);
            }
        }
        self.inventory.digest = digest;
        self.inventory.save()?;
        self.has_leftovers = false;
        self.reset_files(commit).map(|()| None)
    }

    /// Resets the tracked files to `commit`. If git cannot, as when a run has taken away our rights
    /// to them, all files are removed and checked out again.
    pub fn reset_files(&mut self, commit: &Oid) -> Result<()> {
        let reset = || self.resetter().reset(commit, &self.inventory, &self.lock);
        if reset().or_else(|_| self.dirs.empty().and_then(|()| reset()))? {
            self.labs.pool.update_submodules(&self.dirs.tree, LocalChanges::Discard)?;
        }
        self.is_dirty = false;
        Ok(())
    }

    pub fn resetter(&self) -> Resetter {
        Resetter { tree: self.dirs.tree.clone(), git_dir: self.dirs.git_dir.clone() }
    }

    pub fn private_files(&self) -> Result<Vec<PathBuf>> {
        let pool = &self.labs.pool;
        let copies = pool.files_to_copy()?.into_iter().filter(|it| !is_installed(it.as_ref()));
        let is_env = |path: &&Path| {
            path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b".env"))
        };
        let others = self.inventory.paths().filter(is_env).filter(|it| !is_installed(it));
        Ok(copies
            .map(|it| pool.home.join(it))
            .chain(others.map(|it| self.dirs.tree.dir().join(it)))
            .collect())
    }

    /// Call it before anything runs in the lab unconfined, since that can make hard links.
    pub fn note_unconfined_run(&self) -> Result<()> {
        remove(&self.dirs.git_dir.join(DETACHED_FILE))
    }

    /// Replaces each hard link to a file outside the lab with a copy. uv and pnpm install such links,
    /// and a write through one would pass any sandbox.
    pub fn detach_hard_links(&self) -> Result<()> {
        let mark = self.dirs.git_dir.join(DETACHED_FILE);
        if mark.exists() {
            return Ok(());
        }
        let mut linked: HashMap<(u64, u64), Vec<(PathBuf, fs::Metadata)>> = HashMap::new();
        for entry in WalkDir::new(self.dirs.tree.dir()).into_iter().flatten() {
            if let Some(about) = entry.metadata().ok().filter(|it| it.is_file() && it.nlink() > 1) {
                linked
                    .entry((about.dev(), about.ino()))
                    .or_default()
                    .push((entry.into_path(), about));
            }
        }
        let leads_out =
            |names: &Vec<(PathBuf, fs::Metadata)>| names[0].1.nlink() > names.len() as u64;
        for (path, about) in linked.into_values().filter(leads_out).flatten() {
            let draft = draft_of(&path);
            fs::copy(&path, &draft)
                .and_then(|_| File::open(&draft)?.set_modified(about.modified()?))
                .and_then(|()| fs::rename(&draft, &path))
                .with_context(|| format!("cannot copy {}", path.display()))?;
        }
        Ok(fs::write(mark, "")?)
    }

    /// Removes every file that git does not track, but for what `keep` spares.
    fn discard_output(&mut self, keep: Keep) -> Result<()> {
        self.inventory.start_over(|path| keep == Keep::Dependencies && is_installed(path));
        self.inventory.save()?;
        // Start a new generation, since a green run in the old state says nothing of the new one.
        mark_lab(&self.dirs.git_dir)?;
        let (tree, root) = (&self.dirs.tree, self.dirs.tree.dir());
        let own_packages = cargo::packages(root, &tree.tracked()?);
        let (builds, mut others): (Vec<_>, Vec<_>) = tree
            .untracked_or_ignored()?
            .into_iter()
            .partition(|path| cargo::is_build_directory(&root.join(path)));
        let builds = builds.iter().map(|path| root.join(path));
        for folder in builds.chain(cargo::directories_in(&self.dirs.git_dir)) {
            cargo::keep_only_dependencies(&folder, &own_packages)?;
        }
        while let Some(path) = others.pop() {
            let full = root.join(&path);
            if !self.inventory.has_any_of(&path) {
                remove(&full)?;
            } else if !full.is_symlink() && full.is_dir() {
                others.extend(
                    fs::read_dir(full)?.flatten().map(|entry| path.join(entry.file_name())),
                );
            }
        }
        if root.join(".gitmodules").exists() {
            self.labs.pool.update_submodules(tree, LocalChanges::Discard)?;
            tree.clean_submodules()?;
        }
        Ok(())
    }

    /// Brings the checkout's ignored files that the lab lacks, and the files of `copy` that are
    /// missing or out of date.
    fn copy_untracked_files(&mut self) -> Result<()> {
        let (pool, tree) = (&self.labs.pool, &self.dirs.tree);
        if let Source::Checkout { ignored } = &self.labs.source {
            let dependencies = match pool.config.setup {
                Some(_) => Dependencies::OwnInstall,
                None => Dependencies::of(&pool.home, ignored),
            };
            for path in ignored.iter().map(Path::new) {
                bring_ignored(&pool.home, path, tree.dir(), dependencies)
                    .with_context(|| format!("cannot bring {} to the lab", path.display()))?;
            }
        }
        let mut files = pool.files_to_copy()?;
        if files.is_empty() {
            return Ok(());
        }
        tree.tracked()?.iter().for_each(|tracked| _ = files.remove(tracked));
        let mut copied = BTreeSet::new();
        for file in files {
            let copy = fs::read(tree.dir().join(&file)).ok();
            if copy.is_none() || copy != fs::read(pool.home.join(&file)).ok() {
                pool.copy_in(&file, tree.dir())?;
                copied.insert(PathBuf::from(file));
            }
        }
        self.resetter().bump_mtimes(&copied)?;
        copied.iter().for_each(|file| self.inventory.add(file));
        if copied.is_empty() { Ok(()) } else { self.inventory.save() }
    }
}
