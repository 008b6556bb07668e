//! Merge requests on GitLab.

use super::{
    address::Address,
    api::Api,
    requests::{ChangeRequest, Comment, Forge, Proposal, PullRequest, RequestState},
};
use anyhow::Result;
use serde::{Deserialize, de::IgnoredAny};

/// The lowest access level that may push.
const DEVELOPER: u32 = 30;

pub struct GitLab {
    api: Api,
    /// The project's path in the API.
    project: String,
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: u64,
    web_url: String,
    state: String,
    target_branch: String,
    source_project_id: Option<u64>,
    target_project_id: Option<u64>,
}

#[derive(Deserialize)]
struct User {
    id: u64,
    username: String,
}

#[derive(Deserialize)]
struct Reviewer {
    user: User,
    state: String,
}

#[derive(Deserialize)]
struct Note {
    id: u64,
    author: User,
    body: String,
    /// GitLab wrote it, to record what the author did.
    system: bool,
    resolved: Option<bool>,
    position: Option<Position>,
}

#[derive(Deserialize)]
struct Position {
    new_path: Option<String>,
    new_line: Option<u64>,
}

#[derive(Deserialize)]
struct Member {
    access_level: u32,
}

impl From<MergeRequest> for PullRequest {
    fn from(it: MergeRequest) -> PullRequest {
        let state = match it.state.as_str() {
            "merged" => RequestState::Merged,
            "closed" => RequestState::Closed,
            // `locked` lasts while a merge is under way.
            _ => RequestState::Open,
        };
        PullRequest { number: it.iid, url: it.web_url, state, base: it.target_branch }
    }
}

impl GitLab {
    pub fn new(api: Api, address: &Address) -> GitLab {
        GitLab { api, project: format!("projects/{}", address.path.replace('/', "%2F")) }
    }

    fn request(&self, number: u64) -> String {
        format!("{}/merge_requests/{number}", self.project)
    }

    fn edit(&self, number: u64, fields: &[(&str, &str)]) -> Result<()> {
        self.api.send::<IgnoredAny>("PUT", &self.request(number), fields).map(drop)
    }

    fn may_write(&self, user: &User) -> Result<bool> {
        let path = format!("{}/members/all/{}", self.project, user.id);
        let response = self.api.request("GET", &path, &[])?;
        Ok(response.status != 404
            && self.api.read::<Member>(&path, &response)?.access_level >= DEVELOPER)
    }
}

impl Forge for GitLab {
    fn get(&self, number: u64) -> Result<PullRequest> {
        self.api.get::<MergeRequest>(&self.request(number)).map(Into::into)
    }

    fn find_open(&self, branch: &str) -> Result<Option<PullRequest>> {
        let path = format!("{}/merge_requests?state=opened&source_branch={branch}", self.project);
        let is_ours = |it: &MergeRequest| it.source_project_id == it.target_project_id;
        Ok(self.api.list(&path)?.into_iter().find(is_ours).map(Into::into))
    }

    fn open(&self, Proposal { branch, base, title, text }: &Proposal) -> Result<PullRequest> {
        let fields = [
            ("source_branch", *branch),
            ("target_branch", base),
            ("title", title),
            ("description", text),
        ];
        let path = format!("{}/merge_requests", self.project);
        self.api.send::<MergeRequest>("POST", &path, &fields).map(Into::into)
    }

    fn set_text(&self, number: u64, title: &str, text: &str) -> Result<()> {
        self.edit(number, &[("title", title), ("description", text)])
    }

    fn set_base(&self, number: u64, base: &str) -> Result<()> {
        self.edit(number, &[("target_branch", base)])
    }

    fn close(&self, number: u64) -> Result<()> {
        self.edit(number, &[("state_event", "close")])
    }

    fn change_requests(&self, number: u64) -> Result<Vec<ChangeRequest>> {
        let mut reviewers: Vec<Reviewer> =
            self.api.list(&format!("{}/reviewers", self.request(number)))?;
        reviewers.retain(|reviewer| reviewer.state == "requested_changes");
        if reviewers.is_empty() {
            return Ok(Vec::new());
        }
        let notes: Vec<Note> =
            self.api.list(&format!("{}/notes?sort=asc", self.request(number)))?;
        let request = |Reviewer { user, .. }: Reviewer| {
            let may_write = self.may_write(&user)?;
            let own = notes.iter().filter(|note| note.author.id == user.id);
            // A reviewer's state has no id, but each request for changes leaves a note.
            let asked = own.clone().rfind(|it| it.system && it.body.contains("requested changes"));
            let said = own.filter(|note| may_write && !note.system && note.resolved != Some(true));
            let comment = |note: &Note| Comment {
                id: format!("note-{}", note.id),
                file: note.position.as_ref().and_then(|it| it.new_path.clone()),
                line: note.position.as_ref().and_then(|it| it.new_line),
                text: note.body.clone(),
            };
            Ok(ChangeRequest {
                id: format!("request-{}-{}", user.id, asked.map_or(0, |note| note.id)),
                comments: said.map(comment).collect(),
                author: user.username,
                may_write,
            })
        };
        reviewers.into_iter().map(request).collect()
    }
}
