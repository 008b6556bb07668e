//! One board in several clones, through a bare repository whose connection the tests can cut.

mod binding;
mod discussing;
mod finding;
mod outage;
mod privacy;
mod racing;
mod recovery;
mod rewriting;
mod servers;
mod shift;
mod turns;

use crate::world::{Place, World};
use std::fs;

/// Stands between a clone and the hub. It counts connections, and fails as the files `down`,
/// `hang`, `deaf`, `early` and `cut` beside it say.
const WIRE: &str = r#"#!/bin/sh
here=$(dirname "$0")
echo "$1" >>"$here/calls"
[ -e "$here/down" ] && exit 1
[ -e "$here/hang" ] && exec sleep 600
[ "$1" = receive-pack ] && [ -e "$here/deaf" ] && exit 1
rm "$here/early" 2>/dev/null && exec git -c uploadpack.hideRefs=refs/artel/work "$@"
if [ "$1" = receive-pack ] && [ -e "$here/cut" ]; then
    mv "$here/cut" "$here/down"
    dd bs=1 count=400 2>/dev/null | git "$@"
    exit 1
fi
exec git "$@"
"#;

/// Ends the hub's side once it has moved the refs and before it replies, then runs `lose`.
const LOSE_REPLY: &str = r#"#!/bin/sh
[ "$1" = committed ] && [ -e ../wire/lose ] || exit 0
sh ../wire/lose
rm ../wire/lose
kill -9 "$PPID"
"#;

/// The owner's clone, with a board and a pushed `main`, and the hub that it calls `origin`.
pub struct Net {
    pub world: World,
    pub owner: Place,
    pub hub: Place,
    wire: Place,
}

impl Net {
    pub fn unshared() -> Net {
        let (world, owner) = World::board();
        let (hub, wire) = (world.place("hub.git"), world.place("wire"));
        hub.git(&["init", "-q", "--bare"]);
        wire.script("git", WIRE);
        hub.script("hooks/reference-transaction", LOSE_REPLY);
        owner.git(&["remote", "add", "origin", hub.dir.to_str().unwrap()]);
        owner.git(&["push", "-q", "origin", "main"]);
        let net = Net { world, owner, hub, wire };
        net.plug(&net.owner);
        net
    }

    pub fn shared() -> Net {
        let net = Net::unshared();
        assert_eq!(net.owner.json(&["sync"])["outcome"], "shared");
        net
    }

    fn plug(&self, clone: &Place) {
        for (key, program) in [("uploadpack", "upload-pack"), ("receivepack", "receive-pack")] {
            let command = format!("'{}' {program}", self.wire.dir.join("git").display());
            clone.git(&["config", &format!("remote.origin.{key}"), &command]);
        }
    }

    /// An ordinary clone, which has none of artel's refs.
    pub fn plain_clone(&self, name: &str) -> Place {
        let clone = self.world.place(name);
        clone.git(&["clone", "-q", "--no-local", self.hub.dir.to_str().unwrap(), "."]);
        self.plug(&clone);
        clone
    }

    pub fn adopter(&self, name: &str) -> Place {
        let clone = self.plain_clone(name);
        assert_eq!(clone.json(&["sync"])["outcome"], "adopted");
        clone
    }

    /// The worktree of a session that has a clone of its own.
    pub fn session(&self, name: &str, role: &str) -> Place {
        self.adopter(name).join(name, role)
    }

    pub fn restore(&self) {
        for fault in ["down", "hang", "deaf"] {
            fs::remove_file(self.wire.dir.join(fault)).ok();
        }
    }

    /// How many fetches and pushes `work` makes.
    pub fn calls(&self, work: impl FnOnce()) -> (usize, usize) {
        self.wire.write("calls", "");
        work();
        let calls = self.wire.read("calls");
        (calls.matches("upload-pack").count(), calls.matches("receive-pack").count())
    }

    pub fn journal(&self) -> String {
        self.hub.git(&["log", "--format=%s", "refs/artel/board"])
    }

    pub fn hub_has(&self, object: &str) -> bool {
        self.hub.try_git(&["cat-file", "-e", object]).status.success()
    }
}

/// Takes a task that is on the board through to the landed tip, and gives its commit.
fn land(id: &str, name: &str, [one, eye, lead]: [&Place; 3]) -> String {
    one.ok(&["claim", id]);
    let commit = one.build(name);
    one.ok(&["submit"]);
    eye.ok(&["verify", id]);
    lead.ok(&["merge", id]);
    commit
}
