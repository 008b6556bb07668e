//! Confines a run with Seatbelt, the sandbox of macOS, by wrapping it in `sandbox-exec`.

use super::policy::Policy;
use std::{ffi::OsString, process::Command};

/// The start of the profile, to which [`wrap`] adds the writable paths. The last rule that matches
/// wins. `ps` is set-uid, and so starts only outside a sandbox. The shims in `/usr/bin`, such as
/// `git` and `cc`, keep a cache in the user's temporary folder whatever `TMPDIR` says.
const PROFILE: &str = r#"(version 1)
(allow default)
(allow process-exec (with no-sandbox) (literal "/bin/ps"))
(deny signal)
(allow signal (target same-sandbox))
(deny file-write*)
(allow file-write*
  (regex #"^/dev/(null|zero|u?random|tty|ttys[0-9]+|ptmx|dtracehelper|fd/[0-9]+)$")
  (regex #"^/private/var/folders/[^/]+/[^/]+/T/xcrun_db[^/]*$")"#;

/// Returns `command` wrapped in `sandbox-exec`. Paths are passed as parameters, so that none is
/// ever read as part of the profile.
pub(super) fn wrap(policy: &Policy, command: &Command) -> Command {
    let mut wrapped = Command::new("/usr/bin/sandbox-exec");
    let mut profile = String::from(PROFILE);
    for (number, path) in policy.writable.iter().enumerate() {
        profile += &format!("\n  (subpath (param \"WRITABLE_{number}\"))");
        let mut parameter = OsString::from(format!("WRITABLE_{number}="));
        parameter.push(path);
        wrapped.arg("-D").arg(parameter);
    }
    wrapped.arg("-p").arg(profile + ")\n").arg(command.get_program()).args(command.get_args());
    wrapped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_a_parameter_and_never_a_part_of_the_profile() {
        let path = r#"/Users/a/my ") (allow default"#;
        let policy = Policy { writable: vec![path.into()], overlaid: vec!["/Users/a".into()] };
        let wrapped = wrap(&policy, Command::new("artel").arg("inner"));
        let args: Vec<&str> = wrapped.get_args().map(|arg| arg.to_str().unwrap()).collect();
        let ["-D", parameter, "-p", profile, "artel", "inner"] = args[..] else {
            panic!("{args:?}")
        };
        assert_eq!(parameter, format!("WRITABLE_0={path}"));
        assert!(
            profile.ends_with("(subpath (param \"WRITABLE_0\")))\n") && !profile.contains("Users")
        );
        assert_eq!(profile.matches('(').count(), profile.matches(')').count());
    }
}
