//! `discuss` and its verbs.

use super::{Call, Run, job::Patience, reading::Rows};
use crate::{
    board::{
        ids::{Name, TaskId, listed},
        limits,
    },
    discussion::{
        spec::{Angle, BUILT_IN, Spec},
        state::Phase,
        steering::Opening,
    },
    ops::{
        basis::Work,
        discuss::{self, export, overview, run, subject::Source},
    },
    refuse,
    view::Reply,
};
use anyhow::Result;
use std::{
    io::Write,
    path::{Path, PathBuf},
};

/// Weigh directions, or get a second opinion, under rules that keep participants apart
///
/// Three participants propose unseen, a fourth groups the candidates, one for each angle audits
/// them, and the owner decides. A participant is a fresh chat with --as NAME; it need not join.
/// A FILE is Markdown, and - is stdin.
#[derive(Debug, clap::Args)]
pub struct Discuss {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Args)]
struct Filing {
    /// The discussion
    slug: Name,
    /// The Markdown file; - is stdin
    file: PathBuf,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    Open(Open),
    /// Take a place, and print all that its participant may read
    Brief {
        /// The discussion
        slug: Name,
        /// The angle to audit from [default: the first that is free]
        #[arg(long, value_name = "NAME")]
        angle: Option<Name>,
    },
    /// Hand in one direction, which stays sealed until all three are in
    Propose(Filing),
    /// Hand in the candidates' groups
    Cluster(Filing),
    /// Hand in one angle's audit, which stays sealed until all are in
    Audit {
        #[command(flatten)]
        filing: Filing,
        /// The angle that it is from
        #[arg(long, value_name = "NAME")]
        angle: Name,
    },
    /// Answer the audits of a design or of code, and start the next of three rounds
    Revise {
        /// The discussion
        slug: Name,
        /// The whole new design; for code, a note on what changed
        file: Option<PathBuf>,
        /// The new code [default: the task's newest work]
        #[arg(long, value_name = "REV")]
        commit: Option<String>,
    },
    /// Start again from a new spec
    Respec {
        #[command(flatten)]
        filing: Filing,
        /// Let this line of the new spec carry a hard block
        #[arg(long, value_name = "LINE_ID", value_delimiter = ',')]
        forbid: Vec<String>,
    },
    /// Record the decision: Decision, Why, Must not break, Revisit when (owner)
    Decide {
        #[command(flatten)]
        filing: Filing,
        /// The candidate, such as candidate-2; a second opinion needs none
        #[arg(long, value_name = "CANDIDATE")]
        choose: Option<String>,
        /// Take a design or code in spite of its hard blocks, which go on the record
        #[arg(long)]
        accept_risk: bool,
    },
    /// Play every step up to the decision, each in a fresh process of artel.launch
    Run {
        /// The discussion
        slug: Name,
        #[command(flatten)]
        patience: Patience,
    },
    /// Show the options by angles, with scores, hard blocks and reasons
    Show {
        /// The discussion
        slug: Name,
    },
    /// List what waits on whom, and when to revisit each decision
    List(Rows),
    /// Write the discussion as Markdown files; none of yours is overwritten
    Export {
        /// The discussion
        slug: Name,
        /// The folder, which is made if need be
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

/// Open a discussion, and print the lines that audits will cite
///
/// With --design, --commit or --task there is one answer already, and it starts at the audit.
#[derive(Debug, clap::Args)]
struct Open {
    /// Its name, such as csv-import
    slug: Name,
    /// Markdown with the headings Problem, Constraints and Definition of done
    #[arg(long, value_name = "FILE")]
    spec: PathBuf,
    /// An angle and its checklist file; security, cost and operations need none [default: those three]
    #[arg(long, value_name = "NAME[=CHECKLIST]")]
    angle: Vec<String>,
    /// Let this line of the spec carry a hard block, as those that say "must not" or "never" do
    #[arg(long, value_name = "LINE_ID", value_delimiter = ',')]
    forbid: Vec<String>,
    /// Rules of your own, for every brief
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Get a second opinion on this design
    #[arg(long, value_name = "FILE", group = "subject")]
    design: Option<PathBuf>,
    /// Get a second opinion on this commit
    #[arg(long, value_name = "REV", group = "subject")]
    commit: Option<String>,
    /// Get a second opinion on this task's work
    #[arg(long, value_name = "ID", group = "subject")]
    task: Option<TaskId>,
}

fn read_spec(call: &Call, file: &Path, forbid: &[String]) -> Result<Spec> {
    let mut spec = Spec::read(&call.file_text(file, limits::PAPER)?)?;
    spec.forbid(forbid)?;
    Ok(spec)
}

fn read_angle(call: &Call, word: &str) -> Result<Angle> {
    let built_in = |name: &str| {
        BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, text)| *text)
    };
    let Some((name, file)) = word.split_once('=') else {
        let Some(checklist) = built_in(word) else {
            let known = listed(BUILT_IN.map(|(name, _)| name));
            refuse!(
                Usage,
                "no checklist for {word:?} is built in, only for {known}",
                "give your own: --angle NAME=FILE"
            );
        };
        return Angle::read(word.parse()?, checklist);
    };
    match built_in(file).filter(|_| !call.dir.join(file).is_file()) {
        Some(checklist) => Angle::read(name.parse()?, checklist),
        None => Angle::read(name.parse()?, &call.file_text(file.as_ref(), limits::PAPER)?),
    }
}

impl Run for Open {
    fn run(&self, call: &Call) -> Result<Reply> {
        let words = if self.angle.is_empty() {
            BUILT_IN.map(|(name, _)| name.into()).into()
        } else {
            self.angle.clone()
        };
        let opening = Opening {
            slug: self.slug.clone(),
            spec: read_spec(call, &self.spec, &self.forbid)?,
            rules: call.text(None, self.rules.as_ref(), limits::PAPER)?,
            angles: words.iter().map(|word| read_angle(call, word)).collect::<Result<_>>()?,
            subject: None,
            authors: Default::default(),
        };
        let design = call.text(None, self.design.as_ref(), limits::DESIGN)?.map(Source::Design);
        let source =
            design.or(self.commit.clone().map(Source::Commit)).or(self.task.map(Source::Task));
        call.with(|cx| discuss::open(cx, opening, source))
    }
}

impl Filing {
    fn text(&self, call: &Call) -> Result<String> {
        call.file_text(&self.file, limits::PAPER)
    }

    fn hand_in(&self, call: &Call, phase: Phase, angle: Option<&Name>) -> Result<Reply> {
        call.with(|cx| discuss::hand_in(cx, &self.slug, phase, angle, &self.text(call)?))
    }
}

impl Run for Discuss {
    fn run(&self, call: &Call) -> Result<Reply> {
        match &self.action {
            Action::Open(open) => open.run(call),
            Action::Brief { slug, angle } => {
                call.with(|cx| discuss::brief(cx, slug, angle.as_ref()))
            }
            Action::Propose(filing) => filing.hand_in(call, Phase::Propose, None),
            Action::Cluster(filing) => filing.hand_in(call, Phase::Cluster, None),
            Action::Audit { filing, angle } => filing.hand_in(call, Phase::Audit, Some(angle)),
            Action::Revise { slug, file, commit } => {
                let text = call.text(None, file.as_ref(), limits::DESIGN)?;
                call.with(|cx| discuss::revise(cx, slug, text.as_deref(), commit.as_deref()))
            }
            Action::Respec { filing, forbid } => call.with(|cx| {
                discuss::respec(cx, &filing.slug, &read_spec(call, &filing.file, forbid)?)
            }),
            Action::Decide { filing, choose, accept_risk } => call.with(|cx| {
                discuss::decide(
                    cx,
                    &filing.slug,
                    &filing.text(call)?,
                    choose.as_deref(),
                    *accept_risk,
                )
            }),
            Action::Run { slug, patience } => call.with(|cx| {
                patience.wait_for(call, cx, (Work::Discussion(slug), self), || {
                    run::run(cx, slug, |news| _ = writeln!(std::io::stderr(), "{news}"))
                })
            }),
            Action::Show { slug } => call.with(|cx| overview::show(cx, slug)),
            Action::List(rows) => call.with(|cx| overview::list(cx, rows.all)),
            Action::Export { slug, folder } => call.with(|cx| export::export(cx, slug, folder)),
        }
    }
}
