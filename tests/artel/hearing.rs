//! What a session or the owner is told, so that nobody has to guess: of votes, answers, rework and
//! earlier reviews.

use crate::{
    assert_has,
    world::{Place, Shift, eventually, printed},
};
use git_artel::{
    board::{ids::TaskId, operation::Operation, wanting::WantFiles},
    ring::health::RecordKnownFailures,
    store::Store,
};

#[test]
fn a_vote_against_the_default_stops_a_running_submit_and_reaches_the_holder_and_the_reviewer() {
    let Shift { owner, lead, one, two, eye, world } = Shift::unconfined();
    let wait = format!(
        "cd '{}'; touch began; until [ -e go ]; do sleep 0.05; done",
        world.path("").display()
    );
    owner.ok(&["config", "check", &format!("({wait}); sh check.sh")]);
    one.begin(&lead, "alpha");
    one.build("alpha");
    let options =
        ["--option", "yes", "--option", "no", "--default", "no", "--undo-cost", "a commit"];
    one.ok(&[&["ask", "Shout it?", "--task", "#1"], &options[..]].concat());
    let mut submit = one.artel(&["submit"]);
    let refused = std::thread::spawn(move || submit.output().unwrap());
    eventually("the check began", || world.path("began").exists());
    for voter in [&two, &eye] {
        voter.ok(&["vote", "#1", "yes", "--reason", "louder"]);
    }
    owner.write("../go", "");
    let decision = r#"the crew chose "yes", and not the default "no", on question 1: Shout it?"#;
    assert_has!(printed(&refused.join().unwrap()), "was being tested", decision);
    assert_eq!(lead.state("1"), "claimed");

    one.ok(&["ack", "board:1"]);
    assert_has!(one.ok(&["next"]), "work: task 1", decision);
    assert_has!(one.exits(0, &["submit"]), decision);
    assert_has!(eye.ok(&["next"]), "verify: task 1", decision);
}

#[test]
fn the_owner_is_warned_that_a_plain_answer_lets_verified_work_land() {
    let shift = Shift::start();
    let Shift { owner, lead, one, .. } = &shift;
    shift.verified(one, "alpha");
    lead.ok(&["escalate", "May this land?", "--task", "1"]);
    assert_has!(owner.ok(&["owner"]), "lets it land", "git artel answer 1 TEXT --rework");
    assert_has!(owner.ok(&["report"]), "--rework sends it back");
    assert_has!(owner.ok(&["answer", "1", "--rework", "No"]), "task 1 is rework");

    one.ok(&["submit"]);
    assert_has!(shift.eye.ok(&["verify"]), "round 2", "the owner sent it back: No");
    lead.ok(&["escalate", "And now?", "--task", "1"]);
    owner.ok(&["fsck"]);
    assert_has!(owner.ok(&["answer", "2", "Yes"]), "task 1 is verified", "git artel release 1");
    owner.ok(&["fsck"]);
    owner.ok(&["release", "1"]);
    lead.exits(3, &["merge"]);
}

#[test]
fn a_busy_executor_hears_of_its_rework_and_the_next_review_of_the_last() {
    let Shift { lead, one, eye, world: _world, .. } = Shift::start();
    assert_eq!(lead.json(&["add", "alpha", "--kind", "Bug"])["kind"], "feature");
    one.ok(&["claim"]);
    one.write("src/spare.txt", "unguarded\n");
    one.build("alpha");
    one.ok(&["submit"]);
    one.begin(&lead, "beta");
    eye.ok(&["reject", "1", "--reason", "Wrong word"]);
    assert_has!(one.ok(&["next"]), "work: task 2", "task 1 waits in rework for you", "Wrong word");

    for command in [&["release", "2"][..], &["claim", "1"], &["submit"]] {
        one.ok(command);
    }
    let round = "this is round 2 of its review; it was last sent back for: Wrong word";
    assert_has!(eye.ok(&["next"]), "verify: task 1", round);
    let verified = eye.json_exits(6, &["verify"]);
    assert_has!(eye.ok(&["next"]), "judge: task 1", round);
    let id = verified["survivors"][0]["id"].as_str().unwrap();
    assert_eq!(eye.json(&["waive", "1", &id[..5], "--reason", "Data"])["waivers"][0]["id"], id);
}

fn act_as_one(place: &Place, operation: impl Operation) {
    let store = Store::open(&place.dir).unwrap();
    store.write(|_, _| true, |_| Ok(("one".parse()?, operation.clone()))).unwrap();
}

#[test]
fn an_executor_is_told_how_to_get_files_that_are_free_again_and_which_failures_to_leave() {
    let shift = Shift::start();
    let Shift { lead, one, two, .. } = &shift;
    shift.verified(two, "alpha");
    lead.add(&["beta", "--scope", "src/beta.txt"]);
    one.ok(&["claim"]);
    let globs = &["src/a*".parse().unwrap()];
    act_as_one(one, WantFiles { id: TaskId(2), globs, work: None });
    lead.ok(&["merge"]);
    act_as_one(one, RecordKnownFailures { tests: &["test_old".to_owned()].into() });

    let next = one.ok(&["next"]);
    assert_has!(&next, "`git artel scope 2 --add 'src/a*'`", "leave them to task 3: test_old");
    let rebase = next.split('`').find(|quoted| quoted.starts_with("git rebase")).unwrap();
    one.git(&Vec::from_iter(rebase.split(' ').skip(1)));
    assert_eq!(one.read("src/alpha.txt"), "alpha\n");
}
