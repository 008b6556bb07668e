//! Pull requests on GitHub, and on Gitea, whose API follows GitHub's.

use super::{
    address::Address,
    api::{Api, ForgeKind},
    requests::{ChangeRequest, Comment, Forge, Proposal, PullRequest, RequestState},
};
use anyhow::Result;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, de::IgnoredAny};
use std::collections::BTreeMap;

pub struct GitHubLike {
    api: Api,
    owner: String,
    /// The project's path in the API.
    project: String,
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    html_url: String,
    state: String,
    merged_at: Option<String>,
    head: Side,
    base: Side,
}

#[derive(Deserialize)]
struct Side {
    #[serde(rename = "ref")]
    branch: String,
    /// `None` if the fork is gone.
    repo: Option<Id>,
}

#[derive(Deserialize, PartialEq)]
struct Id {
    id: i64,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

#[derive(Deserialize)]
struct Review {
    id: u64,
    /// `None` for a deleted account, or a team.
    user: Option<User>,
    state: String,
    body: Option<String>,
    /// This and the next are Gitea's. A review is official if it counts towards a merge.
    #[serde(default)]
    official: bool,
    #[serde(default)]
    dismissed: bool,
}

#[derive(Deserialize)]
struct LineComment {
    id: u64,
    user: Option<User>,
    body: String,
    path: String,
    /// GitHub's line, now or when the comment was made.
    line: Option<u64>,
    original_line: Option<u64>,
    /// Gitea's line. On GitHub it counts within the diff.
    position: Option<u64>,
}

#[derive(Deserialize)]
struct Access {
    permission: String,
}

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> PullRequest {
        let state = match (pull.state.as_str(), &pull.merged_at) {
            ("open", _) => RequestState::Open,
            (_, Some(_)) => RequestState::Merged,
            (_, None) => RequestState::Closed,
        };
        PullRequest { number: pull.number, url: pull.html_url, state, base: pull.base.branch }
    }
}

impl GitHubLike {
    pub fn new(api: Api, address: &Address) -> GitHubLike {
        // A Gitea may be served below a path of its own.
        let mut names = address.path.rsplit('/');
        let (name, owner) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
        GitHubLike { api, owner: owner.into(), project: format!("repos/{owner}/{name}") }
    }

    fn pull(&self, number: u64) -> String {
        format!("{}/pulls/{number}", self.project)
    }

    fn edit(&self, number: u64, fields: &[(&str, &str)]) -> Result<()> {
        self.api.send::<IgnoredAny>("PATCH", &self.pull(number), fields).map(drop)
    }

    fn may_write(&self, login: &str, review: &Review) -> Result<bool> {
        let name = utf8_percent_encode(login, NON_ALPHANUMERIC);
        let path = format!("{}/collaborators/{name}/permission", self.project);
        let response = self.api.request("GET", &path, &[])?;
        match response.status {
            404 => Ok(false),
            // Gitea tells only administrators. Its assignees are the writers, and also teams that
            // only read, whose reviews are not official.
            403 if self.api.kind == ForgeKind::Gitea => {
                let assignees: Vec<User> = self.api.get(&format!("{}/assignees", self.project))?;
                Ok(review.official && assignees.iter().any(|user| user.login == login))
            }
            _ => {
                let Access { permission } = self.api.read(&path, &response)?;
                Ok(["write", "admin", "owner"].contains(&permission.as_str()))
            }
        }
    }

    /// What `login` has said in these reviews of theirs, and on lines.
    fn comments(&self, number: u64, login: &str, reviews: &[Review]) -> Result<Vec<Comment>> {
        let (is_gitea, mut comments) = (self.api.kind == ForgeKind::Gitea, Vec::new());
        for review in reviews {
            let (id, text) = (format!("review-{}", review.id), review.body.clone());
            comments.extend(text.map(|text| Comment { id, file: None, line: None, text }));
            let path = format!("{}/reviews/{}/comments", self.pull(number), review.id);
            let on_lines: Vec<LineComment> = self.api.list(&path)?;
            let own = on_lines.into_iter().filter(|it| it.user.iter().any(|it| it.login == login));
            comments.extend(own.map(|it| Comment {
                id: format!("comment-{}", it.id),
                file: Some(it.path),
                line: it.line.or(it.original_line).or(it.position.filter(|at| is_gitea && *at > 0)),
                text: it.body,
            }));
        }
        Ok(comments)
    }
}

impl Forge for GitHubLike {
    fn get(&self, number: u64) -> Result<PullRequest> {
        self.api.get::<Pull>(&self.pull(number)).map(Into::into)
    }

    fn find_open(&self, branch: &str) -> Result<Option<PullRequest>> {
        // Gitea ignores `head`, and lists all.
        let path = format!("{}/pulls?state=open&head={}%3A{branch}", self.project, self.owner);
        let is_ours = |pull: &Pull| pull.head.branch == branch && pull.head.repo == pull.base.repo;
        Ok(self.api.list(&path)?.into_iter().find(is_ours).map(Into::into))
    }

    fn open(&self, Proposal { branch, base, title, text }: &Proposal) -> Result<PullRequest> {
        let fields = [("head", *branch), ("base", base), ("title", title), ("body", text)];
        self.api.send::<Pull>("POST", &format!("{}/pulls", self.project), &fields).map(Into::into)
    }

    fn set_text(&self, number: u64, title: &str, text: &str) -> Result<()> {
        self.edit(number, &[("title", title), ("body", text)])
    }

    fn set_base(&self, number: u64, base: &str) -> Result<()> {
        self.edit(number, &[("base", base)])
    }

    fn close(&self, number: u64) -> Result<()> {
        self.edit(number, &[("state", "closed")])
    }

    fn change_requests(&self, number: u64) -> Result<Vec<ChangeRequest>> {
        // Each reviewer's reviews since their last approval, oldest first.
        let mut by_author: BTreeMap<String, Vec<Review>> = BTreeMap::new();
        for review in self.api.list::<Review>(&format!("{}/reviews", self.pull(number)))? {
            let Some(user) = &review.user else { continue };
            let earlier = by_author.entry(user.login.clone()).or_default();
            match review.state.as_str() {
                "APPROVED" | "DISMISSED" => earlier.clear(),
                "PENDING" | "REQUEST_REVIEW" => {}
                _ => earlier.push(review),
            }
        }
        let mut requests = Vec::new();
        for (author, reviews) in by_author {
            let asks = |it: &&Review| matches!(&*it.state, "CHANGES_REQUESTED" | "REQUEST_CHANGES");
            let Some(last) = reviews.iter().rfind(asks).filter(|it| !it.dismissed) else {
                continue;
            };
            let may_write = self.may_write(&author, last)?;
            let comments =
                if may_write { self.comments(number, &author, &reviews)? } else { vec![] };
            let id = format!("request-{}", last.id);
            requests.push(ChangeRequest { id, author, may_write, comments });
        }
        Ok(requests)
    }
}
