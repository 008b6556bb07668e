//! A probe's result in the formats of other tools.

use crate::world::{Place, World, printed, text};
use serde_json::{Value, json};

const FILE: &str = "src/a b,c:100%.yml";
const SOURCE: &str = "# A rule\né: n > 5 % é\n";
const BREAK: [&str; 4] = ["--replace", "src/alpha.txt", "alpha", "{[omega]}"];

/// A last commit with a guarded file, an unguarded rule, an unexamined file, a binary one, and a file and a test less.
fn project() -> (World, Place) {
    let (world, owner) = World::project();
    owner.commit(&[("src/gone.txt", "gone\n"), ("tests/gone.sh", "true\n")]);
    owner.git(&["rm", "-q", "src/gone.txt", "tests/gone.sh"]);
    owner.write(FILE, SOURCE);
    owner.write("src/latin.py", b"a = '\xe9'\n");
    owner.write("src/data.bin", b"\0\xff");
    owner.build("alpha");
    (world, owner)
}

fn formatted(owner: &Place, format: &str) -> String {
    let probe = [&["probe", "--check", "sh check.sh", "--format", format], &BREAK[..]].concat();
    let output = owner.artel(&probe).output().unwrap();
    assert_eq!(output.status.code(), Some(6), "{}", printed(&output));
    text(&output.stdout)
}

fn evidence(owner: &Place) -> Value {
    owner.json_exits(6, &[&["probe", "--check", "sh check.sh"], &BREAK[..]].concat())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn boundary(list: &Value) -> &Value {
    items(list).find(|it| it.to_string().contains("`>` becomes `>=`")).unwrap()
}

#[test]
fn github_gets_one_escaped_line_for_each_survivor() {
    let (_world, owner) = project();
    let (lines, survivors) = (formatted(&owner, "github"), &evidence(&owner)["survivors"]);
    let id = boundary(survivors)["id"].as_str().unwrap();
    let due = format!(
        "::error title=survived {id} (mutant),file=src/a b%2Cc%3A100%25.yml,line=2::The tests stay green \
        under this break: `>` becomes `>=`%0A-é: n > 5 %25 é%0A+é: n >= 5 %25 é"
    );
    assert!(lines.lines().any(|line| line == due), "{lines}");
    assert_eq!(lines.lines().count(), items(survivors).count() + 2, "{lines}");
    assert!(
        lines.contains(
            "title=unexamined,file=src/latin.py,line=1,endLine=1::Not examined: the file"
        )
    );
    owner.refuses(2, &["probe", "--format", "github", "--json"], "--json");
}

#[test]
fn sarif_has_a_result_with_a_rule_and_a_fingerprint_for_each_survivor() {
    let (_world, owner) = project();
    let log: Value = serde_json::from_str(&formatted(&owner, "sarif")).unwrap();
    let (run, survivors) = (&log["runs"][0], &evidence(&owner)["survivors"]);
    let prints = items(&run["results"]).map(|it| &it["partialFingerprints"]["breakId/v1"]);
    assert!(prints.take(items(survivors).count()).eq(items(survivors).map(|it| &it["id"])));
    assert_eq!(items(&run["results"]).last().unwrap()["ruleId"], "unexamined");
    let rules = Vec::from_iter(items(&run["tool"]["driver"]["rules"]).map(|rule| &rule["id"]));
    assert!(items(&run["results"]).all(|result| rules.contains(&&result["ruleId"])));
    assert_eq!(
        boundary(&run["results"])["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": {"uri": "src/a%20b%2Cc%3A100%25.yml", "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": 2},
        })
    );
}

#[test]
fn the_elements_report_has_every_break_at_its_place_in_the_source() {
    let (_world, owner) = project();
    let report: Value = serde_json::from_str(&formatted(&owner, "elements")).unwrap();
    let files = report["files"].as_object().unwrap();
    let count: usize = files.values().map(|file| items(&file["mutants"]).count()).sum();
    assert_eq!(count, items(&evidence(&owner)["breaks"]).count());
    let place = |it: &Value| json!([it["status"], it["replacement"], it["location"]]);
    let span = |line, from, to| json!({"start": {"line": line, "column": from}, "end": {"line": line, "column": to}});
    assert_eq!(files[FILE]["source"], SOURCE);
    assert_eq!(place(boundary(&files[FILE]["mutants"])), json!(["Survived", ">=", span(2, 6, 7)]));
    let supplied = &files["src/alpha.txt"]["mutants"][0];
    assert_eq!(place(supplied), json!(["Killed", "{[omega]}", span(1, 1, 6)]));
}

#[test]
#[ignore = "needs node, and the published schemas from npm"]
fn each_format_agrees_with_its_published_definition() {
    let (world, owner) = project();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/artel/formats.cjs");
    let modules = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/node_modules");
    for format in ["github", "sarif", "elements"] {
        world.place("").write(format, formatted(&owner, format));
        let node = owner.with_env("NODE_PATH", modules).with_input(world.path(format));
        let output = node.command("node", &[script, format]).output().unwrap();
        assert!(output.status.success(), "{format}: {}", printed(&output));
    }
}
