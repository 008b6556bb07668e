//! `watch`, with no terminal and in a real one.

use crate::world::{Place, Shift, World, eventually, text};
use std::time::Duration;

#[test]
fn without_a_terminal_watch_names_the_commands_that_print() {
    let (_world, owner) = World::board();
    crate::assert_has!(owner.exits(2, &["watch"]), "needs a terminal", "git artel status");
}

/// A tmux server of the test's own, with a shell in its one pane.
struct Tmux(Place);

impl Tmux {
    fn run(&self, args: &[&str]) -> String {
        let args = [&["-u", "-f", "/dev/null", "-S", "../tmux"], args].concat();
        text(&self.0.command("tmux", &args).output().unwrap().stdout)
    }

    fn awaits(&self, part: &str) {
        eventually(part, || self.run(&["capture-pane", "-p"]).contains(part));
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        self.run(&["kill-server"]);
    }
}

#[test]
#[ignore = "needs tmux"]
fn watch_follows_the_board_writes_nothing_and_gives_the_terminal_back() {
    let shift = Shift::start();
    let tmux = Tmux(shift.owner.with_env("LANG", "C.UTF-8"));
    tmux.run(&["new-session", "-d", "-x", "80", "-y", "24", "sh"]);
    let beats = || shift.owner.git(&["for-each-ref", "refs/artel/*/one"]);
    let before = beats();
    shift.world.set_clock(Duration::from_mins(25));
    let script = "was=$(stty -g); git artel watch --as one; test $was = $(stty -g) && echo back $?";
    tmux.run(&["send-keys", script, "Enter"]);
    tmux.awaits("!2");
    shift.lead.add(&["転送の上限", "--scope", "src/limit.rs"]);
    tmux.awaits("1 open      転送の上限");
    tmux.run(&["send-keys", "Enter"]);
    tmux.awaits("scope: src/limit.rs");
    tmux.run(&["send-keys", "C-c"]);
    tmux.awaits("back 0");
    assert_eq!(tmux.run(&["display", "-p", "#{alternate_on} #{cursor_flag}"]), "0 1\n");
    assert_eq!(beats(), before);
}
