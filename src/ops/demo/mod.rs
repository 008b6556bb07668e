//! `demo`: scripted workers play a short shift through this program's own commands, on the
//! project in `fixtures/demo/`.

mod scenes;
mod stage;
mod transcript;

pub use transcript::Cue;

use anyhow::{Context, Result};
use serde::Serialize;
use stage::Stage;
use std::path::PathBuf;

#[derive(Debug, Serialize)]
pub struct Played {
    /// The main checkout. It is kept, with the crew's trees beside it.
    pub repository: PathBuf,
    /// The report as a page.
    pub page: PathBuf,
    pub transcript: Vec<Cue>,
}

/// `show` gets each cue as it happens.
pub fn demo(show: &dyn Fn(&Cue)) -> Result<Played> {
    let mut stage = Stage::build(show)?;
    for (number, (title, play)) in (1..).zip(scenes::SCENES) {
        stage.cue(Cue::Scene { number, title: (*title).into() });
        play(&mut stage).with_context(|| {
            format!("the demo in {} stopped in scene {number}", stage.repository().display())
        })?;
    }
    Ok(Played { repository: stage.repository(), page: stage.page(), transcript: stage.transcript })
}
