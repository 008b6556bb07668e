//! Hints, followed to the letter in a repository that the owner and the crew share.

use crate::{
    architecture::sources,
    assert_has,
    faults::shell,
    world::{Place, Shift, printed},
};
use regex::Regex;

/// Runs the quoted command of a hint that begins with `start`.
#[track_caller]
fn follow(place: &Place, said: &str, start: &str) {
    let command = said.split('`').find(|quoted| quoted.starts_with(start));
    let command = command.unwrap_or_else(|| panic!("no `{start}` in:\n{said}"));
    shell(place, &command.replace("NAME", "aside"));
}

#[test]
fn no_message_names_a_git_command_that_discards_work_or_goes_round_the_hooks() {
    let harmful = Regex::new(
        r"\bor stash|git (stash|reset|clean|restore|checkout (--|-f|\.)|branch -[DM]|worktree remove|push [^`]*(-f|--force|--mirror)\b|-c core.hooksPath|\S+ --no-verify)",
    )
    .unwrap();
    let scripts = [
        include_str!("../../src/git/hooks/reference-transaction.sh"),
        include_str!("../../src/git/hooks/pre-receive.sh"),
    ];
    let mut texts = sources("src".as_ref());
    texts.retain(|(path, _)| !path.to_string_lossy().contains("tests"));
    let code = texts.iter().filter_map(|(_, text)| text.split("#[cfg(test)]\nmod tests {").next());
    // `submodule foreach` takes a command as one argument, which nobody reads.
    let is_message = |line: &&str| !line.trim().starts_with("//") && !line.contains("\"foreach\"");
    let lines = code.chain(scripts).flat_map(str::lines).filter(is_message);
    // The steps after a rewritten target, which `docs/agents.md` allows, and `rewriting.rs` follows.
    // Then one that changes only the index, and one that discards only the conflict in a lock file.
    let allowed = Regex::new(
        r"reset --keep \{|--force-with-lease=\{branch\}:\{|restore .* --source \{fork\}|restore --staged --source|checkout --ours",
    )
    .unwrap();
    let is_harmful = |line: &&str| harmful.is_match(&allowed.replace_all(line, ""));
    assert_eq!(Vec::from_iter(lines.filter(is_harmful)), [""; 0]);
}

#[test]
fn clearing_a_tree_for_a_claim_touches_neither_the_stash_nor_the_submitted_branch() {
    let shift = Shift::start();
    let Shift { owner, lead, one, .. } = &shift;
    owner.write("src/base.txt", "the owner's\n");
    owner.git(&["stash"]);
    shift.submitted(one, "alpha");
    let submitted = one.rev("HEAD");
    lead.add(&["beta"]);
    one.write("scratch", "scratch\n");
    follow(one, &one.exits(5, &["claim"]), "git ");
    one.ok(&["claim"]);
    assert_eq!(one.rev("artel/1/one"), submitted);
    assert_eq!(one.git(&["show", "aside:scratch"]), "scratch");
    owner.git(&["stash", "pop"]);
    assert_eq!(owner.git(&["status", "--porcelain"]), " M src/base.txt");
}

#[test]
fn the_way_out_of_a_refusal_by_the_gate_loses_no_file_of_the_owners() {
    for refused in ["commit -m mine", "cherry-pick artel/1/one", "reset --keep artel/1/one"] {
        let Shift { owner, lead, one, world: _world, .. } = Shift::start();
        one.begin(&lead, "alpha");
        one.build("alpha");
        owner.write("src/base.txt", "the owner's\n");
        if refused.starts_with("commit") {
            owner.git(&["checkout", "artel/1/one", "--", "src/alpha.txt"]);
            owner.git(&["add", "-A"]);
        }
        let said = owner.is_stopped(&Vec::from_iter(refused.split(' ')), "task 1");
        follow(&owner, &said, "git checkout");
        assert_eq!(owner.git(&["branch", "--show-current"]), "main");
        assert!(!owner.dir.join("src/alpha.txt").exists());
        let kept = owner.read("src/base.txt") + &owner.git(&["show", "aside:src/base.txt"]);
        assert_has!(kept, "the owner's");
    }
}

#[test]
fn a_session_is_never_told_to_move_the_owners_files_or_locks() {
    let shift = Shift::start();
    let Shift { owner, lead, one, .. } = &shift;
    shift.verified(one, "alpha");
    owner.write("src/alpha.txt", "the owner's\n");
    let said = lead.exits(0, &["merge"]);
    assert_has!(&said, "would be overwritten", "src/alpha.txt");
    assert!(!said.contains("Please"), "{said}");

    assert_has!(owner.finding("target", &["--quick"])["fix"].to_string(), "commit them");
    assert_has!(lead.finding("target", &["--quick"])["fix"].to_string(), "leave it to the owner");

    let intruder = owner.with_env("ARTEL_SESSION", "one");
    let said = printed(&intruder.try_git(&["commit", "--allow-empty", "-m", "m"]));
    assert!(said.contains("leave them") && !said.contains("git checkout"), "{said}");

    shell(owner, "rm src/alpha.txt; touch -t 202001010000 .git/index.lock");
    let said = printed(&lead.artel(&["merge"]).output().unwrap());
    assert!(said.contains("index.lock") && !said.contains("manually"), "{said}");
}
