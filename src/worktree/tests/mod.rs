//! Tests of worktrees and labs against real git and sh, in scratch repositories. Their runs are not
//! confined, since that takes the real binary: see `tests/artel/sandbox/`.

mod lab_files;
mod scratch;
mod trees;

use super::{
    lab::{Breakage, Lab, Labs, Source},
    pool::Pool,
    sandbox::{Sandbox, SandboxMode},
};
use crate::{
    board::{config::Config, ids::Oid},
    git::Git,
    process::{program::Program, usage::Usage},
};
use std::{fs, path::PathBuf, time::Duration};

/// A repository in `home`, in a folder that also takes its labs and the tests' own marks.
pub struct Scene {
    pub root: PathBuf,
    pub pool: Pool,
    _folder: tempfile::TempDir,
}

pub fn pool_in(home: PathBuf) -> Pool {
    Pool {
        hooks: Default::default(),
        git: Git::at(&home),
        state: home.join(".git/artel"),
        home,
        session: "obs".parse().unwrap(),
        config: Config::default(),
    }
}

impl Scene {
    pub fn new() -> Scene {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("home")).unwrap();
        let scene = Scene { pool: pool_in(root.join("home")), root, _folder: folder };
        scene.sh(
            "git init -q -b main . && git config user.name T && git config user.email t@example.com
            git config core.autocrlf false && git config core.excludesFile /dev/null",
        );
        scene
    }

    /// Runs a script in the main checkout, and gives its output.
    pub fn sh(&self, script: &str) -> String {
        let shell = Program::new("sh", &self.pool.home).args(["-ec", script]);
        shell.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").text().unwrap()
    }

    pub fn commit(&self, files: &[(&str, &str)]) -> Oid {
        for (path, text) in files {
            let path = self.pool.home.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        self.sh("git add -A && git commit -q --allow-empty -m change && git rev-parse HEAD")
            .parse()
            .unwrap()
    }

    /// The lab `lab`, holding `commit`.
    fn plain_lab(&self, commit: &Oid) -> Lab<'static> {
        let mut lab = labs_of(&self.pool, &["lab"]).open(&self.root.join("lab"), commit).unwrap();
        lab.prepare(commit).unwrap();
        lab
    }

    /// A file beside the main checkout; empty if there is none.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_default()
    }
}

fn no_sandbox(pool: &Pool) -> Sandbox {
    Sandbox::new(Some("off"), &[], &pool.home, &pool.session).unwrap()
}

/// Labs of these names beside the main checkout, with the settings as they now are.
pub fn labs_of(pool: &Pool, names: &[&str]) -> &'static Labs {
    let folders = names.iter().map(|name| pool.home.with_file_name(name)).collect();
    let (pool, sandbox) = (pool.clone(), no_sandbox(pool));
    Box::leak(Box::new(Labs {
        pool,
        sandbox,
        folders,
        is_count_given: true,
        source: Source::Settings,
    }))
}

impl Lab<'_> {
    fn passes(&mut self, commit: &Oid, command: &str) -> bool {
        self.run(commit, command, SandboxMode::Off).unwrap().ended.finished.exit == Some(0)
    }

    /// Runs `command` with the file `a` changed from `1` to `broken`.
    fn passes_broken(&mut self, commit: &Oid, command: &str) -> bool {
        let breakage = Breakage {
            patch: "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+broken\n",
            paths: vec!["a".into()],
            time: Duration::from_mins(1),
            usage: Usage { memory: u64::MAX, written: u64::MAX },
        };
        self.run_broken(commit, command, SandboxMode::Off, breakage).unwrap().ended.finished.exit
            == Some(0)
    }
}
