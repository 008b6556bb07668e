//! Finds the task files of a Backlog.md project, and the settings that say how to read them.

use super::{backlog::fields, reading::invalid};
use anyhow::{Context, Result};
use serde::Deserialize;
use std::{
    fs,
    path::{Path, PathBuf},
};

const TASK_FOLDERS: [&str; 2] = ["tasks", "completed"];

pub struct BacklogFolder {
    pub files: Vec<PathBuf>,
    /// The last of the project's own statuses, which means finished whatever it is called.
    pub last_status: Option<String>,
}

#[derive(Deserialize)]
struct Settings {
    statuses: Option<Vec<String>>,
    backlog_directory: Option<String>,
}

impl BacklogFolder {
    /// `given` is a project's root, its backlog folder, or a folder that holds task files. `read`
    /// gives a file's text.
    pub fn find(given: &Path, read: impl Fn(&Path) -> Result<String>) -> Result<BacklogFolder> {
        let settings_in = |file: PathBuf| -> Result<Option<Settings>> {
            let is_wanted = |key: &str| ["statuses", "backlog_directory"].contains(&key);
            let Some(text) = file.is_file().then(|| read(&file)).transpose()? else {
                return Ok(None);
            };
            fields(&text, is_wanted).map_err(|error| invalid(&file.to_string_lossy(), error))
        };
        let in_project = settings_in(given.join("backlog.config.yml"))?;
        let named = in_project.as_ref().and_then(|it| it.backlog_directory.as_deref());
        let root = named
            .into_iter()
            .chain(["backlog", ".backlog", ""])
            .map(|name| given.join(name))
            .find(|root| TASK_FOLDERS.iter().any(|name| root.join(name).is_dir()));
        let Some(root) = root else {
            return Ok(BacklogFolder { files: markdown_in(given)?, last_status: None });
        };
        let mut settings = in_project;
        for name in ["../backlog.config.yml", "config.yml", "config.yaml"] {
            if settings.is_none() {
                settings = settings_in(root.join(name))?;
            }
        }
        let mut files = Vec::new();
        for folder in TASK_FOLDERS.map(|name| root.join(name)).iter().filter(|it| it.is_dir()) {
            files.extend(markdown_in(folder)?);
        }
        files.sort();
        Ok(BacklogFolder { files, last_status: settings.and_then(|it| it.statuses?.pop()) })
    }
}

fn markdown_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|path| {
        path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
            && path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md"))
    });
    files.sort();
    Ok(files)
}
