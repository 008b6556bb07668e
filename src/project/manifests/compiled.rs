//! The commands of projects that are compiled: Rust, Go, the JVM, .NET, C and C++.

use super::folder::{Folder, Proposal, quoted};
use crate::board::pattern::pattern;
use serde_json::Value;

pub(super) fn cargo(folder: &Folder) -> Option<Proposal> {
    folder.has("Cargo.toml").then(|| {
        let manifest: Value = toml::from_str(&folder.text("Cargo.toml")).unwrap_or_default();
        let has_members = manifest.pointer("/workspace/members").is_some();
        let whole = has_members && manifest.pointer("/workspace/default-members").is_none();
        let check = if whole { "cargo test --workspace" } else { "cargo test" };
        Proposal::of(check).with_build(format!("{check} --no-run"))
    })
}

pub(super) fn go(folder: &Folder) -> Option<Proposal> {
    // In a module with no package of its own, `go test` fails.
    let modules = Vec::from_iter(folder.files.iter().filter_map(|it| it.strip_suffix("/go.mod")));
    let is_own = |file: &&str| !modules.iter().any(|it| file.starts_with(&format!("{it}/")));
    let has_code = modules.is_empty() || folder.matching(pattern!(r"\.go$")).any(|it| is_own(&it));
    (folder.has("go.mod") && has_code)
        .then(|| Proposal::of("go test ./...").with_build("go build ./..."))
}

pub(super) fn jvm(folder: &Folder) -> Option<Proposal> {
    let wrapped = |wrapper: &str, tool: &str| {
        if folder.has(wrapper) { format!("./{wrapper}") } else { tool.to_owned() }
    };
    if folder.has("pom.xml") {
        let maven = wrapped("mvnw", "mvn");
        return Some(
            Proposal::of(format!("{maven} -B test")).with_build(format!("{maven} -B test-compile")),
        );
    }
    folder.has_any(pattern!(r"^(build|settings)\.gradle(\.kts)?$")).then(|| {
        let gradle = wrapped("gradlew", "gradle");
        // Kotlin Multiplatform has a task for each platform, and none called `test`.
        let task = if folder.has_any(pattern!(r"(^|/)(src/commonTest|src/jvmTest)/")) {
            "jvmTest"
        } else {
            "test"
        };
        Proposal::of(format!("{gradle} {task}")).with_build(format!("{gradle} {task}Classes"))
    })
}

pub(super) fn dotnet(folder: &Folder) -> Option<Proposal> {
    let solution = folder.matching(pattern!(r"^[^/]+\.slnx?$")).min_by_key(|name| name.len());
    let is_of_tests = |project: &&str| {
        pattern!(r"(?i)Test\.Sdk|xunit|nunit|mstest").is_match(&folder.text(project))
    };
    let projects = match solution {
        Some(solution) => vec![solution],
        None if folder.has_any(pattern!(r"\.slnx?$")) => return None,
        None => folder.matching(pattern!(r"\.[cf]sproj$")).filter(is_of_tests).collect(),
    };
    let each = |verb| {
        Vec::from_iter(projects.iter().map(|it| format!("dotnet {verb} {}", quoted(it))))
            .join(" && ")
    };
    (!projects.is_empty()).then(|| Proposal::of(each("test")).with_build(each("build")))
}

pub(super) fn cmake(folder: &Folder) -> Option<Proposal> {
    let lists = folder.matching(pattern!(r"^([^/]+/)?(CMakeLists\.txt|[^/]+\.cmake)$"));
    let text: String =
        lists.filter(|_| folder.has("CMakeLists.txt")).map(|it| folder.text(it) + "\n").collect();
    if !pattern!(r"(?im)^\s*(enable_testing\s*\(|include\s*\(\s*CTest)").is_match(&text) {
        return None;
    }
    let switch = pattern!(
        r"(?im)^\s*(?:cmake_dependent_)?option\s*\(\s*((?:\w+_)?(?:BUILD|ENABLE|WITH)_(?:UNIT_?)?TEST(?:S|ING)?|[[:alnum:]]+_TEST(?:S|ING)?)\s"
    );
    let names = switch.captures_iter(&text).map(|found| found[1].to_owned());
    let names = names
        .filter(|name| !pattern!(r"(?i)^(no|skip|disable)_|_(no|skip|disable)_").is_match(name));
    let options: String = std::collections::BTreeSet::from_iter(names)
        .iter()
        .map(|it| format!(" -D{it}=ON"))
        .collect();
    let out = build_folder(folder);
    let build = format!("cmake -B {out}{options} && cmake --build {out} -j 4");
    let check = format!("{build} && ctest --test-dir {out} --output-on-failure --no-tests=error");
    Some(
        Proposal::of(check)
            .with_build(build)
            .with_setup(format!("mkdir -p {out} && echo '*' >{out}/.gitignore")),
    )
}

pub(super) fn meson(folder: &Folder) -> Option<Proposal> {
    let out = build_folder(folder);
    folder.has("meson.build").then(|| {
        Proposal::of(format!("meson test -C {out} --print-errorlogs"))
            .with_build(format!("meson compile -C {out}"))
            .with_setup(format!("meson setup --reconfigure {out} || meson setup {out}"))
    })
}

fn build_folder(folder: &Folder) -> &'static str {
    if folder.has_any(pattern!(r"^build(/|$)")) { "build-tests" } else { "build" }
}

pub(super) fn make(folder: &Folder) -> Option<Proposal> {
    let name = ["GNUmakefile", "makefile", "Makefile"].into_iter().find(|name| folder.has(name))?;
    let text = folder.text(name);
    let rules = pattern!(r"(?m)^(\w[\w -]*):([^=]|$)").captures_iter(&text);
    let targets: Vec<&str> =
        rules.filter_map(|rule| rule.get(1)).flat_map(|names| names.as_str().split(' ')).collect();
    let target = ["test", "tests", "check"].into_iter().find(|target| targets.contains(target))?;
    Some(Proposal::of(format!("make {target}")))
}

pub(super) fn autotools(folder: &Folder) -> Option<Proposal> {
    let setup =
        if folder.has("configure") { "./configure" } else { "autoreconf -i && ./configure" };
    (folder.has("configure.ac") && folder.has("Makefile.am"))
        .then(|| Proposal::of("make check").with_build("make").with_setup(setup))
}
