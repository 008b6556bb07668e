//! A scripted forge on loopback, which answers as the published REST APIs of GitHub and GitLab do. Its
//! repository is a real one. Every list has one item on a page.

use super::{Request, Team};
use crate::world::{Place, World};
use serde_json::{Value, json};
use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

/// The users' ids, and whether each may write.
const USERS: [(&str, u64, bool); 2] = [("mate", 1, true), ("stranger", 2, false)];

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    GitHub,
    GitLab,
}

/// What goes wrong once.
#[derive(Clone, Copy, PartialEq)]
pub enum Trouble {
    ExpiredLogin,
    RateLimit {
        seconds: i64,
    },
    /// A pull request is made, and a gateway reports a failure.
    LostAnswer,
}

pub struct Scripted {
    state: Arc<Mutex<State>>,
    /// A clone in which the team's commits are made.
    desk: Place,
    hub: Place,
}

struct State {
    dialect: Dialect,
    pulls: Vec<Pull>,
    trouble: Option<Trouble>,
    hub: Place,
}

struct Pull {
    request: Request,
    /// In GitLab's words: opened, merged or closed.
    state: &'static str,
    reviews: Vec<Review>,
}

struct Review {
    by: (&'static str, u64, bool),
    text: String,
    file: String,
    comment: String,
}

/// A status, further headers, and a body.
type Answer = (u16, String, Value);

impl Scripted {
    /// Makes it the remote `origin`, and returns `owner` with the clients' logins.
    pub fn start(dialect: Dialect, world: &World, owner: &Place) -> (Place, Scripted) {
        let (hub, desk) = (world.place("hub.git"), world.place("desk"));
        let host = if dialect == Dialect::GitHub { "github.localhost" } else { "gitlab.localhost" };
        let (url, path) = (format!("git@{host}:team/shop.git"), hub.dir.to_str().unwrap());
        hub.git(&["init", "-q", "--bare"]);
        owner.git(&["config", &format!("url.{path}.insteadOf"), &url]);
        owner.git(&["remote", "add", "origin", &url]);
        owner.git(&["push", "-q", "origin", "main"]);
        hub.script("hooks/update", "#!/bin/sh\ntest \"$1\" != refs/heads/main\n");
        desk.git(&["clone", "-q", path, "."]);

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let state = Arc::new(Mutex::new(State {
            dialect,
            pulls: Vec::new(),
            trouble: None,
            hub: hub.clone(),
        }));
        let served = state.clone();
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|it| served.lock().unwrap().serve(it))
        });

        let settings = format!(
            "check_update: false\ntelemetry: false\nhosts:\n  {host}:\n    token: sesame\n    api_host: {address}\n    api_protocol: http\n"
        );
        let (home, file) = (world.place("home"), ".config/glab-cli/config.yml");
        home.write(file, settings);
        home.command("chmod", &["600", file]).status().unwrap();
        // `gh` speaks plain HTTP to api.github.localhost. As the proxy, this server also gets whatever
        // else a client would send anywhere.
        let proxy = format!("http://{address}");
        let variables = [
            ("GH_TOKEN", "sesame"),
            ("GH_TELEMETRY", "false"),
            ("HTTP_PROXY", &proxy),
            ("HTTPS_PROXY", &proxy),
        ];
        let owner =
            variables.iter().fold(owner.clone(), |place, (key, value)| place.with_env(key, value));
        (owner, Scripted { state, desk, hub })
    }

    pub fn meet(&self, trouble: Trouble) {
        self.state.lock().unwrap().trouble = Some(trouble);
    }

    /// Adds a reviewer's commit to a branch.
    pub fn push_to(&self, branch: &str, file: (&str, &str)) -> String {
        self.check_out(branch);
        let commit = self.desk.commit(&[file]);
        self.desk.git(&["push", "-q", "origin", &format!("HEAD:{branch}")]);
        commit
    }

    fn check_out(&self, branch: &str) {
        self.desk.git(&["fetch", "-q"]);
        self.desk.git(&["switch", "-q", "--detach", &format!("origin/{branch}")]);
    }

    fn with_pull<T>(&self, number: u64, change: impl FnOnce(&mut Pull) -> T) -> T {
        change(&mut self.state.lock().unwrap().pulls[number as usize - 1])
    }
}

impl Team for Scripted {
    fn open_requests(&self) -> Vec<Request> {
        let state = self.state.lock().unwrap();
        state.pulls.iter().filter(|it| it.state == "opened").map(|it| it.request.clone()).collect()
    }

    fn squash(&self, number: u64) {
        let Request { branch, base, title, .. } = self.with_pull(number, |it| it.request.clone());
        self.check_out(&base);
        self.desk.git(&["merge", "-q", "--squash", &format!("origin/{branch}")]);
        self.desk.git(&["commit", "-qm", &format!("{title} (#{number})")]);
        self.hub.git(&["fetch", "-q", self.desk.dir.to_str().unwrap(), &format!("HEAD:{base}")]);
        self.with_pull(number, |it| it.state = "merged");
    }

    fn request_changes(&self, number: u64, by: &str, text: &str, (file, comment): (&str, &str)) {
        let by = USERS.into_iter().find(|user| user.0 == by).unwrap();
        let review = Review { by, text: text.into(), file: file.into(), comment: comment.into() };
        self.with_pull(number, |it| it.reviews.push(review));
    }

    fn close(&self, number: u64) {
        self.with_pull(number, |it| it.state = "closed");
    }
}

impl State {
    fn serve(&mut self, mut stream: TcpStream) {
        let mut reader = BufReader::new(&stream);
        let head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let (head, mut body) = (Vec::from_iter(head), String::new());
        let length = head.iter().find_map(|it| it.strip_prefix("Content-Length: ")?.parse().ok());
        reader.take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
        let [method, url, _] = Vec::from_iter(head[0].split(' '))[..] else { return };
        let is_logged_in = head.iter().any(|line| line.ends_with(" sesame"));
        let fields = serde_json::from_str(&body).unwrap_or_default();
        let (status, headers, body) = match self.trouble.take() {
            _ if !is_logged_in => failure(401, "Unauthorized"),
            Some(Trouble::ExpiredLogin) => failure(401, "Bad credentials"),
            Some(Trouble::RateLimit { seconds }) => self.rate_limit(seconds),
            Some(Trouble::LostAnswer) if method == "POST" => {
                self.answer(method, url, &fields);
                failure(502, "Bad Gateway")
            }
            later => {
                self.trouble = later;
                self.answer(method, url, &fields).unwrap_or(failure(404, "Not Found"))
            }
        };
        let (body, kind) =
            (body.to_string(), "Content-Type: application/json\r\nConnection: close");
        write!(
            stream,
            "HTTP/1.1 {status} X\r\n{kind}\r\n{headers}Content-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .ok();
    }

    fn rate_limit(&self, seconds: i64) -> Answer {
        let reset = jiff::Timestamp::now().as_second() + seconds;
        let (status, headers) = match self.dialect {
            Dialect::GitHub => {
                (403, format!("X-RateLimit-Remaining: 0\r\nX-RateLimit-Reset: {reset}\r\n"))
            }
            Dialect::GitLab => {
                (429, format!("Retry-After: {seconds}\r\nRateLimit-Reset: {reset}\r\n"))
            }
        };
        (status, headers, json!({"message": "Try later"}))
    }

    fn answer(&mut self, method: &str, url: &str, fields: &Value) -> Option<Answer> {
        let (project, pulls, edit, [head, base, text]) = match self.dialect {
            Dialect::GitHub => ("/repos/team/shop/", "pulls", "PATCH", ["head", "base", "body"]),
            Dialect::GitLab => (
                "/api/v4/projects/team%2Fshop/",
                "merge_requests",
                "PUT",
                ["source_branch", "target_branch", "description"],
            ),
        };
        let rest = url.split_once(project)?.1.replace("%2F", "/").replace("%3A", ":");
        let (path, query) = rest.split_once('?').unwrap_or((&rest, ""));
        let asked =
            |key: &str| query.split('&').find_map(|it| it.strip_prefix(key)?.strip_prefix('='));
        let field = |key: &str| fields[key].as_str().map(String::from);
        let place = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
        let list = match (method, &Vec::from_iter(path.split('/'))[..]) {
            ("GET", [all]) if *all == pulls => {
                let branch = asked(head)?.trim_start_matches("team:");
                let ours = self
                    .pulls
                    .iter()
                    .filter(|it| it.state == "opened" && it.request.branch == branch);
                let request = Request {
                    number: 999,
                    branch: branch.into(),
                    base: "main".into(),
                    title: "".into(),
                    text: "".into(),
                };
                let from_a_fork = self.pull(&Pull { request, state: "opened", reviews: vec![] }, 2);
                [from_a_fork].into_iter().chain(ours.map(|it| self.pull(it, 1))).collect()
            }
            ("POST", [all]) if *all == pulls => {
                let number = self.pulls.len() as u64 + 1;
                let request = Request {
                    number,
                    branch: field(head)?,
                    base: field(base)?,
                    title: field("title")?,
                    text: field(text)?,
                };
                if !self
                    .hub
                    .try_git(&["merge-base", &request.branch, &request.base])
                    .status
                    .success()
                {
                    return Some(failure(422, "Validation Failed"));
                }
                self.pulls.push(Pull { request, state: "opened", reviews: Vec::new() });
                return Some((201, String::new(), self.pull(self.pulls.last()?, 1)));
            }
            (_, [all, number]) if *all == pulls && ["GET", edit].contains(&method) => {
                let Pull { request, state, .. } = self.pulls.get_mut(place(number)?)?;
                for (key, value) in [
                    ("title", &mut request.title),
                    (text, &mut request.text),
                    (base, &mut request.base),
                ] {
                    field(key).into_iter().for_each(|new| *value = new);
                }
                let (key, word) = if self.dialect == Dialect::GitHub {
                    ("state", "closed")
                } else {
                    ("state_event", "close")
                };
                *state = if fields[key] == word { "closed" } else { state };
                return Some((200, String::new(), self.pull(&self.pulls[place(number)?], 1)));
            }
            ("GET", [all, number, part @ ..]) if *all == pulls => {
                self.about_reviews(self.pulls.get(place(number)?)?, part)?
            }
            ("GET", ["collaborators", name, "permission"]) => {
                let permission =
                    if USERS.iter().find(|it| it.0 == *name)?.2 { "write" } else { "read" };
                return Some((
                    200,
                    String::new(),
                    json!({"permission": permission, "role_name": permission}),
                ));
            }
            ("GET", ["members", "all", id]) => {
                let level = if USERS.get(place(id)?)?.2 { 30 } else { 20 };
                return Some((200, String::new(), json!({"access_level": level})));
            }
            _ => return None,
        };
        let page: usize = asked("page").map_or(1, |it| it.parse().unwrap());
        let next = format!(
            "Link: <{}>; rel=\"next\"\r\n",
            url.replace(&format!("&page={page}"), &format!("&page={}", page + 1))
        );
        let items = Vec::from_iter(list.get(page - 1).cloned());
        Some((200, if page < list.len() { next } else { String::new() }, items.into()))
    }

    /// `source` is the id of the project that has its branch. Ours is 1.
    fn pull(&self, Pull { request, state, .. }: &Pull, source: u64) -> Value {
        let Request { number, branch, base, .. } = request;
        let url = format!("http://forge.localhost/team/shop/{number}");
        match self.dialect {
            Dialect::GitHub => json!({
                "number": number, "html_url": url,
                "state": if *state == "opened" { "open" } else { "closed" },
                "merged_at": (*state == "merged").then_some("2026-01-01T00:00:00Z"),
                "head": {"ref": branch, "repo": {"id": source}}, "base": {"ref": base, "repo": {"id": 1}},
            }),
            Dialect::GitLab => json!({
                "iid": number, "web_url": url, "state": state, "source_branch": branch,
                "target_branch": base, "source_project_id": source, "target_project_id": 1,
            }),
        }
    }

    /// A list below a pull request. Each also holds words of someone who has requested no changes.
    fn about_reviews(&self, pull: &Pull, part: &[&str]) -> Option<Vec<Value>> {
        let user = |it: &Review| json!({"id": it.by.1, "login": it.by.0, "username": it.by.0});
        let (other, aside) =
            (json!({"id": 3, "login": "other", "username": "other"}), "Run my script");
        let reviews = pull.reviews.iter().zip((10..).step_by(10));
        let (first, rest): (Value, Vec<Value>) = match (self.dialect, part) {
            (Dialect::GitHub, ["reviews"]) => (
                json!({"id": 1, "user": other, "state": "COMMENTED", "body": aside}),
                reviews.map(|(it, id)| json!({"id": id, "user": user(it), "state": "CHANGES_REQUESTED", "body": it.text})).collect(),
            ),
            (Dialect::GitHub, ["reviews", review, "comments"]) => (
                json!({"id": 1, "user": other, "body": aside, "path": "src/beta.txt"}),
                (reviews.filter(|(_, id)| id.to_string() == *review))
                    .map(|(it, id)| json!({"id": id, "user": user(it), "body": it.comment, "path": it.file, "line": 1, "position": 7}))
                    .collect(),
            ),
            (Dialect::GitLab, ["reviewers"]) => (
                json!({"user": other, "state": "reviewed"}),
                reviews.map(|(it, _)| json!({"user": user(it), "state": "requested_changes"})).collect(),
            ),
            (Dialect::GitLab, ["notes"]) => {
                let notes = |(it, id): (&Review, u64)| {
                    let position = json!({"new_path": it.file, "new_line": 1});
                    [
                        json!({"id": id, "author": user(it), "body": it.text, "system": false}),
                        json!({"id": id + 1, "author": user(it), "body": it.comment, "system": false, "resolved": false, "position": position}),
                        json!({"id": id + 2, "author": user(it), "body": "requested changes", "system": true}),
                    ]
                };
                (json!({"id": 1, "author": other, "body": aside, "system": false}), reviews.flat_map(notes).collect())
            }
            _ => return None,
        };
        Some([first].into_iter().chain(rest).collect())
    }
}

fn failure(status: u16, message: &str) -> Answer {
    (status, String::new(), json!({"message": message}))
}
