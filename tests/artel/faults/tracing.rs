//! Finds the system calls by which a command and its gits change the disk, and strikes at one of
//! them, with strace. The product knows nothing of it.

use crate::world::{PROGRAM, Place, World};
use regex::Regex;
use std::{
    collections::HashMap,
    fs,
    path::Path,
    process::{Command, Output},
    sync::LazyLock,
};

/// Stands in for git. It names each call, as `switch.1`, and traces all of them or strikes at one.
const GIT: &str = r#"#!/bin/sh
here=${0%/*} PATH=${PATH#*:} verb= last=
for word; do
    [ -n "$verb" ] || [ "$last" = -c ] || [ "$word" != "${word#-}" ] || verb=$word
    last=$word
done
[ -z "$STRIKE" ] || [ "$verb" = "${VICTIM%.*}" ] || exec git "$@"
nth=0
[ ! -e "$here/calls/$verb" ] || read -r nth <"$here/calls/$verb"
echo $((nth += 1)) >"$here/calls/$verb"
[ -n "$STRIKE" ] || exec strace -qq -y -s0 -o "$here/calls/$verb.$nth" -e "trace=$CALLS" git "$@"
[ "$nth" -ge "${VICTIM#*.}" ] || exec git "$@"
exec 3<&0
strace -qq -o /dev/null -e "trace=${STRIKE%%:*}" -e "inject=$STRIKE" git "$@" <&3
code=$?
[ "$code" != 137 ] || kill -9 "$PPID"
exit "$code"
"#;
const ARTEL: &str = "artel.1";
/// A line of strace's log: the thread, the call, its arguments, and the sign of its result.
static CALL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\d*) *(\w+)\((.*?)(\) += (-?)| <unfinished)").unwrap());

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Just before the call. A git takes its command with it.
    Kill,
    /// The call fails, and so does the same call of each later git of that kind.
    FullDisk,
}

/// The `nth` call of its kind in a process.
#[derive(Debug)]
pub struct Step {
    process: String,
    call: String,
    nth: u32,
    /// What it does, without what differs from run to run.
    pub what: String,
}

pub struct Tracer<'a> {
    pub world: &'a World,
    pub fault: Fault,
}

impl Tracer<'_> {
    /// Runs the command unharmed.
    pub fn steps(&self, place: &Place, args: &[&str]) -> (Output, Vec<Step>) {
        let calls = match self.fault {
            Fault::Kill => "/^(rename|unlink|link|symlink|rmdir|write|fchmod)(at2?)?$",
            Fault::FullDisk => "/^(rename|open|mkdir|link|symlink|write|fsync|fdatasync)(at2?)?$",
        };
        let log = self.world.path(&format!("shim/calls/{ARTEL}"));
        let options = ["-y", "-s0", "-o", log.to_str().unwrap(), "-e", &format!("trace={calls}")];
        let output =
            self.command(place, Some(&options[..]), args).env("CALLS", calls).output().unwrap();
        let mut logs = super::files_below(log.parent().unwrap());
        logs.retain(|log| log.extension().is_some());
        logs.sort();
        (output, logs.iter().flat_map(|log| self.read(log)).collect())
    }

    /// Also says whether the fault was one that can really happen. It may have hit a read, since
    /// strace counts each thread's calls apart, and their order varies from run to run.
    pub fn strike(&self, step: &Step, place: &Place, args: &[&str]) -> (Output, bool) {
        let effect = if self.fault == Fault::Kill { "signal=KILL" } else { "error=ENOSPC" };
        let strike = format!("{}:{effect}:when={}", step.call, step.nth);
        let (trace, inject) = (format!("trace={}", step.call), format!("inject={strike}"));
        let log = self.world.path("shim/calls/failed");
        let options = ["-yZs0", "-o", log.to_str().unwrap(), "-e", &trace, "-e", &inject];
        let options = (step.process == ARTEL).then_some(&options[..]);
        let mut command = self.command(place, options, args);
        let output = command.env("STRIKE", &strike).env("VICTIM", &step.process).output().unwrap();
        let failed = fs::read_to_string(log).unwrap_or_default();
        let injected = failed.lines().filter(|line| line.ends_with("(INJECTED)"));
        let mut calls = injected.filter_map(|line| CALL.captures(line));
        (output, calls.all(|found| self.changes_the_disk(&found[2], &found[3])))
    }

    fn changes_the_disk(&self, call: &str, args: &str) -> bool {
        let is_output = args.starts_with("1<") || args.starts_with("2<");
        match call {
            "write" => args.contains(self.world.path("").to_str().unwrap()) && !is_output,
            "open" | "openat" => args.contains("O_CREAT"),
            _ => true,
        }
    }

    /// With `options`, the command itself runs under strace, threads and all.
    fn command(&self, place: &Place, options: Option<&[&str]>, args: &[&str]) -> Command {
        let shim = self.world.place("shim");
        fs::remove_dir_all(shim.dir.join("calls")).ok();
        fs::create_dir_all(shim.dir.join("calls")).unwrap();
        if !shim.dir.join("git").exists() {
            shim.script("git", GIT);
        }
        let place = place.with_programs(&shim);
        match options {
            Some(options) => place.command(
                "strace",
                &[&["-qq", "-f", "-b", "execve"][..], options, &[PROGRAM.as_str()], args].concat(),
            ),
            None => place.artel(args),
        }
    }

    fn read(&self, log: &Path) -> Vec<Step> {
        static CHANCE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(-(lab|artel)-(owner|lead|one|two|eye)|(coordinator|observer|executor)-1|[.][0-9a-f]{6}\b|artel/hooks/\.?[\w-]+|before-artel/[.\w-]+|tmp_\w+|\.tmp\w+|tmp/artel-\w+|[0-9a-f]{7,}|/[0-9a-f]{2}\b|\d+)").unwrap()
        });
        let process = log.file_name().unwrap().to_str().unwrap();
        let root = self.world.path("").display().to_string();
        let (text, mut counts) = (fs::read_to_string(log).unwrap(), HashMap::new());
        let step = |found: regex::Captures| {
            let (call, args) = (&found[2], &found[3]);
            let nth = counts.entry((found[1].to_owned(), call.to_owned())).or_insert(0);
            *nth += 1;
            let changes_the_disk = self.changes_the_disk(call, args);
            let has_failed = found.get(5).is_some_and(|sign| !sign.is_empty());
            let args = CHANCE.replace_all(&args.replace(&root, ""), "_").into_owned();
            let what = format!("{} {call}({args})", process.split('.').next().unwrap());
            (changes_the_disk && !has_failed).then(|| Step {
                process: process.into(),
                call: call.into(),
                nth: *nth,
                what,
            })
        };
        text.lines().filter_map(|line| CALL.captures(line)).filter_map(step).collect()
    }
}
