//! Lets the warm runner (a test runner kept alive) start JUnit directly, without the cost of Maven
//! or Gradle. During the switched build, a Java agent records how each JVM ran JUnit, and the XML
//! reports say which tests it ran. This module turns both into commands that run selected tests.

use super::{
    programs::{Harness, Record, run},
    protocol::Selected,
};
use crate::process::invocation::Invocation;
use anyhow::{Result, ensure};
use serde_json::Value;
use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

const SOURCES: [(&str, &str); 5] = [
    ("ArtelAgent.java", include_str!("hooks/jvm/ArtelAgent.java")),
    ("ArtelJob.java", include_str!("hooks/jvm/ArtelJob.java")),
    ("ArtelJUnit4.java", include_str!("hooks/jvm/ArtelJUnit4.java")),
    ("ArtelPlatform.java", include_str!("hooks/jvm/ArtelPlatform.java")),
    ("manifest", "Premain-Class: ArtelAgent\n"),
];
/// Compiles for Java 8, since the tests' JVM may be older than the compiler.
const JAVAC: &str = "javac -nowarn -proc:none -source 8 -target 8 -d .";
const LONGEST_BUILD: Duration = Duration::from_secs(120);

/// A JVM of the check, with the tests that passed in it.
pub(super) struct Jvm {
    id: String,
    invocation: Invocation,
    folder: PathBuf,
    cases: Vec<Case>,
}

pub(super) struct Case {
    class: String,
    name: String,
}

/// Makes `artel-agent.jar` in a new `folder`.
pub(super) fn build_agent(folder: &Path) -> Result<()> {
    fs::create_dir(folder)?;
    SOURCES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    let jar = "jar cfm artel-agent.jar manifest ArtelAgent.class";
    build(folder, &format!("{JAVAC} ArtelAgent.java && {jar}"), &[])
}

fn build(folder: &Path, script: &str, args: &[String]) -> Result<()> {
    let mut shell =
        Invocation::here("sh", [&["-c".into(), script.into(), "sh".into()], args].concat())?;
    shell.cwd = folder.into();
    let (has_passed, output) = run(&shell, Instant::now() + LONGEST_BUILD)?;
    ensure!(has_passed == Some(true), "{output}");
    Ok(())
}

/// Returns the tests that these reports list as not skipped, and deletes the reports. Gradle would
/// run no tests while they exist.
pub(super) fn take_cases<'a>(reports: impl Iterator<Item = &'a str>) -> Vec<Case> {
    let mut cases = Vec::new();
    for path in reports {
        let text = fs::read_to_string(path).unwrap_or_default();
        fs::remove_file(path).ok();
        let Ok(document) = roxmltree::Document::parse(&text) else { continue };
        for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
            let attribute =
                |key| case.attribute(key).unwrap_or_default().replace(char::is_control, " ");
            if !case.children().any(|child| child.has_tag_name("skipped")) {
                cases.push(Case { class: attribute("classname"), name: attribute("name") });
            }
        }
    }
    cases
}

/// Assigns each test to the first recorded JVM that has its class, and compiles the launchers.
/// Empty if any test has no JVM or a launcher does not compile.
pub(super) fn recorded(folder: &Path, records: Vec<Record>, mut cases: Vec<Case>) -> Vec<Jvm> {
    let mut jvms = Vec::new();
    for Record { id, invocation, .. } in
        records.into_iter().filter(|it| it.harness == Harness::Junit)
    {
        let Some([path, launcher]) = invocation.args.last_chunk() else { continue };
        let is_own = |case: &mut Case| {
            let file = case.class.replace('.', "/") + ".class";
            path.split(':').any(|entry| invocation.cwd.join(entry).join(&file).is_file())
        };
        let own = Vec::from_iter(cases.extract_if(.., is_own));
        if own.is_empty() {
            continue;
        }
        let script = format!(r#"[ -e "$2.class" ] || {JAVAC} -cp "$1" ArtelJob.java "$2.java""#);
        if build(folder, &script, &[path.clone(), launcher.clone()]).is_err() {
            return Vec::new();
        }
        jvms.push(Jvm { id, invocation, folder: folder.into(), cases: own });
    }
    if cases.is_empty() { jvms } else { Vec::new() }
}

/// Whether exactly the tests that passed in the check passed in these events.
pub(super) fn ran_as_in_the_check(jvms: &[Jvm], events: &str) -> bool {
    let events = events.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let passed = events.filter(|event| event["status"] == "passed");
    let passed = BTreeSet::from_iter(passed.filter_map(|it| it["test"].as_str().map(String::from)));
    passed == jvms.iter().flat_map(|jvm| &jvm.cases).map(Case::full_name).collect()
}

impl Jvm {
    /// The position of this JVM's first test among the selected tests.
    pub fn rank(&self, selected: Option<&[Selected]>) -> Option<usize> {
        selected?.iter().position(|it| it.file == self.id)
    }

    /// The command that runs this JVM's share of the selected tests, or all of its tests if nothing
    /// is selected. `None` if it has no share.
    pub fn invocation(
        &self,
        selected: Option<&[Selected]>,
        events: &Path,
    ) -> Result<Option<Invocation>> {
        let by_name = HashMap::<_, _>::from_iter(self.cases.iter().map(|it| (it.full_name(), it)));
        let mut share = Vec::from_iter(self.cases.iter().filter(|_| selected.is_none()));
        for selected in selected.into_iter().flatten().filter(|it| it.file == self.id) {
            match &selected.test {
                Some(name) => share.extend(by_name.get(name)),
                None => share.extend(&self.cases),
            }
        }
        if share.is_empty() {
            return Ok(None);
        }
        let mut invocation = self.invocation.clone();
        invocation.args.extend([self.id.clone(), events.display().to_string()]);
        for (name, cases) in [("known", self.cases.iter().collect()), ("selected", share)] {
            let lines = cases.iter().map(|Case { class, name }| format!("{class}\t{name}\n"));
            fs::write(self.folder.join(name), String::from_iter(lines))?;
            invocation.args.push(self.folder.join(name).display().to_string());
        }
        Ok(Some(invocation))
    }
}

impl Case {
    fn full_name(&self) -> String {
        format!("{}.{}", self.class, self.name)
    }
}
