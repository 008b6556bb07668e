//! Decides whether a change to a configuration file affects which tests run, or how. Such a change
//! could switch tests off without touching them.

use serde_json::Value;

use crate::board::pattern::pattern;

/// Whether this change to `path` alters how or which tests run. `None` is a file that is absent.
///
/// Of a file with other jobs too, such as a manifest, only the runner's part is compared.
pub fn is_runner_change(path: &str, old: Option<&str>, new: Option<&str>) -> bool {
    let part = |text: Option<&str>| {
        let text = text.unwrap_or_default().trim_start_matches('\u{feff}');
        runner_part(path, &text.replace("\r\n", "\n"))
    };
    part(old) != part(new)
}

/// The parts of a file that configure a test runner, in a form that is fit only for comparing.
fn runner_part(path: &str, text: &str) -> Vec<String> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let runners_own = pattern!(
        r"(?x)^( \.?pytest\.(ini|toml) | noxfile\.py | nextest\.toml | testng\.xml | junit-platform\.properties
        | (jest|vitest|ava|playwright)(\.[\w-]+)*\.(config|workspace|projects)(\.[\w-]+)+
        | karma\.conf\.\w+ | \.mocharc(\.\w+)? | mocha\.opts | \.taprc | go\.work )$"
    );
    match name {
        "package.json" => package(text),
        "Cargo.toml" => cargo(text),
        "config.toml" | "config" if path.contains(".cargo/") => {
            lines_with(text, pattern!(r"^\s*(runner|test|t|RUST_TEST_\w+)\s*="))
        }
        "pyproject.toml" => {
            toml_keys(text, &["/tool/pytest", "/tool/tox", "/tool/hatch/envs/test/scripts"])
        }
        "setup.cfg" | "tox.ini" => {
            let mut part = blocks(text, pattern!(r"^\[(tool:)?pytest"), pattern!(r"^\["));
            part.extend(blocks(
                text,
                pattern!(r"^(commands|env_?list|set_?env|change_?dir|ignore_outcome) *="),
                pattern!(r"^\S"),
            ));
            part
        }
        "conftest.py" => conftest(text),
        "Makefile" | "makefile" | "GNUmakefile" | "justfile" | "Justfile" => blocks(
            text,
            pattern!(
                r"(?i)^(export +)?([\w-]*[_-])?(py|go)?(tests?|check)([_-][\w-]*|flags|args)?( [^:=]*)?[:=]"
            ),
            pattern!(r"^\S"),
        ),
        "CMakeLists.txt" => lines_with(
            text,
            pattern!(r"(?i)add_test|enable_testing|set_tests_properties|_discover_tests"),
        ),
        "pom.xml" => {
            let plugin = pattern!(
                r"(?s)<artifactId>maven-(surefire|failsafe)-plugin<.*?</plugin>|<(skipTests|maven\.test\.\w+|module)>[^<]*"
            );
            let found = plugin.find_iter(text).map(|found| found.as_str());
            found.flat_map(significant).filter(|line| !line.starts_with("<version>")).collect()
        }
        "build.gradle" | "build.gradle.kts" => blocks(
            text,
            pattern!(r#"^(test\b|tasks\.(test\b|.*(\bTest\b|["']test["'])))"#),
            pattern!(r"^\S"),
        ),
        _ if name.starts_with("vite.config.") => vite(text),
        _ if runners_own.is_match(name) => significant(text).collect(),
        _ => Vec::new(),
    }
}

/// The lines that are neither blank nor comments, trimmed.
fn significant(text: &str) -> impl Iterator<Item = String> {
    let lines = text.lines().map(str::trim);
    lines.filter(|line| !pattern!(r"^(#|;|//|$)").is_match(line)).map(str::to_owned)
}

fn lines_with(text: &str, pattern: &regex::Regex) -> Vec<String> {
    significant(text).filter(|line| pattern.is_match(line)).collect()
}

/// The lines from each match of `start` up to the next match of `end`.
fn blocks(text: &str, start: &regex::Regex, end: &regex::Regex) -> Vec<String> {
    let mut inside = false;
    let lines = text.lines().filter(|line| !line.starts_with('#')).filter(|line| {
        inside = start.is_match(line) || (inside && !end.is_match(line));
        inside
    });
    lines.flat_map(significant).collect()
}

/// The parts of a `conftest.py` that select tests, rewrite their results, or skip them. Fixtures
/// count as test code instead.
fn conftest(text: &str) -> Vec<String> {
    let hook = pattern!(
        r"^(collect_ignore|(async )?def pytest_(\w*collect\w*|runtest\w*|pyfunc_call|sessionfinish|cmdline_main|generate_tests|report_teststatus)\b)"
    );
    let mut part = blocks(text, hook, pattern!(r"^[^\s\])]"));
    part.extend(lines_with(
        text,
        pattern!(r"pytest\.(skip|xfail|exit)\(|config\.option\.\w+ *=[^=]"),
    ));
    part
}

/// The `test: { ... }` object of a Vite configuration.
fn vite(text: &str) -> Vec<String> {
    let Some(start) = pattern!(r"\btest\s*:\s*\{").find(text) else {
        return Vec::new();
    };
    let mut depth = 1;
    let mut object = text[start.end()..].split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    });
    significant(object.next().unwrap_or_default()).collect()
}

fn keys(document: &Value, pointers: &[&str]) -> Vec<String> {
    let entry = |pointer: &&str| Some(format!("{pointer}={}", document.pointer(pointer)?));
    pointers.iter().filter_map(entry).collect()
}

fn toml_keys(text: &str, pointers: &[&str]) -> Vec<String> {
    keys(&toml::from_str(text).unwrap_or_default(), pointers)
}

fn cargo(text: &str) -> Vec<String> {
    let manifest: Value = toml::from_str(text).unwrap_or_default();
    let mut part = keys(
        &manifest,
        &[
            "/package/autotests",
            "/lib/test",
            "/lib/doctest",
            "/lib/harness",
            "/test",
            "/workspace/members",
            "/workspace/default-members",
            "/workspace/exclude",
            "/profile/test/debug-assertions",
            "/profile/test/overflow-checks",
        ],
    );
    for binary in manifest["bin"].as_array().into_iter().flatten() {
        part.extend(keys(binary, &["/test", "/harness"]));
    }
    part
}

/// The parts of a `package.json` that affect tests: the runners' settings, the test scripts, and
/// the scripts that those call.
fn package(text: &str) -> Vec<String> {
    let manifest: Value = serde_json::from_str(text).unwrap_or_default();
    let mut part = keys(&manifest, &["/jest", "/vitest", "/mocha", "/ava", "/tap", "/workspaces"]);
    let Some(scripts) = manifest["scripts"].as_object() else {
        return part;
    };
    let is_test = pattern!(r"^(pre)?tests?($|[:_-])");
    let mut pending: Vec<&str> =
        scripts.keys().map(String::as_str).filter(|name| is_test.is_match(name)).collect();
    let mut reached = std::collections::BTreeMap::new();
    while let Some(name) = pending.pop() {
        if let Some(command) = scripts.get(name).and_then(Value::as_str)
            && reached.insert(name, command).is_none()
        {
            pending.extend(command.split([' ', ';', '&', '|', '"', '\'']));
        }
    }
    part.extend(reached.iter().map(|(name, command)| format!("{name}={command}")));
    part
}
