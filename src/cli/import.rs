//! The verbs `import` and `export` move a whole backlog into or out of the board. This file reads
//! the files, and `crate::import` parses them.

use super::{
    call::Call,
    help::{self, Example, Group},
    verb::Verb,
};
use crate::{
    board::limits,
    import::{self, Reading},
    ops::{
        self,
        import::{Known, Mode},
    },
    refuse,
    view::Reply,
};
use anyhow::{Context, Result};
use jiff::Timestamp;
use std::path::{Path, PathBuf};

const PLAN: &str = "  tasks:
    - name: limit    # for `after`; a title works too
      title: Rate-limit logins
      scope: [src/auth/**, tests/auth/**]
    - title: Document the limit
      after: limit
      kind: docs     # also: check, priority, body, done, hold
";

/// Add many tasks from a plan, a checklist or another tracker (coordinator)
///
/// Reads a YAML plan, a Markdown checklist, spec-kit's tasks.md, Taskmaster's tasks.json, a Beads export,
/// a Backlog.md folder, or the output of `gh issue list --json
/// number,title,body,state,stateReason,url,labels,blockedBy`. It is all or nothing. What the source would
/// not offer arrives parked. A second import adds what is new, and says what differs.
#[derive(Debug, clap::Args)]
pub struct Import {
    /// A plan, a checklist, or the file or folder of a tracker; - is stdin
    #[arg(value_name = "FILE|DIR")]
    source: PathBuf,
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Also bring the source's changes to tasks that nobody has started; edits on the board are kept
    #[arg(long)]
    update: bool,
    /// The tag of a Taskmaster file [default: Taskmaster's current one]
    #[arg(long, value_name = "NAME")]
    tag: Option<String>,
}

impl Import {
    fn read(&self, call: &Call, now: Timestamp) -> Result<Reading> {
        let folder = call.dir.join(&self.source);
        if !folder.is_dir() {
            return import::read(
                &self.source.to_string_lossy(),
                &call.file_text(&self.source, limits::IMPORT)?,
                self.tag.clone().or_else(|| import::current_tag(&folder)).as_deref(),
                now,
            );
        }
        let (mut files, mut total) = (Vec::new(), 0);
        let read = |path: &Path| call.file_text(path, limits::IMPORT);
        let found = import::BacklogFolder::find(&folder, read)?;
        for path in found.files {
            let text = read(&path)?;
            total += text.len();
            limits::IMPORT.fits(total)?;
            files.push((
                self.source
                    .join(path.strip_prefix(&folder).unwrap_or(&path))
                    .to_string_lossy()
                    .into_owned(),
                text,
            ));
        }
        if files.is_empty() {
            refuse!(
                Usage,
                "it holds no Markdown task files",
                "name a Backlog.md folder, or a file"
            );
        }
        import::read_backlog(&files, found.last_status.as_deref())
    }
}

impl Verb for Import {
    const GROUP: Group = Group::Coordinator;
    const EXAMPLES: &[Example] = &[
        ("See what a plan would add", "git artel import plan.yaml --dry-run"),
        ("Add the items of a checklist", "git artel import TODO.md"),
        ("Bring in what has changed in Beads", "git artel import .beads/issues.jsonl --update"),
    ];

    fn notes() -> Option<String> {
        Some(help::heading("A plan") + PLAN)
    }

    fn run(&self, call: &Call) -> Result<Reply> {
        let name = self.source.file_name().unwrap_or(self.source.as_os_str()).to_string_lossy();
        call.with(|cx| {
            let reading = self
                .read(call, cx.store.clock.now())
                .with_context(|| format!("cannot import {}", self.source.display()))?;
            let mode = if self.dry_run { Mode::DryRun } else { Mode::Commit };
            let known = if self.update { Known::Update } else { Known::List };
            ops::import::import(cx, reading, &name, mode, known)
        })
    }
}

/// Print the board's tasks as a YAML plan, which import can read
#[derive(Debug, clap::Args)]
pub struct Export {}

impl Verb for Export {
    const GROUP: Group = Group::Reader;
    const EXAMPLES: &[Example] = &[("Save the tasks in a file", "git artel export > plan.yaml")];

    fn run(&self, call: &Call) -> Result<Reply> {
        call.read(ops::import::export)
    }
}
