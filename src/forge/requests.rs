//! Pull requests and their reviews, in the terms that all forges share.

use anyhow::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestState {
    Open,
    Merged,
    /// Closed without a merge.
    Closed,
}

#[derive(Clone, Debug)]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
    pub state: RequestState,
    /// The branch that it is to be merged into.
    pub base: String,
}

/// What a pull request is to be.
pub struct Proposal<'a> {
    pub branch: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub text: &'a str,
}

/// A reviewer's request for changes, which they have not taken back.
#[derive(Debug)]
pub struct ChangeRequest {
    /// It changes when they ask again.
    pub id: String,
    pub author: String,
    pub may_write: bool,
    /// All that this reviewer has said in reviews of the pull request, and nobody else's words.
    pub comments: Vec<Comment>,
}

#[derive(Debug)]
pub struct Comment {
    pub id: String,
    pub file: Option<String>,
    pub line: Option<u64>,
    pub text: String,
}

/// One project on a forge.
pub trait Forge {
    fn get(&self, number: u64) -> Result<PullRequest>;

    /// The open pull request from this branch of the project. One from a fork does not count.
    fn find_open(&self, branch: &str) -> Result<Option<PullRequest>>;

    fn open(&self, proposal: &Proposal) -> Result<PullRequest>;

    fn set_text(&self, number: u64, title: &str, text: &str) -> Result<()>;

    fn set_base(&self, number: u64, base: &str) -> Result<()>;

    fn close(&self, number: u64) -> Result<()>;

    fn change_requests(&self, number: u64) -> Result<Vec<ChangeRequest>>;
}
