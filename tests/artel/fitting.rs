//! How the program sits in git and in a shell: help, completions, pipes, and leaving no trace.

use crate::{
    assert_has,
    world::{BINARY, Shift, World, printed, text},
};
use std::{fs, process::Stdio};

#[test]
#[ignore = "needs man"]
fn git_finds_the_help_once_the_pages_are_installed() {
    let world = World::empty();
    let prefix = world.place("prefix");
    fs::copy(BINARY, world.place("prefix/bin").dir.join("git-artel")).unwrap();
    let user = prefix.with_programs(&prefix.at("bin"));
    assert!(!user.try_git(&["artel", "--help"]).status.success());
    user.git(&["artel", "man", "--install"]);
    assert_has!(user.git(&["artel", "--help"]), "crew of coding agents");
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_verbs_and_options_after_git_artel() {
    let world = World::empty();
    let user = world.place("user");
    user.write("completions", user.ok(&["completions", "bash"]));
    let complete = |words: &str| {
        let script = format!(
            "source ./completions; words=({words}); cword=$((${{#words[@]}} - 1)); cur=${{words[cword]}}; prev=${{words[cword - 1]}}; __git_cmd_idx=1; _git_artel; echo ${{COMPREPLY[@]}}"
        );
        text(&user.command("bash", &["-c", &script]).output().unwrap().stdout)
    };
    assert_eq!(
        [complete("git artel subm"), complete("git artel add --sc")],
        ["submit\n", "--scope\n"]
    );
}

#[test]
fn a_closed_pipe_is_no_error_and_text_has_no_colour() {
    let (_world, owner) = World::board();
    owner.add(&["alpha"]);
    for args in [&["list"][..], &["export"], &["log", "--json"], &["completions", "zsh"], &["-h"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = owner.artel(args).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), printed(&output)), (Some(0), String::new()), "{args:?}");
    }
    assert!(
        !owner
            .with_env("NO_COLOR", "1")
            .with_env("CLICOLOR_FORCE", "1")
            .ok(&["-h"])
            .contains('\x1b')
    );
}

#[test]
fn uninstall_leaves_the_users_own_things_and_the_board_unless_told() {
    let (world, owner) = World::project();
    owner.git(&["config", "notes.displayRef", "refs/notes/mine"]);
    owner.git(&["worktree", "add", "-q", "../mine"]);
    let config = owner.own_config();
    owner.ok(&["init", "--check", "sh check.sh"]);
    owner.ok(&["setup", "claude"]);
    owner.git(&["config", "artel.notify", "true"]);
    let shift = Shift::on(world, owner);
    let Shift { owner, lead, one, two, world, .. } = &shift;
    shift.verified(one, "alpha");
    two.write("unsaved", "mine");
    lead.commit(&[("detached", "")]);
    one.refuses(5, &["uninstall"], "only the owner");

    assert_has!(
        owner.ok(&["uninstall"]),
        "artel.notify=true",
        "project-artel-two",
        "project-artel-lead"
    );
    let mut left: Vec<_> =
        fs::read_dir(world.path("")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, ["home", "mine", "project", "project-artel-lead", "project-artel-two"]);
    assert_eq!(
        (owner.read(".git/config"), owner.git(&["status", "--porcelain", "--ignored"])),
        (config, String::new())
    );
    assert!(!owner.dir.join(".git/hooks/reference-transaction").exists());
    assert_eq!(owner.state("1"), "verified");

    assert_has!(owner.ok(&["uninstall", "--board"]), "git update-ref refs/artel/board");
    assert_eq!(
        owner.git(&["for-each-ref", "--format=%(refname)"]),
        "refs/heads/artel/1/one\nrefs/heads/main\nrefs/heads/mine"
    );
    assert!(!owner.dir.join(".git/artel").exists());
}
