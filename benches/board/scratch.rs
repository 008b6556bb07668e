//! Scratch repositories with a sealed environment, and boards of any size in them.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
};

/// `ARTEL_BINARY` measures another build.
pub fn binary() -> PathBuf {
    std::env::var_os("ARTEL_BINARY").map_or(env!("CARGO_BIN_EXE_git-artel").into(), PathBuf::from)
}

#[derive(Clone)]
pub struct Scratch {
    pub dir: PathBuf,
    root: Arc<tempfile::TempDir>,
}

pub const BODY: &str =
    "Limit each account to five attempts in ten minutes, and say when to try again.";

/// Every third task waits for the one before it.
pub fn plan(tasks: u32) -> String {
    let task = |id: u32| {
        let after =
            if id.is_multiple_of(3) { format!("Task number {}", id - 1) } else { String::new() };
        format!(
            "- title: Task number {id}\n  body: {BODY}\n  scope: src/part{id}/**\n  after: [{after}]\n"
        )
    };
    (1..=tasks).map(task).collect()
}

impl Scratch {
    /// A repository with one commit, no hooks and no board.
    pub fn repository() -> Scratch {
        let root = Arc::new(tempfile::tempdir().unwrap());
        fs::write(
            root.path().join(".gitconfig"),
            "[user]\nname = Bench\nemail = bench@example.invalid\n[init]\ndefaultBranch = main\n",
        )
        .unwrap();
        let scratch = Scratch { dir: root.path().into(), root };
        scratch.run("git", &["init", "-q", "project"]);
        let scratch = scratch.at("project");
        scratch.run("git", &["commit", "-q", "--allow-empty", "-m", "start"]);
        scratch
    }

    pub fn board(tasks: u32) -> Scratch {
        let scratch = Scratch::repository();
        scratch.artel(&["init", "--check", "true"]);
        scratch.feed("git-artel", &["import", "-"], &plan(tasks));
        scratch
    }

    /// Publishes `main` to a new bare remote beside the repository.
    pub fn with_remote(self) -> Scratch {
        self.run("git", &["init", "-q", "--bare", "../remote.git"]);
        self.run("git", &["remote", "add", "origin", self.beside("remote.git").to_str().unwrap()]);
        self.run("git", &["push", "-qu", "origin", "main"]);
        self
    }

    pub fn at(&self, dir: impl AsRef<Path>) -> Scratch {
        Scratch { dir: self.dir.join(dir), root: self.root.clone() }
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn join(&self, name: &str, role: &str) -> Scratch {
        self.at(self.artel(&["join", name, "--role", role]).trim_end())
    }

    pub fn command(&self, program: impl AsRef<Path>, args: &[&str]) -> Command {
        let outside = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths(
            binary()
                .parent()
                .map(Path::to_owned)
                .into_iter()
                .chain(std::env::split_paths(&outside)),
        )
        .unwrap();
        let mut command = Command::new(program.as_ref());
        command.args(args).current_dir(&self.dir).env_clear().stdin(Stdio::null());
        command.env("PATH", path).env("HOME", self.root.path()).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn run(&self, program: impl AsRef<Path>, args: &[&str]) -> String {
        let output = self.command(program, args).output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn feed(&self, program: &str, args: &[&str], input: &str) {
        let mut child = self
            .command(program, args)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        assert!(child.wait().unwrap().success(), "{program} {args:?}");
    }

    pub fn artel(&self, args: &[&str]) -> String {
        self.run(binary(), args)
    }
}
