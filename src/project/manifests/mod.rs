//! Reads a project's manifests, such as `Cargo.toml` and `package.json`, to propose the commands
//! that `init` puts into the settings.

mod compiled;
mod folder;
mod javascript;
mod python;
mod scripting;
#[cfg(test)]
mod tests;

pub use folder::{Attempt, Proposal};

use crate::board::pattern::pattern;
use folder::{Folder, quoted};
use std::collections::BTreeSet;

/// How far below the root a package of a monorepo is looked for.
const DEEPEST_PACKAGE: usize = 3;

/// Finds one language's commands in one folder.
type Reader = fn(&Folder) -> Option<Proposal>;

/// Whether a package's check also runs the tests of the packages in folders below it.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Below,
    Own,
}

const LANGUAGES: [(Reader, Reach); 8] = [
    (compiled::cargo, Reach::Below),
    (javascript::node, Reach::Below),
    (python::python, Reach::Below),
    (compiled::go, Reach::Own),
    (compiled::jvm, Reach::Below),
    (compiled::dotnet, Reach::Below),
    (scripting::ruby, Reach::Below),
    (scripting::php, Reach::Below),
];
/// These often wrap another language's tests, so they count only where no other check is found.
const LAST_RESORTS: [Reader; 5] =
    [compiled::cmake, compiled::meson, compiled::make, compiled::autotools, scripting::bats];

/// Proposes commands for the project whose tracked `files` can be `read`, by path from its root.
///
/// A project in several languages gets all their checks. So does each package of a monorepo that no
/// workspace above it takes care of.
pub fn propose(
    read: &dyn Fn(&str) -> Option<String>,
    files: &[String],
    attempt: Attempt,
) -> Proposal {
    // Each with its folder, and with its language unless it is a last resort.
    let mut found: Vec<(&str, Option<usize>, Proposal)> = Vec::new();
    let prefixes = package_folders(files);
    for &prefix in &prefixes {
        let files = files.iter().filter_map(|file| file.strip_prefix(prefix)).collect();
        let folder = Folder { read, prefix, files, attempt };
        let has_check_above =
            |found: &[(&str, Option<usize>, Proposal)], is_it: &dyn Fn(Option<usize>) -> bool| {
                found
                    .iter()
                    .any(|(at, by, it)| prefix.starts_with(at) && is_it(*by) && it.check.is_some())
            };
        for (nth, (reader, reach)) in LANGUAGES.into_iter().enumerate() {
            let covers =
                |by: Option<usize>| by.is_none() || (by == Some(nth) && reach == Reach::Below);
            let is_wanted = |it: &Proposal| prefix.is_empty() || it.check.is_some();
            if !has_check_above(&found, &covers) {
                found.extend(reader(&folder).filter(is_wanted).map(|it| (prefix, Some(nth), it)));
            }
        }
        if !has_check_above(&found, &|_| true) {
            let last = LAST_RESORTS.iter().find_map(|reader| reader(&folder));
            found.extend(last.map(|it| (prefix, None, it)));
        }
    }
    if found.iter().all(|(.., it)| it.check.is_none()) {
        let root =
            Folder { read, prefix: "", files: files.iter().map(String::as_str).collect(), attempt };
        found.extend(python::without_manifest(&root).map(|it| ("", None, it)));
    }
    let all = |command: fn(&Proposal) -> &Option<String>| {
        let placed = found.iter().filter_map(|(prefix, _, it)| {
            let command = command(it).as_ref()?;
            Some(match prefix.strip_suffix('/') {
                Some(folder) => format!("(cd {} && {command})", quoted(&format!("./{folder}"))),
                None => command.clone(),
            })
        });
        Some(Vec::from_iter(placed).join(" && ")).filter(|all| !all.is_empty())
    };
    let checked = Vec::from_iter(found.iter().filter(|(.., it)| it.check.is_some()));
    let containers = pattern!(
        r"(?i)(^|/)((docker-)?compose(\.[\w.-]+)?\.ya?ml|([\w-]+\.)?(docker|container)file(\.[\w-]+)?)$"
    );
    Proposal {
        check: all(|it| &it.check),
        // One package's related tests say nothing of a change in another.
        quick_check: all(|it| &it.quick_check).filter(|_| matches!(checked[..], [("", ..)])),
        build: all(|it| &it.build),
        setup: all(|it| &it.setup),
        has_containers: files.iter().any(|file| containers.is_match(file)),
    }
}

/// Whether a file is one that commands can be proposed from.
pub fn is_manifest(path: &str) -> bool {
    pattern!(
        r"(?x) (^|/) ( Cargo\.toml | package\.json | pyproject\.toml | setup\.(py|cfg) | go\.mod | pom\.xml
        | build\.gradle(\.kts)? | (GNUm|m|M)akefile | Gemfile | composer\.json | CMakeLists\.txt | meson\.build
        | [^/]+\.slnx? )$"
    )
    .is_match(path)
}

/// The root, and each folder with a manifest that is part of the product, after those above it.
fn package_folders(files: &[String]) -> BTreeSet<&str> {
    let aside = pattern!(
        r"(?ix) (^|/) ( \..* | _.* | (.*[-_])?(docs?|examples?|samples?|demos?|tests?|e2e|bench(es|marks?)?)
        | website | site | testdata | fixtures? | spec | fuzz | templates? | tools | scripts | hack | contrib
        | bindings | wrappers | vendor | third[-_]?party | external | deps | node_modules ) /"
    );
    let manifests =
        files.iter().filter(|file| is_manifest(file) || file.ends_with("/requirements.txt"));
    let folders = manifests.filter_map(|file| Some(&file[..=file.rfind('/')?]));
    let is_package = |it: &&str| it.matches('/').count() <= DEEPEST_PACKAGE && !aside.is_match(it);
    folders.filter(is_package).chain([""]).collect()
}
