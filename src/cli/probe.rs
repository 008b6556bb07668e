//! The verb `probe` runs the verifier on any commits, with no board. Its options stand in for the
//! board's settings.

use super::{
    call::Call,
    help::{Example, Group, Listing},
    input::Breaks,
    job::JobOptions,
    verb::Verb,
};
use crate::{
    ops::{Context, job_inputs::JobKind, probe},
    refuse,
    view::{Reply, formats},
};
use anyhow::Result;

/// Find changed lines that no test guards, in any git repository
///
/// It breaks the changed code in a temporary checkout, one break at a time, and shows each break
/// under which the tests still pass. It needs no board, and leaves your files, refs and worktrees
/// as they are. Ignored dependencies such as node_modules and .venv are borrowed from your
/// checkout. The tests run in a sandbox, so that a break cannot harm your files.
///
/// Without --check it uses the board's settings, or else finds the test command as init does. On a
/// task's branch it then probes that task, and shows the survivors that verify would find.
#[derive(Debug, clap::Args)]
pub struct Probe {
    /// A range such as main..HEAD, or one commit [default: the task's commits, or HEAD]
    range: Option<String>,
    /// The command that runs the tests, from the repository's root [default: found for you]
    #[arg(long, value_name = "CMD")]
    check: Option<String>,
    /// A faster command that runs only the tests related to {files}
    #[arg(long, value_name = "CMD")]
    quick_check: Option<String>,
    /// A command that only builds; a break that fails it is unviable
    #[arg(long, value_name = "CMD")]
    build: Option<String>,
    /// A command that installs dependencies, instead of borrowing those of your checkout
    #[arg(long, value_name = "CMD")]
    setup: Option<String>,
    /// A command to run after every check, killed ones too
    #[arg(long, value_name = "CMD")]
    teardown: Option<String>,
    /// The files that are tests, in place of the usual layouts
    #[arg(long, value_name = "GLOB")]
    tests: Vec<String>,
    /// The most mutants to try; the lines of the rest are unexamined [default: no limit]
    #[arg(long, value_name = "N")]
    max_breaks: Option<String>,
    /// Start no more hunks or mutants after this long [default: 20m]
    #[arg(long, value_name = "DURATION")]
    budget: Option<String>,
    /// The longest that one run of the check may take [default: 30m]
    #[arg(long, value_name = "DURATION")]
    check_timeout: Option<String>,
    /// The change keeps behaviour, so do not count undoing it as a break
    #[arg(long)]
    refactor: bool,
    #[command(flatten)]
    breaks: Breaks,
    /// How many checkouts work at once [default: up to one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    /// Run the whole check for each break, with no warm runner and no earlier outcomes
    #[arg(long)]
    cold: bool,
    /// Print the result for another tool to read
    #[arg(long, value_enum, conflicts_with = "json")]
    format: Option<Format>,
    #[command(flatten)]
    job: JobOptions,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning and editors
    Sarif,
    /// The JSON report of mutation-testing-elements, Stryker's viewer
    #[value(alias = "mutation-testing-elements")]
    Elements,
}

impl Verb for Probe {
    const GROUP: Group = Group::Newcomer;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        ("Probe the last commit", "git artel probe"),
        (
            "Probe a branch, with your own test command",
            "git artel probe main..HEAD --check 'npm test'",
        ),
        (
            "Annotate a pull request, in GitHub Actions",
            "git artel probe origin/main..HEAD --format github",
        ),
    ];

    fn may_be_served(&self) -> bool {
        [&self.check, &self.quick_check, &self.build, &self.setup, &self.teardown]
            .iter()
            .all(|it| it.is_none())
    }

    fn run(&self, call: &Call) -> Result<Reply> {
        if self.check.as_ref().is_some_and(|check| check.trim().is_empty()) {
            refuse!(
                Usage,
                "the check is empty",
                "give the command that runs the tests: --check 'npm test'"
            );
        }
        let settings = [
            ("quick_check", self.quick_check.as_slice()),
            ("build", self.build.as_slice()),
            ("setup", self.setup.as_slice()),
            ("teardown", self.teardown.as_slice()),
            ("tests", &self.tests),
            ("max_breaks", self.max_breaks.as_slice()),
            ("verify_budget", self.budget.as_slice()),
            ("check_timeout", self.check_timeout.as_slice()),
        ];
        let cx = Context::open(&call.dir, &call.caller)?;
        let request = probe::Request {
            range: self.range.as_deref(),
            check: self.check.as_deref(),
            settings: settings.into_iter().filter(|(_, words)| !words.is_empty()).collect(),
            breaks: self.breaks.read(call, cx.store.repo.work_dir())?,
            is_refactor: self.refactor,
            jobs: self.jobs.map(usize::from),
            is_cold: self.cold,
        };
        let identity =
            (JobKind::Probe(self.range.as_deref()), format!("{:?}", (self, &request.breaks)));
        self.job.wait_for(call, &cx, identity, || {
            let probed = probe::probe(&cx, request, &call.progress())?;
            Ok(match self.format {
                None => probed.into(),
                Some(Format::Github) => formats::github(probed),
                Some(Format::Sarif) => formats::sarif(probed),
                Some(Format::Elements) => {
                    let regions = probed.regions(&cx)?;
                    formats::elements(probed, &regions)
                }
            })
        })
    }
}
