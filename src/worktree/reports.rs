//! Collects the report files, such as JUnit XML and TAP, that test runners write during a run in a
//! lab (a scratch worktree for tests). `crate::mutation` asks the runners for them, and parses
//! them.

use super::links::ensure_folder;
use crate::{
    board::limits,
    process::{file::remove, shell_run::Environment},
    project::{cargo, dependencies::is_installed},
};
use anyhow::Result;
use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};
use walkdir::{DirEntry, WalkDir};

/// The variable that tells the check where to write its reports.
pub(super) const VARIABLE: &str = "ARTEL_RESULTS";

pub struct Report {
    pub name: String,
    pub text: String,
}

/// A check that is about to run.
pub struct Request<'a> {
    pub script: String,
    pub environment: Environment,
    /// An empty folder that it may write to.
    pub folder: &'a Path,
    pub tracked: &'a [String],
}

/// A function that changes a check's script or environment so that its test runners write reports.
pub type HookUp = fn(&mut Request) -> Result<()>;

/// The folder for the reports of one run.
pub(super) struct ReportFolder {
    pub folder: PathBuf,
    /// When the folder was made, by the clock of the file system, which lags behind ours.
    opened: SystemTime,
}

impl ReportFolder {
    pub fn folder_in(git_dir: &Path) -> PathBuf {
        git_dir.join("artel-results")
    }

    /// Makes the folder, empty, for a run that is about to start.
    pub fn open(git_dir: &Path) -> Result<ReportFolder> {
        let folder = ReportFolder::folder_in(git_dir);
        remove(&folder)?;
        ensure_folder(&folder)?;
        Ok(ReportFolder { opened: folder.metadata()?.modified()?, folder })
    }

    /// Returns what the run put into the folder, and the XML and TAP reports that it wrote in the
    /// tree. The files are removed, so that none is read twice and Gradle runs its tests again.
    pub fn take(&self, tree: &Path, tracked: &[String]) -> Vec<Report> {
        let tracked: HashSet<&Path> = tracked.iter().map(Path::new).collect();
        let is_searched = |entry: &DirEntry| {
            let name = Path::new(entry.file_name());
            let is_foreign =
                || name == ".git" || is_installed(name) || cargo::is_build_directory(entry.path());
            entry.depth() == 0 || !(entry.file_type().is_dir() && is_foreign())
        };
        let is_new = |entry: &DirEntry| {
            entry.path().extension().is_some_and(|ending| ending == "xml" || ending == "tap")
                && !entry.path().strip_prefix(tree).is_ok_and(|path| tracked.contains(path))
                && entry.metadata().is_ok_and(|it| it.modified().is_ok_and(|at| at >= self.opened))
        };
        let in_folder = WalkDir::new(&self.folder).max_depth(1).sort_by_file_name();
        let mut reports: Vec<Report> = in_folder.into_iter().flatten().filter_map(read).collect();
        reports.iter().for_each(|report| _ = fs::remove_file(self.folder.join(&report.name)));
        for entry in
            WalkDir::new(tree).into_iter().filter_entry(is_searched).flatten().filter(is_new)
        {
            let path = entry.path().to_owned();
            let is_report =
                |it: &Report| it.name.ends_with(".tap") || it.text.contains("<testsuite");
            if let Some(report) = read(entry).filter(is_report) {
                reports.push(report);
                fs::remove_file(path).ok();
            }
        }
        reports
    }
}

fn read(entry: DirEntry) -> Option<Report> {
    entry.metadata().ok().filter(|it| it.is_file() && it.len() <= limits::REPORT.bytes as u64)?;
    let bytes = fs::read(entry.path()).ok()?;
    let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into();
    Some(Report { name: entry.file_name().to_string_lossy().into(), text })
}
