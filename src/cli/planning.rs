//! The verbs that add tasks and change their cards (their records on the board): `add`, `edit`,
//! `drop`, `assign`, `scope`, `number` and `note`.

use super::{
    call::Call,
    help::{Example, Group, Listing},
    input::{Text, free_text, task_kind},
    verb::Verb,
};
use crate::{
    board::{
        card::TaskKind,
        ids::{Name, TaskId},
        limits,
        planning::Draft,
    },
    ops::{Context, plan},
    view::Reply,
};
use anyhow::Result;
use std::path::PathBuf;

#[derive(Debug, clap::Args)]
struct Fields {
    /// Files that the task may change, parted by commas; no other task gets them from claim to merge
    #[arg(long, value_name = "GLOB")]
    scope: Vec<String>,
    /// A task that must merge first
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    after: Vec<TaskId>,
    /// A test command that must also pass at merge; if the owner sets it, it replaces check until
    /// then
    #[arg(long, value_name = "CMD")]
    check: Option<String>,
    /// 0 is the most urgent and 4 the least [default: 2]
    #[arg(long, value_name = "0-4")]
    priority: Option<u8>,
    /// What sort of change it is, which decides what counts as proof; bug and fix are stored as
    /// feature [default: feature]
    #[arg(long, ignore_case = true, value_parser = task_kind())]
    kind: Option<TaskKind>,
    /// What to do, and how to tell that it is done
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    /// Read the body from a file; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "body")]
    body_file: Option<PathBuf>,
    /// Allow a title that another task has
    #[arg(long)]
    again: bool,
}

impl Fields {
    fn draft(&self, call: &Call, cx: &Context, title: Option<&String>) -> Result<Draft> {
        Ok(Draft {
            title: call.text(title, None, limits::TITLE)?,
            scope: (!self.scope.is_empty())
                .then(|| cx.typed_globs().parse(&self.scope))
                .transpose()?,
            after: (!self.after.is_empty()).then(|| self.after.clone()),
            check: self.check.clone(),
            priority: self.priority,
            kind: self.kind,
            body: match &self.body_file {
                Some(file) => Some(call.file_text(file, limits::BODY)?),
                None => call.text(self.body.as_ref(), None, limits::BODY)?,
            },
            again: self.again,
        })
    }
}

/// Add a task (coordinator)
#[derive(Debug, clap::Args)]
pub struct Add {
    /// A one-line title; - reads it from stdin
    #[arg(allow_hyphen_values = true, value_parser = free_text)]
    title: String,
    #[command(flatten)]
    fields: Fields,
    /// Give it the next number of this counter
    #[arg(long, value_name = "COUNTER")]
    number: Vec<Name>,
    /// Copy in a task's survivors, or what a discussion's decision must not break
    #[arg(long, value_name = "TASK|DISCUSSION")]
    from: Option<plan::Source>,
}

impl Verb for Add {
    const GROUP: Group = Group::Coordinator;
    const LISTING: Listing = Listing::Summary;
    const EXAMPLES: &[Example] = &[
        (
            "Add a task, with the files that it may change",
            "git artel add 'Rate-limit logins' --scope 'src/auth/**' --scope 'tests/**'",
        ),
        (
            "Add one that waits until task 12 is merged",
            "git artel add 'Document the limit' --kind docs --after 12",
        ),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.unfetched(|cx| {
            plan::add(
                cx,
                self.fields.draft(call, cx, Some(&self.title))?,
                &self.number,
                self.from.as_ref(),
            )
        })
    }
}

/// Change a task, or reopen a parked one (coordinator)
///
/// Each option replaces that field. A new check, kind or scope discards the task's verdict.
#[derive(Debug, clap::Args)]
pub struct Edit {
    /// The task
    id: TaskId,
    /// A one-line title
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    #[command(flatten)]
    fields: Fields,
    /// Remove its scope
    #[arg(long, conflicts_with = "scope")]
    no_scope: bool,
    /// Remove its dependencies
    #[arg(long, conflicts_with = "after")]
    no_after: bool,
}

impl Verb for Edit {
    const GROUP: Group = Group::Coordinator;
    const EXAMPLES: &[Example] = &[
        ("Make task 12 the most urgent", "git artel edit 12 --priority 0"),
        ("Let task 13 start without waiting for other tasks", "git artel edit 13 --no-after"),
    ];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| {
            let mut draft = self.fields.draft(call, cx, self.title.as_ref())?;
            draft.scope = draft.scope.or(self.no_scope.then(Vec::new));
            draft.after = draft.after.or(self.no_after.then(Vec::new));
            plan::edit(cx, self.id, &draft)
        })
    }
}

/// Give up a task; its commits are kept (coordinator)
#[derive(Debug, clap::Args)]
pub struct Drop {
    /// The task
    id: TaskId,
    /// Why; - reads it from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

impl Verb for Drop {
    const GROUP: Group = Group::Coordinator;
    const EXAMPLES: &[Example] =
        &[("Give up task 12", "git artel drop 12 --reason 'Task 15 replaces it'")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| {
            plan::drop(cx, self.id, call.text(self.reason.as_ref(), None, limits::TEXT)?.as_deref())
        })
    }
}

/// Give a task to a free executor, whose next claim checks it out (coordinator)
#[derive(Debug, clap::Args)]
pub struct Assign {
    /// The task
    id: TaskId,
    /// The executor
    #[arg(value_name = "NAME")]
    session: Name,
}

impl Verb for Assign {
    const GROUP: Group = Group::Coordinator;
    const EXAMPLES: &[Example] =
        &[("Give task 12 to the executor named dev", "git artel assign 12 dev")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| plan::assign(cx, self.id, &self.session))
    }
}

/// Add files to your task's scope, unless another task holds them
///
/// If one does, your task waits for the files, and you may take other work meanwhile. If that task
/// waits for yours in turn, yours gives way: it opens again, and keeps its work.
#[derive(Debug, clap::Args)]
pub struct Scope {
    /// The task
    id: TaskId,
    /// Further files that it may change
    #[arg(long, value_name = "GLOB", required = true, num_args = 1..)]
    add: Vec<String>,
}

impl Verb for Scope {
    const GROUP: Group = Group::Executor;
    const EXAMPLES: &[Example] =
        &[("Let task 12 change one more file", "git artel scope 12 --add src/config.rs")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| plan::widen(cx, self.id, &self.add))
    }
}

/// Reserve the next number of a counter, such as for a migration file
///
/// Asking again for the same task gives the same number. Numbered tasks are merged in order.
#[derive(Debug, clap::Args)]
pub struct Number {
    /// A counter from the setting `counters`
    counter: Name,
    /// The task that it is for [default: the one that you work on]
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
}

impl Verb for Number {
    const GROUP: Group = Group::Executor;
    const EXAMPLES: &[Example] =
        &[("Get the number for your task's migration", "git artel number migration")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| plan::number(cx, &self.counter, self.task))
    }
}

/// Leave a note on a task, for whoever works on it next
#[derive(Debug, clap::Args)]
pub struct Note {
    /// The task
    id: TaskId,
    #[command(flatten)]
    text: Text,
}

impl Verb for Note {
    const GROUP: Group = Group::Session;
    const EXAMPLES: &[Example] = &[(
        "Tell the next holder of task 12 what you found",
        "git artel note 12 'The limit is also read in src/config.rs'",
    )];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.with(|cx| plan::note(cx, self.id, &self.text.read(call, limits::TEXT)?))
    }
}
