//! The layers and the module map in `docs/architecture.md`, against the source.

mod imports;

use imports::Imports;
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

#[test]
fn the_map_names_every_module_folder_and_no_other() {
    let named = Regex::new("`(src/[a-z_/]+)/`").unwrap();
    let mapped: BTreeSet<PathBuf> = named.captures_iter(MAP).map(|row| row[1].into()).collect();
    let folders: BTreeSet<PathBuf> = sources("src".as_ref())
        .iter()
        .map(|(path, _)| path.parent().unwrap().to_owned())
        .filter(|folder| folder != Path::new("src") && folder.iter().all(|name| name != "tests"))
        .collect();
    assert_eq!(mapped, folders, "docs/architecture.md (left) and src/ (right) differ");
}

#[test]
fn no_import_points_up_the_layers() {
    let row = Regex::new(r"(?m)^\| (\d+) \| `src/([a-z_]+)/`").unwrap();
    let layers: BTreeMap<String, u32> =
        row.captures_iter(MAP).map(|row| (row[2].into(), row[1].parse().unwrap())).collect();
    let layer = |file: &Path| {
        let folder = file.parent().unwrap().iter().nth(1)?.to_str().unwrap();
        Some(
            *layers
                .get(folder)
                .unwrap_or_else(|| panic!("docs/architecture.md gives {folder} no layer")),
        )
    };
    let mut downward = 0;
    for (from, to) in Imports::of(&sources("src".as_ref())).0 {
        let (Some(own), Some(theirs)) = (layer(&from), layer(&to)) else { continue };
        assert!(theirs >= own, "{} imports {}, which is above it", from.display(), to.display());
        downward += usize::from(theirs > own);
    }
    assert!(downward > 0, "no import was understood");
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = Imports::of(&sources("src".as_ref())).circles();
    assert!(circles.is_empty(), "{circles:#?}");
}
