//! Scopes as they are typed, waits for held files, and what could keep a claim from its worktree.

use crate::{
    assert_has,
    world::{Place, Shift, World},
};
use serde_json::json;

#[test]
fn a_list_of_globs_is_split_and_shown_as_stored() {
    let (_world, owner) = World::project();
    owner.commit(&[("a, b.txt", ""), ("deep/er/c.md", "")]);
    owner.ok(&["init", "--check", "sh check.sh"]);
    let scope = "src, a, b.txt **/*.md,new/{x,y}.rs";
    assert_eq!(
        owner.exits(0, &["add", "One", "--scope", scope, "--check", "true"]),
        "task 1 (open): One\nscope: src/**, a, b.txt, **/*.md, new/{x,y}.rs\nkind: feature\n\
         priority: 2\ncheck: true\nhint: no file matches 'new/{x,y}.rs' yet; that is fine for new files\n"
    );
    owner.write("plan.yaml", "- title: Two\n  scope: a, b.txt, src/, x.c\n");
    owner.ok(&["import", "plan.yaml"]);
    let widened = owner.json(&["scope", "2", "--add", "*.md,check.sh"]);
    assert_eq!(widened["scope"], json!(["a, b.txt", "src/**", "x.c", "*.md", "check.sh"]));
    assert_eq!(widened["unmatched"], json!(["*.md"]));
    for key in ["docs", "generated"] {
        owner.ok(&["config", key, "*.md,*.rst"]);
        assert_eq!(owner.ok(&["config", key]), "*.md\n*.rst\n");
    }
}

#[test]
fn a_circle_of_scopes_ends_with_one_task_giving_way_and_keeping_its_work() {
    let Shift { lead, one, two, eye, world: _world, .. } = Shift::start();
    lead.add(&["alpha", "--scope", "src/alpha.txt,src/draft.txt,src/base.txt,tests/alpha.sh"]);
    lead.add(&["beta", "--scope", "src/beta.txt,tests/beta.sh"]);
    lead.add(&["other"]);
    one.ok(&["claim", "1"]);
    two.ok(&["claim", "2"]);
    two.write("src/beta.txt", "begun\n");
    assert_has!(
        two.exits(4, &["scope", "2", "--add", "src/base.txt"]),
        "waits for task 1 (claimed)"
    );
    two.refuses(5, &["claim"], "commit them on its branch");

    let commit = one.build("alpha");
    one.write("src/draft.txt", "draft\n");
    one.git(&["add", "-A"]);
    one.write("src/alpha.txt", "alpha, edited\n");
    assert_has!(one.exits(4, &["scope", "1", "--add", "src/beta.txt"]), "task 1 has given way");
    one.write("later.txt", "");
    one.refuses(5, &["claim"], "later.txt");
    std::fs::remove_file(one.dir.join("later.txt")).unwrap();
    assert_eq!(one.json(&["claim"])["id"], 3);
    assert_eq!(one.git(&["status", "--porcelain"]), "");

    two.ok(&["scope", "2", "--add", "src/base.txt"]);
    two.write("src/Cargo.lock", "outside the scope\n");
    two.build("beta");
    two.ok(&["submit"]);
    eye.ok(&["verify"]);
    lead.ok(&["merge"]);
    assert_has!(two.exits(0, &["claim"]), "gave way", "has changed src/beta.txt", "`git rebase ");
    assert_eq!(two.rev("HEAD"), commit);
    assert_eq!(two.read("src/draft.txt") + &two.read("src/alpha.txt"), "draft\nalpha, edited\n");
}

#[test]
fn the_coordinator_hears_of_a_circle_that_giving_way_would_not_break() {
    let Shift { lead, one, two, world: _world, .. } = Shift::start();
    lead.ok(&["config", "counters", "db=m/*.sql"]);
    for (executor, file) in [(&one, "a.c"), (&two, "b.c")] {
        executor.ok(&["claim", &lead.add(&[file, "--scope", file, "--number", "db"])]);
    }
    one.exits(4, &["scope", "1", "--add", "b.c"]);
    assert_has!(lead.ok(&["next"]), "circle with task 1", "run: git artel release 2");
    lead.ok(&["release", "2"]);
    two.refuses(5, &["claim", "2"], "task 1 must land before task 2");
    one.ok(&["scope", "1", "--add", "b.c"]);
}

/// Makes git read a file again, as it does in a fresh worktree.
fn touch(place: &Place, path: &str) {
    place.command("touch", &["-t", "202101010000", path]).status().unwrap();
}

#[test]
fn a_file_that_only_looks_changed_is_nobodys_work() {
    let (_world, owner) = World::project();
    owner.commit(&[("run.bat", "a\r\nb\r\n"), ("mixed.bat", "a\r\nb\n")]);
    owner.write(".gitattributes", "*.bat text eol=crlf\n");
    owner.git(&["add", ".gitattributes"]);
    owner.git(&["commit", "-qm", "attributes"]);
    owner.ok(&["init", "--check", "sh check.sh"]);
    let (one, two) = (owner.join("one", "executor"), owner.join("two", "executor"));
    owner.add(&["alpha", "--scope", "src,tests"]);
    touch(&one, "run.bat");
    touch(&one, "mixed.bat");
    assert_has!(one.exits(0, &["claim"]), "mixed.bat, run.bat", "git add --renormalize");
    one.build("alpha");
    touch(&one, "run.bat");
    one.ok(&["submit"]);
    one.ok(&["release", "1"]);
    assert_eq!(owner.json(&["show", "1"])["saved_files"], json!([]));

    owner.git(&["add", "--renormalize", "."]);
    owner.git(&["commit", "-qm", "renormalize"]);
    owner.add(&["beta"]);
    one.ok(&["claim", "2"]);
    two.write("run.bat", "a\r\nc\r\n");
    two.refuses(5, &["claim", "1"], "uncommitted files: run.bat\"");
}

#[test]
fn a_task_goes_on_while_the_owner_has_its_branch_checked_out() {
    let shift = Shift::start();
    let Shift { owner, lead, one, eye, .. } = &shift;
    shift.submitted(one, "alpha");
    let reader = owner.at("../reader");
    one.git(&["switch", "-q", "--detach"]);
    owner.git(&["worktree", "add", "-q", "../reader", "artel/1/one"]);
    reader.write("notes.txt", "the owner's\n");
    let read = reader.rev("HEAD");
    eye.ok(&["reject", "1", "--reason", "too thin"]);

    assert_eq!(one.json(&["claim"])["branch"], "artel/1/one+2");
    assert_has!(one.ok(&["next"]), "git artel submit");
    let more = one.build("more");
    assert_eq!(one.json(&["release"])["commit"], more);
    assert_eq!(lead.json(&["show", "1"])["saved_files"], json!([]));
    one.ok(&["claim"]);
    one.ok(&["submit"]);
    eye.ok(&["verify"]);
    lead.ok(&["merge"]);
    one.ok(&["claim", &lead.add(&["beta"])]);
    let branches = owner.git(&["for-each-ref", "--format=%(refname:short)", "refs/heads/artel"]);
    assert_eq!(branches, "artel/1/one\nartel/2/one");
    assert_eq!(reader.rev("HEAD"), read);
    assert_eq!(reader.git(&["status", "-sb"]), "## artel/1/one\n?? notes.txt");
}
