//! Scripts in which every verb that writes has its turn.
//!
//! A line is a place, a mark and a command. `>` marks a command of ours that is to be cut short at
//! each step, and `+` one that would say its thing twice if it were run again after it got through.
//! `~` marks one that tells of a failure in its answer, and reads the file `input` of the world.
//! `$` marks a shell command that only sets the stage.

use std::{collections::BTreeSet, fs};

pub const FITTING: &[&str] = &[r"
owner $ printf '#!/bin/sh\n' >.git/hooks/reference-transaction; chmod +x .git/hooks/ref*
owner > init --check 'sh check.sh'
owner $ echo secret >.env; git-artel config copy .env
owner > join one --role executor
owner > setup claude
owner > setup claude --remove
owner > hooks uninstall
owner $ git config core.hooksPath .husky
owner > hooks install
owner > key one
owner > enrol
owner $ git-artel config signers --unset; rm ../project-artel-one/.env
owner > leave --as one
owner $ git-artel config copy --unset; git-artel join two --role executor
owner > uninstall --board
"];

pub const PLANNING: &[&str] = &[r"
owner $ git-artel init --check true
owner $ for s in lead:coordinator one:executor eye:observer; do git-artel join ${s%:*} --role ${s#*:}; done
lead > config counters 'm=db/*'
owner > goal 'all of it'
lead > goal --met 'it was there'
lead > add alpha --scope src/a
lead $ printf -- '- [ ] beta\n- [ ] gamma\n' >../list.md
lead > import ../list.md
lead > edit 2 --priority 1
lead > drop 3
lead > assign 1 one
one > scope 1 --add src/b
lead > number m --task 1
lead + note 1 'mind the gap'
lead + send one hello
one $ git-artel inbox
one > ack lead:1
one + ask which --option a --option b --default a --undo-cost none
lead $ git-artel vote 1 b --reason short
eye > vote 1 b --reason plain
one + escalate 'may I?' --task 1
owner > answer 1 yes
owner $ echo 120 >../clock
one > beat
eye > tick
eye > next
owner $ git branch other
owner > retarget other
owner > allow main --reason mine
"];

pub const WORKING: &[&str] = &[r"
owner $ git-artel init --check 'sh check.sh'
owner $ for s in one:executor two:executor eye:observer; do git-artel join ${s%:*} --role ${s#*:}; done
owner $ git-artel add alpha; git rm -q src/base.txt; echo new >>check.txt; echo '# new' >>check.sh
owner $ git add -A; git commit -qm Later; echo mine >unsaved
two > claim 1
two $ echo alpha >src-alpha; git add -A; git commit -qm Half; echo 'grep -qs alpha src-alpha' >tests/a.sh
two > release
one > claim 1
one $ git rm -q check.txt; git add -A; git commit -qm Alpha
one > submit
eye > verify 1
eye > reject 1 --reason unguarded
one $ git-artel claim 1; git-artel submit; git-artel verify 1 --as eye >../verdict || true
eye > waive 1 $(sed -n 's/^survived \([0-9a-f]*\) .*/\1/p' ../verdict) --reason fine
owner > merge 1
"];

/// The stage for [`LANDING`]: a verified task of two commits, beside a new commit of the owner's.
const BEFORE_LANDING: &str = r"
owner $ git-artel init --check 'sh check.sh'; git-artel join one --role executor; git-artel add alpha
one $ git-artel claim; echo alpha >src/alpha; git add -A; git commit -qm Half
one $ echo 'grep -qs alpha src/alpha' >tests/a.sh; git add -A; git commit -qm Alpha; git-artel submit
owner $ git-artel verify; echo new >new.txt; git add -A; git commit -qm Later; echo mine >unsaved
";
const LANDING: &str = r"
owner > merge 1
owner > undo 1 --reason unwanted
";
pub const MERGING: &[&str] = &[BEFORE_LANDING, LANDING];
pub const SQUASHING: &[&str] =
    &[BEFORE_LANDING, "owner $ git-artel config landing squash", LANDING];
pub const REBASING: &[&str] = &[BEFORE_LANDING, "owner $ git-artel config landing rebase", LANDING];

pub const SHARING: &[&str] = &[r"
owner $ git-artel init --check true; git init -q --bare ../hub.git; git remote add origin ../hub.git
owner $ git push -q origin main; git clone -q ../hub.git ../other
owner > sync
other > sync
other $ git-artel join one --role executor
owner > add alpha
other > claim 1 --as one
other + send owner hello --as one
owner $ git-artel sync; git -C ../hub.git update-ref refs/artel/board refs/artel/board^
owner > sync --recover
"];

pub const DISCUSSING: &[&str] = &[r"
owner $ git-artel init --check true; cp $FIXTURES/discussion/en/* .
owner > discuss open csv --spec spec.md --angle security --angle cost=cost.md
owner > discuss brief csv --as ann
owner > discuss propose csv candidate-1.md --as ann
owner $ git-artel discuss propose csv candidate-2.md --as bob
owner $ git-artel discuss propose csv candidate-3.md --as cyd
owner > discuss cluster csv clustering.md --as dee
owner $ git-artel discuss audit csv --angle security audit-security.md --as eve
owner > discuss audit csv --angle cost audit-cost.md --as fay
owner > discuss decide csv decision.md --choose 2
owner > discuss export csv out
owner $ git-artel discuss open plan --spec spec.md --angle cost=cost.md --design candidate-2.md
owner > discuss respec plan spec.md --forbid S1
owner $ printf 'Score: 3\nHard block: yes\nReasons:\n- S4: it keeps a token\n' >no.md
owner $ git-artel discuss audit plan --angle cost no.md --as eve
owner > discuss revise plan candidate-1.md
owner > discuss close plan --reason enough
"];

pub const SUPERVISING: &[&str] = &[r#"
owner $ git-artel init --check true; cp $FIXTURES/discussion/en/* .; git-artel join one --role executor
owner $ git-artel add alpha; git config artel.launch "cat >/dev/null; cat $PWD/../project/audit.md"
owner $ printf 'Score: 8\nHard block: no\nReasons:\n- S4: it keeps no token\n' >audit.md
owner $ git-artel discuss open plan --spec spec.md --angle cost=cost.md --design candidate-2.md
owner > discuss run plan
one $ echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}' >../input
one $ echo '{"jsonrpc":"2.0","method":"notifications/initialized"}' >>../input
one $ echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"claim","arguments":{}}}' >>../input
one ~ mcp
one $ git-artel show 1 | grep claimed; echo 600 >../clock
one $ printf '{"hook_event_name":"SessionStart","session_id":"w","cwd":"%s"}' "$PWD" >../input
one ~ hook claude
owner > up --headless --executors 1 --command true
"#];

/// They change nothing in a repository, but for the beat of any session's command.
const READERS: &str = "completions demo diff discuss discuss-list discuss-show doctor export fsck gate \
    hooks hooks-status inbox list log man owner prime probe questions ready report run show status watch";
/// It removes one file, and waits.
const STOPPER: &str = "down";
/// It needs a forge. The tests in `publishing` cut it short there.
const PUBLISHER: &str = "publish";

pub struct Line {
    /// A folder of the world.
    pub place: String,
    pub mark: char,
    pub command: &'static str,
}

pub fn lines(scene: &'static [&'static str]) -> impl Iterator<Item = Line> {
    scene.iter().flat_map(|part| part.trim().lines()).map(|line| {
        let (place, rest) = line.split_once(' ').unwrap();
        let place = match place {
            "owner" => "project".into(),
            "other" => place.into(),
            session => format!("project-artel-{session}"),
        };
        Line { place, mark: rest.chars().next().unwrap(), command: &rest[2..] }
    })
}

/// The man pages are held to the list of verbs by a test of their own.
#[test]
fn every_verb_is_cut_short_in_a_scene_or_is_known_to_need_none() {
    let pages = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/man")).unwrap();
    let verb = |page: &str| Some(page.strip_prefix("git-artel-")?.strip_suffix(".1")?.to_owned());
    let verbs: BTreeSet<String> =
        pages.filter_map(|page| verb(page.unwrap().file_name().to_str()?)).collect();
    let scenes = [FITTING, PLANNING, WORKING, MERGING, SHARING, DISCUSSING, SUPERVISING]
        .into_iter()
        .flat_map(lines);
    let cut = scenes.filter(|line| line.mark != '$').map(|line| {
        let words: Vec<&str> = line.command.split(' ').take(2).collect();
        Some(words.join("-")).filter(|verb| verbs.contains(verb)).unwrap_or(words[0].into())
    });
    let others = [READERS, STOPPER, PUBLISHER].into_iter().flat_map(str::split_whitespace);
    let known: BTreeSet<String> = cut.chain(others.map(String::from)).collect();
    assert_eq!(Vec::from_iter(verbs.symmetric_difference(&known)), Vec::<&String>::new());
}
