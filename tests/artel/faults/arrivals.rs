//! Malformed, oversized and explosive records that someone has pushed to the remote.

use super::shell;
use crate::{
    assert_has,
    remote::Net,
    world::{PROGRAM, Place, printed},
};
use git_artel::board::ref_names::ref_name;

/// Each script below may use these, in the hub. `put PATH` takes a file from its input, `entry MODE
/// TYPE ID NAME` replaces an entry of the root, and both commit the result on `$REF`.
const FORGE: &str = r#"
commit() { git update-ref "$REF" "$(git commit-tree -p "$REF" -m "${2:-forged}" "$1")"; }
blob() { git hash-object -w --stdin; }
put() {
    export GIT_INDEX_FILE=forge
    git read-tree "$REF"; git update-index --add --replace --cacheinfo "100644,$(blob),$1"
    commit "$(git write-tree)"
}
entry() {
    commit "$({ git ls-tree "$REF" | grep -v "	$4\$"; printf '%s %s %s\t%s\n' "$@"; } | git mktree --missing)"
}
times_() { yes -- "$2" | head -n "$1"; }
card=tasks/00/00/1.yaml
show() { git show "$REF:$1"; }
"#;

const BOARDS: &[(&str, &str)] = &[
    ("tasks/00/00/1.yaml", r"printf '\377\0{' | put $card"),
    ("holds task 2", "show $card | sed 's/^id: 1/id: 2/' | put $card"),
    ("no task 9", "{ show $card; echo 'blocks: [9]'; } | put $card"),
    ("no task 7", "echo '1 7' | put index/open-2/0000.yaml"),
    ("task 4294967295", "echo 'last_id: 4294967295' | put ledger.yaml"),
    ("questions/000/1.yaml", "echo 'id: one' | put questions/000/1.yaml"),
    ("origins/00.yaml", "echo 'a: one' | put origins/00.yaml"),
    ("no record lies there", "echo 1 | put titles/a/b.yaml"),
    ("no record lies there", "echo 1 | put mail/a.yaml"),
    ("config.yaml", "echo 'tick: soon' | put config.yaml"),
    ("crew.yaml", "echo 'members: 5' | put crew.yaml"),
    ("format.yaml", "echo 'version: one' | put format.yaml"),
    ("letters that it lacks", "echo 4000000000 | put mail/owner/last.yaml"),
    ("limit of 16 MiB", "head -c 17000000 /dev/zero | put $card"),
    (
        "alias",
        "{ show $card; echo \"body: &a $(times_ 99999 x | tr -d '\\n')\"; echo remarks:; times_ 99999 '- {by: a, at: 2030-01-01T00:00:00Z, text: *a}'; } | put $card",
    ),
    ("brackets", "times_ 500000 '[' | put config.yaml"),
    (
        "brackets",
        "show config.yaml >good; times_ 500000 '[' | put config.yaml; put config.yaml <good",
    ),
    ("tasks", "echo file | put tasks"),
    ("crew.yaml", "echo folder | put crew.yaml/a"),
    ("no plain file", "entry 120000 blob $(echo /etc/passwd | blob) owner.yaml"),
    ("no plain file", "entry 160000 commit $(git rev-parse main) module"),
    ("no plain file", "entry 100644 blob $(echo | blob) .git"),
    ("too deep", "echo | put a/b/c/d/e/f/g/h/i/j/k"),
    (
        "new records",
        r#"e="100644 blob $(echo | blob)"; for _ in 1 2 3 4 5; do t=$(seq 500 | sed "s/^/$e	/" | git mktree); e="040000 tree $t"; done; entry $e bomb"#,
    ),
];

/// The last cannot be pushed.
const SESSIONS: &[(&str, &str)] = &[
    ("sessions", "echo 'body: [' | put mail/owner/000/1.yaml"),
    ("sessions", "echo 4000000000 | put mail/owner/last.yaml"),
    ("notes", "echo 'step: [1]' | put ab/cdef"),
    ("beats", "commit \"$REF^{tree}\" 'beat: never'"),
    ("beats", "git update-ref $REF $(echo | blob)"),
];

/// A board on which `one`, in a clone of its own, has written each kind of ref.
fn with_a_session() -> Net {
    let net = Net::shared();
    let one = net.session("one", "executor");
    one.ok(&["send", "owner", "hello"]);
    one.ok(&["claim", &net.owner.add(&["Greet"])]);
    one.build("hello");
    one.ok(&["submit"]);
    net.owner.ok(&["sync"]);
    net
}

fn forge(net: &Net, name: &str, script: &str) {
    shell(&net.hub.with_env("REF", name), &format!("{FORGE}{script}"));
}

/// With a gibibyte of memory and a minute of CPU at the most, for each process.
#[track_caller]
fn bounded(place: &Place, code: i32, args: &[&str]) -> String {
    let limits = "ulimit -d 1048576 2>/dev/null; ulimit -t 60; exec \"$0\" \"$@\"";
    let output = place.command("sh", &[&["-c", limits, &PROGRAM], args].concat()).output().unwrap();
    let said = printed(&output);
    assert!(output.status.code() == Some(code) && said.len() < 2000, "{args:?}: {said:.2000}");
    said
}

#[test]
fn a_bad_board_is_never_followed_and_one_command_sets_it_aside() {
    let net = Net::shared();
    let other = net.adopter("other");
    net.owner.add(&["Greet"]);
    let good = net.owner.rev("refs/artel/board");
    for (cause, script) in BOARDS {
        net.hub.git(&["update-ref", "refs/artel/board", &good]);
        forge(&net, "refs/artel/board", script);
        assert_has!(
            bounded(&net.owner, 5, &["add", "Wave"]),
            *cause,
            "nothing is lost",
            "sync --recover"
        );
        assert_eq!(net.owner.rev("refs/artel/board"), good, "{script}");
    }
    assert_has!(bounded(&net.owner, 0, &["list"]), "Greet", "malformed");
    assert_has!(bounded(&net.plain_clone("late"), 5, &["sync"]), "malformed");
    bounded(&net.owner, 5, &["sync", "--recover", "theirs"]);
    bounded(&net.owner, 0, &["sync", "--recover"]);
    assert_eq!(net.owner.add(&["Wave"]), "2");
    other.ok(&["sync"]);
    assert_eq!(other.json(&["fsck"])["tasks"], 2);
}

#[test]
fn a_board_that_has_lost_its_format_can_be_set_aside_too() {
    let net = Net::shared();
    forge(&net, "refs/artel/board", "commit $(git mktree </dev/null)");
    bounded(&net.owner, 0, &["sync", "--recover"]);
    assert_eq!(net.owner.add(&["Greet"]), "1");
}

#[test]
fn a_bad_ref_of_one_session_holds_up_nobody_else() {
    let net = with_a_session();
    for (kind, script) in SESSIONS {
        let name = ref_name(None, &format!("{kind}/one"));
        let good = net.hub.rev(&name);
        forge(&net, &name, script);
        assert_has!(bounded(&net.owner, 0, &["sync"]), name.as_str(), "not taken in");
        assert_has!(bounded(&net.owner, 0, &["inbox"]), "hello");
        bounded(&net.owner, 0, &["status"]);
        assert_eq!(net.owner.rev(&name), good);
        net.hub.git(&["update-ref", &name, &good]);
    }
}

#[test]
fn a_server_with_the_gate_takes_no_bad_record() {
    let net = with_a_session();
    net.hub.ok(&["hooks", "install", "--server"]);
    net.owner.git(&["clone", "-q", "--mirror", net.hub.dir.to_str().unwrap(), "../forge.git"]);
    let forge = net.owner.at("../forge.git");
    let newer = [("upgrade git-artel, then", "echo 'version: 99' | put format.yaml")];
    let boards = BOARDS.iter().chain(&newer);
    let boards = boards.map(|(cause, script)| ("board".to_owned(), *cause, script));
    let own = SESSIONS[..SESSIONS.len() - 1]
        .iter()
        .map(|(kind, script)| (format!("{kind}/one"), "malformed", script));
    for (key, cause, script) in boards.chain(own) {
        let name = ref_name(None, &key);
        let good = net.hub.rev(&name);
        forge.git(&["update-ref", &name, &good]);
        shell(&forge.with_env("REF", &name), &format!("{FORGE}{script}"));
        let pushed = forge.try_git(&["push", net.hub.dir.to_str().unwrap(), &name]);
        assert_has!(printed(&pushed), cause, "hook declined");
        assert!(!printed(&pushed).contains("--recover"), "{script}");
        assert_eq!(net.hub.rev(&name), good, "{script}");
    }
}

#[test]
fn a_bomb_in_an_imported_plan_is_refused() {
    let (_world, owner) = crate::world::World::board();
    let aliases = format!("- title: &a {}\n{}", "x".repeat(99_999), "- title: *a\n".repeat(20_000));
    for (cause, plan) in [("aliases", aliases), ("brackets", format!("- {}", "[".repeat(500_000)))]
    {
        owner.write("../plan.yaml", plan);
        assert_has!(bounded(&owner, 2, &["import", "../plan.yaml"]), cause);
    }
}
