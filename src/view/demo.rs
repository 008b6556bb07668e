//! Renders the demo as a transcript: its headings, its narration, and each command with its output.

use super::{Page, Render};
use crate::ops::demo::{DemoRun, TranscriptEntry};

impl Render for TranscriptEntry {
    fn render(&self, page: &mut Page) {
        page.line("");
        match self {
            TranscriptEntry::Scene { number, title } => {
                page.line(format!("{:─<84}", format!("── {number}. {title} ")));
            }
            TranscriptEntry::Narration { text } => text.lines().for_each(|line| page.line(line)),
            TranscriptEntry::Command { by, command, output, .. } => {
                page.line(format!("  {by}$ {command}"));
                page.block(output);
            }
        }
    }
}

/// Prints only the closing lines, since each step was printed as it happened.
impl Render for DemoRun {
    fn render(&self, page: &mut Page) {
        let path = self.repository.to_string_lossy();
        page.line("");
        page.line("The same night as a page, with a timeline and every break as a diff:");
        page.line(format!("  {}", self.page.display()));
        page.line("The repository is yours to explore, or to delete with the folder around it:");
        page.line(format!("  cd {}", shlex::try_quote(&path).unwrap_or_default()));
        page.line("  git log main");
    }
}
