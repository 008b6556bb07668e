//! Tests that do what ordinary tests do pass in the sandbox, with no setting.

use super::{
    machines::{Machine, on_each, skip},
    outcomes, probe, project_running,
};
use crate::world::{Place, Shift, World, printed};
use serde_json::Value;
use std::{io::Write, os::unix::net::UnixListener};

/// Each line must succeed. Gives the evidence of a probe whose one break was caught.
#[track_caller]
fn passes(script: &str, prepare: impl FnOnce(&World, &Place)) -> (World, Value) {
    let (world, owner) = project_running(&format!("set -e\n{script}"));
    prepare(&world, &owner);
    let evidence = probe(&owner, &["broken"], &[]);
    assert_eq!(outcomes(&evidence), ["caught"]);
    (world, evidence)
}

#[test]
fn tests_read_and_write_in_home_and_each_run_starts_from_the_real_one() {
    on_each(|_, _| {
        let script = "grep -q real ~/.config/other/settings; test ! -e ~/.new
            mkdir -p ~/.config/app ~/.cache/app; echo x >~/.config/app/x; echo x >~/.new";
        let (world, _) =
            passes(script, |world, _| world.place("home").write(".config/other/settings", "real"));
        assert!(
            ["home/.new", "home/.config/app", "home/.cache"]
                .iter()
                .all(|it| !world.path(it).exists())
        );
    });
}

#[test]
fn tests_write_to_a_folder_that_the_real_home_has_too() {
    on_each(|_, mechanism| {
        let script = "mkdir -p ~/.app; echo new >~/.app/state; git config --global init.defaultBranch | grep -q main";
        let (world, evidence) =
            passes(script, |world, _| world.place("home").write(".app/state", "old"));
        assert_eq!(
            (&*world.place("home").read(".app/state"), &evidence["confinement"]),
            ("old", &mechanism.into())
        );
    });
}

#[test]
fn tests_that_know_the_path_of_home_find_it_there_and_cannot_empty_it() {
    on_each(|_, _| {
        let script = r#"test "$HOME" = "${ROOT%/}/home"; rm -f ~/thesis 2>&- || :"#;
        let (world, _) = passes(script, |world, _| world.place("home").write("thesis", "mine"));
        assert!(world.path("home/thesis").exists());
    });
}

#[test]
fn with_namespaces_tests_write_to_tmp_by_its_name() {
    Machine::AsItIs.with_sandbox(|mechanism| {
        if mechanism != "namespaces" {
            return skip("it takes namespaces");
        }
        let name = format!("/tmp/artel-test-{:x}", fastrand::u64(..));
        passes(&format!("mkdir {name}; echo x >{name}/x"), |_, _| {});
        assert!(!std::path::Path::new(&name).exists());
    });
}

#[test]
fn tests_use_git_in_the_lab_and_in_repositories_of_their_own() {
    on_each(|_, _| {
        let script = r#"git describe --tags | grep -q '^v1-'; git diff --quiet main -- check.sh
            test "$(git rev-parse --show-toplevel)" = "$(pwd -P)"; test "$(git config user.name)" = Local
            git checkout -qb from-a-test; echo x >new; git add new; git commit -qm new; git tag v2
            git clone -q . "$TMPDIR/clone"; git -C "$TMPDIR/clone" log --oneline | grep -q new"#;
        let (world, _) = passes(script, |_, owner| {
            owner.git(&["tag", "v1", "HEAD~1"]);
            owner.git(&["config", "user.name", "Local"]);
            owner.git(&["config", "user.email", "local@example.invalid"]);
        });
        assert_eq!(world.place("project").git(&["tag"]), "v1");
    });
}

#[test]
fn a_sessions_tests_read_its_neighbours_and_write_beside_the_lab() {
    on_each(|_, _| {
        let script = r#"set -e; grep -q door ../sibling/file; test -e "../../$(basename "$ROOT")/sibling"
            mkdir ../dist; echo x >../dist/x"#;
        let (world, owner) = project_running(script);
        world.place("sibling").write("file", "next door");
        let shift = Shift::on(world, owner);
        shift.verified(&shift.one, "alpha");
        assert!(!shift.world.path("dist").exists());
    });
}

#[test]
fn what_the_build_leaves_in_home_is_there_for_the_check() {
    on_each(|_, _| {
        let (_world, owner) = project_running("mode=$(cat ~/built)");
        assert_eq!(
            outcomes(&probe(&owner, &["broken"], &["--build", "cat src/mode >~/built"])),
            ["caught"]
        );
    });
}

#[test]
#[ignore = "needs python3"]
fn tests_use_ports_process_pools_terminals_and_a_database_on_a_socket() {
    on_each(|_, _| {
        let script = r#"python3 - <<'END'
import multiprocessing, os, pty, socket, sqlite3, subprocess
server = socket.create_server(("127.0.0.1", int(os.environ["ARTEL_PORT"])))
socket.create_connection(server.getsockname()).close()
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(abs, [-1, -2]) == [1, 2]
master, slave = pty.openpty()
os.write(slave, b"x")
sqlite3.connect(os.path.expanduser("~/app.db")).execute("create table t (a)")
child = subprocess.Popen(["sleep", "100"])
child.kill()
database = socket.socket(socket.AF_UNIX)
database.connect(os.environ["ROOT"] + "/service/socket")
assert database.recv(2) == b"hi"
END"#;
        passes(script, |world, _| {
            let service = UnixListener::bind(world.place("service").dir.join("socket")).unwrap();
            std::thread::spawn(move || {
                service.incoming().flatten().for_each(|mut it| _ = it.write_all(b"hi"))
            });
        });
    });
}

#[test]
#[ignore = "needs python3"]
fn a_rename_that_mounts_would_refuse_makes_the_runs_fall_back_to_landlock() {
    Machine::AsItIs.with_sandbox(|_| {
        let script = r#": >"$TMPDIR/x"; python3 -c 'import os; os.rename(os.environ["TMPDIR"] + "/x", "x")'"#;
        assert_eq!(passes(script, |_, _| {}).1["confinement"], "landlock");
    });
}

#[test]
#[ignore = "needs unshare, and the right to use it"]
fn a_home_with_a_mount_beneath_it_gets_its_overlays_all_the_same() {
    let script = "set -e; grep -q mounted ~/data/disk/file; grep -q real ~/.profile
        echo x >~/data/disk/file; echo x >>~/.profile; echo x >~/data/new";
    let (world, owner) = project_running(script);
    world.place("home/data/disk");
    world.place("home").write(".profile", "real");
    let mounted = r#"mount -t tmpfs none ~/data/disk && echo mounted >~/data/disk/file &&
        git-artel probe --json --refactor --check 'sh check.sh' --replace src/mode safe broken &&
        cat ~/data/disk/file ~/.profile && ls ~/data"#;
    let output = owner.command("unshare", &["-Urm", "sh", "-c", mounted]).output().unwrap();
    let output = printed(&output);
    assert!(output.contains(r#""confinement":"namespaces""#), "{output}");
    assert!(output.ends_with("\nmounted\nrealdisk\n"), "{output}");
}
