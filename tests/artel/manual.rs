//! The generated man pages.

use git_artel::cli;
use std::{collections::BTreeMap, fs, path::Path};

#[test]
fn the_man_pages_are_those_of_this_program() {
    let read = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())
    };
    let kept: BTreeMap<_, _> = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("man"))
        .unwrap()
        .flatten()
        .map(read)
        .collect();
    let generated: BTreeMap<_, _> =
        cli::manual::pages(&cli::definition()).unwrap().into_iter().collect();
    assert!(kept == generated, "man/ is stale; run: rm -r man && cargo run -- man man");
}
