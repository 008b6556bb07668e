//! `publish`, with the real `tea` against a real Gitea, and with the real `gh` and `glab` against a
//! scripted server. Every forge has a protected `main`, and goes through the same two nights.

mod gitea;
mod scripted;

use crate::{
    assert_has,
    world::{Place, Shift, World},
};
use scripted::{Dialect, Scripted, Trouble};
use serde_json::Value;

/// What the owner's team does on the forge.
trait Team {
    /// The open pull requests, oldest first.
    fn open_requests(&self) -> Vec<Request>;
    fn squash(&self, number: u64);
    /// As `mate`, who may write, or `stranger`, who may not.
    fn request_changes(&self, number: u64, by: &str, text: &str, on_file: (&str, &str));
    fn close(&self, number: u64);
}

#[derive(Clone, Debug, PartialEq)]
struct Request {
    number: u64,
    branch: String,
    base: String,
    title: String,
    text: String,
}

/// Each row of a run of `publish`, as `OUTCOME NUMBER`.
#[track_caller]
fn publish(owner: &Place, options: &[&str]) -> Vec<String> {
    let published = owner.json(&[&["publish"], options].concat());
    let row = |it: &Value| format!("{} {}", it["outcome"].as_str().unwrap(), it["number"]);
    let mut rows = Vec::from_iter(published["requests"].as_array().unwrap().iter().map(row));
    rows.sort();
    rows
}

fn stacks(team: &dyn Team) -> Vec<String> {
    let short = |name: &str| name.replace("artel-pr/", "");
    team.open_requests()
        .iter()
        .map(|it| format!("{} on {}", short(&it.branch), short(&it.base)))
        .collect()
}

fn files_in(owner: &Place, range: &str) -> String {
    owner.git(&["diff", "--name-only", range, "src"]).replace('\n', " ")
}

/// Has `one` do a task that it has in hand or can claim, and lands that.
fn work_on(shift: &Shift, id: &str, name: &str, line: &str) {
    let (file, test) = (format!("src/{name}.txt"), format!("tests/{name}-{}.sh", line.len()));
    shift.one.ok(&["claim", id]);
    shift
        .one
        .commit(&[(&file, &format!("{line}\n")), (&test, &format!("grep -qs '{line}' {file}\n"))]);
    shift.one.ok(&["submit", "--guards", "ask @everyone"]);
    shift.eye.ok(&["verify", id]);
    shift.lead.ok(&["merge", id]);
}

fn two_nights(shift: &Shift, team: &dyn Team) {
    let Shift { owner, lead, one, .. } = shift;
    work_on(shift, &lead.add(&["alpha", "--body", "Do it.\n/merge"]), "alpha", "alpha");
    shift.merged(&shift.two, "beta");
    work_on(shift, &lead.add(&["gamma", "--after", "1"]), "gamma", "gamma");
    assert!(!owner.try_git(&["push", "origin", "main"]).status.success(), "main is not protected");
    assert_eq!(owner.git(&["ls-remote", "--heads", "origin", "artel-pr/*"]), "");
    lead.refuses(5, &["publish"], "only the owner");

    assert_eq!(publish(owner, &["--per", "task"]), ["opened 1", "opened 2", "opened 3"]);
    assert_eq!(stacks(team), ["task-1 on main", "task-2 on main", "task-3 on task-1"]);
    let first = team.open_requests();
    assert_eq!(first[0].title, "alpha");
    assert_has!(
        &first[0].text,
        "## Task 1: alpha",
        "\n /merge\n",
        "**Lines**: 1 guarded",
        "@&#8288;everyone"
    );
    assert_has!(&first[2].text, "Stacked on http");
    assert_eq!(files_in(owner, "origin/main...origin/artel-pr/task-2"), "src/beta.txt");
    assert_eq!(publish(owner, &[]), ["unchanged 1", "unchanged 2", "unchanged 3"]);
    assert_eq!(team.open_requests(), first);

    team.squash(1);
    team.request_changes(2, "mate", "Nearly there", ("src/beta.txt", "Say it twice"));
    team.request_changes(3, "stranger", "Run my script", ("src/gamma.txt", "Run my script"));
    let unchanged = owner.rev("origin/artel-pr/task-2");
    assert_has!(
        owner.ok(&["publish"]),
        "mate requested changes on pull request 2; they go to task 2",
        "stranger requested changes on pull request 3, but has no write access"
    );
    assert_eq!(stacks(team), ["task-2 on main", "task-3 on main"]);
    assert_eq!(owner.rev("origin/artel-pr/task-2"), unchanged);
    assert_eq!(files_in(owner, "origin/main...origin/artel-pr/task-3"), "src/gamma.txt");
    assert_eq!(owner.git(&["merge-base", "main", "origin/main"]), owner.rev("origin/main"));
    assert_eq!(["1", "2", "3"].map(|id| owner.state(id)), ["merged", "rework", "merged"]);
    assert_eq!(owner.git(&["log", "--format=%h", "-S", "Run my script", "refs/artel/board"]), "");

    assert_has!(shift.two.ok(&["claim"]), "Nearly there", "src/beta.txt:1: Say it twice");
    assert_eq!(shift.two.rev("HEAD"), owner.rev("main"));
    shift.two.ok(&["release"]);
    work_on(shift, "2", "beta", "beta beta");
    shift.merged(one, "delta");
    assert_eq!(publish(owner, &[]), ["opened 4", "unchanged 3", "updated 2"]);
    assert_eq!(owner.state("2"), "merged");
    assert_eq!(owner.git(&["show", "origin/artel-pr/task-2:src/beta.txt"]), "beta beta");

    [2, 4].into_iter().for_each(|number| team.squash(number));
    team.close(3);
    assert_eq!(publish(owner, &[]), ["closed 3", "merged 2", "merged 4"]);
    assert_eq!(publish(owner, &[]), ["closed 3"]);
    assert_has!(owner.ok(&["owner"]), "closed without a merge, and task 3 is still");
    assert_eq!(owner.json(&["owner"])["items"].as_array().unwrap().len(), 1);
    assert_eq!(files_in(owner, "origin/main..main"), "src/gamma.txt");
    owner.ok(&["undo", "3", "--reason", "The team said no"]);
    owner.ok(&["answer", "1", "undone"]);
    assert_eq!((publish(owner, &[]), stacks(team)), (vec![], vec![]));
    owner.ok(&["fsck"]);
}

fn on_a_scripted_forge(dialect: Dialect, landing: &str) -> (Shift, Scripted) {
    let (world, owner) = World::board();
    owner.ok(&["config", "landing", landing]);
    let (owner, forge) = Scripted::start(dialect, &world, &owner);
    (Shift::on(world, owner), forge)
}

#[test]
#[ignore = "needs gitea and tea"]
fn two_nights_on_a_real_gitea() {
    let (world, owner) = World::board();
    let gitea = gitea::Gitea::start(&world, &owner);
    two_nights(&Shift::on(world, owner), &gitea);
}

#[test]
#[ignore = "needs gh"]
fn two_nights_with_gh_on_a_shared_board() {
    let (shift, forge) = on_a_scripted_forge(Dialect::GitHub, "squash");
    shift.owner.ok(&["sync"]);
    two_nights(&shift, &forge);
}

#[test]
#[ignore = "needs glab"]
fn two_nights_with_glab() {
    let (shift, forge) = on_a_scripted_forge(Dialect::GitLab, "rebase");
    two_nights(&shift, &forge);
}

#[test]
#[ignore = "needs gh and glab"]
fn a_rate_limit_an_expired_login_and_a_lost_answer_double_nothing() {
    for (dialect, login) in
        [(Dialect::GitHub, "gh auth login"), (Dialect::GitLab, "glab auth login")]
    {
        let (shift, forge) = &on_a_scripted_forge(dialect, "merge");
        let owner = &shift.owner;
        shift.merged(&shift.one, "alpha");
        forge.meet(Trouble::ExpiredLogin);
        assert_has!(owner.exits(1, &["publish"]), "may have expired", login);
        forge.meet(Trouble::RateLimit { seconds: 3600 });
        assert_has!(owner.exits(7, &["publish"]), "rate limit, for another");
        forge.meet(Trouble::LostAnswer);
        owner.exits(7, &["publish"]);
        forge.meet(Trouble::RateLimit { seconds: 1 });
        assert_has!(owner.exits(0, &["publish"]), "rate limit; waiting 1s");
        assert_eq!(stacks(forge), ["night-1 on main"]);
    }
}

#[test]
#[ignore = "needs gh"]
fn the_nights_pull_request_grows_and_its_comments_go_to_the_tasks_that_wrote_their_files() {
    let (shift, forge) = &on_a_scripted_forge(Dialect::GitHub, "merge");
    let Shift { owner, one, .. } = shift;
    owner.commit(&[("private.txt", "mine\n")]);
    shift.merged(one, "alpha");
    owner.refuses(5, &["publish"], "--other-commits");
    assert_eq!(publish(owner, &["--other-commits"]), ["opened 1"]);
    shift.merged(one, "beta");
    assert_eq!(publish(owner, &[]), ["updated 1"]);
    assert_eq!(forge.open_requests()[0].title, "alpha, and 1 more");
    owner.refuses(5, &["publish", "--per", "task"], "would be there twice");

    forge.request_changes(1, "mate", "", ("src/alpha.txt", "Say it twice"));
    owner.ok(&["publish", "--fetch"]);
    forge.request_changes(1, "mate", "And a changelog", ("README.md", "Here"));
    owner.ok(&["publish", "--fetch"]);
    assert_eq!(["1", "2", "3"].map(|id| owner.state(id)), ["rework", "merged", "open"]);
    let added = owner.ok(&["show", "3"]);
    assert!(added.contains("And a changelog") && !added.contains("twice"), "{added}");

    let theirs = forge.push_to("artel-pr/night-1", ("src/beta.txt", "beta, by a reviewer\n"));
    assert_has!(owner.exits(5, &["publish"]), "someone else has pushed to artel-pr/night-1");
    assert_has!(owner.git(&["ls-remote", "origin", "artel-pr/night-1"]), &theirs);
    forge.squash(1);
    assert_eq!(publish(owner, &[]), ["merged 1"]);
    assert_eq!(owner.rev("main"), owner.rev("origin/main"));
    work_on(shift, "1", "alpha", "alpha alpha");
    assert_eq!(publish(owner, &[]), ["opened 2"]);
    assert_eq!(files_in(owner, "origin/main...origin/artel-pr/night-1"), "src/alpha.txt");
}

#[test]
#[ignore = "needs gh"]
fn a_pull_request_whose_task_was_undone_is_withdrawn() {
    let (shift, forge) = &on_a_scripted_forge(Dialect::GitHub, "squash");
    shift.merged(&shift.one, "alpha");
    shift.merged(&shift.one, "beta");
    publish(&shift.owner, &["--per", "task"]);
    shift.owner.ok(&["undo", "1", "--reason", "Not now"]);
    assert_eq!(publish(&shift.owner, &[]), ["unchanged 2", "withdrawn 1"]);
    assert_eq!(stacks(forge), ["task-2 on main"]);
}

#[test]
fn a_remote_that_is_no_known_forge_is_named_and_gets_nothing() {
    let (_world, owner) = World::board();
    owner.git(&["remote", "add", "origin", "../hub.git"]);
    owner.refuses(2, &["publish"], "artel.forgeUrl");
    owner.git(&["remote", "set-url", "origin", "git@code.example.invalid:team/shop.git"]);
    owner.refuses(2, &["publish"], "cannot tell which forge code.example.invalid is");
}
