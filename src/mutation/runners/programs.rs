//! Records the test programs that `cargo test` and `go test` build, so that the warm runner (a test
//! runner kept alive) can start them directly. It also lists each program's tests, and builds the
//! command that runs only some.

use crate::{board::pattern::pattern, process::invocation::Invocation};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::{
    fs::{self, File},
    io::{Read, Seek},
    path::Path,
    time::{Duration, Instant, SystemTime},
};

const LONGEST_LISTING: Duration = Duration::from_secs(120);
/// A program that takes longer than this to list its tests has a costly set-up, so its tests are
/// run in large batches.
const QUICK_START: Duration = Duration::from_millis(250);
const MOST_OUTPUT: u64 = 8 << 20;
/// The stack size for Rust's tests. In an unoptimised build, a function's frame holds the variables
/// of all its switched copies.
const STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Harness {
    Libtest,
    Go,
    Junit,
}

/// How the check would have started a test program or a JVM.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    /// A name that is the same in every lab. [`recorded`] assigns it.
    #[serde(skip)]
    pub id: String,
    pub harness: Harness,
    pub invocation: Invocation,
}

pub(super) struct TestProgram {
    pub id: String,
    /// The names of the tests, without Go's subtests. A program with a custom harness counts as one
    /// test, named after the program.
    pub tests: Vec<String>,
    pub starts_slowly: bool,
    has_own_harness: bool,
    record: Record,
}

/// Notes in `folder` how this process was asked to start a test program.
pub(super) fn record(
    folder: &Path,
    harness: Harness,
    program: &Path,
    args: &[String],
) -> Result<()> {
    let now = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos();
    let own = folder.join(format!("{now}-{}", std::process::id()));
    fs::create_dir(&own)?;
    let mut invocation = Invocation::here(std::path::absolute(program)?, args.into())?;
    if harness == Harness::Go {
        // Keep a copy, since Go is about to delete the program.
        let kept = own.join(program.file_name().context("the program has no name")?);
        fs::hard_link(program, &kept).or_else(|_| fs::copy(program, &kept).map(drop))?;
        invocation.program = kept;
    }
    Ok(fs::write(
        own.join("record"),
        serde_json::to_vec(&Record { id: String::new(), harness, invocation })?,
    )?)
}

/// The programs that were recorded in `folder` by a check that ran in `lab`.
pub(super) fn recorded(folder: &Path, lab: &Path) -> Result<Vec<Record>> {
    let mut paths =
        Vec::from_iter(fs::read_dir(folder)?.flatten().map(|it| it.path().join("record")));
    paths.sort();
    let mut records: Vec<Record> = Vec::new();
    for path in paths {
        let record: Record = serde_json::from_slice(&fs::read(&path)?)?;
        // Delete the record, since the environment in it may hold secrets.
        fs::remove_file(path)?;
        let Invocation { program, cwd, .. } = &record.invocation;
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let name = pattern!(r"-[0-9a-f]{16}$").replace(&name, "");
        let mut id = cwd.strip_prefix(lab).unwrap_or(cwd).join(&*name).display().to_string();
        while records.iter().any(|other| other.id == id) {
            id.push('+');
        }
        records.push(Record { id, ..record });
    }
    Ok(records)
}

/// Runs a program. Returns whether it succeeded, or `None` if time ran out, and what it printed.
pub(super) fn run(invocation: &Invocation, deadline: Instant) -> Result<(Option<bool>, String)> {
    let (mut file, mut bytes): (File, _) = (tempfile::tempfile()?, Vec::new());
    let has_passed = invocation.run(&file, deadline)?;
    file.rewind()?;
    file.take(MOST_OUTPUT).read_to_end(&mut bytes)?;
    Ok((has_passed, String::from_utf8_lossy(&bytes).into()))
}

/// Gives Rust's tests a stack large enough for the switched copies, and turns off the slow
/// backtraces of panics.
pub(super) fn prepare_for_rust(invocation: &mut Invocation) {
    let own = invocation.var("RUST_MIN_STACK").and_then(|it| it.to_str()?.parse().ok());
    invocation.set("RUST_MIN_STACK", STACK_BYTES.max(own.unwrap_or(0)).to_string());
    if let Some(wish) = invocation.var("RUST_LIB_BACKTRACE").or(invocation.var("RUST_BACKTRACE")) {
        invocation.set("RUST_LIB_BACKTRACE", wish.to_owned());
        invocation.set("RUST_BACKTRACE", "0");
    }
}

impl TestProgram {
    /// Asks one of Rust's or Go's programs for its tests.
    pub fn listed(mut record: Record) -> Result<TestProgram> {
        let id = record.id.clone();
        if record.harness == Harness::Libtest {
            prepare_for_rust(&mut record.invocation);
        }
        let mut listing = record.invocation.clone();
        let (option, name) = match record.harness {
            Harness::Libtest | Harness::Junit => {
                listing.args.retain(|arg| arg != "-q" && arg != "--quiet");
                ("--list".into(), pattern!(r"(?m)^(.+): (?:test|benchmark)$"))
            }
            Harness::Go => {
                let option = format!("-test.list={}", go_filter(&listing.args).0);
                listing.args.retain(|arg| is_kept_for_go(arg));
                (option, pattern!(r"(?m)^((?:Test|Example|Fuzz)\w*)$"))
            }
        };
        listing.args.insert(0, option);
        let started = Instant::now();
        let (has_passed, output) = run(&listing, started + LONGEST_LISTING)?;
        let starts_slowly = started.elapsed() > QUICK_START;
        let mut tests = Vec::from_iter(name.captures_iter(&output).map(|it| it[1].to_owned()));
        let has_none = record.harness == Harness::Go || output.starts_with("0 tests");
        let has_own_harness = has_passed != Some(true) || tests.is_empty() && !has_none;
        if has_own_harness {
            tests = vec![id.clone()];
        }
        Ok(TestProgram { id, tests, starts_slowly, has_own_harness, record })
    }

    /// The one of `tests` that this name is, or is a subtest of.
    pub fn test_of<'a>(&self, name: &'a str) -> &'a str {
        let has_subtests = self.record.harness == Harness::Go && !self.has_own_harness;
        name.split_once('/').filter(|_| has_subtests).map_or(name, |(test, _)| test)
    }

    /// Whether the program prints a result for each test that it runs.
    pub fn names_its_tests(&self) -> bool {
        !self.has_own_harness
    }

    /// The command that runs only these tests.
    pub fn invocation(&self, tests: &[&str]) -> Invocation {
        let mut invocation = self.record.invocation.clone();
        let args = &mut invocation.args;
        match self.record.harness {
            Harness::Junit => {}
            Harness::Libtest if self.has_own_harness => {}
            Harness::Go if self.has_own_harness => args.retain(|arg| is_kept_for_go(arg)),
            Harness::Libtest => {
                args.retain(|arg| arg == "--ignored" || arg == "--include-ignored");
                args.extend(["--exact"].iter().chain(tests).map(|arg| arg.to_string()));
                invocation.set("RUST_TEST_THREADS", "1");
            }
            Harness::Go => {
                let filter = format!("-test.run=^({})${}", tests.join("|"), go_filter(args).1);
                args.retain(|arg| is_kept_for_go(arg));
                args.splice(..0, ["-test.v".into(), filter]);
            }
        }
        invocation
    }
}

/// Splits the check's `-run` filter into the pattern for tests and, from the first slash on, the
/// one for subtests.
fn go_filter(args: &[String]) -> (&str, &str) {
    let filter = args.iter().rev().find_map(|arg| arg.strip_prefix("-test.run=")).unwrap_or("");
    let (tests, subtests) = filter.split_at(filter.find('/').unwrap_or(filter.len()));
    (if tests.is_empty() { "." } else { tests }, subtests)
}

/// Whether a recorded argument is passed on. Those that select tests, or name files in a folder
/// that Go has deleted, are not.
fn is_kept_for_go(arg: &str) -> bool {
    !pattern!(
        r"^-test\.(run|v|bench|fuzz\w*|\w*profile|trace|gocoverdir|outputdir|testlogfile)(=|$)"
    )
    .is_match(arg)
}
