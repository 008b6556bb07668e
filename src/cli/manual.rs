//! Man pages, generated from the definitions that parse the command line.

use super::{Call, Cli, Run};
use crate::view::{Page, Render, Reply};
use anyhow::{Context, Result};
use clap::CommandFactory;
use serde::Serialize;
use std::{fs, path::PathBuf};

/// Every page, by file name.
pub fn pages() -> Result<Vec<(String, Vec<u8>)>> {
    fn collect(command: &clap::Command, pages: &mut Vec<(String, Vec<u8>)>) -> Result<()> {
        let (page, mut text) = (
            clap_mangen::Man::new(command.clone()).source("git-artel").manual("Git Artel Manual"),
            Vec::new(),
        );
        page.render(&mut text)?;
        pages.push((page.get_filename(), text));
        command
            .get_subcommands()
            .filter(|verb| !verb.is_hide_set())
            .try_for_each(|verb| collect(verb, pages))
    }
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let mut pages = Vec::new();
    collect(&command, &mut pages)?;
    Ok(pages)
}

/// Write the man pages, which `git artel --help` needs
#[derive(Debug, clap::Args)]
pub struct Man {
    /// The folder to write them to
    #[arg(value_name = "DIR", required_unless_present = "install")]
    folder: Option<PathBuf>,
    /// Write them where man finds them: share/man/man1, beside the folder of this program
    #[arg(long, conflicts_with = "folder")]
    install: bool,
}

#[derive(Serialize)]
struct Written {
    folder: PathBuf,
    pages: usize,
}

impl Render for Written {
    fn render(&self, page: &mut Page) {
        page.line(format!("wrote {} pages to {}", self.pages, self.folder.display()));
    }
}

impl Run for Man {
    fn run(&self, call: &Call) -> Result<Reply> {
        let folder = match &self.folder {
            Some(folder) => call.dir.join(folder),
            None => std::env::current_exe()?
                .ancestors()
                .nth(2)
                .context("this program is not in a bin folder")?
                .join("share/man/man1"),
        };
        let pages = pages()?;
        let write = || {
            fs::create_dir_all(&folder)?;
            pages.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
        };
        write().with_context(|| format!("cannot write to {}", folder.display()))?;
        Ok(Written { folder, pages: pages.len() }.into())
    }
}
