//! A job's result belongs to one commit and round, and answers for nothing later.

use crate::{
    assert_has,
    world::{Place, Shift, eventually},
};
use std::fs;

/// A shift whose check counts its runs, and waits while the file `hold` exists.
fn shift() -> Shift {
    let shift = Shift::unconfined();
    let (hold, runs) = (shift.world.path("hold"), shift.world.path("runs"));
    let check = format!("echo >>{runs:?}; while [ -e {hold:?} ]; do sleep 0.02; done; sh check.sh");
    shift.owner.ok(&["config", "check", &check]);
    shift
}

impl Shift {
    fn runs(&self) -> usize {
        fs::read(self.world.path("runs")).map_or(0, |bytes| bytes.len())
    }

    /// Starts a job, and leaves it waiting in its first check.
    fn begin(&self, place: &Place, args: &[&str]) {
        let runs = self.runs();
        self.owner.write("../hold", "");
        place.exits(8, &[&[args[0], "--timeout", "1ms"], &args[1..]].concat());
        eventually("the check began", || self.runs() > runs);
    }

    /// Lets every job end, and collects none.
    fn finish(&self) {
        fs::remove_file(self.world.path("hold")).unwrap();
        eventually("the jobs ended", || {
            let have_results = "for job in .git/artel/jobs/*/*/*/; do ls $job/result || exit; done";
            self.owner.command("sh", &["-c", have_results]).output().unwrap().status.success()
        });
    }

    fn abandon(&self, place: &Place, args: &[&str]) {
        self.begin(place, args);
        self.finish();
    }
}

#[test]
fn a_verdict_answers_until_its_task_is_submitted_again() {
    for verify in [&["verify", "1"][..], &["verify"]] {
        let shift = shift();
        let Shift { one, eye, .. } = &shift;
        shift.submitted(one, "alpha");
        shift.abandon(eye, verify);
        let runs = shift.runs();
        assert_eq!(eye.json(verify)["state"], "verified");
        assert_eq!(shift.runs(), runs);

        one.ok(&["submit"]);
        shift.abandon(eye, verify);
        let later = one.commit(&[("src/untested.txt", "untested\n")]);
        one.ok(&["submit"]);
        assert_eq!(eye.json_exits(6, &[verify, &["--timeout", "5m"]].concat())["commit"], later);
    }
}

#[test]
fn a_job_that_was_overtaken_while_it_ran_is_done_afresh() {
    let shift = shift();
    shift.submitted(&shift.one, "alpha");
    shift.begin(&shift.eye, &["verify", "1"]);
    shift.lead.ok(&["edit", "1", "--kind", "test"]);
    fs::remove_file(shift.world.path("hold")).unwrap();
    assert_eq!(shift.eye.json(&["verify", "1"])["state"], "verified");
}

#[test]
fn with_no_id_a_result_is_kept_while_others_wait_and_dropped_for_a_later_task() {
    let shift = shift();
    let Shift { lead, one, two, eye, .. } = &shift;
    shift.submitted(one, "alpha");
    shift.submitted(two, "beta");
    shift.abandon(eye, &["verify"]);
    assert_eq!(eye.json(&["verify"])["id"], 1);
    shift.abandon(eye, &["verify"]);
    shift.abandon(lead, &["merge"]);
    shift.submitted(one, "gamma");
    assert_eq!(eye.json(&["verify"])["id"], 3);
    assert_eq!(lead.json(&["merge"])["merged"][0]["id"], 3);
}

#[test]
fn a_job_that_itself_sends_a_task_back_says_so_until_the_next_round() {
    for merge in [&["merge", "1"][..], &["merge"]] {
        let shift = shift();
        let Shift { owner, lead, one, eye, .. } = &shift;
        let again = || (one.ok(&["submit"]), eye.ok(&["verify"]));
        shift.verified(one, "alpha");
        let gate = format!("{}; test ! -e src/alpha.txt", owner.ok(&["config", "check"]).trim());
        owner.ok(&["config", "gate", &gate]);
        shift.abandon(lead, merge);
        assert_eq!(lead.json_exits(6, merge)["rework"][0]["id"], 1);

        again();
        shift.abandon(lead, merge);
        owner.ok(&["config", "gate", "--unset"]);
        again();
        assert_eq!(lead.json(merge)["merged"][0]["id"], 1);
    }
}

#[test]
fn a_submit_does_not_answer_for_another_round_commit_or_break() {
    let shift = shift();
    let Shift { lead, one, eye, .. } = &shift;
    lead.add(&["alpha"]);
    one.ok(&["claim"]);
    one.build("alpha");
    shift.abandon(one, &["submit"]);
    eye.ok(&["reject", "1", "--reason", "again"]);
    one.ok(&["submit"]);
    assert_eq!(one.state("1"), "submitted");

    one.build("beta");
    shift.begin(one, &["submit"]);
    let later = one.build("gamma");
    shift.finish();
    assert_eq!(one.json(&["submit"])["commit"], later);

    let patch = |file: &str| {
        let text =
            format!("--- a/src/{file}.txt\n+++ b/src/{file}.txt\n@@ -1 +1 @@\n-{file}\n+x\n");
        one.write("../break", text);
        one.with_input(shift.world.path("break"))
    };
    for source in ["../break", "-"] {
        shift.abandon(&patch("alpha"), &["submit", "--break", source]);
        assert_eq!(shift.owner.json(&["show", "1"])["evidence"]["breaks"][0]["kind"], "executor");
        assert_has!(patch("base").exits(6, &["submit", "--break", source]), "survived");
    }
}

#[test]
fn a_run_and_a_doctor_do_not_answer_for_other_code() {
    let shift = shift();
    let Shift { owner, one, .. } = &shift;
    let script = format!("cat src/base.txt; {}", owner.ok(&["config", "check"]));
    let run = ["run", "--", "sh", "-c", &script];
    shift.abandon(one, &run);
    one.write("src/base.txt", "edited\n");
    assert_has!(one.ok(&run), "edited");
    shift.abandon(one, &run);
    one.commit(&[("src/base.txt", "committed\n")]);
    assert_has!(one.ok(&run), "committed");

    shift.abandon(owner, &["doctor"]);
    owner.commit(&[("tests/base.sh", "false\n")]);
    assert_has!(owner.exits(6, &["doctor"]), "red at");
}
