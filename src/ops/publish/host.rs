//! The forge and its git remote, as one run of `publish` finds them.

use super::outcome::{Heard, Outcome, RequestRow};
use crate::{
    board::{
        ids::{Oid, TaskId},
        pull_requests::PullRequests,
    },
    forge::{self, Forge, PullRequest},
    git::{network::Remote, refs::branch_ref},
    ops::{Context, sync::choose_remote},
    refuse,
};
use anyhow::{Context as _, Result};
use std::collections::BTreeMap;

/// The folder of the remote's branches that `publish` pushes to.
pub const FOLDER: &str = "artel-pr";

pub struct Host {
    pub remote: String,
    pub network: Remote,
    pub forge: Box<dyn Forge>,
    /// The target's name, and its tip there.
    pub target: String,
    pub tip: Oid,
    /// The tips of the branches in [`FOLDER`], by name.
    pub branches: BTreeMap<String, Oid>,
    /// The pull requests that the board knows of, by branch.
    pub requests: BTreeMap<String, PullRequest>,
    /// What has been done so far.
    pub rows: Vec<RequestRow>,
    pub heard: Vec<Heard>,
}

impl Host {
    /// Reads the recorded pull requests, and then fetches. In that order, the target has every one
    /// that was seen to be merged.
    pub fn visit(cx: &Context, named: Option<&str>, record: &PullRequests) -> Result<Host> {
        let (repo, target) = (&cx.store.repo, cx.store.board()?.config()?.target.clone());
        let link = cx.store.remote().link()?;
        let remote = choose_remote(cx, named, link.as_ref())?;
        // A URL may be a short form that `insteadOf` expands, or be redirected by it to a mirror.
        let urls = match repo.setting("artel.forgeUrl") {
            Some(url) => vec![url],
            None => (repo.setting(&format!("remote.{remote}.url")).into_iter())
                .chain(cx.git().remote_url(&remote))
                .collect(),
        };
        let forge = forge::connect(&repo.home(), &urls, repo.setting("artel.forge").as_deref())?;
        let mut requests = BTreeMap::new();
        for (branch, published) in &record.branches {
            let request = match published.number {
                Some(number) => Some(forge.get(number)?),
                None => forge.find_open(branch)?,
            };
            requests.extend(request.map(|request| (branch.clone(), request)));
        }

        cx.store.remote().use_long_timeout();
        cx.store.remote().fetch()?;
        let network = cx.store.remote().network(&remote)?;
        let tracking = |branch: &str| format!("refs/remotes/{remote}/{branch}");
        let names = [target.clone(), format!("{FOLDER}/*")];
        if let Err(failure) = network.mirror(&names.map(|it| (branch_ref(&it), tracking(&it))))? {
            refuse!(
                Unreachable,
                "cannot fetch {target} from {remote}: {failure}",
                "run this again once `git fetch {remote} {target}` works without a prompt"
            );
        }
        let tip = repo.tip(&tracking(&target))?.context("the fetch has left no tip")?;
        let by_name = |(name, tip): (String, Oid)| (name[tracking("").len()..].to_owned(), tip);
        let branches = repo.tips(&tracking(FOLDER))?.into_iter().map(by_name).collect();
        let (rows, heard) = (Vec::new(), Vec::new());
        Ok(Host { remote, network, forge, target, tip, branches, requests, rows, heard })
    }

    /// Says what has become of a branch, in place of anything said before about the same pull request.
    pub fn report(&mut self, branch: &str, tasks: &[TaskId], outcome: Outcome) {
        let request = self.requests.get(branch);
        let number = request.map(|it| it.number);
        self.rows.retain(|row| (row.branch.as_str(), row.number) != (branch, number));
        let (url, tasks) = (request.map(|it| it.url.clone()), tasks.to_vec());
        self.rows.push(RequestRow { branch: branch.into(), number, url, tasks, outcome });
    }
}
