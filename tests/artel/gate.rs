//! What the gate stops and what it lets through, under real git commands.

use crate::{
    assert_has,
    world::{Place, Shift, World, printed},
};

impl Place {
    /// Asserts that git fails for `cause` and leaves `main` where it was, and gives what it printed.
    #[track_caller]
    pub fn is_stopped(&self, args: &[&str], cause: &str) -> String {
        let before = self.rev("main");
        let output = self.try_git(args);
        assert!(!output.status.success(), "git {args:?} passed");
        assert_has!(printed(&output), cause);
        assert_eq!(self.rev("main"), before);
        printed(&output)
    }

    /// Git with no hooks.
    #[track_caller]
    pub fn around_gate(&self, args: &[&str]) -> String {
        self.git(&[&["-c", "core.hooksPath=/dev/null"], args].concat())
    }

    /// Claims a new task.
    pub fn begin(&self, lead: &Place, title: &str) {
        self.ok(&["claim", &lead.add(&[title])]);
    }
}

const EMPTY_COMMIT: &[&str] = &["commit", "--allow-empty", "--no-verify", "-m", "mine"];
const TASK: &str = "artel/1/one";

#[test]
fn a_merge_or_pull_of_task_work_is_refused_before_any_file_changes() {
    let shift = Shift::start();
    let owner = &shift.owner;
    shift.verified(&shift.one, "hello");
    for args in [
        &["merge", TASK][..],
        &["merge", "--no-ff", "--no-verify", "-m", "m", TASK],
        &["merge", "--squash", TASK],
        &["pull", "--no-rebase", ".", TASK],
    ] {
        assert_has!(owner.is_stopped(args, "a commit of task 1 (verified)"), "git artel merge 1");
        assert_eq!(owner.git(&["status", "--porcelain"]), "");
    }
    shift.lead.ok(&["merge", "1"]);
    assert_eq!(owner.rev("main"), owner.rev(TASK));
}

#[test]
fn every_other_way_to_move_the_target_onto_task_work_is_refused() {
    let Shift { owner, lead, one, world: _world, .. } = Shift::start();
    one.begin(&lead, "hello");
    one.build("hello");
    owner.is_stopped(&["update-ref", "refs/heads/main", TASK], "task 1 (claimed)");
    owner.is_stopped(&["reset", "--hard", TASK], "task 1");
    owner.git(&["reset", "--merge"]);
    owner.is_stopped(&["rebase", TASK], "task 1");
    owner.git(&["rebase", "--abort"]);
    owner.git(&["switch", "--detach"]);
    owner.is_stopped(&["branch", "-f", "main", TASK], "task 1");
    owner.is_stopped(&["fetch", ".", "artel/1/one:main"], "task 1");
    owner.is_stopped(&["push", "--no-verify", ".", "artel/1/one:main"], "task 1");
    one.is_stopped(&["push", ".", "HEAD:main"], "the session one");
    owner.commit(&[("mine", "mine\n")]);
    owner.git(&["push", ".", "HEAD:main"]);
}

#[test]
fn a_copy_of_task_work_is_known_by_its_patch_or_its_blobs() {
    let Shift { owner, lead, one, world: _world, .. } = Shift::start();
    let list = |first, last| format!("{first}\n2\n3\n4\n5\n{last}\n");
    owner.commit(&[("list", &list("1", "6"))]);
    one.begin(&lead, "list");
    let first = one.commit(&[("list", &list("1", "six"))]);
    one.commit(&[("list", &list("1", "six\nseven"))]);
    owner.commit(&[("list", &list("one", "6"))]);

    owner.is_stopped(&["cherry-pick", &first], "makes the same change as task 1");
    owner.git(&["reset", "--merge"]);
    owner.git(&["cherry-pick", "--no-commit", &format!("main..{TASK}")]);
    owner.is_stopped(&["commit", "-m", "squash"], "makes the same change as task 1");
    owner.git(&["reset", "--hard"]);

    one.build("hello");
    owner.git(&["checkout", TASK, "--", "src/hello.txt"]);
    owner.write("mine", "and more\n");
    owner.git(&["add", "mine"]);
    owner.is_stopped(&["commit", "--amend", "-m", "m"], "has src/hello.txt as task 1 wrote it");
}

#[test]
fn work_is_still_known_once_it_is_dropped_rewritten_and_its_branch_is_gone() {
    let shift = Shift::start();
    let Shift { owner, lead, one, .. } = &shift;
    shift.submitted(one, "hello");
    let submitted = one.rev("HEAD");
    one.git(&["reset", "--hard", "main"]);
    let pinned = one.build("other");
    lead.ok(&["drop", "1"]);
    one.git(&["switch", "--detach", "main"]);
    one.git(&["branch", "-D", TASK]);
    owner.git(&["gc", "-q", "--prune=now"]);
    for commit in [submitted, pinned] {
        owner.is_stopped(&["merge", &commit], "task 1 (dropped)");
    }
}

#[test]
fn a_verified_commit_that_is_amended_does_not_pass_even_after_its_task_merged() {
    let shift = Shift::start();
    shift.verified(&shift.one, "hello");
    shift.one.write("src/hello.txt", "hello, unverified\n");
    shift.one.git(&["commit", "-a", "--amend", "-m", "amended"]);
    shift.owner.is_stopped(&["merge", TASK], "task 1");
    shift.lead.ok(&["merge", "1"]);
    shift.owner.is_stopped(&["merge", TASK], "task 1 (merged)");
    shift.owner.commit(&[("src/hello.txt", "hello, says the owner\n")]);
}

#[test]
fn the_owners_ordinary_commits_raise_no_alarm() {
    let Shift { owner, lead, one, world: _world, .. } = Shift::start();
    owner.commit(&[("src/base.txt", "second\n")]);
    one.begin(&lead, "hello");
    one.build("first");
    one.commit(&[("pkg/__init__.py", "")]);
    one.commit(&[("src/base.txt", "base\n")]);
    one.build("hello");
    owner.commit(&[("pkg/__init__.py", "")]);
    owner.commit(&[("src/base.txt", "base\n")]);

    owner.git(&["switch", "-c", "side"]);
    owner.commit(&[("side", "the owner's\n")]);
    owner.git(&["switch", "main"]);
    one.git(&["rebase", "side"]);
    owner.git(&["merge", "side"]);
    for message in ["amended", "amended again"] {
        owner.git(&["commit", "--amend", "-m", message]);
    }
    owner.git(&["reset", "--hard", "HEAD~"]);
    owner.is_stopped(&["merge", TASK], "task 1");
    owner.ok(&["fsck"]);
}

#[test]
fn a_session_cannot_move_or_delete_the_target_at_all() {
    let Shift { owner, one, world: _world, .. } = Shift::start();
    owner.with_env("ARTEL_SESSION", "lead").is_stopped(EMPTY_COMMIT, "the session lead may not");
    owner.with_env("CLAUDECODE", "1").is_stopped(EMPTY_COMMIT, "has not joined");
    owner.git(EMPTY_COMMIT);
    owner.git(&["switch", "--detach"]);
    one.is_stopped(&["branch", "-f", "main", "main~"], "the session one");
    one.is_stopped(&["branch", "-D", "main"], "the session one");
    // Packed and loose at one value, a deletion looks most like the pruning of pack-refs.
    one.git(&["pack-refs", "--all", "--no-prune"]);
    one.is_stopped(&["update-ref", "-d", "refs/heads/main", &one.rev("main")], "the session one");
    one.git(&["gc", "-q"]);
    one.is_stopped(&["update-ref", "-d", "refs/heads/main"], "the session one");
    one.git(&["switch", "main"]);
    one.is_stopped(EMPTY_COMMIT, "git artel submit");
    one.git(&["reset", "--hard"]);
}

#[test]
fn anyone_may_bring_a_lagging_target_up_to_the_landed_tip_even_under_strict() {
    let shift = Shift::start();
    shift.owner.ok(&["config", "strict", "true"]);
    shift.owner.write("src/hello.txt", "in the way\n");
    shift.merged(&shift.one, "hello");
    assert_eq!(shift.owner.json(&["status"])["target"]["standing"], "lagging");
    shift.owner.git(&["clean", "-fq"]);
    shift.owner.with_env("ARTEL_SESSION", "two").git(&["merge", TASK]);
    shift.two.is_stopped(&["update-ref", "refs/heads/main", "main~"], "the session two");
}

#[test]
fn strict_lets_nothing_through_but_what_the_owner_allows() {
    let (_world, owner) = World::board();
    owner.ok(&["config", "strict", "true"]);
    owner.write("mine", "mine\n");
    owner.git(&["add", "mine"]);
    let said = owner.is_stopped(EMPTY_COMMIT, "is strict");
    let commit = said.split("git artel allow ").nth(1).unwrap().split(' ').next().unwrap();
    owner.ok(&["allow", commit, "--reason", "a hotfix"]);
    owner.git(&["commit", "-m", "the same tree under another id"]);
    owner.is_stopped(&["update-ref", "refs/heads/main", "main~"], "takes commits off main");
    owner.is_stopped(&["update-ref", "-d", "refs/heads/main"], "may not be deleted");
    owner.ok(&["allow", "main~", "--reason", "undo it"]);
    owner.git(&["reset", "--hard", "main~"]);
    assert_has!(owner.ok(&["log"]), "allow: ", "(a hotfix)");
}

#[test]
fn only_the_owner_allows_and_only_as_far_as_the_commit_named() {
    let Shift { owner, lead, one, world: _world, .. } = Shift::start();
    one.begin(&lead, "hello");
    let first = one.build("hello");
    one.build("more");
    lead.refuses(5, &["allow", &first, "--reason", "r"], "only the owner");
    owner.refuses(2, &["allow", "nothing", "--reason", "r"], "is not a commit");
    owner.refuses(2, &["allow", &first, "--reason", " "], "text");
    assert_eq!(owner.json(&["allow", &first, "--reason", "urgent"])["commit"], first);
    owner.commit(&[("mine", "mine\n")]);
    owner.git(&["merge", "-m", "m", &first]);
    owner.is_stopped(&["merge", TASK], "task 1");
    owner.ok(&["fsck"]);
}

#[test]
fn the_gate_follows_a_new_target_without_a_write_to_config_or_hooks() {
    let Shift { owner, one, world: _world, .. } = Shift::start();
    let setup = || (owner.read(".git/config"), owner.read(".git/hooks/reference-transaction"));
    owner.git(&["branch", "it's/next"]);
    let before = setup();
    owner.ok(&["retarget", "it's/next"]);
    assert_eq!(setup(), before);
    one.is_stopped(&["branch", "-D", "it's/next"], "may not move or delete it's/next");
    owner.with_env("ARTEL_SESSION", "one").git(EMPTY_COMMIT);
}

#[test]
fn the_gate_does_no_more_work_as_tasks_merge_and_none_for_other_branches() {
    let shift = Shift::start();
    let steps = |args: &[&str]| {
        let said = printed(&shift.owner.with_env("ARTEL_LOG", "debug").try_git(args));
        said.matches("DEBUG").count()
    };
    shift.merged(&shift.one, "first");
    shift.submitted(&shift.two, "waiting");
    let before = steps(EMPTY_COMMIT);
    assert_ne!(before, 0);
    shift.merged(&shift.one, "second");
    shift.merged(&shift.one, "third");
    assert_eq!(steps(EMPTY_COMMIT), before);
    assert_eq!(steps(&["gc", "-q"]) + steps(&["switch", "-c", "side"]) + steps(EMPTY_COMMIT), 0);
}

#[test]
fn a_pull_brings_in_other_peoples_commits_but_no_task_work() {
    let shift = Shift::start();
    let (owner, other) = (&shift.owner, shift.world.place("other"));
    other.git(&["clone", "-q", "../project", "."]);
    other.commit(&[("theirs", "theirs\n")]);
    shift.one.begin(&shift.lead, "hello");
    shift.one.build("hello");
    shift.one.git(&["pull", "--rebase", "../other", "main"]);
    owner.commit(&[("mine", "mine\n")]);
    owner.git(&["pull", "--rebase", "../other", "main"]);
    other.git(&["pull", "--no-rebase", "../project", TASK]);
    owner.is_stopped(&["pull", "--no-rebase", "../other", "main"], "task 1");
    assert_eq!(owner.git(&["status", "--porcelain"]), "");
}

/// Everything but a move of `main`.
fn everyday_git_works(owner: &Place) {
    owner.git(&["gc", "-q"]);
    owner.git(&["fetch", ".", "main:refs/remotes/self/main"]);
    owner.git(&["switch", "-c", "main-2"]);
    owner.git(EMPTY_COMMIT);
    owner.git(&["merge", "main"]);
    owner.git(&["switch", "main"]);
}

#[test]
fn an_unreadable_board_closes_the_target_with_the_cause_and_nothing_else() {
    let (_world, owner) = World::board();
    owner.git(&["update-ref", "refs/artel/board", "main"]);
    assert_has!(owner.is_stopped(EMPTY_COMMIT, "has no format.yaml"), "hooks uninstall");
    everyday_git_works(&owner);
    owner.git(&["update-ref", "-d", "refs/artel/board"]);
    owner.is_stopped(EMPTY_COMMIT, "has no board");
    owner.ok(&["hooks", "uninstall"]);
    owner.git(EMPTY_COMMIT);
}

#[test]
fn a_missing_program_closes_the_target_and_is_never_needed_for_other_refs() {
    let (world, owner) = World::board();
    let hook = ".git/hooks/reference-transaction";
    owner.write(hook, owner.read(hook).replace("git-artel", "git-gone"));
    owner.is_stopped(EMPTY_COMMIT, "is not installed");
    everyday_git_works(&owner);
    assert!(!world.path("project/.git/refs/heads/main").exists(), "gc left main loose");
}
