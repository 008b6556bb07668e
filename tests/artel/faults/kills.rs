//! Crews that take tasks from `add` to `merge` while their commands are killed at random moments.
//! A killed command is run again, and nothing is ever repaired by hand.

use super::{assert_git_is_content, files_below, knob, shell};
use crate::world::{Place, Shift, World, printed};
use rustix::process::{Pid, Signal, kill_process};
use std::{
    collections::HashMap,
    fs,
    os::unix::process::ExitStatusExt,
    process::{Output, Stdio},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

/// A board is checked to the end, and given up for a new one, after so many tasks.
const TASKS_PER_BOARD: u32 = 6;

/// Only kills that ended a running command count.
#[derive(Default)]
struct Tally {
    alone: AtomicU64,
    with_children: AtomicU64,
    on_shared: AtomicU64,
    acknowledged: AtomicU64,
    merged: AtomicU64,
}

impl Tally {
    fn kills(&self) -> u64 {
        self.alone.load(Relaxed) + self.with_children.load(Relaxed)
    }
}

/// Kills within a span that it keeps near each verb's length, so that most kills hit.
struct Killer<'a> {
    rng: fastrand::Rng,
    spans: HashMap<String, Duration>,
    tally: &'a Tally,
    is_shared: bool,
}

impl Killer<'_> {
    /// `None` if the command died.
    fn attempt(&mut self, place: &Place, args: &[&str]) -> Option<Output> {
        let (mut command, began) = (place.artel(args), Instant::now());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let Some(span) = self.spans.get_mut(args[0]) else {
            let output = child.wait_with_output().unwrap();
            self.spans.insert(args[0].into(), began.elapsed());
            return Some(output);
        };
        std::thread::sleep(span.mul_f64(self.rng.f64()));
        let with_children = self.rng.bool();
        if with_children {
            frozen(Pid::from_child(&child))
                .into_iter()
                .for_each(|pid| _ = kill_process(pid, Signal::KILL));
        }
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        if output.status.signal() != Some(Signal::KILL.as_raw()) {
            *span = span.mul_f64(0.8);
            return Some(output);
        }
        *span = span.mul_f64(1.08);
        if with_children { &self.tally.with_children } else { &self.tally.alone }
            .fetch_add(1, Relaxed);
        self.tally.on_shared.fetch_add(self.is_shared.into(), Relaxed);
        None
    }
}

/// Stops a process and all below it. The hub's end of a push stands for another machine, and lives.
fn frozen(pid: Pid) -> Vec<Pid> {
    let read =
        |path: String| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    let id = pid.as_raw_nonzero();
    if read(format!("/proc/{id}/cmdline")).contains("receive-pack") {
        return Vec::new();
    }
    // A stopped parent reaps no child, so the ids that it lists stay theirs.
    kill_process(pid, Signal::STOP).ok();
    let threads = fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.map(|it| read(format!("{}/children", it.path().display()))).collect();
    let children = children.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?));
    [pid].into_iter().chain(children.flat_map(frozen)).collect()
}

struct Night<'a, 'b> {
    shift: Shift,
    /// The main checkouts. On a shared board `two` works in a second one.
    clones: Vec<Place>,
    killer: &'a mut Killer<'b>,
    /// For each write that was acknowledged, the words that the journal has for it.
    promised: Vec<String>,
}

impl<'a, 'b> Night<'a, 'b> {
    fn start(killer: &'a mut Killer<'b>) -> Self {
        let (world, owner) = World::board();
        let owner = owner.with_env("TMPDIR", world.place("tmp").dir);
        let mut clones = vec![owner.clone()];
        if killer.is_shared {
            let share = "git init -q --bare ../hub.git; git remote add origin ../hub.git
                git push -q origin main; git-artel sync; git clone -q ../hub.git ../other
                git-artel -C ../other sync";
            shell(&owner, share);
            clones.push(owner.at("../other"));
        }
        let (lead, one) = (owner.join("lead", "coordinator"), owner.join("one", "executor"));
        let (eye, two) =
            (owner.join("eye", "observer"), clones.last().unwrap().join("two", "executor"));
        Night {
            shift: Shift { world, owner, lead, one, two, eye },
            clones,
            killer,
            promised: Vec::new(),
        }
    }

    /// Runs a command until it gets through. After a kill it may find its work done, and say no.
    #[track_caller]
    fn write(&mut self, place: &Place, line: &str, journal: &str) {
        let (args, mut kills) = (line.split(' ').collect::<Vec<_>>(), 0);
        let output = loop {
            match self.killer.attempt(place, &args) {
                Some(output) => break output,
                None => kills += 1,
            }
            if self.killer.rng.u8(..10) == 0 {
                place.ok(&["fsck"]);
            }
        };
        let is_done = kills > 0 && matches!(output.status.code(), Some(2..=5));
        assert!(
            output.status.success() || is_done,
            "{line}, after {kills} kills: {}",
            printed(&output)
        );
        self.killer.tally.acknowledged.fetch_add(output.status.success().into(), Relaxed);
        self.promised.push(journal.into());
    }

    fn carry(&mut self, id: u32) {
        let Shift { owner, lead, one, two, eye, .. } = &self.shift;
        let [owner, lead, eye] = [owner, lead, eye].map(Place::clone);
        let mut rng = self.killer.rng.fork();
        let [worker, other] = if rng.bool() { [one, two] } else { [two, one] }.map(Place::clone);
        let mut task = |place: &Place, verb: &str, rest: &str| {
            self.write(place, format!("{verb} {rest}").trim(), &format!("{verb} {id}"));
        };
        let (name, id_text) = (format!("t{id}"), id.to_string());
        task(&lead, "add", &name);
        task(&lead, "edit", &format!("{id} --priority 1"));
        task(&worker, "note", &format!("{id} remark-{id}"));
        if rng.bool() {
            task(&other, "claim", &id_text);
            other.commit(&[(&format!("tests/{name}-first.sh"), "true\n")]);
            task(&other, "release", &id_text);
        }
        task(&worker, "claim", &id_text);
        assert_eq!(worker.git(&["status", "--porcelain"]), "");
        worker.build(&name);
        task(&worker, "submit", "");
        if rng.u8(..4) == 0 {
            task(&eye, "reject", &format!("{id} --reason again"));
            worker.ok(&["claim", &id_text]);
            worker.commit(&[(&format!("tests/{name}-more.sh"), "true\n")]);
            task(&worker, "submit", "");
        }
        task(&eye, "verify", &id_text);
        task(&lead, "merge", &id_text);
        self.write(&worker, &format!("send lead letter-{id}"), &format!("letter-{id}"));
        self.write(&owner, &format!("config max_breaks {}", 20 + id), "max_breaks");
        if rng.u8(..3) == 0 {
            self.write(
                &owner,
                &format!("join guest{id} --role observer"),
                &format!("join: guest{id}"),
            );
            self.write(&owner, &format!("leave --as guest{id}"), &format!("leave: guest{id}"));
        }
        if self.killer.is_shared {
            self.write(&self.clones[1].clone(), "sync", "");
        }
        self.killer.tally.merged.fetch_add(1, Relaxed);
    }

    fn audit(&self, tasks: u32) {
        let Shift { world, lead, .. } = &self.shift;
        for clone in self.clones.iter().rev().chain(&self.clones[1..]) {
            clone.ok(&[if self.killer.is_shared { "sync" } else { "status" }]);
        }
        let mail = lead.ok(&["inbox", "--all"]);
        for clone in &self.clones {
            let journal = clone.git(&[
                "log",
                "--format=%s",
                "refs/artel/board",
                "--glob=refs/artel/sessions",
            ]);
            for words in self.promised.iter().filter(|words| !words.is_empty()) {
                let due = self.promised.iter().filter(|other| *other == words).count();
                assert!(journal.matches(words).count() >= due, "{words:?} is lost:\n{journal}");
            }
            assert_eq!(clone.json(&["fsck"])["tasks"], tasks);
            for id in 1..=tasks {
                let task = clone.json(&["show", &id.to_string()]);
                assert!(task["state"] == "merged" && task["priority"] == 1, "{task}");
                assert_eq!(task["remarks"][0]["text"], format!("remark-{id}"));
                assert_eq!(clone.read(&format!("src/t{id}.txt")), format!("t{id}\n"));
                assert!(mail.contains(&format!("letter-{id}")), "{mail}");
            }
            assert_eq!(clone.git(&["status", "--porcelain"]), "");
            let mut locks = files_below(&clone.dir.join(".git"));
            let spared = ["/refs/artel/", "/refs/notes/artel/", "/objects/", "-lab-"];
            locks.retain(|file| {
                let path = file.to_string_lossy();
                path.ends_with(".lock") && !spared.iter().any(|part| path.contains(part))
            });
            assert!(locks.is_empty(), "{locks:?}");
            clone.commit(&[]);
            assert_git_is_content(world, clone);
        }
        if self.killer.is_shared {
            assert_git_is_content(world, &world.place("hub.git"));
        }
    }
}

#[test]
fn no_acknowledged_write_is_lost_to_random_kills_and_nothing_needs_repair() {
    let (due, seed, tally) = (knob("ARTEL_KILLS", 60), knob("ARTEL_SEED", 1), Tally::default());
    // More crews than cores, since much of a crew's time goes in waiting to kill.
    let crews = (due / 250).clamp(1, 4) * 2;
    std::thread::scope(|scope| {
        for crew in 0..crews {
            let (rng, tally) = (fastrand::Rng::with_seed(seed * 100 + crew), &tally);
            scope.spawn(move || {
                let mut killer =
                    Killer { rng, spans: HashMap::new(), tally, is_shared: crew % 2 == 1 };
                let mut all = 0;
                // A crew's first task only shows how long its commands take.
                while all < 2 || tally.kills() < due {
                    let (mut night, mut tasks) = (Night::start(&mut killer), 0);
                    while tasks == 0 || tasks < TASKS_PER_BOARD && (all < 2 || tally.kills() < due)
                    {
                        (tasks, all) = (tasks + 1, all + 1);
                        night.carry(tasks);
                    }
                    night.audit(tasks);
                }
            });
        }
    });
    let Tally { alone, with_children, on_shared, acknowledged, merged } = &tally;
    println!(
        "{} kills: {alone:?} alone, {with_children:?} with children; {on_shared:?} on shared boards. \
         {acknowledged:?} writes acknowledged, {merged:?} tasks merged",
        tally.kills()
    );
}
