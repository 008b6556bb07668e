//! Many scripted sessions on one board, and many clones on one remote.

use crate::{
    scratch::{Scratch, binary},
    timing::percentile,
};
use serde_json::Value;
use std::{
    collections::BTreeMap, fs, os::unix::fs::PermissionsExt, sync::Mutex, thread, time::Instant,
};

/// How long each acknowledged write took, and which session was given which task.
#[derive(Default)]
struct Tally {
    millis: Mutex<Vec<f64>>,
    claims: Mutex<Vec<(u64, String)>>,
}

impl Tally {
    /// `None` if there was nothing to do, or another was first.
    fn write(&self, session: &Scratch, args: &[&str]) -> Option<Value> {
        let began = Instant::now();
        let output = session.command(binary(), &[args, &["--json"]].concat()).output().unwrap();
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(matches!(output.status.code(), Some(0 | 3 | 4)), "{args:?}: {answer}");
        output
            .status
            .success()
            .then(|| self.millis.lock().unwrap().push(began.elapsed().as_secs_f64() * 1000.0))
            .map(|()| answer)
    }

    fn claim(&self, session: &Scratch) -> Option<u64> {
        let task = self.write(session, &["claim"])?;
        let id = task["id"].as_u64().unwrap();
        self.claims.lock().unwrap().push((id, task["holder"].as_str().unwrap().into()));
        Some(id)
    }

    /// Checks the board against what the sessions were told.
    fn report(self, board: &Scratch, state: &str, executors: usize, seconds: f64) {
        let (claims, mut millis) =
            (self.claims.into_inner().unwrap(), self.millis.into_inner().unwrap());
        let told: BTreeMap<u64, String> = claims.iter().cloned().collect();
        assert_eq!(told.len(), claims.len(), "a task had two holders");
        let listed: Value =
            serde_json::from_str(&board.artel(&["list", "--all", "--state", state, "--json"]))
                .unwrap();
        let stored: Vec<u64> = listed["tasks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|task| task["id"].as_u64().unwrap())
            .collect();
        assert_eq!(stored, told.keys().copied().collect::<Vec<_>>(), "a write was lost");
        board.artel(&["fsck"]);
        let mut shares = BTreeMap::<&String, u32>::new();
        told.values().for_each(|name| *shares.entry(name).or_default() += 1);
        assert_eq!(shares.len(), executors, "an executor starved");
        let (least, most) = (shares.values().min().unwrap(), shares.values().max().unwrap());
        println!(
            "{} tasks {state} in {seconds:.0} s; {} sessions did {least} to {most} each",
            told.len(),
            shares.len()
        );
        println!(
            "{:.1} writing commands a second; median {:.0} ms, 99th percentile {:.0} ms",
            millis.len() as f64 / seconds,
            percentile(&mut millis, 50),
            percentile(&mut millis, 99)
        );
    }
}

fn plan(owner: &Scratch, tasks: usize) {
    owner.artel(&["init", "--check", "true"]);
    let task = |n| format!("- {{title: Page {n}, kind: docs, scope: docs/{}/{n}.md}}\n", n / 50);
    owner.feed("git-artel", &["import", "-"], &(1..=tasks).map(task).collect::<String>());
}

/// Every task goes the whole way: claim, commit, submit, verify, merge.
pub fn sessions() {
    const OBSERVERS: usize = 31;
    const EXECUTORS: usize = 96;
    let tasks = std::env::var("ARTEL_TASKS").map_or(2000, |count| count.parse().unwrap());
    let owner = Scratch::repository();
    plan(&owner, tasks);
    let join = |role, count| {
        (0..count).map(|n| owner.join(&format!("{role}-{n}"), role)).collect::<Vec<_>>()
    };
    let (lead, executors, observers) = (
        owner.join("lead", "coordinator"),
        join("executor", EXECUTORS),
        join("observer", OBSERVERS),
    );
    let (tally, began) = (Tally::default(), Instant::now());
    let is_done = || {
        serde_json::from_str::<Value>(&owner.artel(&["status", "--json"])).unwrap()["counts"]["merged"]
            == tasks
    };
    let serve = |session: &Scratch, verb| {
        while tally.write(session, &[verb]).is_some() || !is_done() {
            thread::sleep(std::time::Duration::from_millis(500));
        }
    };
    thread::scope(|scope| {
        for executor in &executors {
            scope.spawn(|| {
                while let Some(id) = tally.claim(executor) {
                    executor.run("sh", &["-c", &format!("mkdir -p docs/{0} && echo {id} > docs/{0}/{id}.md && git add -A && git commit -qm page", id / 50)]);
                    tally.write(executor, &["submit"]).unwrap();
                }
            });
        }
        observers.iter().for_each(|observer| drop(scope.spawn(|| serve(observer, "verify"))));
        serve(&lead, "merge");
    });
    tally.report(&owner, "merged", EXECUTORS, began.elapsed().as_secs_f64());
}

pub fn clones() {
    share(None);
}

/// The remote takes half a second over each push, as a host across a network does.
pub fn slow() {
    share(Some("#!/bin/sh\nsleep 0.5\n"));
}

/// Each clone claims a task and parks it, as fast as the remote lets it.
fn share(pre_receive: Option<&str>) {
    const CLONES: usize = 16;
    const TASKS: usize = 160;
    let owner = Scratch::repository().with_remote();
    plan(&owner, TASKS);
    owner.artel(&["sync"]);
    let clone = |n| {
        owner.run("git", &["clone", "-q", "../remote.git", &format!("../clone-{n}")]);
        let clone = owner.at(format!("../clone-{n}"));
        clone.artel(&["sync"]);
        clone.join(&format!("executor-{n}"), "executor")
    };
    let executors: Vec<_> = (0..CLONES).map(clone).collect();
    if let Some(script) = pre_receive {
        let hook = owner.beside("remote.git/hooks/pre-receive");
        fs::write(&hook, script).unwrap();
        fs::set_permissions(hook, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let (tally, began) = (Tally::default(), Instant::now());
    thread::scope(|scope| {
        for executor in &executors {
            scope.spawn(|| {
                while let Some(id) = tally.claim(executor) {
                    tally
                        .write(executor, &["escalate", "Set it aside", "--task", &id.to_string()])
                        .unwrap();
                }
            });
        }
    });
    let seconds = began.elapsed().as_secs_f64();
    owner.artel(&["sync"]);
    tally.report(&owner, "parked", CLONES, seconds);
}
