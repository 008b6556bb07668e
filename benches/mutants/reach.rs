//! Tests a mutant through the binary, with those integration tests that reach its function.

use anyhow::{Context, Result};
use std::{
    collections::BTreeSet,
    fs,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

/// A mutant that the tests have not caught in this time counts as missed.
const BUDGET: Duration = Duration::from_mins(4);

pub struct Suite {
    binary: String,
    /// The quickest first.
    tests: Vec<Test>,
}

struct Test {
    name: String,
    took: Duration,
    reaches: BTreeSet<usize>,
}

impl Suite {
    /// Builds the tests, and runs each that `filters` name once, to learn what it reaches.
    pub fn learn(filters: &[&str]) -> Result<Suite> {
        let flags = ["test", "--test=artel", "--no-run", "--message-format=json"];
        let built = Command::new("cargo").args(flags).stderr(Stdio::null()).output()?;
        let lines = serde_json::Deserializer::from_slice(&built.stdout).into_iter();
        let is_test = |line: &serde_json::Value| line["target"]["name"] == "artel";
        let artifact = lines.flatten().filter(is_test).last().context("the tests do not build")?;
        let binary: String = artifact["executable"].as_str().context("no test binary")?.into();
        let listed = Command::new(&binary).arg("--list").args(filters).output()?.stdout;
        let listed = String::from_utf8(listed)?;
        let names: Vec<&str> = listed.lines().filter_map(|it| it.strip_suffix(": test")).collect();
        let mut tests = super::on_all_cores(&names, |name| {
            let (log, began) = (tempfile::NamedTempFile::new()?, Instant::now());
            let is_green =
                run(&binary, name, BUDGET).env("REACHED", log.path()).status()?.success();
            let ids = fs::read_to_string(&log)?;
            let reaches = ids.lines().filter(|_| is_green).flat_map(str::parse).collect();
            Ok(Test { name: name.to_string(), took: began.elapsed(), reaches })
        })?;
        tests.sort_by_key(|test| test.took);
        Ok(Suite { binary, tests })
    }

    /// The outcome, with the name of the test that gave it. `likely` tests go first.
    pub fn test(&self, mutant: usize, likely: &[String]) -> Result<(&'static str, Option<&str>)> {
        let mut tests: Vec<_> =
            self.tests.iter().filter(|it| it.reaches.contains(&mutant)).collect();
        tests.sort_by_key(|test| !likely.contains(&test.name));
        let began = Instant::now();
        for Test { name, took, .. } in tests.into_iter().take_while(|_| began.elapsed() < BUDGET) {
            let mut test = run(&self.binary, name, *took * 3 + Duration::from_secs(5));
            match test.env("MUTANT", mutant.to_string()).status()?.code() {
                Some(0) => {}
                Some(124) => return Ok(("timeout", None)),
                _ => return Ok(("caught", Some(name))),
            }
        }
        Ok(("missed", None))
    }
}

fn run(binary: &str, test: &str, limit: Duration) -> Command {
    let mut command = Command::new("timeout");
    command.args([&limit.as_secs().to_string(), binary, "--include-ignored", "--exact", test]);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}
