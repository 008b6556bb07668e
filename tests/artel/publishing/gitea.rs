//! A real Gitea on loopback. The project `team/shop` belongs to `team`, the owner logs in as `own` with
//! write access alone, `mate` may write too, and `stranger` may only read.

use super::{Request, Team};
use crate::world::{Place, World, eventually, text};
use assert_cmd::prelude::*;
use serde_json::{Value, json};
use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    process::{Child, Stdio},
};

const PROJECT: &str = "repos/team/shop";

pub struct Gitea {
    server: Child,
    address: String,
    tokens: Vec<(&'static str, String)>,
}

impl Gitea {
    /// Makes it the remote `origin` of `owner`, with `main` pushed and protected.
    pub fn start(world: &World, owner: &Place) -> Gitea {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let (home, port) = (world.place("gitea"), address.port());
        let settings = format!(
            "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\nWORK_PATH = {}\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://{address}/\n\
             DISABLE_SSH = true\nOFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\n\
             [security]\nINSTALL_LOCK = true\n[cron.update_checker]\nENABLED = false\n\
             [api]\nMAX_RESPONSE_ITEMS = 2\n",
            home.dir.display()
        );
        home.write("app.ini", settings);
        let file = home.dir.join("app.ini");
        let gitea = |words: &str| {
            let args = ["-c", file.to_str().unwrap()].into_iter().chain(words.split(' '));
            home.with_env("USER", "git").command("gitea", &Vec::from_iter(args))
        };
        gitea("migrate").assert().success();
        let tokens = ["team", "own", "mate", "stranger"].map(|name| {
            let account = format!("--username {name} --email {name}@example.org --random-password");
            let create = format!("admin user create {account} --must-change-password=false");
            gitea(&create).assert().success();
            let token = format!("admin user generate-access-token -u {name} --scopes all --raw");
            (name, text(&gitea(&token).output().unwrap().stdout).lines().last().unwrap().into())
        });
        let server = gitea("web").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let gitea = Gitea { server, address: address.to_string(), tokens: tokens.into() };
        eventually("Gitea listens", || TcpStream::connect(address).is_ok());

        gitea.ok("team", "POST", "user/repos", json!({"name": "shop", "default_branch": "main"}));
        for name in ["own", "mate"] {
            let path = format!("{PROJECT}/collaborators/{name}");
            gitea.ok("team", "PUT", &path, json!({"permission": "write"}));
        }
        let token = gitea.token("own");
        owner.git(&[
            "remote",
            "add",
            "origin",
            &format!("http://own:{token}@{address}/team/shop.git"),
        ]);
        owner.git(&["push", "-q", "origin", "main"]);
        gitea.ok(
            "team",
            "POST",
            &format!("{PROJECT}/branch_protections"),
            json!({"rule_name": "main"}),
        );
        let login = [
            "login",
            "add",
            "--name",
            "work",
            "--url",
            &format!("http://{address}"),
            "--token",
            token,
        ];
        owner.command("tea", &login).assert().success();
        gitea
    }

    fn token(&self, name: &str) -> &str {
        &self.tokens.iter().find(|(known, _)| *known == name).unwrap().1
    }

    fn call(&self, by: &str, method: &str, path: &str, body: &Value) -> Result<Value, String> {
        let (mut stream, mut answer) = (TcpStream::connect(&self.address).unwrap(), String::new());
        let (token, body) =
            (self.token(by), if body.is_null() { "".into() } else { body.to_string() });
        let head = format!(
            "Authorization: token {token}\r\nContent-Type: application/json\r\nContent-Length: {}",
            body.len()
        );
        let request = format!("{method} /api/v1/{path} HTTP/1.0\r\n{head}\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        let json = serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1);
        if answer.starts_with("HTTP/1.0 2") { Ok(json.unwrap_or_default()) } else { Err(answer) }
    }

    #[track_caller]
    fn ok(&self, by: &str, method: &str, path: &str, body: Value) -> Value {
        self.call(by, method, path, &body).unwrap()
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}

impl Team for Gitea {
    fn open_requests(&self) -> Vec<Request> {
        let page = |nth| {
            let path = format!("{PROJECT}/pulls?state=open&sort=oldest&limit=2&page={nth}");
            self.ok("mate", "GET", &path, Value::Null)
                .as_array()
                .cloned()
                .filter(|it| !it.is_empty())
        };
        let word = |value: &Value| value.as_str().unwrap().to_owned();
        let request = |it: Value| Request {
            number: it["number"].as_u64().unwrap(),
            branch: word(&it["head"]["ref"]),
            base: word(&it["base"]["ref"]),
            title: word(&it["title"]),
            text: word(&it["body"]),
        };
        (1..).map_while(page).flatten().map(request).collect()
    }

    fn squash(&self, number: u64) {
        let (path, how) = (format!("{PROJECT}/pulls/{number}/merge"), json!({"Do": "squash"}));
        // It refuses while it is still looking for conflicts.
        eventually("Gitea merges", || self.call("mate", "POST", &path, &how).is_ok());
    }

    fn request_changes(&self, number: u64, by: &str, text: &str, (file, comment): (&str, &str)) {
        let path = format!("{PROJECT}/pulls/{number}/reviews");
        // These push the request onto the second page.
        for _ in 0..2 {
            self.ok("team", "POST", &path, json!({"event": "COMMENT", "body": "Seen"}));
        }
        let comments = json!([{"path": file, "new_position": 1, "body": comment}]);
        self.ok(
            by,
            "POST",
            &path,
            json!({"event": "REQUEST_CHANGES", "body": text, "comments": comments}),
        );
    }

    fn close(&self, number: u64) {
        self.ok("mate", "PATCH", &format!("{PROJECT}/pulls/{number}"), json!({"state": "closed"}));
    }
}
