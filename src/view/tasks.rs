//! Renders tasks: one as a headline, one in full, and many as a list. It also renders the journal,
//! and the results of `claim` and `submit`.

use super::{
    Page, Render, findings,
    report::{counted, flowing, local},
    waits::{awaited, is_usual},
};
use crate::{
    board::{
        card::{DEFAULT_PRIORITY, TaskKind},
        evidence::Outcome,
        ids::listed,
    },
    ops::{
        claim::Claimed,
        read::{Log, Ready, Shown, TaskRow, Tasks},
        submit::Submitted,
        task::{Detail, Task},
    },
};

const TITLE_CHARS_IN_A_LIST: usize = 72;
const HOW_TO_ADD: &str = "the coordinator adds one with: git artel add TITLE";

pub(super) fn headline(task: &Task) -> String {
    let holder = task.holder.as_ref().map(|holder| format!(", {holder}")).unwrap_or_default();
    let holder = if task.imported { ", imported, not verified".into() } else { holder };
    format!("task {} ({}{holder}): {}", task.id, task.state, task.title)
}

impl Render for Task {
    fn render(&self, page: &mut Page) {
        page.line(headline(self));
    }
}

impl Render for Shown {
    fn render(&self, page: &mut Page) {
        self.detail.task.render(page);
        self.wait.iter().for_each(|wait| page.line(format!("waits for: {}", awaited(wait))));
        self.detail.render_facts(page);
        for question in &self.questions {
            let (id, by, text) = (question.id, &question.by, flowing(&question.asked.text));
            page.line(format!("question {id} by {by}: {text}"));
            page.block(&question.result());
        }
        self.detail.render_findings(page);
    }
}

impl Render for Detail {
    fn render(&self, page: &mut Page) {
        self.task.render(page);
        self.render_facts(page);
        self.render_findings(page);
    }
}

impl Detail {
    fn render_facts(&self, page: &mut Page) {
        let task = &self.task;
        let facts = [
            (
                "kind",
                Some(task.kind)
                    .filter(|kind| *kind != TaskKind::default())
                    .map(|kind| kind.to_string()),
            ),
            (
                "priority",
                Some(task.priority)
                    .filter(|priority| *priority != DEFAULT_PRIORITY)
                    .map(|priority| priority.to_string()),
            ),
            (
                "scope",
                Some(task.scope.iter().map(|glob| glob.as_str()).collect::<Vec<_>>().join(" ")),
            ),
            ("after", Some(listed(&task.after))),
            (
                "numbers",
                Some(listed(
                    self.numbers.iter().map(|(counter, number)| format!("{counter} {number}")),
                )),
            ),
            ("check", self.check.clone()),
            ("judged by", self.judged_by.clone().filter(|_| self.judged_by != self.check)),
            ("branch", task.branch.clone()),
            ("commit", task.commit.as_ref().map(|commit| commit.short().into())),
            ("landed", self.landed.as_ref().map(|commit| commit.short().into())),
            ("registries", Some(listed(&self.registries))),
            ("guards", self.guards.clone()),
            ("held by", Some(listed(self.held_by.iter().map(|it| format!("the discussion {it}"))))),
            (
                "evidence",
                task.evidence.as_ref().map(|evidence| {
                    format!("{}, by {} ({})", evidence.tally(), evidence.by, evidence.summary)
                }),
            ),
            ("sandbox", task.evidence.as_ref().and_then(|it| Some(it.confinement?.to_string()))),
            ("reason", self.reason.clone()),
            ("saved files", Some(listed(self.saved_files.iter().map(|patch| patch.display())))),
        ];
        for (label, value) in facts {
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                page.line(format!("{label}: {value}"));
            }
        }
        page.block(&self.body);
        for remark in &self.remarks {
            page.line(format!("note by {}:", remark.by));
            page.block(&remark.text);
        }
    }

    fn render_findings(&self, page: &mut Page) {
        let task = &self.task;
        self.waivers.iter().for_each(|waiver| {
            page.line(format!("waived {} by {}: {}", waiver.id, waiver.by, waiver.reason))
        });
        task.evidence.iter().for_each(|evidence| findings::account(page, evidence));
        findings::list(page, task.evidence.as_ref(), &self.survivors);
        findings::caught(page, &self.caught);
    }
}

impl Render for Claimed {
    fn render(&self, page: &mut Page) {
        self.detail.render(page);
        page.line(format!("worktree: {}", self.worktree.display()));
        page.hint(
            "commit your work there, then run: git artel submit --guards 'what the tests guard'",
        );
    }
}

impl Render for Submitted {
    fn render(&self, page: &mut Page) {
        self.0.task.render(page);
        if let Some(proof) = &self.0.task.evidence {
            page.line(format!("check: {}", proof.summary));
            page.line(format!("control breaks: {}", proof.tally()));
            if proof.count(Outcome::Unviable) > 0 {
                page.line("  that is no fault: the broken code did not build or load, so verify tries smaller breaks");
            }
        }
        page.hint("an observer verifies it; take the next task: git artel claim");
    }
}

impl Render for Tasks {
    fn render(&self, page: &mut Page) {
        table(page, self);
        if self.tasks.is_empty() {
            page.hint(format!("no such task; {HOW_TO_ADD}"));
        }
    }
}

impl Render for Ready {
    /// Only tasks that can be claimed go to stdout, so that a script can take its first line.
    fn render(&self, page: &mut Page) {
        table(page, &self.ready);
        let Tasks { tasks, omitted } = &self.not_ready;
        let mut lines = Vec::from_iter(tasks.iter().filter_map(|row| {
            Some(format!("task {} waits for {}", row.task.id, awaited(row.wait.as_ref()?)))
        }));
        lines.extend((*omitted > 0).then(|| format!("… and {omitted} more (--all)")));
        let (lines, begun) = (lines.join("\n"), counted(self.begun, "task"));
        page.hint(match (self.ready.tasks.is_empty(), tasks.is_empty()) {
            (false, true) => return,
            (false, false) => format!("other open tasks cannot start yet:\n{lines}"),
            (true, false) => format!("no task is ready:\n{lines}"),
            (true, true) if self.begun == 0 => format!("no task is open; {HOW_TO_ADD}"),
            (true, true) => {
                format!("no task is open; see the {begun} held or parked: git artel list")
            }
        });
    }
}

fn table(page: &mut Page, list: &Tasks) {
    let row = |TaskRow { task, wait }: &TaskRow| {
        let mut title: String = task.title.chars().take(TITLE_CHARS_IN_A_LIST).collect();
        if title.len() < task.title.len() {
            title.push('…');
        }
        if let Some(wait) = wait.as_ref().filter(|wait| !is_usual(wait)) {
            title += &format!("  (waits for {})", awaited(wait));
        }
        let aside = match &task.holder {
            Some(holder) => holder.to_string(),
            None if task.imported => "imported".into(),
            None => String::new(),
        };
        [task.id.to_string(), format!("P{}", task.priority), task.state.to_string(), aside, title]
    };
    page.table(&list.tasks.iter().map(row).collect::<Vec<_>>());
    page.omitted(list.omitted);
}

impl Render for Log {
    fn render(&self, page: &mut Page) {
        let rows = self
            .entries
            .iter()
            .map(|entry| [local(entry.at, "%m-%d %H:%M"), entry.by.clone(), entry.subject.clone()]);
        page.table(&rows.collect::<Vec<_>>());
        if self.more {
            page.line("… and older entries (--all)");
        }
    }
}
