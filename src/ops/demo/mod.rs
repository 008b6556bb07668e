//! `demo` shows a short session of scripted workers, who run this program's real commands on the
//! project in `fixtures/demo/`. `scenes` is the script, and `repo` runs it.

mod repo;
mod scenes;
mod transcript;

pub use transcript::TranscriptEntry;

use anyhow::{Context, Result};
use repo::DemoRepo;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Debug, Serialize)]
pub struct DemoRun {
    /// The main checkout. It is kept, with the crew's trees beside it.
    pub repository: PathBuf,
    /// The HTML report that the last scene writes.
    pub page: PathBuf,
    pub transcript: Vec<TranscriptEntry>,
}

/// Runs the demo, and passes each entry of the transcript to `show` as it happens.
pub fn demo(show: &dyn Fn(&TranscriptEntry)) -> Result<DemoRun> {
    let mut repo = DemoRepo::build(show)?;
    for (number, (title, play)) in (1..).zip(scenes::SCENES) {
        repo.emit(TranscriptEntry::Scene { number, title: (*title).into() });
        play(&mut repo).with_context(|| {
            format!("the demo in {} stopped in scene {number}", repo.repository().display())
        })?;
    }
    Ok(DemoRun { repository: repo.repository(), page: repo.page(), transcript: repo.transcript })
}
