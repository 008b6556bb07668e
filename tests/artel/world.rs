//! A scratch repository with a sealed environment, and the real binary on its `PATH`.

use assert_cmd::prelude::*;
use serde_json::Value;
use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::LazyLock,
    time::{Duration, Instant},
};

pub const BINARY: &str = env!("CARGO_BIN_EXE_git-artel");

/// The program that places run. `ARTEL_BINARY` names another build, such as the release.
pub static PROGRAM: LazyLock<String> = LazyLock::new(|| {
    let named = std::env::var("ARTEL_BINARY").unwrap_or(BINARY.into());
    fs::canonicalize(named).unwrap().to_str().unwrap().into()
});

/// Whether this machine can confine a break. Where it cannot, every repository of a world has the
/// sandbox off, since the code that is broken there is the tests' own.
pub static HAS_SANDBOX: LazyLock<bool> = LazyLock::new(|| {
    let world = World::as_on_any_machine();
    let owner = world.place("project");
    owner.git(&["init", "-q"]);
    owner.fill();
    owner.ok(&["init"]);
    owner.finding("sandbox", &["--quick"])["level"] == "ok"
});

const SANDBOX_OFF: &str = "[artel]\n\tsandbox = off\n";

/// The project's check runs every `tests/*.sh`.
const CHECK: &str =
    "for t in tests/*.sh; do sh \"$t\" || { echo \"FAILED $t\"; exit 1; }; done; echo all passed\n";

/// A temporary folder that holds `home`, the repository `project`, and the trees beside it.
pub struct World {
    root: PathBuf,
    _folder: tempfile::TempDir,
}

/// A folder to run commands in: the main checkout is the owner's, and a worktree its session's.
#[derive(Clone)]
pub struct Place {
    pub dir: PathBuf,
    root: PathBuf,
    env: Vec<(String, OsString)>,
    input: Option<PathBuf>,
}

/// The usual crew: `lead` coordinates, `one` and `two` execute, `eye` observes.
pub struct Shift {
    pub world: World,
    pub owner: Place,
    pub lead: Place,
    pub one: Place,
    pub two: Place,
    pub eye: Place,
}

impl World {
    pub fn empty() -> World {
        let world = World::as_on_any_machine();
        if !*HAS_SANDBOX {
            let home = world.place("home");
            home.write("template/config", SANDBOX_OFF);
            home.write("template/info/exclude", "");
            home.write("template/hooks/none.sample", "");
            home.git(&["config", "--global", "init.templateDir", "~/template"]);
        }
        world
    }

    fn as_on_any_machine() -> World {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("home")).unwrap();
        fs::write(
            root.join("home/.gitconfig"),
            "[init]\ndefaultBranch = main\n[gc]\nautoDetach = false\n",
        )
        .unwrap();
        World { root, _folder: folder }
    }

    /// A small shell project with one commit on `main`, and no board.
    pub fn project() -> (World, Place) {
        let world = World::empty();
        let owner = world.place("project");
        owner.git(&["init", "-q"]);
        owner.fill();
        (world, owner)
    }

    /// The same project with a board.
    pub fn board() -> (World, Place) {
        let (world, owner) = World::project();
        owner.ok(&["init", "--check", "sh check.sh"]);
        (world, owner)
    }

    /// The same with the sandbox off, for a check that leaves marks beside its lab.
    pub fn unconfined() -> (World, Place) {
        let (world, owner) = World::board();
        owner.git(&["config", "artel.sandbox", "off"]);
        (world, owner)
    }

    /// A folder of this world, made if need be.
    pub fn place(&self, name: &str) -> Place {
        fs::create_dir_all(self.path(name)).unwrap();
        Place { dir: self.path(name), root: self.root.clone(), env: Vec::new(), input: None }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Puts the tool's clock this far ahead of the real one, for running processes too.
    pub fn set_clock(&self, ahead: Duration) {
        fs::write(self.path("clock.new"), ahead.as_secs().to_string()).unwrap();
        fs::rename(self.path("clock.new"), self.path("clock")).unwrap();
    }
}

impl Shift {
    pub fn start() -> Shift {
        let (world, owner) = World::board();
        Shift::on(world, owner)
    }

    /// With the sandbox off, for a check that leaves marks beside its lab.
    pub fn unconfined() -> Shift {
        let (world, owner) = World::unconfined();
        Shift::on(world, owner)
    }

    pub fn on(world: World, owner: Place) -> Shift {
        let (lead, one) = (owner.join("lead", "coordinator"), owner.join("one", "executor"));
        let (eye, two) = (owner.join("eye", "observer"), owner.join("two", "executor"));
        Shift { world, owner, lead, one, two, eye }
    }

    /// Adds a task, which `executor` claims, builds as a guarded feature, and submits.
    pub fn submitted(&self, executor: &Place, name: &str) -> String {
        let id = self.lead.add(&[name]);
        executor.ok(&["claim", &id]);
        executor.build(name);
        executor.ok(&["submit"]);
        id
    }

    pub fn verified(&self, executor: &Place, name: &str) -> String {
        let id = self.submitted(executor, name);
        self.eye.ok(&["verify", &id]);
        id
    }

    pub fn merged(&self, executor: &Place, name: &str) -> String {
        let id = self.verified(executor, name);
        self.lead.ok(&["merge", &id]);
        id
    }
}

impl Place {
    pub fn at(&self, dir: impl AsRef<Path>) -> Place {
        Place { dir: self.dir.join(dir), ..self.clone() }
    }

    /// Its commands read this file on standard input.
    pub fn with_input(&self, file: PathBuf) -> Place {
        Place { input: Some(file), ..self.clone() }
    }

    pub fn with_env(&self, key: &str, value: impl Into<OsString>) -> Place {
        let mut place = self.clone();
        place.env.push((key.into(), value.into()));
        place
    }

    /// Its commands find the programs in `folder` before any others.
    pub fn with_programs(&self, folder: &Place) -> Place {
        let rest = std::env::var("PATH").unwrap();
        self.with_env("PATH", format!("{}:{rest}", folder.dir.display()))
    }

    /// Any program, with nothing of the outside but `PATH`, the Rust toolchain, and the formats
    /// that git gives new repositories.
    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let outside = |key| std::env::var_os(key);
        let paths = [Path::new(&*PROGRAM).parent().unwrap().into()]
            .into_iter()
            .chain(std::env::split_paths(&outside("PATH").unwrap()).collect::<Vec<_>>());
        let mut command = Command::new(program);
        let input =
            self.input.as_ref().map_or(Stdio::null(), |it| fs::File::open(it).unwrap().into());
        command.args(args).current_dir(&self.dir).stdin(input).env_clear();
        command
            .env("PATH", std::env::join_paths(paths).unwrap())
            .env("HOME", self.root.join("home"));
        command
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", &self.root)
            .env("ARTEL_CLOCK", self.root.join("clock"));
        let passed = [
            "CARGO_HOME",
            "RUSTUP_HOME",
            "RUSTUP_TOOLCHAIN",
            "GIT_DEFAULT_HASH",
            "GIT_DEFAULT_REF_FORMAT",
        ];
        command
            .envs(passed.into_iter().filter_map(|key| Some((key, outside(key)?))))
            .envs(self.env.iter().cloned());
        command
    }

    pub fn artel(&self, args: &[&str]) -> Command {
        self.command(&PROGRAM, args)
    }

    /// Stdout of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        text(&self.artel(args).assert().success().get_output().stdout)
    }

    /// Stdout and stderr of a command that must exit with `code`.
    #[track_caller]
    pub fn exits(&self, code: i32, args: &[&str]) -> String {
        printed(self.artel(args).assert().code(code).get_output())
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.json_exits(0, args)
    }

    #[track_caller]
    pub fn json_exits(&self, code: i32, args: &[&str]) -> Value {
        serde_json::from_slice(
            &self.artel(&[&["--json"], args].concat()).assert().code(code).get_output().stdout,
        )
        .unwrap()
    }

    /// Asserts a refusal that names `cause`, gives a hint, and leaves the board as it was.
    #[track_caller]
    pub fn refuses(&self, code: i32, args: &[&str], cause: &str) {
        let board = || self.try_git(&["rev-parse", "refs/artel/board"]).stdout;
        let before = board();
        let error = &self.json_exits(code, args)["error"];
        assert!(
            format!("{} {}", error["message"], error["hint"]).contains(cause),
            "no {cause:?} in {error}"
        );
        assert_ne!(error["hint"].as_str().unwrap(), "");
        assert_eq!(board(), before, "the board changed");
    }

    /// Git as a person who has a name. Artel itself must do without one.
    pub fn try_git(&self, args: &[&str]) -> Output {
        self.command(
            "git",
            &[&["-c", "user.name=Test", "-c", "user.email=test@example.invalid"], args].concat(),
        )
        .output()
        .unwrap()
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        text(&self.try_git(args).assert().success().get_output().stdout).trim_end().into()
    }

    /// The clone's config as `uninstall` should leave it, which is without what a machine with no
    /// sandbox adds.
    pub fn own_config(&self) -> String {
        self.read(".git/config").replace(SANDBOX_OFF, "")
    }

    #[track_caller]
    pub fn rev(&self, revision: &str) -> String {
        self.git(&["rev-parse", revision])
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Writes a program. Another process does it: a file that we had open while a neighbouring test
    /// forked could not be run. The mode is not the usual one, so a test sees whether it is kept.
    pub fn script(&self, path: &str, text: &str) {
        let write = r#"mkdir -p "$(dirname "$0")" && printf %s "$1" >"$0" && chmod 750 "$0""#;
        self.command("sh", &["-c", write, path, text]).assert().success();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    #[track_caller]
    pub fn commit(&self, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(path, contents)| self.write(path, contents));
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "work"]);
        self.rev("HEAD")
    }

    /// Commits the small shell project.
    pub fn fill(&self) {
        self.commit(&[
            ("check.sh", CHECK),
            ("tests/base.sh", "true\n"),
            ("src/base.txt", "base\n"),
            (".gitignore", ".env\n"),
        ]);
    }

    /// Commits `src/NAME.txt` with a test that guards it.
    #[track_caller]
    pub fn build(&self, name: &str) -> String {
        self.commit(&[
            (&format!("src/{name}.txt"), &format!("{name}\n")),
            (&format!("tests/{name}.sh"), &format!("grep -qs {name} src/{name}.txt\n")),
        ])
    }

    /// Joins, and gives the session's worktree.
    #[track_caller]
    pub fn join(&self, name: &str, role: &str) -> Place {
        self.at(self.json(&["join", name, "--role", role])["worktree"].as_str().unwrap())
    }

    /// Adds a task, and gives its id.
    #[track_caller]
    pub fn add(&self, args: &[&str]) -> String {
        self.json(&[&["add"], args].concat())["id"].to_string()
    }

    #[track_caller]
    pub fn state(&self, id: &str) -> String {
        self.json(&["show", id])["state"].as_str().unwrap().into()
    }

    /// What `doctor`, with these options, finds in one of its checks.
    #[track_caller]
    pub fn finding(&self, check: &str, options: &[&str]) -> Value {
        let output = self.artel(&[&["doctor", "--json"], options].concat()).output().unwrap();
        let diagnosis: Value = serde_json::from_slice(&output.stdout).unwrap();
        let findings = diagnosis["findings"].as_array().unwrap();
        findings.iter().find(|finding| finding["check"] == check).unwrap().clone()
    }

    /// The ids in the output of `list` or `ready`.
    #[track_caller]
    pub fn ids(&self, args: &[&str]) -> Vec<u64> {
        self.json(args)["tasks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|task| task["id"].as_u64().unwrap())
            .collect()
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

pub fn printed(output: &Output) -> String {
    text(&output.stdout) + &text(&output.stderr)
}

/// Starts all the commands before waiting for any.
pub fn race(commands: impl IntoIterator<Item = Command>) -> Vec<Output> {
    let children: Vec<_> = commands
        .into_iter()
        .map(|mut command| command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
        .collect();
    children.into_iter().map(|child| child.wait_with_output().unwrap()).collect()
}

/// Waits for another process to get somewhere. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[macro_export]
macro_rules! assert_has {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = $text;
        $(assert!(predicates::Predicate::eval(&predicates::str::contains($part), &text), "no {:?} in:\n{text}", $part);)+
    }};
}
