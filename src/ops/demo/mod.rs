//! `demo`: scripted workers play a short shift through this program's own commands, on the
//! project in `fixtures/demo/`.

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
    /// The report as a page.
    pub page: PathBuf,
    pub transcript: Vec<TranscriptEntry>,
}

/// `show` gets each cue as it happens.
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
