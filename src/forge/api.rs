//! Makes requests to a forge's REST API through `gh api`, `glab api` or `tea api`. It follows pages,
//! waits out a short rate limit, and turns a failure into a refusal with the next step.

use super::address::Address;
use crate::{
    board::{ids::one_line, span::Span},
    process::program::Program,
    refuse,
};
use anyhow::{Context, Result};
use serde::{Deserialize, de::DeserializeOwned};
use std::{
    collections::HashMap,
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

const REQUEST_TIME: Duration = Duration::from_mins(2);
/// A rate limit that lasts longer ends the command. It is also the wait if the forge names none.
const LONGEST_WAIT: Duration = Duration::from_mins(1);
const WAITS_FOR_A_REQUEST: usize = 3;
const MOST_PAGES: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum ForgeKind {
    GitHub,
    GitLab,
    Gitea,
}

impl ForgeKind {
    pub fn named(word: &str) -> Result<ForgeKind> {
        match word.trim().parse() {
            Ok(kind) => Ok(kind),
            Err(_) => {
                refuse!(Usage, "artel.forge is {word:?}", "set it to github, gitlab or gitea")
            }
        }
    }

    fn client(self) -> &'static str {
        match self {
            ForgeKind::GitHub => "gh",
            ForgeKind::GitLab => "glab",
            ForgeKind::Gitea => "tea",
        }
    }
}

pub struct Api {
    pub kind: ForgeKind,
    dir: PathBuf,
    host: String,
    /// What the client knows the forge by: the host, or for `tea` the name of a login.
    login: String,
}

pub struct Response {
    pub status: u16,
    /// By their names in lower case.
    headers: HashMap<String, String>,
    body: String,
}

#[derive(Deserialize)]
struct TeaLogin {
    name: String,
    url: String,
    ssh_host: String,
}

impl Api {
    /// `None` if neither `kind`, the host's name nor a login of `tea` tells which forge it is.
    pub fn find(dir: &Path, address: &Address, kind: Option<ForgeKind>) -> Result<Option<Api>> {
        let host = &address.host;
        let by_name = host.split(['.', '-']).find_map(|word| word.parse().ok());
        let api = |kind, login| Some(Api { kind, dir: dir.into(), host: host.clone(), login });
        Ok(match kind.or(by_name) {
            Some(ForgeKind::GitHub) => api(ForgeKind::GitHub, address.authority()),
            // `glab` takes the port from its own settings for the host.
            Some(ForgeKind::GitLab) => api(ForgeKind::GitLab, host.clone()),
            said => match (tea_login(dir, address), said) {
                (Some(login), _) => api(ForgeKind::Gitea, login),
                (None, None) => None,
                (None, Some(_)) => refuse!(
                    Environment,
                    "tea has no login for {host}",
                    "install tea 0.12 or later, and run: tea login add"
                ),
            },
        })
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send("GET", path, &[])
    }

    /// Every item of a list. `path` may have a query.
    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let size = if self.kind == ForgeKind::Gitea { "limit=50" } else { "per_page=100" };
        let (joint, mut all) = (if path.contains('?') { '&' } else { '?' }, Vec::new());
        for page in 1..=MOST_PAGES {
            let response = self.request("GET", &format!("{path}{joint}{size}&page={page}"), &[])?;
            let items: Vec<T> = self.read(path, &response)?;
            let is_empty = items.is_empty();
            all.extend(items);
            // Gitea gives some lists a count and no link.
            let has_more = response.header("link").contains(r#"rel="next""#)
                || response.header("x-total-count").parse().is_ok_and(|it: usize| all.len() < it);
            if is_empty || !has_more {
                return Ok(all);
            }
        }
        anyhow::bail!("{} lists more than {MOST_PAGES} pages at {path}", self.host)
    }

    pub fn send<T: DeserializeOwned>(
        &self,
        method: &str,
        path: &str,
        fields: &[(&str, &str)],
    ) -> Result<T> {
        self.read(path, &self.request(method, path, fields)?)
    }

    /// The response, whatever its status, once no rate limit stands in the way.
    pub fn request(&self, method: &str, path: &str, fields: &[(&str, &str)]) -> Result<Response> {
        let (host, mut waits) = (&self.host, 0);
        loop {
            let response = self.run_client(method, path, fields)?;
            let Some(wait) = response.rate_limit() else { return Ok(response) };
            let span = Span(wait);
            if wait > LONGEST_WAIT || waits == WAITS_FOR_A_REQUEST {
                refuse!(
                    Unreachable,
                    "{host} has reached its rate limit, for another {span}",
                    "run this again then; it goes on where it stopped"
                );
            }
            tracing::warn!("{host} has reached its rate limit; waiting {span}");
            std::thread::sleep(wait);
            waits += 1;
        }
    }

    /// The JSON of a successful response.
    pub fn read<T: DeserializeOwned>(&self, path: &str, response: &Response) -> Result<T> {
        let (host, status, said) = (&self.host, response.status, response.message());
        let login = self.login_command();
        match status {
            200..300 => serde_json::from_str(&response.body)
                .with_context(|| format!("cannot read what {host} answered at {path}")),
            401 => refuse!(
                Environment,
                "{host} does not accept the login, which may have expired: {said}",
                "log in, and run this again: {login}"
            ),
            500.. => refuse!(
                Unreachable,
                "{host} failed at {path} with status {status}: {said}",
                "run this again; it goes on where it stopped"
            ),
            _ => refuse!(
                Refused,
                "{host} answered {path} with status {status}: {said}",
                "see that the project is there, and that the login may write to it: {login}"
            ),
        }
    }

    fn run_client(&self, method: &str, path: &str, fields: &[(&str, &str)]) -> Result<Response> {
        let (client, host, login) = (self.kind.client(), &self.host, self.login_command());
        let which = if self.kind == ForgeKind::Gitea { "--login" } else { "--hostname" };
        let mut command = client_in(&self.dir, self.kind).args([
            "api",
            "--include",
            which,
            &self.login,
            "--method",
            method,
        ]);
        // Each value goes through a file, where its length does not matter and no client reads
        // anything into it.
        let mut files = Vec::new();
        for (key, value) in fields {
            let mut file = tempfile::NamedTempFile::new()?;
            file.write_all(value.as_bytes())?;
            command = command.args(["-F", &format!("{key}=@{}", file.path().display())]);
            files.push(file);
        }
        let output = match command.arg(path).output_within(REQUEST_TIME) {
            Ok(Some(output)) => output,
            Ok(None) => refuse!(Unreachable, "{host} gave {client} no answer", "run this again"),
            Err(error) => {
                let cause = error.root_cause();
                refuse!(
                    Environment,
                    "cannot start {client}: {cause}",
                    "install it, and run: {login}"
                )
            }
        };
        let [out, err] =
            [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
        // `tea` prints the status and the headers on standard error.
        let text = if self.kind == ForgeKind::Gitea { format!("{err}{out}") } else { out };
        match Response::parse(&text) {
            Some(response) => Ok(response),
            None => {
                let said = Vec::from_iter(err.split_whitespace()).join(" ");
                refuse!(
                    Unreachable,
                    "{client} got no answer from {host}: {said}",
                    "see that it is reachable, and that you are logged in: {login}"
                )
            }
        }
    }

    fn login_command(&self) -> String {
        match self.kind {
            ForgeKind::Gitea => "tea login add".into(),
            kind => format!("{} auth login --hostname {}", kind.client(), self.login),
        }
    }
}

/// A client that prints no colours and no traces, whatever the user's environment asks for.
fn client_in(dir: &Path, kind: ForgeKind) -> Program {
    let noisy = ["CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "GLAB_DEBUG_HTTP", "DEBUG"];
    let program = Program::new(kind.client(), dir).env("NO_COLOR", "1");
    noisy.into_iter().fold(program, Program::env_remove)
}

/// The name of the login that `tea` has for this address.
fn tea_login(dir: &Path, address: &Address) -> Option<String> {
    let list = client_in(dir, ForgeKind::Gitea).args(["login", "list", "--output", "json"]);
    let logins: Vec<TeaLogin> = serde_json::from_slice(&list.bytes().ok()?).ok()?;
    let is_for_it = |login: &TeaLogin| {
        let web = login.url.split('/').nth(2).unwrap_or_default();
        let is_same = |place: &str| match address.port {
            Some(_) => place.eq_ignore_ascii_case(&address.authority()),
            None => {
                place.split(':').next().is_some_and(|it| it.eq_ignore_ascii_case(&address.host))
            }
        };
        is_same(web) || is_same(&login.ssh_host)
    };
    logins.into_iter().find(is_for_it).map(|login| login.name)
}

impl Response {
    fn parse(text: &str) -> Option<Response> {
        let mut lines = text.lines().skip_while(|line| !line.starts_with("HTTP/"));
        let status = lines.next()?.split(' ').nth(1)?.parse().ok()?;
        let headers = lines.by_ref().map_while(|line| line.split_once(':'));
        let headers = headers.map(|(name, value)| (name.to_lowercase(), value.trim().into()));
        Some(Response {
            status,
            headers: headers.collect(),
            body: Vec::from_iter(lines).join("\n"),
        })
    }

    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// How long to wait, if a rate limit refused the request. GitHub also says so with status 403.
    fn rate_limit(&self) -> Option<Duration> {
        let is_spent = self.header("x-ratelimit-remaining") == "0";
        let after = self.header("retry-after").parse::<i64>().ok();
        let names_it = self.body.to_lowercase().contains("rate limit");
        let reset = match is_spent {
            true => self.header("x-ratelimit-reset"),
            false => self.header("ratelimit-reset"),
        };
        let until_reset =
            reset.parse::<i64>().ok().map(|at| at - jiff::Timestamp::now().as_second());
        let wait = after.or(until_reset).map(|seconds| Duration::from_secs(seconds.max(1) as u64));
        (self.status == 429 || (self.status == 403 && (is_spent || after.is_some() || names_it)))
            .then(|| wait.unwrap_or(LONGEST_WAIT))
    }

    /// The start of what the forge says of a failure.
    fn message(&self) -> String {
        let json: serde_json::Value = serde_json::from_str(&self.body).unwrap_or_default();
        let parts = ["message", "errors", "error_description"].map(|key| &json[key]);
        let parts = parts.iter().filter(|part| !part.is_null());
        let parts = parts.map(|part| part.as_str().map_or_else(|| part.to_string(), Into::into));
        one_line(&Vec::from_iter(parts).join(" ")).chars().take(300).collect()
    }
}
