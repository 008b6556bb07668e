//! The adapter for `dotnet test`. MSBuild reads environment variables as properties, and two of
//! those make it write a TRX report.

use super::{
    Results, Status,
    adapter::{Hooks, Output, Runner},
};
use anyhow::Result;

pub(super) struct DotnetTest;

impl Runner for DotnetTest {
    fn hook_up(&self, hooks: &mut Hooks) -> Result<()> {
        if hooks.has_files(&[".csproj", ".fsproj", ".vbproj"]) {
            hooks.set("VSTestLogger", "trx");
            hooks.set("VSTestResultsDirectory", hooks.0.folder.to_owned());
        }
        Ok(())
    }

    fn read(&self, output: &Output, results: &mut Results) {
        for report in output.reports.iter().filter(|report| report.name.ends_with(".trx")) {
            let Ok(document) = roxmltree::Document::parse(&report.text) else { continue };
            (results.has_runner, results.compiles) = (true, true);
            for test in document.descendants().filter(|it| it.tag_name().name() == "UnitTestResult")
            {
                let status = match test.attribute("outcome") {
                    Some("Passed") => Status::Passed,
                    Some("Failed" | "Error" | "Timeout" | "Aborted") => Status::Failed,
                    _ => Status::Skipped,
                };
                results.add(test.attribute("testName").unwrap_or_default(), status);
            }
        }
    }
}
