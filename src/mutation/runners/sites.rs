//! Tells apart failing tests that share a name, by where the output says that each failed: in which
//! file, package or subtest. Otherwise a new failure could pass for a known one that was mended.

use crate::board::pattern::pattern;
use std::collections::{BTreeMap, BTreeSet};

/// For a failing test's name, each place in which a test of that name failed.
pub type Sites = BTreeMap<String, BTreeSet<String>>;

pub(super) fn read(lines: &[&str]) -> Sites {
    let mut sites = Sites::new();
    let mut add =
        |name: &str, site: &str| sites.entry(name.into()).or_default().insert(site.into());
    // The failures whose place comes later in the output, and the place that has come before.
    let (mut tap_failure, mut go_failures, mut place) = (None, Vec::new(), None);
    for line in lines {
        let group = |pattern: &regex::Regex| Some(pattern.captures(line)?.get(1)?.as_str());
        if let Some(found) = pattern!(r"^(?:FAIL|ERROR): \w+ \(([\w.]+)\) (.+)$").captures(line) {
            // A subtest of unittest. An object's address differs from run to run.
            add(&found[1], &pattern!(r" at 0x[0-9a-f]+").replace_all(&found[2], ""));
        } else if let Some(name) = group(pattern!(r"^ *not ok \d+ - (.+)$")) {
            tap_failure = Some(name);
        } else if let Some(file) = group(pattern!(r"^ *location: '(.+):\d+:\d+'$")) {
            tap_failure.take().map(|name| add(name, file));
        } else if let Some(name) = group(pattern!(r"^ *--- FAIL: (\S+) \(")) {
            go_failures.push(name);
        } else if let Some(package) = group(pattern!(r"^FAIL\t(\S+)")) {
            go_failures.drain(..).for_each(|name| _ = add(name, package));
        } else if let Some(file) = group(pattern!(r"^test at (.+):\d+:\d+$")) {
            place = Some(file);
        } else if let Some(program) = group(pattern!(r"^ +Running .*/deps/(\w+)-[0-9a-f]+\)$")) {
            place = Some(program);
        } else if let Some(name) = group(pattern!(r"^✖ (.+) \([\d.]+ms\)$"))
            .or_else(|| group(pattern!(r"^test (.+) \.\.\. FAILED$")))
        {
            place.map(|place| add(name, place));
        }
    }
    sites
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runner_that_repeats_names_says_where_a_test_failed() {
        for (output, name, site) in [
            ("FAIL: test_a (m.T.test_a) (n=<A object at 0x7f3>)", "m.T.test_a", "(n=<A object>)"),
            ("not ok 2 - works\n  ---\n  location: '/p/a.test.js:3:1'", "works", "/p/a.test.js"),
            ("✖ works (1ms)\ntest at a.test.js:3:1\n✖ works (1ms)", "works", "a.test.js"),
            (
                "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tm/one\t0.1s\nFAIL\tm/two\t0.1s",
                "TestA",
                "m/one",
            ),
            ("     Running tests/a.rs (target/debug/deps/a-0f3c)\ntest t ... FAILED", "t", "a"),
        ] {
            let expected = Sites::from([(name.into(), [site.into()].into())]);
            assert_eq!(read(&Vec::from_iter(output.lines())), expected, "{output}");
        }
    }
}
