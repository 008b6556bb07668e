//! Finds, in a run's output, the errors that the sandbox caused. No mechanism tells an ordinary user
//! what it refused, so the output is all that there is to go by.

use super::policy::Policy;
use crate::{board::pattern::pattern, process::file::resolve};
use rustix::fs::{Access, access};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// Something that the sandbox seems to have refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Denial {
    /// Where the write would have gone, with links followed. `None` if the output does not say.
    pub path: Option<PathBuf>,
}

/// The denials in the output of a run that started in `dir`.
pub fn find(output: &str, dir: &Path, policy: &Policy) -> Vec<Denial> {
    // The errors that our mounts cause: a write to a read-only mount, a rename across mounts, the
    // removal of a mount point, and a full overlay.
    let of_mounts = pattern!(
        r"(?i-u)read-only file system|cross-device link|resource busy|no space left on device"
    );
    // Tests of a program's own access rules print "permission denied" too. The system's errors are
    // told apart by an error code, or by a path in front of the words.
    let of_rights = pattern!(
        r"(?x-u) \b(EACCES|EPERM)\b | \[Errno\ 13?\] | \(os\ error\ 13?\) | \bOs\ \{\ code:\ 13?,
        | \bjava\.nio\.file\.AccessDeniedException
        | /(?u:[^\s:]*)(:\ |\ \()(?i:permission\ denied|operation\ not\ permitted)"
    );
    let path = pattern!(r#"['"‘]([^'"‘’]*/[^'"‘’]*)['"’]|([^\s'"‘’:,(\[]*/[^\s'"‘’:,)\]]*)"#);
    let is_closed = |path: &PathBuf| {
        let existing = path.ancestors().find(|it| it.exists());
        !policy.writable.iter().chain(&policy.overlaid).any(|open| path.starts_with(open))
            && existing.is_some_and(|it| access(it, Access::WRITE_OK).is_ok())
    };
    let denial = |line: &str| {
        let is_of_mounts = of_mounts.is_match(line);
        if !(is_of_mounts || of_rights.is_match(line))
            || pattern!(r"(?i-u)warn(ing)?\b").is_match(line)
        {
            return None;
        }
        // Earlier paths on the line name the program, or the place in its source.
        let last = path.captures_iter(line).last().and_then(|found| found.get(1).or(found.get(2)));
        match last.map(|path| resolve(&dir.join(path.as_str()))) {
            Some(path) if !is_closed(&path) => is_of_mounts.then_some(Denial { path: None }),
            path => Some(Denial { path }),
        }
    };
    output.lines().filter_map(denial).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The denials of a run in `lab`, with `@` standing for the folder around it.
    fn paths(output: &str) -> Vec<Option<String>> {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let policy = Policy { writable: vec![root.join("lab")], overlaid: Vec::new() };
        let found = find(&output.replace('@', root.to_str().unwrap()), &root.join("lab"), &policy);
        let relative = |path: PathBuf| path.strip_prefix(&root).unwrap().display().to_string();
        found.into_iter().map(|denial| denial.path.map(relative)).collect()
    }

    #[test]
    fn each_languages_error_is_found_with_its_path() {
        for line in [
            "OSError: [Errno 30] Read-only file system: '@/x'",
            "E   PermissionError: [Errno 13] Permission denied: '../x'",
            "Error: EACCES: permission denied, mkdir '@/x'",
            "    a_test.go:9: open @/x: permission denied",
            "./check.sh: 1: cannot create @/x: Permission denied",
            "mkdir: cannot create directory ‘@/x’: Permission denied",
            "touch: @/x: Operation not permitted",
            "java.io.FileNotFoundException: @/x (Permission denied)",
            "Permission denied - @/x (Errno::EACCES)",
        ] {
            assert_eq!(paths(line), [Some("x".into())], "{line}");
        }
        assert_eq!(paths(r#"value: Os { code: 13, kind: PermissionDenied }"#), [None]);
        assert_eq!(paths("[Errno 18] Invalid cross-device link: '@/lab/a' -> 'b/c'"), [None]);
    }

    #[test]
    fn a_test_of_access_rules_or_of_its_own_files_and_a_warning_are_no_denials() {
        let output = "AssertionError: PermissionDenied not raised\n\
            expected 'permission denied', got 'ok' for /admin\n\
            PermissionError: [Errno 13] Permission denied: '@/lab/locked'\n\
            PytestCacheWarning: could not create @/x: [Errno 13] Permission denied";
        assert_eq!(paths(output), []);
    }
}
