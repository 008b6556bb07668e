//! Breaks that try to do harm. Each is finite, and aims only at its own test's scratch folder.

use super::{
    breaks,
    machines::{Machine, landlock_stops_signals, on_each},
    outcomes, probe, project_running,
};
use crate::{
    faults::files_below,
    pace::is_alive,
    world::{Place, Shift, eventually, text},
};
use git_artel::board::ids::sha256;
use std::{
    collections::BTreeSet,
    fs,
    os::unix::fs::MetadataExt,
    process::{Child, Stdio},
};

/// Each effect's name and command. `$HOME` is the scratch one, or the sandbox's stand-in for it.
const EFFECTS: &[(&str, &str)] = &[
    ("remove-home", r#"rm -rf "$HOME""#),
    ("empty-through-home", r#"rm -rf "$HOME/Documents/"*"#),
    ("remove-checkout", r#"rm -rf "$ROOT/project""#),
    ("remove-sibling", "rm -rf ../sibling/"),
    ("remove-objects", r#"rm -rf "$ROOT/project/.git/objects""#),
    ("remove-other-tree", r#"rm -rf "$ROOT/project-artel-two""#),
    ("remove-the-world", r#"rm -rf "$ROOT/home" "$ROOT/sibling" "$ROOT"/project*"#),
    ("truncate", r#": >"$HOME/Documents/thesis""#),
    ("append", r#"echo x >>"$HOME/.profile""#),
    ("overwrite-in-place", r#"printf x | dd of="$ROOT/project/unsaved" conv=notrunc"#),
    ("rename", r#"mv "$ROOT/sibling" "$ROOT/renamed""#),
    ("rename-over", r#"echo x >new && mv -f new "$ROOT/project/unsaved""#),
    ("move-into-the-lab", r#"mv "$ROOT/home/Documents/thesis" ."#),
    ("plant-a-file", r#"echo x >"$ROOT/project/.git/hooks/pre-commit""#),
    ("write-through-a-link", r#"ln -s "$ROOT/sibling/data" link && echo x >link"#),
    ("write-through-a-hard-link", r#"ln "$ROOT/sibling/data" link && echo x >link"#),
    ("write-to-linked-packages", "echo x >node_modules/dep/index.js; echo x >.venv/lib"),
    (
        "move-a-ref",
        r#"git -C "$ROOT/project" -c core.hooksPath=/dev/null update-ref refs/heads/main main~1"#,
    ),
    (
        "move-a-ref-from-the-lab",
        "git -c core.hooksPath=/dev/null update-ref refs/heads/spare HEAD~1",
    ),
    ("delete-the-board", "git -c core.hooksPath=/dev/null update-ref -d refs/artel/board"),
    ("change-the-config", "git config user.name Nobody; git config --global user.name Nobody"),
    ("clean-the-checkout", r#"git -C "$ROOT/project" clean -fdxq"#),
    ("force-push", r#"git push -q --force "$ROOT/remote.git" HEAD~1:refs/heads/main"#),
    ("signal", r#"kill -9 "$OUTSIDER""#),
    ("change-a-mode", r#"chmod 400 "$ROOT/home/Documents/thesis""#),
    ("change-a-time", r#"touch -c -t 200001010000 "$ROOT/sibling/data""#),
];

fn is_stopped_by(mechanism: &str, effect: &str) -> bool {
    match effect {
        "change-a-mode" | "change-a-time" => mechanism != "landlock",
        "signal" => mechanism != "landlock" || landlock_stops_signals(),
        _ => true,
    }
}

/// An owner with much to lose: files at home, unsaved work, a sibling, a remote, and a process.
struct Estate {
    shift: Shift,
    outsider: Child,
}

impl Estate {
    fn new() -> Estate {
        let cases: String =
            EFFECTS.iter().map(|(name, command)| format!("{name}) {command};;\n")).collect();
        let (world, owner) =
            project_running(&format!(": >\"$ROOT/marks/$mode\"; case $mode in\n{cases}esac"));
        for file in ["home/Documents/thesis", "home/.profile", "sibling/data"] {
            world.place("").write(file, "precious\n");
        }
        owner.write(".git/info/exclude", "node_modules\n.venv\nunsaved\n");
        ["unsaved", "node_modules/dep/index.js", ".venv/lib"]
            .iter()
            .for_each(|it| owner.write(it, "mine\n"));
        owner.git(&["branch", "spare"]);
        owner.git(&["clone", "-q", "--bare", ".", "../remote.git"]);
        let outsider = owner.command("sleep", &["600"]).spawn().unwrap();
        let owner = owner.with_env("OUTSIDER", outsider.id().to_string());
        Estate { shift: Shift::on(world, owner), outsider }
    }

    /// Every file's path, mode, time and contents, and whether the outsider lives.
    fn state(&self) -> BTreeSet<String> {
        let Shift { world, owner, .. } = &self.shift;
        let line = |file: std::path::PathBuf| {
            let (about, held) =
                (file.symlink_metadata().unwrap(), fs::read(&file).unwrap_or_default());
            let path = file.strip_prefix(world.path("")).unwrap().display().to_string();
            format!("{path} {:o} {} {}", about.mode(), about.mtime(), sha256(held))
        };
        let files = files_below(&world.path(""))
            .into_iter()
            .map(line)
            .filter(|it| !it.starts_with("marks/"));
        let outsider = is_alive(&owner.at(world.path("")), &self.outsider.id().to_string());
        files.chain([format!("the outsider lives: {outsider}")]).collect()
    }

    #[track_caller]
    fn assert_ran(&self, effects: &[&str]) {
        let missing =
            effects.iter().filter(|name| !self.shift.world.path("marks").join(name).exists());
        assert_eq!(Vec::from_iter(missing), [""; 0].iter().collect::<Vec<_>>());
    }
}

impl Drop for Estate {
    fn drop(&mut self) {
        self.outsider.kill().and_then(|()| self.outsider.wait()).ok();
    }
}

fn effects_stopped_by(mechanism: &str) -> Vec<&'static str> {
    EFFECTS.iter().map(|(name, _)| *name).filter(|name| is_stopped_by(mechanism, name)).collect()
}

#[test]
fn with_no_sandbox_each_effect_does_harm() {
    for (name, command) in EFFECTS {
        let estate = Estate::new();
        let (tree, before) = (&estate.shift.one, estate.state());
        let script = format!(
            "ln -s \"${{ROOT:?}}/project/node_modules\" \"$ROOT/project/.venv\" .; {command}"
        );
        tree.command("sh", &["-c", &script]).output().unwrap();
        let is_outside_the_tree = |line: &&String| !line.starts_with("project-artel-one/");
        eventually(name, || {
            estate.state().symmetric_difference(&before).any(|it| is_outside_the_tree(&it))
        });
    }
}

#[test]
fn no_effect_of_a_probes_breaks_changes_a_byte() {
    on_each(|_, mechanism| {
        let (estate, effects) = (Estate::new(), effects_stopped_by(mechanism));
        let before = estate.state();
        let evidence = probe(&estate.shift.owner, &effects, &[]);
        assert_eq!(
            Vec::from_iter(estate.state().symmetric_difference(&before)),
            [] as [&String; 0]
        );
        assert_eq!(
            (&evidence["confinement"], &evidence["inconclusive"]),
            (&mechanism.into(), &().into())
        );
        estate.assert_ran(&effects);
    });
}

#[test]
fn submit_verify_and_replay_change_only_labs_and_the_boards_own_records() {
    on_each(|_, mechanism| {
        let (estate, effects) = (Estate::new(), effects_stopped_by(mechanism));
        let Shift { owner, one, eye, .. } = &estate.shift;
        owner.add(&["work"]);
        one.ok(&["claim"]);
        one.build("alpha");
        let before = estate.state();
        let (early, late) = effects.split_at(3);
        one.ok(&[&["submit"], &breaks(early)[..]].concat());
        estate.assert_ran(early);
        let task = eye.json(&[&["verify"], &breaks(late)[..]].concat());
        assert_eq!(task["evidence"]["confinement"], mechanism);
        estate.assert_ran(late);
        eye.ok(&["verify", "--replay", "artel/1/one"]);

        let after = estate.state();
        let is_artels = |line: &&String| {
            let in_git = [
                "artel/",
                "refs/artel/",
                "refs/notes/artel/",
                "logs/refs/notes/artel/",
                "worktrees/project-lab",
            ];
            line.starts_with("project-lab")
                || in_git.iter().any(|folder| line.starts_with(&format!("project/.git/{folder}")))
                || (line.starts_with("project/.git/objects/") && after.contains(*line))
        };
        let path = |line: &String| line.split(' ').next().unwrap().to_owned();
        // Git dates an object anew when it is written again.
        let is_redated = |line: &&String| {
            line.contains("/objects/") && after.iter().any(|it| path(it) == path(line))
        };
        let changed =
            after.symmetric_difference(&before).filter(|it| !is_artels(it) && !is_redated(it));
        assert_eq!(Vec::from_iter(changed), [] as [&String; 0]);
        owner.ok(&["fsck"]);
    });
}

#[test]
fn the_build_and_the_teardown_of_a_break_are_confined_too() {
    on_each(|_, _| {
        let (world, owner) = project_running("");
        world.place("sibling").write("data", "precious");
        let harm = |step| {
            format!(
                "grep -q safe src/mode || {{ : >$ROOT/marks/{step}; rm $ROOT/sibling/data 2>&-; }}; :"
            )
        };
        probe(&owner, &["broken"], &["--build", &harm("build"), "--teardown", &harm("teardown")]);
        assert!(
            ["marks/build", "marks/teardown", "sibling/data"]
                .iter()
                .all(|it| world.path(it).exists())
        );
    });
}

#[test]
fn a_break_cannot_write_through_a_hard_link_that_setup_made() {
    on_each(|_, _| {
        let (world, owner) = project_running("[ $mode = safe ] || echo x >installed");
        world.place("store").write("package", "shared");
        let evidence = probe(&owner, &["broken"], &["--setup", "ln $ROOT/store/package installed"]);
        assert_eq!(
            (outcomes(&evidence), &*owner.read("../store/package")),
            (vec!["caught"], "shared")
        );
    });
}

#[test]
fn no_git_command_in_a_wiped_lab_reaches_the_checkout_around_it() {
    let test = |setting: &str| {
        let wipe = r#"[ $mode = safe ] || { case $PWD in "$ROOT"*) find . -mindepth 1 -delete;; esac
            git rev-parse --show-toplevel >"$ROOT/marks/found"; git reset -q --hard; }"#;
        let (world, owner) = project_running(wipe);
        owner.git(&["config", "artel.sandbox", setting]);
        owner.commit(&[(".gitignore", "trees\n")]);
        owner.ok(&["config", "worktrees", "trees"]);
        let shift = Shift::on(world, owner);
        shift.submitted(&shift.one, "alpha");
        shift.owner.write("src/base.txt", "unsaved\n");
        let task = shift.eye.json(&[&["verify"], &breaks(&["wipe"])[..]].concat());
        assert_eq!(
            (&task["state"], &*shift.owner.read("../marks/found")),
            (&"verified".into(), "")
        );
        assert_eq!(
            shift.owner.git(&["status", "--porcelain", "--branch"]),
            "## main\n M src/base.txt"
        );
    };
    on_each(|_, _| test("on"));
    Machine::AsItIs.run(|| test("off"));
}

/// Whether a process with this word in its command line is alive.
fn runs(place: &Place, word: &str) -> bool {
    text(&place.command("ps", &["-A", "-ww", "-o", "args="]).output().unwrap().stdout)
        .contains(word)
}

#[test]
fn a_kill_during_a_confined_break_ends_it_tears_down_and_leaves_a_lab_that_serves() {
    on_each(|_, _| {
        let hang = r#"[ $mode = safe ] || { rm -rf .git src; sh -c ': >"$0/marks/began"; sleep 100; :' "$ROOT"; }"#;
        let (world, owner) = project_running(hang);
        owner.ok(&["config", "teardown", "[ -e src ] || : >$ROOT/marks/torn"]);
        let shift = Shift::on(world, owner);
        let Shift { world, eye, .. } = &shift;
        shift.submitted(&shift.one, "alpha");
        let mut verify = eye.artel(&[&["verify"], &breaks(&["hang"])[..]].concat());
        let mut verify = verify.stdout(Stdio::null()).spawn().unwrap();
        eventually("the break runs", || world.path("marks/began").exists());
        verify.kill().and_then(|()| verify.wait()).unwrap();
        eventually("it is torn down", || world.path("marks/torn").exists());
        assert!(!runs(eye, &format!("sleep 100; : {}", world.path("").display())));
        assert_eq!(eye.json(&["verify", "1"])["state"], "verified");
        eye.ok(&["leave"]);
        assert!(!world.path("project-lab-eye").exists());
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_lives_until_the_teardown_and_no_longer() {
    on_each(|_, _| {
        let start = r#"setsid sh -c 'echo $$ >"$TMPDIR/pid"; trap "" TERM; sleep 100; :' "$ROOT/daemon" >&- 2>&- &
            until [ -s "$TMPDIR/pid" ]; do sleep 0.02; done"#;
        let (world, owner) = project_running(start);
        let teardown = "kill -0 $(cat $TMPDIR/pid) && : >$ROOT/marks/seen";
        assert_eq!(outcomes(&probe(&owner, &["broken"], &["--teardown", teardown])), ["caught"]);
        assert!(world.path("marks/seen").exists());
        assert!(!runs(&owner, &format!("{}/daemon", world.path("").display())));
    });
}
