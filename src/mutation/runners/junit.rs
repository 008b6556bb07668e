//! The adapter for JUnit XML. Maven and Gradle write it by default, our hook asks PHPUnit for it,
//! and any other runner can hand it over in `$ARTEL_RESULTS`.

use super::{
    Results, Status,
    adapter::{Hooks, Output, Runner},
};
use anyhow::Result;

pub(super) struct JunitXml;
pub(super) struct PhpUnit;

impl Runner for JunitXml {
    fn read(&self, output: &Output, results: &mut Results) {
        // If another adapter has read a runner's tests, skip that runner's XML, or each test would
        // count twice.
        let is_read_already = results.has_runner && results.names_all();
        for report in output.reports.iter().filter(|report| report.name.ends_with(".xml")) {
            let Ok(document) = roxmltree::Document::parse(&report.text) else { continue };
            let root = document.root_element();
            let name = [Some(root), root.first_element_child()].map(|it| it?.attribute("name"));
            let is_copy = name.into_iter().flatten().any(|name| {
                [
                    "pytest",
                    "pytest tests",
                    "jest tests",
                    "vitest tests",
                    "Mocha Tests",
                    "nextest-run",
                    "rspec",
                ]
                .contains(&name)
            });
            if !root.tag_name().name().starts_with("testsuite") || is_copy && is_read_already {
                continue;
            }
            results.has_runner = true;
            for case in root.descendants().filter(|node| node.has_tag_name("testcase")) {
                let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
                let status = match (has("failure") || has("error"), has("skipped")) {
                    (true, _) => Status::Failed,
                    (_, true) => Status::Skipped,
                    _ => Status::Passed,
                };
                let parts = ["classname", "name"].into_iter().filter_map(|key| case.attribute(key));
                results.add(&Vec::from_iter(parts.filter(|it| !it.is_empty())).join("."), status);
            }
        }
    }
}

impl Runner for PhpUnit {
    fn hook_up(&self, hooks: &mut Hooks) -> Result<()> {
        if hooks.has_files(&[".php"]) {
            let settings = "auto_prepend_file = \"${ARTEL_RESULTS}/hooks/phpunit.php\"\n";
            let files =
                [("phpunit.php", include_str!("hooks/phpunit.php")), ("artel.ini", settings)];
            let mut folders = hooks.write(&files)?.into_os_string();
            // An empty item stands for PHP's own folder of settings.
            folders.push(":");
            hooks.prepend("PHP_INI_SCAN_DIR", folders, "");
        }
        Ok(())
    }

    /// Does nothing, since [`JunitXml`] reads PHPUnit's report.
    fn read(&self, _: &Output, _: &mut Results) {}
}
