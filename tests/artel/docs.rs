//! The manual against the program: its examples run, and its tables are complete.

use crate::world::{Place, World, printed};
use git_artel::board::config::Config;
use regex::Regex;
use std::{fs, path::Path};

fn page(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// A page's fenced blocks, each with its language.
fn blocks(page: &str) -> Vec<(&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect()
}

/// A reader's shell, which keeps its folder from one block to the next.
struct Reader(Place);

impl Reader {
    fn new(world: &World) -> Reader {
        let home = world.place("home");
        home.git(&["config", "--global", "user.name", "Reader"]);
        home.git(&["config", "--global", "user.email", "reader@example.invalid"]);
        Reader(world.place("work"))
    }

    /// Whether the block succeeded, and what it printed.
    fn types(&mut self, block: &str) -> (bool, String) {
        let script = format!("exec 2>&1; trap 'pwd >\"$HOME/folder\"' EXIT\n{block}");
        let output = self.0.command("sh", &["-ec", &script]).output().unwrap();
        let folder = self.0.command("sh", &["-c", "cat \"$HOME/folder\""]).output().unwrap();
        self.0 = self.0.at(printed(&folder).trim_end());
        // Whether a run is long enough to print its progress depends on the machine.
        let progress = Regex::new("(?m)^progress: .*\n").unwrap();
        (output.status.success(), progress.replace_all(&printed(&output), "").into())
    }
}

#[test]
fn the_quick_start_prints_what_it_says() {
    follow(&World::empty(), "docs/start.md");
}

#[test]
fn the_tutorial_prints_what_it_says() {
    let world = World::empty();
    assert_eq!(follow(&world, "docs/tutorial.md").0.state("1"), "merged");
}

/// Types a page's `sh` blocks. Each `text` block is all that the `sh` block before it prints, with
/// `…` for what varies.
fn follow(world: &World, path: &str) -> Reader {
    let tutorial = page(path);
    let (mut reader, blocks) = (Reader::new(world), blocks(&tutorial));
    let mut compared = 0;
    for (nth, (_, block)) in blocks.iter().enumerate().filter(|(_, (kind, _))| *kind == "sh") {
        let (succeeded, output) = reader.types(block);
        let shown = blocks.get(nth + 1).filter(|(kind, _)| *kind == "text").map(|(_, text)| *text);
        let shows_an_error = shown.is_some_and(|text| text.contains("error: "));
        assert_eq!(succeeded, !shows_an_error, "{block}printed:\n{output}");
        if let Some(shown) = shown {
            let pattern = format!("^{}$", regex::escape(shown).replace('…', ".*"));
            assert!(Regex::new(&pattern).unwrap().is_match(&output), "{block}printed:\n{output}");
            compared += 1;
        }
    }
    assert_eq!(compared, tutorial.matches("```text").count());
    reader
}

/// Each `text` block is how the output of the `sh` block before it starts.
#[test]
fn the_worked_discussion_prints_what_it_says() {
    let ((_world, owner), page) = (World::board(), page("docs/discussions.md"));
    let (mut reader, mut output) = (Reader(crate::discussing::desk(&owner, "en")), String::new());
    for (kind, block) in blocks(&page) {
        if kind == "sh" {
            let succeeded;
            (succeeded, output) = reader.types(block);
            assert!(succeeded, "{block}printed:\n{output}");
        } else {
            assert!(output.starts_with(block.trim_end_matches("…\n")), "{output}");
        }
    }
}

#[test]
fn the_readmes_five_lines_land_a_task() {
    let (world, readme) = (World::empty(), page("README.md"));
    let lines = blocks(&readme).into_iter().find(|(_, block)| block.starts_with("git artel init"));
    let (before, after) = lines.unwrap().1.split_once("# then edit and commit there").unwrap();
    let work = "\nprintf 'pub fn hi() -> bool { true }\\n' >src/lib.rs; mkdir tests\n\
        echo '#[test] fn greets() { assert!(app::hi()) }' >tests/hi.rs\n\
        git add -A; git commit -qm Greet\n";
    let project = "cargo new -q --lib app; cd app; echo 'pub fn hi() -> bool { false }' >src/lib.rs\n\
        cargo generate-lockfile -q; git add -A; git commit -qm Start\n";
    let mut reader = Reader::new(&world);
    let (succeeded, output) = reader.types(&[project, before, work, after].concat());
    assert!(succeeded, "{output}");
    assert_eq!(reader.0.read("src/lib.rs"), "pub fn hi() -> bool { true }\n");
    assert_eq!(reader.0.state("1"), "merged");
}

#[test]
fn the_reference_has_every_setting() {
    let reference = page("docs/reference.md");
    for (key, _) in Config::KEYS {
        assert!(reference.contains(&format!("\n| `{key}` |")), "docs/reference.md lacks {key}");
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = page("README.md");
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let is_listed = readme.contains(&format!("](docs/{name})"));
        assert!(is_listed || !name.ends_with(".md"), "README.md lacks docs/{name}");
    }
}
