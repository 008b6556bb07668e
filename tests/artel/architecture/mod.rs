//! The layers and the module map in `docs/architecture.md`, against the source.

use regex::Regex;
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

const MAP: &str = include_str!("../../../docs/architecture.md");

/// Every source file, by its path from the crate's root.
pub fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = fs::read_dir(root.join(folder)).unwrap().map(|entry| entry.unwrap());
    entries
        .flat_map(|entry| match folder.join(entry.file_name()) {
            path if entry.path().is_dir() => sources(&path),
            path if path.extension().is_some_and(|ending| ending == "rs") => {
                vec![(path, fs::read_to_string(entry.path()).unwrap())]
            }
            _ => Vec::new(),
        })
        .collect()
}

/// The modules that follow `crate::`, alone or in a group, outside comments.
fn imports(source: &str) -> BTreeSet<String> {
    let code: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let mut names = BTreeSet::new();
    for path in code.split("crate::").skip(1) {
        let name = |at: usize| {
            path[at..].trim_start().chars().take_while(|c| c.is_alphanumeric()).collect::<String>()
        };
        names.insert(name(0));
        let mut depth = 0;
        for (at, c) in path.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (..=0, _) => break,
                (1, '{' | ',') => _ = names.insert(name(at + 1)),
                _ => {}
            }
        }
    }
    names
}

#[test]
fn the_map_names_every_module_folder_and_no_other() {
    let named = Regex::new("`(src/[a-z_/]+)/`").unwrap();
    let mapped: BTreeSet<PathBuf> = named.captures_iter(MAP).map(|row| row[1].into()).collect();
    let folders: BTreeSet<PathBuf> = sources("src".as_ref())
        .iter()
        .map(|(path, _)| path.parent().unwrap().to_owned())
        .filter(|folder| folder != Path::new("src") && !folder.ends_with("tests"))
        .collect();
    assert_eq!(mapped, folders, "docs/architecture.md (left) and src/ (right) differ");
}

#[test]
fn no_import_points_up_the_layers() {
    let row = Regex::new(r"(?m)^\| (\d+) \| `src/([a-z_]+)/`").unwrap();
    let layers: BTreeMap<String, u32> =
        row.captures_iter(MAP).map(|row| (row[2].into(), row[1].parse().unwrap())).collect();
    let mut downward = 0;
    for (path, source) in sources("src".as_ref()) {
        let Some(folder) = path.parent().unwrap().iter().nth(1) else { continue };
        let own = layers.get(folder.to_str().unwrap());
        let own = own.unwrap_or_else(|| panic!("docs/architecture.md gives {folder:?} no layer"));
        for name in imports(&source) {
            let Some(theirs) = layers.get(&name) else { continue };
            assert!(theirs >= own, "{} imports {name}, which is above it", path.display());
            downward += usize::from(theirs > own);
        }
    }
    assert!(downward > 0, "no import was understood");
}
