//! Talks to a forge, the host of a team's repository, about pull requests. GitLab calls them merge
//! requests.
//!
//! Every call goes through the `api` command of the forge's own client, which has the user's login.
//! Artel never sees a token.

mod address;
mod api;
mod github;
mod gitlab;
mod requests;

pub use requests::{ChangeRequest, Comment, Forge, Proposal, PullRequest, RequestState};

use crate::refuse;
use address::Address;
use anyhow::Result;
use api::{Api, ForgeKind};
use std::path::Path;

/// The forge of the first of `urls` that names one. `kind` is the user's word on which it is.
/// The clients run in `dir`.
pub fn connect(dir: &Path, urls: &[String], kind: Option<&str>) -> Result<Box<dyn Forge>> {
    let kind = kind.map(ForgeKind::named).transpose()?;
    let addresses = Vec::from_iter(urls.iter().filter_map(|url| Address::of(url)));
    for address in &addresses {
        let Some(api) = Api::find(dir, address, kind)? else { continue };
        return Ok(match api.kind {
            ForgeKind::GitLab => Box::new(gitlab::GitLab::new(api, address)),
            ForgeKind::GitHub | ForgeKind::Gitea => Box::new(github::GitHubLike::new(api, address)),
        });
    }
    match addresses.first().map(|address| &address.host) {
        Some(host) => refuse!(
            Usage,
            "cannot tell which forge {host} is",
            "name it with `git config artel.forge github`, or gitlab; for Gitea, run: tea login add"
        ),
        None => refuse!(
            Usage,
            "the remote's URL names no project on a forge",
            "give the project's web address: git config artel.forgeUrl https://HOST/OWNER/NAME"
        ),
    }
}
