//! What a keeper does with no model, and the turn that the observer's model still gets.

use crate::{assert_has, unattended::Night, world::eventually};

/// Starts a crew whose observer runs `script` for its review.
fn with_observer(night: &Night, script: &str) {
    let agent =
        Night::one_run_a_task(&format!("if [ $ARTEL_ROLE = observer ]; then {script}; exit; fi"));
    night.owner.ok(&["up", "--headless", "--executors", "1", "--command", &agent]);
}

#[test]
fn the_review_starts_with_the_automatic_results_and_nothing_lands_until_it_has_ended() {
    let night = Night::new();
    night.add_parts(1);
    with_observer(
        &night,
        r#"cat >"$MISHAPS/prompt"; git artel next >"$MISHAPS/before"
        git artel verify --replace src/part1.txt part1 other >"$MISHAPS/out" 2>&1; echo $? >>"$MISHAPS/out"
        git artel next >"$MISHAPS/after"
        until [ -e "$MISHAPS/end" ]; do sleep 0.05; done"#,
    );
    eventually("it reviewed", || night.file("after").contains("run: "));
    assert_has!(
        night.file("prompt"),
        "verify: task 1",
        "the automatic breaks have run: 2 caught",
        "caught src/part1.txt:1"
    );
    assert_has!(night.file("before"), "verify: task 1");
    assert_has!(night.file("out"), "in review: 3 caught", "\n0\n");
    assert_has!(night.file("after"), "idle", "end your turn");
    night.owner.refuses(5, &["merge", "1"], "task 1 is submitted");

    night.owner.write("../outside/end", "");
    eventually("it landed", || night.owner.state("1") == "merged");
    assert!(!night.file("launches").contains("merge"), "{}", night.file("launches"));
    night.owner.ok(&["down"]);
    night.owner.ok(&["fsck"]);
}

#[test]
fn a_break_of_the_reviews_own_that_survives_holds_the_task() {
    let night = Night::new();
    night.add_parts(1);
    with_observer(
        &night,
        r#"[ $ARTEL_ACTION = verify ] && exec git artel verify 1 --replace src/part1.txt part1 'part1 and more'
        git artel show 1 >"$MISHAPS/new"; mv "$MISHAPS/new" "$MISHAPS/judged"; sleep 60"#,
    );
    eventually("it was to be judged", || !night.file("judged").is_empty());
    assert_has!(night.file("judged"), "(submitted", "1 survived");
    assert!(!night.owner.ok(&["report"]).contains("not reviewed"));
}

#[test]
fn a_failed_review_lets_the_task_land_and_is_reported_but_an_overloaded_one_comes_again() {
    let night = Night::new();
    night.add_parts(1);
    with_observer(
        &night,
        r#"echo >>"$MISHAPS/turns"; mkdir "$MISHAPS/once" && echo 'The model is at capacity. Try again in 1s'; exit 1"#,
    );
    eventually("it landed", || night.owner.state("1") == "merged");
    assert_eq!(night.file("turns").len(), 2);
    assert_has!(
        night.owner.ok(&["report", "--all"]),
        "task 1 was not reviewed, since the observer's agent failed"
    );
}

#[test]
fn a_review_that_down_has_cut_off_comes_again() {
    let night = Night::new();
    night.add_parts(1);
    with_observer(&night, r#"echo >>"$MISHAPS/turns"; sleep 60"#);
    eventually("it began", || night.file("turns") == "\n");
    night.owner.ok(&["down"]);
    assert_eq!(night.owner.state("1"), "submitted");
    with_observer(&night, r#"echo >>"$MISHAPS/turns""#);
    eventually("it landed", || night.owner.state("1") == "merged");
    assert_eq!(night.file("turns").len(), 2);
}

#[test]
fn an_agent_that_is_the_loop_with_no_model_holds_nothing_up() {
    let night = Night::new();
    night.add_parts(2);
    with_observer(&night, "git artel verify --loop");
    eventually("both landed", || night.owner.state("2") == "merged");
}

#[test]
fn an_observer_with_no_model_rejects_a_survivor_and_leaves_its_mail() {
    let night = Night::new();
    night.owner.add(&["Half guarded", "--scope", "**"]);
    let agent = r#"echo $ARTEL_ROLE >>"$MISHAPS/roles"; [ $ARTEL_ACTION = claim ] || exec sleep 60
        git artel claim; echo a >src/a.txt; echo b >src/b.txt; echo 'grep -qs a src/a.txt' >tests/a.sh
        git add -A; git -c user.name=T -c user.email=t@example.invalid commit -qm Half; git artel submit"#;
    night.owner.ok(&[
        "up",
        "--headless",
        "--executors",
        "1",
        "--command",
        agent,
        "--agent",
        "observer=none",
    ]);
    night.owner.ok(&["send", "observer-1", "Hello"]);
    eventually("it was sent back", || night.owner.state("1") == "rework");
    assert_has!(night.owner.ok(&["show", "1"]), "src/b.txt");
    assert!(!night.file("roles").contains("observer"));
}

#[test]
fn an_agent_that_loops_gets_one_task_in_a_run_and_none_of_its_keepers_jobs() {
    let night = Night::new();
    night.add_parts(2);
    let agent = format!(
        r#"while job=$(git artel next --wait --timeout 1s); do
            export ARTEL_ACTION=${{job%%:*}} ARTEL_TASK=$(echo "$job" | sed -n '1s/.*: task \([0-9]*\):.*/\1/p')
            printf '%s ' "$ARTEL_ACTION$ARTEL_TASK" >>"$MISHAPS/$ARTEL_ROLE"; ({})
        done; echo >>"$MISHAPS/$ARTEL_ROLE""#,
        crate::unattended::AGENT
    );
    night.owner.ok(&["up", "--headless", "--executors", "1", "--command", &agent]);
    eventually("both landed", || night.owner.state("2") == "merged");
    eventually("the executor's run ended", || night.file("executor").ends_with('\n'));
    assert_eq!(night.file("executor"), "claim1 work1 \nclaim2 work2 \n");
    assert_eq!(night.file("observer"), "verify1 \nverify2 \n");
    assert!(!night.file("coordinator").contains("merge"));
}

#[test]
#[ignore = "takes a minute"]
fn a_night_of_thirty_tasks_with_no_trouble_starts_the_coordinators_model_twice() {
    let night = Night::new();
    let agent = Night::one_run_a_task(
        r#"if [ $ARTEL_ACTION = plan ]; then
            git artel show 1 && exec git artel goal --met 'All landed'
            for n in $(seq 30); do git artel add "Part $n" --scope "*/part$n.*"; done
        fi"#,
    );
    let agent = agent.replacen("if", r#"echo $ARTEL_ROLE >>"$MISHAPS/roles"; if"#, 1);
    night.owner.ok(&["up", "--headless", "--command", &agent, "--goal", "Thirty parts"]);
    for id in 1..=30 {
        eventually("it landed", || night.owner.dir.join(format!("src/part{id}.txt")).exists());
    }
    night.wait_until_down(&["coordinator-1"]);
    let starts = |role| night.file("roles").matches(role).count();
    assert_eq!((starts("coordinator"), starts("observer")), (2, 30));
}
