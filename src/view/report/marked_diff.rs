//! Renders a task's diff for the report's web page, with each line's status beside it.

use super::phrases::counted;
use crate::{
    board::ids::one_line,
    ops::diff::{DiffLine, FileDiff, Side, TaskDiff},
    view::diff::{NO_LINES, sign},
};
use maud::{Markup, html};

/// Beyond these, the page points to `git artel diff`, so that a lock file does not fill it.
const MOST_FILES: usize = 20;
const LINES_OF_A_FILE: usize = 300;
const LINE_CHARS: usize = 400;

pub fn marked_diff(diff: &TaskDiff) -> Markup {
    let (shown, rest) = diff.files.split_at(diff.files.len().min(MOST_FILES));
    html! {
        @for file in shown {
            figure.change {
                figcaption { code { (one_line(&file.path)) } }
                @if file.hunks.is_empty() { p.quiet { (NO_LINES) } } @else { (lines(file)) }
                @let count = file.hunks.iter().flatten().count();
                @if count > LINES_OF_A_FILE { (more(diff, count - LINES_OF_A_FILE, "more line")) }
            }
        }
        @if !rest.is_empty() { (more(diff, rest.len(), "more file")) }
    }
}

fn more(diff: &TaskDiff, count: usize, what: &str) -> Markup {
    html! { p.quiet { "… and " (counted(count, what)) ": " code { "git artel diff " (diff.task) } } }
}

fn lines(file: &FileDiff) -> Markup {
    let lines = file.hunks.iter().flat_map(|hunk| hunk.iter().enumerate());
    html! {
        pre { code {
            @for (nth, line) in lines.take(LINES_OF_A_FILE) { (row(line, nth == 0)) }
        } }
    }
}

fn row(DiffLine { side, number, text, mark }: &DiffLine, begins_hunk: bool) -> Markup {
    let mut shown: String = text.chars().take(LINE_CHARS).collect();
    shown.extend((shown.len() < text.len()).then_some('…'));
    let mark = mark.map(|mark| mark.into_str());
    let cells = html! {
        b class=[mark] { (mark.unwrap_or_default()) }
        i { (number) }
        (sign(*side)) (one_line(&shown.replace('\t', "    ")))
    };
    html! {
        @match side {
            Side::Added => ins.first[begins_hunk] { (cells) },
            Side::Removed => del.first[begins_hunk] { (cells) },
            Side::Context => span.first[begins_hunk] { (cells) },
        }
    }
}
