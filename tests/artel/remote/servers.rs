//! A shift over real SSH and smart HTTP, with servers that listen on loopback while the test runs.

use super::{Net, shift::play_a_shift};
use crate::world::{Place, text};
use assert_cmd::prelude::*;
use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    os::fd::OwnedFd,
    thread,
};

/// Serves each connection in a thread of its own, and gives the port.
fn listen(place: &Place, serve: fn(&Place, TcpStream) -> io::Result<()>) -> u16 {
    let (listener, place) = (TcpListener::bind("127.0.0.1:0").unwrap(), place.clone());
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let place = place.clone();
            thread::spawn(move || serve(&place, stream));
        }
    });
    port
}

fn sshd(keys: &Place, stream: TcpStream) -> io::Result<()> {
    let config = keys.dir.join("sshd_config");
    let mut sshd = keys.command("/usr/sbin/sshd", &["-i", "-f", config.to_str().unwrap()]);
    sshd.stdin(OwnedFd::from(stream.try_clone()?)).stdout(OwnedFd::from(stream)).status().map(drop)
}

/// One request, passed to `git http-backend` if it has the password of `crew:secret`.
fn http(hub: &Place, mut stream: TcpStream) -> io::Result<()> {
    let mut reader = BufReader::new(stream.try_clone()?);
    let head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head: Vec<String> = head.collect();
    let fields = head.iter().filter_map(|line| line.split_once(": "));
    let fields: HashMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value)).collect();
    let field = |name: &str| fields.get(name).copied().unwrap_or_default();
    let mut body = vec![0; field("content-length").parse().unwrap_or(0)];
    reader.read_exact(&mut body)?;
    if field("authorization") != "Basic Y3JldzpzZWNyZXQ=" {
        return stream.write_all(
            b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"hub\"\r\n\r\n",
        );
    }
    let request: Vec<&str> = head[0].split(' ').collect();
    let (path, query) = request[1].split_once('?').unwrap_or((request[1], ""));
    let mut backend = hub.command("git", &["http-backend"]);
    backend.env("GIT_PROJECT_ROOT", hub.dir.parent().unwrap()).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REMOTE_USER", "crew"),
        ("REQUEST_METHOD", request[0]),
        ("PATH_INFO", path),
        ("QUERY_STRING", query),
        ("CONTENT_TYPE", field("content-type")),
        ("HTTP_CONTENT_ENCODING", field("content-encoding")),
        ("HTTP_GIT_PROTOCOL", field("git-protocol")),
    ]);
    let reply = assert_cmd::Command::from_std(backend).write_stdin(body).output()?;
    stream.write_all(&[b"HTTP/1.0 200 OK\r\n", &reply.stdout[..]].concat())
}

/// `settings` hold the credentials. Without them the first sync must fail, and not ask.
fn shift_over(net: &Net, url: &str, settings: [(&str, &str); 2]) {
    let [without, with] = settings.map(|(key, value)| ["config", "--global", key, value]);
    net.owner.git(&["remote", "remove", "origin"]);
    net.owner.git(&["remote", "add", "origin", url]);
    net.owner.git(&without);
    net.owner.refuses(7, &["sync"], "cannot reach origin");
    net.owner.git(&with);
    net.owner.ok(&["sync"]);
    let [second, third] = ["second", "third"].map(|name| {
        let clone = net.world.place(name);
        clone.git(&["clone", "-q", url, "."]);
        clone.ok(&["sync"]);
        clone
    });
    play_a_shift([&net.owner, &second, &third]);
    net.wire.write("lose", "");
    assert_eq!(net.owner.add(&["Once", "--again"]), "3");
    assert!(!net.wire.dir.join("lose").exists());
    assert_eq!(net.journal().matches("Once").count(), 1);
}

#[test]
#[ignore = "needs git's HTTP programs"]
fn a_shift_runs_over_smart_http() {
    let net = Net::unshared();
    let url = format!("http://127.0.0.1:{}/hub.git", listen(&net.hub, http));
    let helper = "!echo username=crew; echo password=secret; :";
    shift_over(&net, &url, [("credential.helper", ""), ("credential.helper", helper)]);
}

#[test]
#[ignore = "needs sshd"]
fn a_shift_runs_over_ssh() {
    let net = Net::unshared();
    let keys = net.world.place("keys");
    for key in ["host", "user"] {
        keys.command("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", key])
            .assert()
            .success();
    }
    let (folder, path) = (keys.dir.display(), std::env::var("PATH").unwrap());
    let home = net.world.path("home").display().to_string();
    keys.write(
        "sshd_config",
        format!(
            "HostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nStrictModes no\nUsePAM yes\n\
             AuthenticationMethods publickey\nSetEnv HOME={home} \"PATH={path}\"\n"
        ),
    );
    keys.write("known_hosts", format!("hub {}", keys.read("host.pub")));
    let ssh = |known: &str| {
        format!(
            "ssh -F none -i {folder}/user -o IdentitiesOnly=yes -o HostKeyAlias=hub \
             -o KexAlgorithms=curve25519-sha256 -o UserKnownHostsFile={folder}/{known}"
        )
    };
    let user = text(&keys.command("id", &["-un"]).output().unwrap().stdout);
    let url =
        format!("ssh://{}@127.0.0.1:{}{}", user.trim(), listen(&keys, sshd), net.hub.dir.display());
    shift_over(
        &net,
        &url,
        [("core.sshCommand", &ssh("none")), ("core.sshCommand", &ssh("known_hosts"))],
    );
}
