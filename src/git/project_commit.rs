//! Makes commits for the project's own history: merges, squashes, rebased copies and reverts. They
//! are made by `git commit-tree`, so that the owner's identity and signing settings apply.

use super::{Git, Repo, command::optional_output, objects::to_gix, signing::Key};
use crate::{
    board::{
        ids::{Name, Oid},
        signers::DOMAIN,
    },
    process::program::Program,
    refuse,
};
use anyhow::Result;
use gix::actor::Signature;
use std::{ffi::OsStr, os::unix::ffi::OsStrExt, time::Duration};

/// A signing program that takes longer is waiting for a person.
const SIGNING_TIME: Duration = Duration::from_mins(1);

/// A commit with a message of artel's.
pub struct NewProjectCommit<'a> {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub message: String,
    /// The commit whose author it keeps. With `None`, the author is the committer.
    pub author_of: Option<&'a Oid>,
    /// Commits it if git has no identity for the owner.
    pub session: &'a Name,
    /// Signs it if `commit.gpgsign` is off.
    pub key: Option<Key>,
}

impl Repo {
    pub fn commit_to_project(&self, new: NewProjectCommit) -> Result<Oid> {
        let (name, email) = (new.session.as_str(), format!("{}{DOMAIN}", new.session));
        let mut command = self.commit_tree(&new.tree, &new.parents, new.key.as_ref())?;
        if !self.has_identity()? {
            for role in ["AUTHOR", "COMMITTER"] {
                command = named(command, role, name.as_bytes(), email.as_bytes());
            }
        }
        if let Some(original) = new.author_of {
            let original = self.gix.find_commit(to_gix(original)?)?.decode()?.into_owned()?;
            command = authored(command, &original.author);
        }
        finish(command, new.message.as_bytes())
    }

    /// A copy of the commit `id` with another tree and other parents, and the same author and
    /// message. It is dated like the original or its newest parent, so the same input gives the
    /// same id, unless a signature has a time of its own.
    pub(super) fn copy_to_project(&self, id: &Oid, tree: &Oid, parents: &[Oid]) -> Result<Oid> {
        let original = self.gix.find_commit(to_gix(id)?)?.decode()?.into_owned()?;
        let Signature { name, email, mut time } = original.committer;
        for parent in parents {
            time.seconds = time.seconds.max(self.gix.find_commit(to_gix(parent)?)?.time()?.seconds);
        }
        let mut command = authored(self.commit_tree(tree, parents, None)?, &original.author)
            .env("GIT_COMMITTER_DATE", format!("@{time}"));
        if !self.has_identity()? {
            command = named(command, "COMMITTER", &name, &email);
        }
        finish(command, &original.message)
    }

    /// `NAME <EMAIL>` of a commit's author.
    pub fn author_line(&self, id: &Oid) -> Result<String> {
        let commit = self.gix.find_commit(to_gix(id)?)?;
        let author = commit.author()?;
        Ok(format!("{} <{}>", author.name, author.email))
    }

    /// Git in the main checkout, whose config is the owner's.
    fn owners_git(&self) -> Git {
        Git::at(self.home())
    }

    fn has_identity(&self) -> Result<bool> {
        let ask = ["-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"];
        Ok(self.owners_git().run(ask).output()?.status.success())
    }

    fn commit_tree(&self, tree: &Oid, parents: &[Oid], key: Option<&Key>) -> Result<Program> {
        // `commit-tree` does not read this setting by itself.
        let wish = self.owners_git().run(["config", "--type=bool", "commit.gpgsign"]);
        let git = self.owners_git().run(["-c", "core.fsync=loose-object"]);
        let git = match key {
            _ if optional_output(wish)?.is_some_and(|it| it == "true") => {
                git.args(["commit-tree", "-S"])
            }
            Some(key) => git
                .args(["-c", "gpg.format=ssh", "-c", "gpg.ssh.program=ssh-keygen", "commit-tree"])
                .arg(format!("-S{}", key.file().display())),
            None => git.arg("commit-tree"),
        };
        Ok(git.args(parents.iter().flat_map(|parent| ["-p", parent.as_str()])).arg(tree.as_str()))
    }
}

fn named(command: Program, role: &str, name: &[u8], email: &[u8]) -> Program {
    command
        .env(&format!("GIT_{role}_NAME"), OsStr::from_bytes(name))
        .env(&format!("GIT_{role}_EMAIL"), OsStr::from_bytes(email))
}

fn authored(command: Program, author: &Signature) -> Program {
    named(command, "AUTHOR", &author.name, &author.email)
        .env("GIT_AUTHOR_DATE", format!("@{}", author.time))
}

fn finish(command: Program, message: &[u8]) -> Result<Oid> {
    let said = match command.input(message).without_ssh_prompts().output_within(SIGNING_TIME)? {
        Some(output) if output.status.success() => {
            return String::from_utf8_lossy(&output.stdout).trim().parse();
        }
        Some(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        None => "signing it waited for a person".into(),
    };
    refuse!(
        Environment,
        "git cannot make a commit for the target: {said}",
        "the owner sees that `git commit` works with no prompt; a signing key needs its agent"
    )
}
