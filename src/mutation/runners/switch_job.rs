//! Runs one job of the warm runner for a switched build. It selects the break (the deliberate
//! fault) through `ARTEL_BREAK`, starts the requested tests, and writes their results as events.

use super::{
    jvm::{self, Jvm},
    programs::{self, TestProgram},
    protocol::{Job, Mode, Reply},
};
use crate::process::invocation::Invocation;
use anyhow::Result;
use serde_json::{Value, json};
use std::{
    collections::{HashSet, VecDeque},
    fs::{self, File},
    io::Write,
    path::Path,
    time::{Duration, Instant},
};

/// The most tests for one process, so that their names fit into its arguments.
const LARGEST_BATCH: usize = 256;

/// Runs `job`, and writes its events and output into `folder`.
pub(super) fn run(
    folder: &Path,
    job: &Job,
    check: &str,
    programs: &[TestProgram],
    jvms: &[Jvm],
) -> Result<Reply> {
    let running =
        RunningJob { folder, job, deadline: Instant::now() + Duration::from_millis(job.millis) };
    match (programs, jvms) {
        _ if job.mode == Mode::List || !job.changed.is_empty() => Ok(Reply::Declined),
        ([], []) => running.run_check(check),
        ([], _) => running.run_junit_or_check(jvms, check),
        _ => running.run_tests(programs),
    }
}

/// A job in progress.
struct RunningJob<'a> {
    folder: &'a Path,
    job: &'a Job,
    deadline: Instant,
}

/// How a process that ran some tests ended.
enum Ending {
    Passed,
    Failed,
    /// The process failed without saying in which of its tests.
    Died,
    TimedOut,
}

impl RunningJob<'_> {
    fn run_check(&self, check: &str) -> Result<Reply> {
        let mut invocation = Invocation::here("sh", vec!["-c".into(), check.into()])?;
        programs::prepare_for_rust(&mut invocation);
        self.run_whole(invocation)
    }

    /// The survey reports single tests only if JUnit, started directly, passes the same tests as
    /// the check. Otherwise later jobs select no tests, and each runs the whole check.
    fn run_junit_or_check(&self, jvms: &[Jvm], check: &str) -> Result<Reply> {
        if self.job.tests.is_some() {
            return self.run_junit(jvms);
        }
        if self.job.mode == Mode::Survey {
            let (reply, events) = (self.run_junit(jvms)?, self.folder.join("events"));
            let reported = fs::read_to_string(&events).unwrap_or_default();
            if reply == Reply::Exit(0) && jvm::ran_as_in_the_check(jvms, &reported) {
                return Ok(reply);
            }
            [events, self.folder.join("output")].iter().try_for_each(|file| fs::write(file, ""))?;
        }
        self.run_check(check)
    }

    /// Runs the selected tests in their JVMs. The Java launchers write the events themselves.
    fn run_junit(&self, jvms: &[Jvm]) -> Result<Reply> {
        let (mut jvms, selected) = (Vec::from_iter(jvms), self.job.tests.as_deref());
        jvms.sort_by_key(|jvm| jvm.rank(selected));
        let mut worst = Reply::Exit(0);
        for jvm in jvms {
            let Some(invocation) = jvm.invocation(selected, &self.folder.join("events"))? else {
                continue;
            };
            match self.run_whole(invocation)? {
                Reply::Exit(0) => {}
                reply @ Reply::Exit(_) if self.job.mode == Mode::Survey => worst = reply,
                reply => return Ok(reply),
            }
        }
        Ok(worst)
    }

    fn run_whole(&self, invocation: Invocation) -> Result<Reply> {
        let output = File::options().create(true).append(true).open(self.folder.join("output"))?;
        let has_passed = self.switched(invocation).run(&output, self.deadline)?;
        Ok(has_passed.map_or(Reply::TimedOut, |has_passed| Reply::Exit((!has_passed).into())))
    }

    /// Runs the selected tests of Rust and Go programs. In a survey each test gets its own process,
    /// so that coverage can be attributed to it. Otherwise the first few tests, which are the
    /// likeliest to fail, run alone, and the rest in growing batches.
    fn run_tests(&self, programs: &[TestProgram]) -> Result<Reply> {
        let is_survey = self.job.mode == Mode::Survey;
        let mut queue = self.selection(programs);
        let (mut started, mut has_failed, mut has_died) = (0, false, false);
        while let Some(&(program, _)) = queue.front() {
            let size = match () {
                _ if has_died => 1,
                _ if program.starts_slowly => LARGEST_BATCH,
                _ if is_survey => 1,
                _ => (started / 2).clamp(1, LARGEST_BATCH),
            };
            let own = queue.iter().filter(|(other, _)| other.id == program.id);
            let tests = Vec::from_iter(own.take(size).map(|(_, test)| *test));
            match self.run_batch(program, &tests)? {
                Ending::TimedOut => return Ok(Reply::TimedOut),
                Ending::Failed if !is_survey => return Ok(Reply::Exit(1)),
                Ending::Failed => has_failed = true,
                Ending::Passed => {}
                Ending::Died => {
                    has_died = true;
                    continue;
                }
            }
            started += tests.len();
            queue.retain(|(other, test)| other.id != program.id || !tests.contains(test));
        }
        // Tests that die together and pass alone are for the real check to judge.
        Ok(if has_died && !has_failed { Reply::Declined } else { Reply::Exit(has_failed.into()) })
    }

    fn selection<'a>(&self, programs: &'a [TestProgram]) -> VecDeque<(&'a TestProgram, &'a str)> {
        let tests_of =
            |program: &'a TestProgram| program.tests.iter().map(move |it| (program, it.as_str()));
        let Some(selected) = &self.job.tests else {
            return programs.iter().flat_map(tests_of).collect();
        };
        let (mut queue, mut seen) = (VecDeque::new(), HashSet::new());
        for selected in selected {
            let Some(program) = programs.iter().find(|it| it.id == selected.file) else { continue };
            let wanted = selected.test.as_deref().map(|name| program.test_of(name));
            let tests = tests_of(program).filter(|(_, test)| wanted.is_none_or(|it| it == *test));
            queue.extend(tests.filter(|(_, test)| seen.insert((&program.id, *test))));
        }
        queue
    }

    fn run_batch(&self, program: &TestProgram, tests: &[&str]) -> Result<Ending> {
        let (file, is_alone) = (&program.id, tests.len() == 1);
        if is_alone || self.job.mode == Mode::Survey {
            self.report(tests.iter().map(|test| json!({"began": test, "file": file})))?;
        }
        let started = Instant::now();
        let (has_passed, output) =
            programs::run(&self.switched(program.invocation(tests)), self.deadline)?;
        let millis = started.elapsed().as_secs_f64() * 1000.0 / tests.len() as f64;
        append(&self.folder.join("output"), &output)?;
        let Some(has_passed) = has_passed else { return Ok(Ending::TimedOut) };

        let mut results = super::read_test_program(&output).tests;
        // A subtest cannot be run or timed alone, so it is named only if it failed.
        results.retain(|name, counts| {
            let test = program.test_of(name);
            tests.contains(&test) && (test == name || counts.failed > 0)
        });
        if !has_passed && !is_alone && results.values().all(|counts| counts.failed == 0) {
            return Ok(Ending::Died);
        }
        if is_alone && (!has_passed || !program.names_its_tests()) {
            let counts = results.entry(tests[0].into()).or_default();
            (counts.passed, counts.failed) = (has_passed.into(), (!has_passed).into());
        }
        if has_passed {
            tests.iter().for_each(|test| _ = results.entry(test.to_string()).or_default());
        }
        self.report(results.iter().map(|(name, counts)| {
            let status = match () {
                _ if counts.failed > 0 && !has_passed => "failed",
                _ if counts.passed > 0 => "passed",
                _ => "skipped",
            };
            json!({"test": name, "file": file, "status": status, "millis": millis})
        }))?;
        Ok(if has_passed { Ending::Passed } else { Ending::Failed })
    }

    /// Sets the variables that the switched code reads.
    fn switched(&self, mut invocation: Invocation) -> Invocation {
        if let Some(number) = self.job.switch {
            invocation.set("ARTEL_BREAK", number.to_string());
        }
        if self.job.mode == Mode::Survey {
            invocation.set("ARTEL_REACHED", self.folder.join("events"));
        }
        invocation
    }

    fn report(&self, events: impl Iterator<Item = Value>) -> Result<()> {
        append(&self.folder.join("events"), &String::from_iter(events.map(|it| format!("{it}\n"))))
    }
}

pub(super) fn append(path: &Path, text: &str) -> Result<()> {
    Ok(File::options().create(true).append(true).open(path)?.write_all(text.as_bytes())?)
}
