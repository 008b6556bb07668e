//! Lists the build caches that a sandboxed run may write to. Each holds only what its tool can
//! fetch or build again, and is opened only to a project that uses that tool.

use super::has_any;
use crate::process::shell_run::Environment;
use anyhow::{Context, Result};
use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

struct Cache {
    /// Files by which a project is known to use the tool.
    markers: &'static [&'static str],
    /// The variable that names the tool's folder.
    variable: Option<&'static str>,
    /// Where that folder is by default.
    usual: (Base, &'static str),
    /// The parts of the folder that are cache, since it may also hold settings or programs. A name
    /// that ends in a slash is a folder.
    parts: &'static [&'static str],
    /// Whether the tool fails on a folder that it can only read. Any other is better off with the
    /// user's downloads than with an empty folder.
    must_write: bool,
}

enum Base {
    Home,
    /// The system's folder for caches.
    Caches,
    /// `XDG_CACHE_HOME` on macOS too.
    XdgCaches,
    GoPath,
}

pub(super) const GRADLE: &[&str] =
    &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
const WHOLE: &[&str] = &["./"];
const NATIVE_CODE: &[&str] = &["CMakeLists.txt", "Makefile", "meson.build"];

const CACHES: &[Cache] = &[
    Cache {
        markers: &["Cargo.toml"],
        variable: Some("CARGO_HOME"),
        usual: (Base::Home, ".cargo"),
        parts: &["registry/", "git/", ".package-cache", ".package-cache-mutate"],
        must_write: false,
    },
    Cache {
        markers: &["go.mod"],
        variable: Some("GOCACHE"),
        usual: (Base::Caches, "go-build"),
        parts: WHOLE,
        must_write: true,
    },
    Cache {
        markers: &["go.mod"],
        variable: Some("GOMODCACHE"),
        usual: (Base::GoPath, "pkg/mod"),
        parts: WHOLE,
        must_write: false,
    },
    Cache {
        markers: &["package.json"],
        variable: Some("npm_config_cache"),
        usual: (Base::Home, ".npm"),
        parts: WHOLE,
        must_write: false,
    },
    Cache {
        markers: &["uv.lock", "pyproject.toml"],
        variable: Some("UV_CACHE_DIR"),
        usual: (Base::XdgCaches, "uv"),
        parts: WHOLE,
        must_write: true,
    },
    Cache {
        markers: NATIVE_CODE,
        variable: Some("CCACHE_DIR"),
        usual: (Base::Caches, "ccache"),
        parts: WHOLE,
        must_write: true,
    },
    Cache {
        markers: &["pom.xml"],
        variable: None,
        usual: (Base::Home, ".m2"),
        parts: &["repository/", "wrapper/"],
        must_write: false,
    },
    Cache {
        markers: GRADLE,
        variable: Some("GRADLE_USER_HOME"),
        usual: (Base::Home, ".gradle"),
        parts: &[
            "caches/",
            "wrapper/",
            "daemon/",
            "native/",
            "workers/",
            "notifications/",
            ".tmp/",
        ],
        must_write: true,
    },
];

/// The caches of one project.
#[derive(Default)]
pub struct Caches {
    pub paths: Vec<PathBuf>,
    /// Points each tool at its cache, whatever `HOME` is.
    pub environment: Environment,
}

/// The folder, in a lab's git directory, for the caches that the user does not have.
const SPARE: &str = "artel-caches";

/// The folders that `variable` may name in a run of the lab with this git directory.
pub(super) fn existing(variable: &str, git_dir: &Path) -> Vec<PathBuf> {
    let caches = CACHES.iter().filter(|cache| cache.variable == Some(variable));
    let users = caches.filter_map(Cache::users_folder);
    users.chain([git_dir.join(SPARE).join(variable)]).filter(|it| it.is_dir()).collect()
}

/// Finds the user's caches for a project with these `tracked` files. For one that the user does not
/// have, a folder is made in the lab's git directory.
pub fn of(tracked: &[String], git_dir: &Path) -> Result<Caches> {
    let (mut caches, spare) = (Caches::default(), git_dir.join(SPARE));
    for cache in CACHES.iter().filter(|cache| has_any(tracked, cache.markers)) {
        let users = cache.users_folder().filter(|it| it.is_dir() && !cache.is_unusable());
        let (folder, parts) = match (users, cache.variable) {
            (Some(folder), _) => (folder, cache.parts),
            (None, Some(variable)) => (spare.join(variable), WHOLE),
            (None, None) => continue,
        };
        caches.environment.extend(cache.variable.map(|key| (key, Some(folder.clone().into()))));
        if folder.starts_with(&spare) {
            fs::create_dir_all(&folder)
                .with_context(|| format!("cannot make {}", folder.display()))?;
        }
        for part in parts {
            if part.ends_with('/') {
                // The sandbox will not let the tool create this folder, so we do. If we may not
                // either, it is left out.
                fs::create_dir(folder.join(part)).ok();
            }
            caches.paths.extend(folder.join(part).canonicalize());
        }
    }
    // uv would link its cache's files into the lab, where a break could write through the links.
    caches.environment.push(("UV_LINK_MODE", Some("copy".into())));
    Ok(caches)
}

/// Points each tool that cannot write to the user's cache at a folder in `git_dir`, for a run that is not
/// confined.
pub fn in_place_of_read_only(tracked: &[String], git_dir: &Path) -> Environment {
    let unusable = CACHES.iter().filter(|it| has_any(tracked, it.markers) && it.is_unusable());
    let variables = unusable.filter_map(|cache| cache.variable);
    variables.map(|key| (key, Some(git_dir.join(SPARE).join(key).into()))).collect()
}

impl Cache {
    /// Whether the tool has to write to its folder and may not, as inside an agent client's sandbox.
    fn is_unusable(&self) -> bool {
        let folder = self.users_folder().filter(|_| self.must_write);
        let nearest = folder.iter().flat_map(|it| it.ancestors()).find(|it| it.exists());
        nearest.is_some_and(|it| rustix::fs::access(it, rustix::fs::Access::WRITE_OK).is_err())
    }

    fn users_folder(&self) -> Option<PathBuf> {
        let home = env::home_dir();
        let xdg = || setting("XDG_CACHE_HOME").or_else(|| Some(home.as_ref()?.join(".cache")));
        let base = match self.usual.0 {
            Base::Home => home.clone(),
            Base::Caches if cfg!(target_os = "macos") => {
                home.as_ref().map(|it| it.join("Library/Caches"))
            }
            Base::Caches | Base::XdgCaches => xdg(),
            Base::GoPath => match setting("GOPATH") {
                Some(list) => env::split_paths(&list).next(),
                None => home.as_ref().map(|home| home.join("go")),
            },
        };
        self.variable.and_then(setting).or_else(|| Some(base?.join(self.usual.1)))
    }
}

/// The absolute path that a variable names.
fn setting(key: &str) -> Option<PathBuf> {
    go_setting(key).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// A variable, or else what `go env -w` has stored under its name.
pub(super) fn go_setting(key: &str) -> Option<OsString> {
    let stored = || {
        let folder = match cfg!(target_os = "macos") {
            true => env::home_dir()?.join("Library/Application Support"),
            false => env::var_os("XDG_CONFIG_HOME")
                .map(Into::into)
                .or(Some(env::home_dir()?.join(".config")))?,
        };
        let file = env::var_os("GOENV").map_or(folder.join("go/env"), PathBuf::from);
        let text = fs::read_to_string(file).ok()?;
        text.lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix('=')?.into()))
    };
    env::var_os(key).filter(|value| !value.is_empty()).or_else(stored)
}
