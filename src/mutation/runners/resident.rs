//! The warm runner for code that was built with its breaks behind a switch: a hidden mode of this program.
//!
//! It starts the test programs that the build recorded. If there are none, it runs the whole check
//! for each job, which then has nothing to compile.

use super::{
    programs::{self, TestProgram},
    protocol::{Job, Mode, Reply},
};
use crate::process::invocation::Invocation;
use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use std::{
    collections::{HashSet, VecDeque},
    env,
    fs::File,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    time::{Duration, Instant},
};

const FLAG: &str = "--warm-runner";
/// The most tests for one process, so that their names fit into its arguments.
const LARGEST_BATCH: usize = 256;

/// Records a test program or serves jobs, if that is what this process was started for.
pub fn intercept() -> Option<ExitCode> {
    env::args_os().nth(1).filter(|first| first == FLAG)?;
    let args = Vec::from_iter(env::args_os().skip(2).map(|arg| arg.to_string_lossy().into_owned()));
    let Err(error) = play(&args) else { return Some(ExitCode::SUCCESS) };
    eprintln!("the warm runner failed: {error:#}");
    Some(ExitCode::FAILURE)
}

fn play(args: &[String]) -> Result<()> {
    let folder =
        PathBuf::from(env::var_os("ARTEL_RESULTS").context("no ARTEL_RESULTS")?).join("warm");
    let records = folder.join("claimed/programs");
    match args {
        [verb, harness, program, args @ ..] if verb == "record" => {
            let harness = harness.parse().ok().context("the harness is not known")?;
            programs::record(&records, harness, program.as_ref(), args)
        }
        [verb, check] if verb == "serve" => {
            serve(&folder, check, &programs::recorded(&records, &env::current_dir()?)?)
        }
        _ => bail!("its arguments are not known"),
    }
}

fn serve(folder: &Path, check: &str, programs: &[TestProgram]) -> Result<()> {
    let jobs = BufReader::new(File::open(folder.join("jobs"))?);
    let reply = |reply: Reply| append(&folder.join("replies"), &format!("{}\n", json!(reply)));
    reply(Reply::Ready(
        if programs.is_empty() { "switched check" } else { "switched tests" }.into(),
    ))?;
    for line in jobs.lines() {
        let job: Job = serde_json::from_str(&line?)?;
        let work = Work {
            folder,
            job: &job,
            deadline: Instant::now() + Duration::from_millis(job.millis),
        };
        reply(match programs {
            _ if job.mode == Mode::List || !job.changed.is_empty() => Reply::Declined,
            [] => work.run_check(check)?,
            _ => work.run_tests(programs)?,
        })?;
    }
    Ok(())
}

/// A job in progress.
struct Work<'a> {
    folder: &'a Path,
    job: &'a Job,
    deadline: Instant,
}

/// How a process that ran some tests ended.
enum Ending {
    Passed,
    Failed,
    /// It failed, and did not say in which of several tests.
    Died,
    TimedOut,
}

impl Work<'_> {
    fn run_check(&self, check: &str) -> Result<Reply> {
        let mut invocation = Invocation::here("sh", vec!["-c".into(), check.into()])?;
        programs::prepare_for_rust(&mut invocation);
        let output = File::options().create(true).append(true).open(self.folder.join("output"))?;
        let has_passed = self.switched(invocation).run(&output, self.deadline)?;
        Ok(has_passed.map_or(Reply::TimedOut, |has_passed| Reply::Exit((!has_passed).into())))
    }

    /// In a survey each test has a process of its own, so that all which that process reaches is
    /// the test's. Otherwise the likeliest do, and the rest share ever larger ones.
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
        results.retain(|name, _| tests.contains(&program.test_of(name)));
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
            let millis = if program.test_of(name) == name { millis } else { 0.0 };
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

fn append(path: &Path, text: &str) -> Result<()> {
    Ok(File::options().create(true).append(true).open(path)?.write_all(text.as_bytes())?)
}
