//! `init` tries the commands that it proposes, and says what is missing.

use crate::{
    assert_has,
    world::{Place, World},
};

/// A project whose `package.json` has these scripts, and a stand-in for npm that runs them.
fn package(world: &World, test: &str, build: &str) -> Place {
    let (programs, owner) = (world.place("programs"), world.place("project"));
    programs.script("npm", "#!/bin/sh\nexec sh \"./${2:-$1}.sh\"\n");
    owner.git(&["init", "-q"]);
    owner.commit(&[
        ("package.json", r#"{"scripts":{"test":"sh test.sh","build":"sh build.sh"}}"#),
        ("test.sh", test),
        ("build.sh", build),
        (".gitignore", ".env\ndist\n"),
    ]);
    owner.with_programs(&programs)
}

#[test]
fn a_green_check_is_kept_and_what_it_leaves_behind_is_named() {
    let world = World::empty();
    let owner = package(&world, "touch coverage.out", "false");
    let made = owner.json(&["init"]);
    assert_eq!([&made["config"]["check"], &made["first_run"]["ending"]], ["npm test", "green"]);
    assert_has!(made["first_run"]["missing"].to_string(), "coverage.out");
    assert_eq!(owner.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(owner.git(&["status", "--short"]), "");
}

#[test]
fn tests_that_need_a_build_get_the_second_proposal_even_if_the_owners_checkout_is_built() {
    let world = World::empty();
    let owner = package(&world, "test -e dist", "touch dist");
    owner.write("dist", "");
    assert_has!(owner.ok(&["init"]), "npm run build && npm test", "fresh checkout: green");
}

#[test]
fn a_missing_program_and_a_missing_env_file_are_named_and_the_board_is_made() {
    let world = World::empty();
    let owner = package(&world, "no-such-runner", "true");
    owner.write(".env", "A=1\n");
    let said = owner.exits(0, &["init"]);
    assert_has!(&said, "no-such-runner was not found", "git artel config copy .env");
    assert_eq!(owner.ok(&["config", "check"]), "npm test\n");
}

#[test]
fn a_host_or_a_service_that_was_not_reached_is_named_as_what_is_missing() {
    for (output, cause) in [
        ("repo.example.invalid: Name or service not known", "a host was not found"),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "a connection was refused"),
    ] {
        let world = World::empty();
        let made = package(&world, &format!("echo '{output}'; false"), "true").json(&["init"]);
        let missing = made["first_run"]["missing"].as_array().unwrap();
        assert_eq!(missing.len(), 1, "{missing:?}");
        assert_has!(missing[0].to_string(), cause);
    }
}

#[test]
fn a_failed_build_shows_its_first_error_although_much_output_follows() {
    let world = World::empty();
    let (programs, owner) = (world.place("programs"), world.place("project"));
    programs.script("cargo", "#!/bin/sh\necho 'error: the cause'; seq 40; false\n");
    owner.git(&["init", "-q"]);
    owner.commit(&[("Cargo.toml", "[package]\n"), ("tests/a.rs", "#[test]\nfn a() {}\n")]);
    let said = owner.with_programs(&programs).exits(0, &["init"]);
    assert_has!(&said, "it did not build", "error: the cause", "40");
}

#[test]
fn nothing_is_run_with_no_run_or_with_a_check_of_the_owners() {
    for options in [&["--no-run"][..], &["--check", "npm test"]] {
        let world = World::empty();
        let owner = package(&world, &format!("touch {}", world.path("ran").display()), "true");
        owner.ok(&[&["init"], options].concat());
        assert!(!world.path("ran").exists());
    }
}
