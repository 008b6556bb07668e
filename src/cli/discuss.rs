//! The verb `discuss` and its sub-verbs. They read the Markdown files that participants hand in,
//! and pass them to `ops::discuss`.

use super::{
    call::Call,
    help::{Example, Group},
    input::Reason,
    job::JobOptions,
    reading::Rows,
    verb::Verb,
};
use crate::{
    board::{
        ids::{Name, TaskId},
        limits,
    },
    discussion::{
        deciding::Decide,
        language::{Language, checklist},
        spec::{Angle, Spec, angle_name},
        state::Phase,
        steering::Opening,
    },
    ops::{
        discuss::{self, attending, export, overview, run, subject::Source},
        job_inputs::JobKind,
    },
    view::Reply,
};
use anyhow::Result;
use std::{
    io::Write,
    path::{Path, PathBuf},
};

/// Compare solutions, or get a second opinion, from independent participants
///
/// Three participants each propose a solution without seeing the others'. A fourth groups these
/// candidates, one auditor for each angle (such as security or cost) scores them, and the owner
/// decides. A participant is a fresh chat that passes --as NAME; it need not join the crew. Each
/// FILE is Markdown, and - is stdin.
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
    /// Reserve the next step for a participant, and print its instructions
    Brief {
        /// The discussion
        slug: Name,
        /// The angle to audit from [default: the first that is free]
        #[arg(long, value_name = "NAME", value_parser = angle_name)]
        angle: Option<Name>,
    },
    /// Hand in a proposal, which stays hidden until all three are in
    Propose(Filing),
    /// Hand in a grouping of the proposals by similarity
    Cluster(Filing),
    /// Hand in the audit from one angle, which stays hidden until all are in
    Audit {
        #[command(flatten)]
        filing: Filing,
        /// The angle that the audit is written from
        #[arg(long, value_name = "NAME", value_parser = angle_name)]
        angle: Name,
    },
    /// Hand in a revised design or code for another round of audits, of three at most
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
        /// Let auditors block a candidate that violates this line of the new spec
        #[arg(long, value_name = "LINE_ID", value_delimiter = ',')]
        forbid: Vec<String>,
    },
    /// Record the decision (owner)
    ///
    /// FILE has the headings Decision, Why, Must not break, and Revisit when.
    Decide {
        #[command(flatten)]
        filing: Filing,
        /// The candidate, such as candidate-2; a second opinion needs none
        #[arg(long, value_name = "CANDIDATE")]
        choose: Option<String>,
        /// Accept a design or code despite its hard blocks, which are recorded as risks
        #[arg(long)]
        accept_risk: bool,
    },
    /// End a discussion with nothing chosen
    ///
    /// Only the owner may close one that holds a task. That releases the task, unless the last audits
    /// spoke against it: then the task is parked.
    Close {
        /// The discussion
        slug: Name,
        #[command(flatten)]
        reason: Reason,
    },
    /// Launch the auditors for a task that waits for them, and try again if they fail
    #[command(hide = true)]
    Attend {
        slug: Name,
    },
    /// Run every step up to the decision, each in a fresh agent started by the git config
    /// artel.launch
    Run {
        /// The discussion
        slug: Name,
        #[command(flatten)]
        job: JobOptions,
    },
    /// Show each candidate's scores, hard blocks and reasons, angle by angle
    Show {
        /// The discussion
        slug: Name,
    },
    /// List the discussions, with whom each waits for or when to revisit its decision
    List(Rows),
    /// Write the discussion as Markdown files, without overwriting any of yours
    Export {
        /// The discussion
        slug: Name,
        /// The folder, which is made if need be
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

/// Open a discussion, and print the numbered lines that audits will cite
///
/// With --design, --commit or --task there is already a solution, so the discussion starts at the
/// audit.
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
    /// Let auditors block a candidate that violates this line of the problem; every line under
    /// Constraints and Definition of done allows that already
    #[arg(long, value_name = "LINE_ID", value_delimiter = ',')]
    forbid: Vec<String>,
    /// Rules of your own, added to every participant's instructions
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Get a second opinion on this design
    #[arg(long, value_name = "FILE", group = "subject")]
    design: Option<PathBuf>,
    /// Get a second opinion on this commit, or on the unfinished task that it belongs to
    #[arg(long, value_name = "REV", group = "subject")]
    commit: Option<String>,
    /// Get a second opinion on this task's work, which does not land until it passes
    #[arg(long, value_name = "ID", group = "subject")]
    task: Option<TaskId>,
}

fn read_spec(call: &Call, file: &Path, forbid: &[String]) -> Result<Spec> {
    let mut spec = Spec::read(&call.file_text(file, limits::DISCUSSION_FILE)?)?;
    spec.forbid(forbid)?;
    Ok(spec)
}

fn read_angle(call: &Call, word: &str, language: Language) -> Result<Angle> {
    let Some((name, file)) = word.split_once('=') else {
        return Angle::built_in(angle_name(word)?, language);
    };
    match checklist(file, language).filter(|_| !call.dir.join(file).is_file()) {
        Some(checklist) => Angle::read(angle_name(name)?, checklist),
        None => {
            Angle::read(angle_name(name)?, &call.file_text(file.as_ref(), limits::DISCUSSION_FILE)?)
        }
    }
}

impl Open {
    fn run(&self, call: &Call) -> Result<Reply> {
        let spec = read_spec(call, &self.spec, &self.forbid)?;
        let words = match self.angle.is_empty() {
            true => Language::English.texts().checklists.map(|(name, _)| name.into()).into(),
            false => self.angle.clone(),
        };
        let angles = words.iter().map(|word| read_angle(call, word, spec.language()));
        let opening = Opening {
            slug: self.slug.clone(),
            rules: call.text(None, self.rules.as_ref(), limits::DISCUSSION_FILE)?,
            angles: angles.collect::<Result<_>>()?,
            spec,
            subject: None,
            authors: Default::default(),
            hold: None,
        };
        let design = call.text(None, self.design.as_ref(), limits::DESIGN)?.map(Source::Design);
        let source =
            design.or(self.commit.clone().map(Source::Commit)).or(self.task.map(Source::Task));
        call.with(|cx| discuss::open(cx, opening, source))
    }
}

impl Filing {
    fn text(&self, call: &Call) -> Result<String> {
        call.file_text(&self.file, limits::DISCUSSION_FILE)
    }

    fn hand_in(&self, call: &Call, phase: Phase, angle: Option<&Name>) -> Result<Reply> {
        call.with(|cx| discuss::hand_in(cx, &self.slug, phase, angle, &self.text(call)?))
    }
}

impl Verb for Discuss {
    const GROUP: Group = Group::Coordinator;
    const EXAMPLES: &[Example] = &[
        ("Open a discussion named csv", "git artel discuss open csv --spec spec.md"),
        (
            "Get a second opinion on the work of task 12",
            "git artel discuss open limits --spec spec.md --task 12",
        ),
        ("Let fresh agents do every step up to the decision", "git artel discuss run csv"),
        (
            "Get the instructions for one step, to do it yourself",
            "git artel discuss brief csv --as author-1",
        ),
        ("Hand in a proposal", "git artel discuss propose csv proposal.md --as author-1"),
        (
            "Hand in the groups of similar proposals",
            "git artel discuss cluster csv groups.md --as sorter",
        ),
        (
            "Hand in the audit of cost",
            "git artel discuss audit csv audit.md --angle cost --as auditor-1",
        ),
        ("Have the task's newest work audited again", "git artel discuss revise limits changes.md"),
        ("Start again with a corrected spec", "git artel discuss respec csv spec.md"),
        ("Compare the candidates", "git artel discuss show csv"),
        (
            "Choose the second candidate",
            "git artel discuss decide csv decision.md --choose candidate-2",
        ),
        ("End one with nothing chosen", "git artel discuss close csv --reason 'We buy it instead'"),
        ("See what each discussion waits for", "git artel discuss list"),
        ("Keep a discussion in the repository", "git artel discuss export csv decisions/csv"),
    ];

    fn may_be_served(&self) -> bool {
        matches!(self.action, Action::Run { .. })
    }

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
                    Decide {
                        slug: &filing.slug,
                        text: &filing.text(call)?,
                        choice: choose.as_deref(),
                        accepts_risk: *accept_risk,
                    },
                )
            }),
            Action::Run { slug, job } => call.with(|cx| {
                job.wait_for(call, cx, (JobKind::Discussion(slug), self), || {
                    run::run(cx, slug, |news| _ = writeln!(std::io::stderr(), "{news}"))
                })
            }),
            Action::Close { slug, reason } => {
                call.with(|cx| discuss::close(cx, slug, &reason.read(call)?))
            }
            Action::Attend { slug } => call.with(|cx| attending::attend(cx, slug)),
            Action::Show { slug } => call.with(|cx| overview::show(cx, slug)),
            Action::List(rows) => call.with(|cx| overview::list(cx, rows.limit())),
            Action::Export { slug, folder } => call.with(|cx| export::export(cx, slug, folder)),
        }
    }
}
