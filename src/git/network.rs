//! Lists, fetches and pushes the refs of a remote, for a shared board and for pull requests.
//!
//! It runs the user's own `git`, so their credentials and proxies apply. It never prompts, and
//! every exchange has a time limit.

use super::Git;
use crate::{board::ids::Oid, process::program::Program};
use anyhow::Result;
use std::time::Duration;

/// The prefixes of lines that git adds to any failure, and that name no cause.
const NOISE: &[&str] = &[
    "hint:",
    "warning:",
    "error: failed to push",
    "Please make sure",
    "and the repository exists",
];

/// One of the clone's remotes.
pub struct Remote {
    pub git: Git,
    pub name: String,
    /// The longest that one fetch or push may take.
    pub patience: Duration,
}

/// Why an exchange failed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Whether the remote rejected the push. If it did not, the push may have succeeded all the
    /// same.
    pub is_refusal: bool,
    /// The error text of git and of the remote.
    pub said: String,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.said)
    }
}

impl std::error::Error for Failure {}

/// The outer error means that git could not be run. The inner one means that the exchange failed.
pub type Answer<T> = Result<Result<T, Failure>>;

/// A ref update for `--force-with-lease`: it moves `name` to `new` only if the ref is at `old`.
pub struct LeasedUpdate<'a> {
    pub name: String,
    pub old: Option<&'a Oid>,
    pub new: &'a Oid,
}

impl LeasedUpdate<'_> {
    fn lease(&self) -> String {
        format!("--force-with-lease={}:{}", self.name, self.old.map_or("", Oid::as_str))
    }

    fn spec(&self) -> String {
        format!("{}:{}", self.new, self.name)
    }
}

impl Remote {
    /// The names of the remote's refs that end in one of the patterns.
    pub fn list(&self, patterns: &[&str]) -> Answer<Vec<String>> {
        let list = self.git.run(["ls-remote", "--refs", "--", &self.name]).args(patterns);
        let names = |text: String| {
            text.lines().filter_map(|line| Some(line.split_once('\t')?.1.to_owned())).collect()
        };
        Ok(self.exchange(list)?.map(names))
    }

    /// Fetches with pruning. In each pair, the first pattern names refs of the remote, and the
    /// second names the local refs that become exact copies of them. No other ref is touched,
    /// whatever the user's settings say.
    pub fn mirror(&self, patterns: &[(String, String)]) -> Answer<()> {
        let fetch = || -> Answer<()> {
            let fetch = self
                .git
                .run(["-c", "core.fsync=loose-object,reference", "fetch", "--quiet", "--refmap="])
                .args(["--prune", "--no-prune-tags", "--no-tags", "--no-recurse-submodules"])
                .args([
                    "--no-write-fetch-head",
                    "--no-auto-maintenance",
                    "--no-show-forced-updates",
                ])
                // A partial clone would leave out the blobs, and gix does not fetch them on demand.
                .args(["--no-filter", "--", &self.name])
                .args(patterns.iter().map(|(theirs, ours)| format!("+{theirs}:{ours}")));
            Ok(self.exchange(fetch)?.map(drop))
        };
        let ours = Vec::from_iter(patterns.iter().map(|(_, ours)| ours.trim_end_matches('*')));
        let fetched = self.git.with_intent(&ours, || match fetch()? {
            // A fetch that has outlived its killed command moved a ref during ours, so retry once.
            Err(failure) if failure.said.contains("cannot lock ref") => Ok(fetch()??),
            answer => Ok(answer?),
        });
        fetched.map(Ok).or_else(|error| error.downcast().map(Err))
    }

    /// Fast-forwards `refs` and moves `last` in one atomic push. If the host has no atomic pushes,
    /// `refs` are pushed first, so `last` still never arrives without them.
    pub fn push(&self, refs: &[(String, Oid)], last: &LeasedUpdate) -> Answer<()> {
        let forward = || refs.iter().map(|(name, tip)| format!("{tip}:{name}"));
        let lease = last.lease();
        let push = |options: &[&str], specs: Vec<String>| {
            let options = [options, &["--no-verify", &lease]].concat();
            self.push_by(self.git.run([]), &options, specs)
        };
        let leased = last.spec();
        if refs.is_empty() {
            return push(&[], vec![leased]);
        }
        match push(&["--atomic"], forward().chain([leased.clone()]).collect())? {
            Err(failure) if failure.said.contains("does not support --atomic") => {
                match push(&[], forward().collect())? {
                    Ok(()) => push(&[], vec![leased]),
                    failed => Ok(failed),
                }
            }
            answer => Ok(answer),
        }
    }

    /// Fast-forwards one of the user's branches, so their `pre-push` hook has its say.
    pub fn push_branch(&self, name: &str, tip: &Oid) -> Answer<()> {
        self.push_by(self.git.with_hooks(), &[], vec![format!("{tip}:{name}")])
    }

    /// Replaces branches that are where each update expects them. The user's `pre-push` hook has its
    /// say.
    pub fn replace_branches(&self, updates: &[LeasedUpdate]) -> Answer<()> {
        let leases = Vec::from_iter(updates.iter().map(LeasedUpdate::lease));
        let specs = updates.iter().map(LeasedUpdate::spec).collect();
        self.push_by(
            self.git.with_hooks(),
            &Vec::from_iter(leases.iter().map(String::as_str)),
            specs,
        )
    }

    /// Uploads the Git LFS objects of the commits that `updates` would push. The user's `pre-push` hook
    /// does that for their own pushes, and does not run for the board's.
    pub fn push_lfs_objects(&self, updates: &[LeasedUpdate]) -> Answer<()> {
        let line = |LeasedUpdate { name, old, new }: &LeasedUpdate| {
            let old = old.map_or("0".repeat(new.as_str().len()), Oid::to_string);
            format!("{new} {new} {name} {old}\n")
        };
        let upload = self.git.run(["-c", "lfs.locksverify=false", "lfs", "pre-push", &self.name]);
        Ok(self.exchange(upload.input(updates.iter().map(line).collect::<String>()))?.map(drop))
    }

    fn push_by(&self, git: Program, options: &[&str], specs: Vec<String>) -> Answer<()> {
        let push = git
            .args(["-c", &format!("remote.{}.mirror=false", self.name), "push", "--porcelain"])
            .args(["--no-follow-tags", "--no-signed", "--recurse-submodules=no"])
            .args(options)
            .args(["--", &self.name])
            .args(specs);
        Ok(self.exchange(push)?.map(drop))
    }

    fn exchange(&self, git: Program) -> Answer<String> {
        let git = git.env("GCM_INTERACTIVE", "never").without_ssh_prompts();
        let Some(output) = git.output_within(self.patience)? else {
            let said = format!("no answer in {}s (artel.timeout)", self.patience.as_secs());
            return Ok(Err(Failure { is_refusal: false, said }));
        };
        let [out, err] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        if output.status.success() {
            return Ok(Ok(out.into_owned()));
        }
        let verdicts = out.lines().filter_map(|line| line.strip_prefix("!\t")?.split_once(':'));
        let verdicts: Vec<&str> = verdicts.map(|(_, verdict)| verdict).collect();
        let is_noise = |line: &str| NOISE.iter().any(|start| line.starts_with(start));
        let lines = err.lines().map(str::trim).filter(|line| !line.is_empty() && !is_noise(line));
        let lines: Vec<&str> = lines.take(6).chain(verdicts.iter().copied().take(2)).collect();
        Ok(Err(Failure {
            is_refusal: verdicts.iter().any(|verdict| verdict.contains("rejected]")),
            said: lines.join("\n"),
        }))
    }
}

impl Git {
    pub fn remotes(&self) -> Result<Vec<String>> {
        Ok(self.run(["remote"]).text()?.lines().map(Into::into).collect())
    }

    /// The URL that git fetches from, after any `insteadOf`.
    pub fn remote_url(&self, remote: &str) -> Option<String> {
        self.run(["remote", "get-url", "--", remote]).text().ok()
    }

    /// How many places a push to this remote goes to.
    pub fn push_urls(&self, remote: &str) -> Result<usize> {
        Ok(self.run(["remote", "get-url", "--push", "--all", "--", remote]).text()?.lines().count())
    }
}
