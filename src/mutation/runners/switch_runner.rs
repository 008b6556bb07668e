//! The warm runner for a switched build, which has all breaks (deliberate faults) compiled in. It
//! is a hidden mode of this program, `--warm-runner`, that `switch/build.sh` starts inside the lab
//! (the scratch worktree). For each job it starts the test programs or JVMs that the build
//! recorded. If there are none, it runs the whole check, which then has nothing to compile.

use super::{
    jvm::{self, Jvm},
    programs::{self, Harness, TestProgram},
    protocol::{Job, Reply},
    switch_job::{self, append},
};
use anyhow::{Context, Result, bail};
use serde_json::json;
use std::{
    env,
    fs::{self, File},
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::ExitCode,
};

const FLAG: &str = "--warm-runner";

/// Acts as the warm runner and returns its exit code, if this process was started with
/// `--warm-runner`. Otherwise returns `None`.
pub fn intercept() -> Option<ExitCode> {
    env::args_os().nth(1).filter(|first| first == FLAG)?;
    let args = Vec::from_iter(env::args_os().skip(2).map(|arg| arg.to_string_lossy().into_owned()));
    let Err(error) = dispatch(&args) else { return Some(ExitCode::SUCCESS) };
    eprintln!("the warm runner failed: {error:#}");
    Some(ExitCode::FAILURE)
}

fn dispatch(args: &[String]) -> Result<()> {
    let folder =
        PathBuf::from(env::var_os("ARTEL_RESULTS").context("no ARTEL_RESULTS")?).join("warm");
    let records = folder.join("claimed/programs");
    match args {
        [verb, harness, program, args @ ..] if verb == "record" => {
            let harness = harness.parse().ok().context("the harness is not known")?;
            programs::record(&records, harness, program.as_ref(), args)
        }
        [verb] if verb == "agent" => jvm::build_agent(&folder.join("claimed/jvm")),
        [verb, check] if verb == "serve" => {
            let reports = fs::read_to_string(folder.join("claimed/reports"))?;
            let (java, native): (Vec<_>, _) = programs::recorded(&records, &env::current_dir()?)?
                .into_iter()
                .partition(|record| record.harness == Harness::Junit);
            let jvms =
                jvm::recorded(&folder.join("claimed/jvm"), java, jvm::take_cases(reports.lines()));
            let mut programs =
                native.into_iter().map(TestProgram::listed).collect::<Result<Vec<_>>>()?;
            programs.sort_by(|a, b| a.id.cmp(&b.id));
            serve(&folder, check, &programs, &jvms)
        }
        _ => bail!("its arguments are not known"),
    }
}

fn serve(folder: &Path, check: &str, programs: &[TestProgram], jvms: &[Jvm]) -> Result<()> {
    let jobs = BufReader::new(File::open(folder.join("jobs"))?);
    let reply = |reply: Reply| append(&folder.join("replies"), &format!("{}\n", json!(reply)));
    let name = if programs.is_empty() { "the check" } else { "the test programs" };
    reply(Reply::Ready(
        if programs.is_empty() && !jvms.is_empty() { "JUnit" } else { name }.into(),
    ))?;
    for line in jobs.lines() {
        let job: Job = serde_json::from_str(&line?)?;
        reply(switch_job::run(folder, &job, check, programs, jvms)?)?;
    }
    Ok(())
}
