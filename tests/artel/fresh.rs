//! The gate means that a fresh clone is green, whatever earlier runs have left in the labs.

use crate::{
    assert_has,
    world::{Place, Shift, World},
};

/// Lands a first task, which warms every lab. Then has a second verified, with `change` in it.
fn second_task_verified(world: World, owner: Place, change: impl FnOnce(&Place)) -> Shift {
    let shift = Shift::on(world, owner);
    shift.merged(&shift.one, "alpha");
    shift.owner.add(&["beta", "--kind", "chore"]);
    shift.one.ok(&["claim"]);
    change(&shift.one);
    shift.one.commit(&[]);
    shift.one.ok(&["submit"]);
    let task = shift.eye.artel(&["--json", "verify"]).output().unwrap().stdout;
    let task: serde_json::Value = serde_json::from_slice(&task).unwrap();
    for survivor in task["survivors"].as_array().unwrap() {
        shift.eye.ok(&["waive", "2", survivor["id"].as_str().unwrap(), "--reason", "a chore"]);
    }
    shift
}

#[test]
fn output_that_an_earlier_commit_built_passes_no_gate() {
    for setting in ["build", "setup"] {
        let (world, owner) = World::board();
        let files = [
            (".gitignore", "dist\n"),
            ("src/outputs", "dist/a dist/b\n"),
            ("tests/dist.sh", "test -e dist/b\n"),
        ];
        owner.commit(&files);
        owner.ok(&["config", setting, "mkdir -p dist && touch $(cat src/out*)"]);
        let shift =
            second_task_verified(world, owner, |tree| tree.write("src/outputs", "dist/a\n"));
        let main = shift.owner.rev("main");
        assert_has!(shift.lead.exits(6, &["merge"]), "the gate is red");
        assert_eq!(
            (shift.owner.state("2"), shift.owner.rev("main")),
            ("rework".into(), main),
            "{setting}"
        );
    }
}

#[test]
fn a_change_that_deletes_a_file_meets_no_old_output_even_at_submit() {
    let (world, owner) = World::board();
    owner.commit(&[(".gitignore", "dist\n"), ("tests/dist.sh", "test -e dist/base.txt\n")]);
    owner.ok(&["config", "build", "mkdir -p dist && cp src/* dist"]);
    let shift = Shift::on(world, owner);
    shift.submitted(&shift.one, "alpha");
    shift.one.git(&["mv", "src/base.txt", "src/renamed.txt"]);
    shift.one.commit(&[]);
    assert_has!(shift.one.exits(6, &["submit"]), "FAILED tests/dist.sh");
}

#[test]
fn cargo_keeps_its_builds_of_dependencies_and_none_of_the_projects_old_output() {
    let (world, owner) = World::board();
    let package = |name| format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n[workspace]\n");
    let library = world.place("library");
    library.write("Cargo.toml", package("library"));
    library.write("src/lib.rs", "");
    let writing = |file| {
        format!(
            "fn main() {{ std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/{file}\", \"\").unwrap() }}\n"
        )
    };
    owner.commit(&[
        (".gitignore", "target\nCargo.lock\n"),
        ("Cargo.toml", &(package("app") + "[dependencies]\nlibrary.path = \"../library\"\n")),
        ("build.rs", &writing("old.rs")),
        ("src/lib.rs", "include!(concat!(env!(\"OUT_DIR\"), \"/old.rs\"));\n"),
    ]);
    owner.ok(&["config", "build", "cargo build --offline"]);
    let shift =
        second_task_verified(world, owner, |tree| tree.write("build.rs", writing("new.rs")));
    let merge = shift.lead.exits(6, &["merge"]);
    assert_has!(&merge, "it did not build", "old.rs");
    let log = merge.split("full log: ").nth(1).unwrap().lines().next().unwrap();
    let log = std::fs::read_to_string(log).unwrap();
    assert!(log.contains("Compiling app") && !log.contains("Compiling library"), "{log}");
}

#[test]
#[ignore = "needs go"]
fn go_runs_a_test_again_though_only_a_program_that_it_starts_has_changed() {
    for setting in ["GOFLAGS=-mod=mod", "GOCACHE=$HOME/other-cache"] {
        go_gate_is_red(&format!("{setting} go test ./..."));
    }
}

fn go_gate_is_red(gate: &str) {
    let (world, owner) = World::project();
    let main = |word| format!("package main\n\nfunc main() {{\n\tprint(\"{word}\")\n}}\n");
    let test = "package e2e\n\nimport (\n\t\"os/exec\"\n\t\"testing\"\n)\n\nfunc TestRun(t *testing.T) {\n\
        \tif out, _ := exec.Command(\"go\", \"run\", \"m\").CombinedOutput(); string(out) != \"a\" {\n\t\tt.Fail()\n\t}\n}\n";
    owner.commit(&[
        ("go.mod", "module m\n\ngo 1.19\n"),
        ("main.go", &main("a")),
        ("e2e/e_test.go", test),
    ]);
    owner.ok(&["init", "--check", "sh check.sh", "--gate", gate]);
    let shift = second_task_verified(world, owner, |tree| tree.write("main.go", main("b")));
    assert_has!(shift.lead.exits(6, &["merge"]), "failing: TestRun");
}
