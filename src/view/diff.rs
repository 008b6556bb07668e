//! Renders a task's diff with each line's status, and the result of `undo`.

use super::{Page, Render, crew, page::Tone, tasks::headline};
use crate::{
    board::card::State,
    ops::{
        diff::{DiffLine, Mark, Paged, Side, TaskDiff},
        undo::Undone,
    },
};

pub(super) const NO_LINES: &str =
    "no lines to show: it is no text, is too large, or has a new mode";

pub(super) fn sign(side: Side) -> char {
    match side {
        Side::Added => '+',
        Side::Removed => '-',
        Side::Context => ' ',
    }
}

impl Render for TaskDiff {
    fn render(&self, page: &mut Page) {
        let lines = self.files.iter().flat_map(|file| file.hunks.iter().flatten());
        let marks = lines.clone().filter_map(|line| line.mark);
        let width = marks.map(|mark| mark.into_str().len()).max().unwrap_or(0);
        let digits = lines.map(|line| line.number).max().unwrap_or(0).to_string().len();
        for file in &self.files {
            page.tone(Tone::Heading).line(&file.path);
            if file.hunks.is_empty() {
                page.block(NO_LINES);
            }
            for (nth, hunk) in file.hunks.iter().enumerate() {
                if nth > 0 {
                    page.line(format!("{:width$} {:>digits$}", "", "…"));
                }
                for DiffLine { side, number, text, mark } in hunk {
                    let tone = match (mark, side) {
                        (Some(Mark::Unguarded | Mark::Unexamined | Mark::Waived), _) => {
                            Tone::Unguarded
                        }
                        (_, Side::Added) => Tone::Added,
                        (_, Side::Removed) => Tone::Removed,
                        (_, Side::Context) => Tone::Plain,
                    };
                    let (mark, text) =
                        (mark.map_or("", |it| it.into_str()), text.replace('\t', "    "));
                    page.tone(tone)
                        .line(format!("{mark:width$} {number:digits$} {}{text}", sign(*side)));
                }
            }
        }
    }
}

impl Render for Paged {
    fn render(&self, page: &mut Page) {
        for range in &self.earlier {
            let (base, commit) = (range.base.short(), range.commit.short());
            page.hint(format!(
                "that is its rework; for what it landed before: git diff {base} {commit}"
            ));
        }
    }
}

impl Render for Undone {
    fn render(&self, page: &mut Page) {
        page.line(headline(&self.task));
        self.revert.iter().for_each(|commit| page.line(format!("reverted by {}", commit.short())));
        crew::target(page, &self.target);
        for later in &self.dependents {
            let fate = match later.state {
                State::Merged => "comes after it, and stays on the target",
                _ => "waits for it again",
            };
            page.line(format!("task {} {fate}: {}", later.id, later.title));
        }
        let id = self.task.id;
        page.hint(format!("nobody lands it again until you run `git artel edit {id}`; to give it up: git artel drop {id}"));
    }
}
