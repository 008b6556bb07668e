//! Builds folders of links that mirror a real folder, such as the user's home. Sandboxes without
//! overlays use them. Everything can be read through a mirror, and a break (a deliberate fault)
//! that empties one removes only the links.

use crate::process::file::remove;
use anyhow::{Context, Result};
use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

/// Folders of a home in which programs make folders of their own.
const SHARED_BY_PROGRAMS: &[&str] = &[
    ".cache",
    ".config",
    ".local",
    ".local/share",
    ".local/state",
    "Library",
    "Library/Application Support",
    "Library/Caches",
    "Library/Logs",
];

/// What toolchains keep in a home, and cannot do without.
const TOOLCHAINS: &str = ".asdf .bun .bundle .cargo .conda .deno .dotnet .gem .gradle .m2 .npmrc .nuget \
    .nvm .pyenv .rbenv .rustup .rvm .sdkman .tool-versions .virtualenvs .volta .yarn .yarnrc .yarnrc.yml \
    go .cache/huggingface .cache/ms-playwright .cache/node .cache/puppeteer .cache/pypoetry .config/git \
    .config/go .config/mise .config/pip .config/uv .local/bin .local/lib .local/share/gem \
    .local/share/mise .local/share/pnpm .local/share/uv .local/share/virtualenvs .local/state/mise \
    Library/Caches/ms-playwright Library/Caches/pypoetry Library/Python Library/pnpm";

/// Which entries of the real home a private home links to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinkedEntries {
    Everything,
    /// Only toolchains, as on a fresh machine. A program can then create and write its own folder
    /// even if the real home has one of that name, where a link would lead to a read-only place.
    Toolchains,
}

/// Makes `private` a home of links into `real`. `needed` are further paths that must be reached.
pub(super) fn private_home(
    real: &Path,
    private: &Path,
    linked: LinkedEntries,
    needed: &[PathBuf],
) -> Result<()> {
    let is_linked = |path: &Path| {
        linked == LinkedEntries::Everything
            || TOOLCHAINS.split(' ').any(|it| path == Path::new(it))
            || needed.iter().any(|it| it.starts_with(real.join(path)))
    };
    let folders = SHARED_BY_PROGRAMS.iter().map(Path::new).filter(|it| real.join(it).is_dir());
    let folders: Vec<&Path> = folders.collect();
    for folder in [Path::new("")].iter().chain(&folders) {
        mirror(&real.join(folder), &private.join(folder), |name| match folder.join(name) {
            path if folders.contains(&&*path) => Entry::Own,
            path if path != Path::new(".gitconfig") && is_linked(&path) => Entry::Linked,
            _ => Entry::Absent,
        })?;
    }
    // This one is copied, because git would follow a link and try to lock the real file.
    fs::copy(real.join(".gitconfig"), private.join(".gitconfig")).ok();
    Ok(())
}

/// What a mirror has under a name.
#[derive(PartialEq)]
pub(super) enum Entry {
    /// A link, if the real folder has that name.
    Linked,
    /// Something that the caller looks after.
    Own,
    Absent,
}

/// Makes `private` a folder of links to the entries of `real`, whatever a run has left there.
pub(super) fn mirror(real: &Path, private: &Path, entry: impl Fn(&OsStr) -> Entry) -> Result<()> {
    ensure_folder(private)?;
    let names = |folder: &Path| -> BTreeSet<OsString> {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.file_name()).collect()
    };
    let mut missing = names(real);
    missing.retain(|name| entry(name) == Entry::Linked);
    for name in names(private).into_iter().filter(|name| entry(name) != Entry::Own) {
        let is_right = fs::read_link(private.join(&name)).is_ok_and(|it| it == real.join(&name));
        if !(is_right && missing.remove(&name)) {
            remove(&private.join(name))?;
        }
    }
    let link = |name: OsString| symlink(real.join(&name), private.join(name));
    missing
        .into_iter()
        .try_for_each(link)
        .with_context(|| format!("cannot write {}", private.display()))
}

/// Makes `path` a real folder that we can read and write. Returns whether anything had to be
/// changed.
pub(super) fn ensure_folder(path: &Path) -> Result<bool> {
    // With a final slash, the path of a link would name its target.
    let path = path.components().as_path();
    let made = match path.symlink_metadata() {
        Ok(it) if it.is_dir() && it.permissions().mode() & 0o700 == 0o700 => return Ok(false),
        Ok(it) if it.is_dir() => fs::set_permissions(path, Permissions::from_mode(0o755)),
        _ => remove(path).map(|()| fs::create_dir_all(path))?,
    };
    made.map(|()| true).with_context(|| format!("cannot make {}", path.display()))
}
