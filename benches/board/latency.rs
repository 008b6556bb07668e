//! How long one command takes: on a small board, as the board grows, and beside the peer.

use crate::{
    scratch::{BODY, Scratch, binary, plan},
    timing::{Contender, alternate, print},
};
use serde_json::json;
use std::time::Instant;

fn empty_commit(plain: &Scratch) -> Contender<'_> {
    (
        "git commit --allow-empty".into(),
        Box::new(|_| plain.command("git", &["commit", "-q", "--allow-empty", "-m", "empty"])),
    )
}

/// The everyday verbs on a board, by a coordinator and an executor.
fn verbs(label: &str, board: &Scratch) -> Vec<Contender<'static>> {
    let (lead, one, idle) = (
        board.join("lead", "coordinator"),
        board.join("one", "executor"),
        board.join("idle", "executor"),
    );
    let read = |args: &'static [&str]| -> Contender {
        let idle = idle.clone();
        (format!("{label} {}", args.join(" ")), Box::new(move |_| idle.command(binary(), args)))
    };
    let claim = move |round: usize| {
        if round > 0 {
            one.artel(&["release"]);
        }
        // A task that was never claimed, and waits for none.
        one.command(binary(), &["claim", &(round * 3 + 1).to_string()])
    };
    vec![
        read(&["status"]),
        read(&["next"]),
        read(&["show", "50", "--json"]),
        read(&["ready", "--all", "--json"]),
        (
            format!("{label} add"),
            Box::new(move |round| lead.command(binary(), &["add", &format!("New task {round}")])),
        ),
        (format!("{label} claim"), Box::new(claim)),
    ]
}

pub fn small() {
    let (plain, board) = (Scratch::repository(), Scratch::board(100));
    print(&alternate(
        31,
        &[empty_commit(&plain)].into_iter().chain(verbs("100:", &board)).collect::<Vec<_>>(),
    ));
}

pub fn scale() {
    let (plain, aged) = (Scratch::repository(), Scratch::board(1000));
    age(&aged, 100_000);
    let boards = [
        ("1,000:", Scratch::board(1000)),
        ("10,000:", Scratch::board(10_000)),
        ("100,000:", Scratch::board(100_000)),
        ("1,000 aged:", aged),
    ];
    let mut contenders: Vec<_> = [empty_commit(&plain)]
        .into_iter()
        .chain(boards.iter().flat_map(|(label, board)| verbs(label, board)))
        .collect();
    // Listing 100,000 tasks between the others would only flush the processor's caches for them.
    contenders.retain(|(name, _)| !name.starts_with("100,000: ready"));
    print(&alternate(31, &contenders));
}

/// Adds commits to the board's history, each of which rewrites one card's body.
fn age(board: &Scratch, commits: usize) {
    let (path, mut stream) = ("tasks/00/09/997.yaml", String::new());
    let card = board.run("git", &["show", &format!("refs/artel/board:{path}")]);
    for nth in 0..commits {
        let (card, from) = (
            card.replace(BODY, &format!("Edit {nth}")),
            if nth == 0 { "from refs/artel/board^0\n" } else { "" },
        );
        stream += &format!(
            "commit refs/artel/board\ncommitter owner <owner@artel.invalid> 0 +0000\ndata 9\nedit 997\n{from}M 644 inline {path}\ndata {}\n{card}\n",
            card.len()
        );
    }
    board.feed("git", &["fast-import", "--quiet"], &stream);
}

/// Both boards are shared through a bare remote on the same disk, so every write includes a push.
pub fn peer() {
    const TASKS: u32 = 10_000;
    let theirs = Scratch::repository().with_remote();
    if theirs.command("bl", &["--version"]).output().is_err() {
        return println!("skipped: install the peer with `cargo install balls --version 0.5.13`");
    }
    let task = |id: u32| {
        let blockers = Vec::from_iter(
            id.is_multiple_of(3)
                .then(|| json!({"id": format!("bl-{:04x}", id - 1), "on": "claim"})),
        );
        json!({"id": format!("bl-{id:04x}"), "title": format!("Task number {id}"), "created": 1, "updated": 1, "tags": [], "body": BODY, "blockers": blockers})
    };
    theirs.run("bl", &["prime", "--as", "c"]);
    let ours = Scratch::repository().with_remote();
    ours.artel(&["init", "--check", "true"]);
    ours.artel(&["sync"]);
    let import = |board: &Scratch, program, args: &[&str], input: String| {
        let began = Instant::now();
        board.feed(program, args, &input);
        began.elapsed().as_secs_f64()
    };
    let list = (1..=TASKS).map(task).collect::<serde_json::Value>().to_string();
    let their_seconds = import(&theirs, "bl", &["import", "--as", "c"], list);
    let our_seconds = import(&ours, "git-artel", &["import", "-"], plan(TASKS));
    println!(
        "import, once: bl {their_seconds:.2} s, artel {our_seconds:.2} s: {:.1} times faster",
        their_seconds / our_seconds
    );
    let pushing = Scratch::repository().with_remote();
    let mut contenders: Vec<Contender> = vec![
        (
            "git commit, git push".into(),
            Box::new(|_| {
                pushing
                    .command("sh", &["-c", "git commit -q --allow-empty -m empty && git push -q"])
            }),
        ),
        (
            "bl show --json".into(),
            Box::new(|_| theirs.command("bl", &["show", "bl-0032", "--json"])),
        ),
        (
            "bl list -s ready --json".into(),
            Box::new(|_| theirs.command("bl", &["list", "-s", "ready", "--json"])),
        ),
        (
            "bl create".into(),
            Box::new(|round| {
                theirs.command("bl", &["create", &format!("New task {round}"), "--as", "c"])
            }),
        ),
        (
            "bl claim".into(),
            Box::new(|round| {
                theirs.command("bl", &["claim", &format!("bl-{:04x}", round * 3 + 1), "--as", "w"])
            }),
        ),
    ];
    contenders.extend(verbs("artel", &ours).into_iter().skip(2));
    let timed = alternate(15, &contenders);
    print(&timed);
    timed[1..5].iter().zip(&timed[5..]).for_each(|(theirs, ours)| {
        println!("{}: {:.1} times faster", ours.name, theirs.millis / ours.millis)
    });
}
