//! The warm runner for compiled languages, under real toolchains. The projects' code reads the
//! switch's variables as switched code does.

use serde_json::{Value, json};
use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Lines, Write},
    path::PathBuf,
    process::{Child, Command},
};

const SCRIPT: &str = include_str!("../../src/mutation/switch/build.sh");

struct Runner {
    warm: PathBuf,
    jobs: File,
    replies: Lines<BufReader<File>>,
    shell: Child,
    folder: tempfile::TempDir,
}

impl Runner {
    /// With its first reply, which is `"ended"` if the script failed.
    fn start(files: &[(&str, &str)], check: &str) -> (Runner, Value) {
        let folder = tempfile::tempdir().unwrap();
        let (lab, warm) = (folder.path().join("a lab"), folder.path().join("warm"));
        for (path, text) in files {
            fs::create_dir_all(lab.join(path).parent().unwrap()).unwrap();
            fs::write(lab.join(path), text).unwrap();
        }
        fs::create_dir(&warm).unwrap();
        let [jobs, replies] = ["jobs", "replies"].map(|name| {
            assert!(Command::new("mkfifo").arg(warm.join(name)).status().unwrap().success());
            File::options().read(true).write(true).open(warm.join(name)).unwrap()
        });
        let script = r#"sh -c "$1" >../log 2>&1 || echo '"ended"' >../warm/replies"#;
        let shell = (Command::new("sh").args(["-c", script, "sh", SCRIPT]).current_dir(lab))
            .env("check", check)
            .env("has_java", if files[0].0 == "pom.xml" { "1" } else { "" })
            .env("ARTEL_RESULTS", folder.path())
            .env("ARTEL_PROGRAM", env!("CARGO_BIN_EXE_git-artel"))
            .env("CARGO_TARGET_DIR", folder.path().join("target"))
            .spawn()
            .unwrap();
        let replies = BufReader::new(replies).lines();
        let mut runner = Runner { warm, jobs, replies, shell, folder };
        let reply = runner.reply();
        (runner, reply)
    }

    fn reply(&mut self) -> Value {
        self.replies.next().unwrap().unwrap().parse().unwrap()
    }

    /// A survey if no break is on. Gives the reply and the events, a word for each.
    fn ask(&mut self, switch: Option<usize>, tests: &[(&str, &str)], millis: u64) -> String {
        fs::write(self.warm.join("events"), "").unwrap();
        let tests = Vec::from_iter(tests.iter().map(|it| json!({"file": it.0, "test": it.1})));
        let (mode, tests) =
            (switch.map_or("survey", |_| "first_failure"), tests.first().map(|_| &tests));
        let job = json!({"changed": [], "tests": tests, "mode": mode, "switch": switch, "millis": millis});
        writeln!(self.jobs, "{job}").unwrap();
        let mut words = vec![self.reply().to_string()];
        for line in fs::read_to_string(self.warm.join("events")).unwrap().lines() {
            let event: Value = line.parse().unwrap();
            words.push(match (event["began"].as_str(), event["test"].as_str()) {
                (Some(test), _) => format!("<{test}"),
                (_, Some(test)) => format!("{test}:{}>", event["status"].as_str().unwrap()),
                _ => event["reached"].to_string(),
            });
        }
        words.join(" ").replace('"', "")
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }
}

impl Drop for Runner {
    /// The runner ends when its jobs do.
    fn drop(&mut self) {
        self.jobs = File::open("/dev/null").unwrap();
        self.shell.wait().unwrap();
    }
}

const LONG: u64 = 120_000;
const MANIFEST: (&str, &str) = ("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n");
const RUST: &str = r#"
/// ```
/// panic!()
/// ```
pub fn on(number: &str) -> bool { std::env::var("ARTEL_BREAK").is_ok_and(|it| it == number) }
#[test] fn a() { assert!(std::path::Path::new("Cargo.toml").exists()); std::env::var("WISH").unwrap(); }
#[test] fn b() {
    if let Ok(path) = std::env::var("ARTEL_REACHED") {
        let mut file = std::fs::File::options().create(true).append(true).open(path).unwrap();
        std::io::Write::write_all(&mut file, b"{\"reached\":7}\n").unwrap();
    }
    assert!(!on("1"));
    while on("2") {}
}
#[test] fn c() {}
#[test] fn d() {}
#[test] #[ignore] fn e() {}
#[test] fn f() { if on("3") { std::process::abort() } }
#[test] fn unwanted() { panic!() }
"#;

#[test]
fn cargos_test_programs_are_started_as_the_check_would_with_the_selected_tests() {
    let check = "cargo fmt --check && WISH=1 cargo test --offline -q -- --skip unwanted";
    let (mut runner, ready) = Runner::start(&[MANIFEST, ("src/lib.rs", RUST)], check);
    assert_eq!(ready, json!({"ready": "the test programs"}), "{}", runner.log());
    assert_eq!(
        runner.ask(None, &[], LONG),
        "{exit:0} <a a:passed> <b 7 b:passed> <c c:passed> <d d:passed> <e e:skipped> <f f:passed>"
    );
    let tests = [("a", "gone"), ("a", "c"), ("a", "b"), ("a", "a")];
    assert_eq!(runner.ask(Some(1), &tests, LONG), "{exit:1} <c c:passed> <b b:failed>");
    assert_eq!(runner.ask(Some(2), &tests[2..], 300), "timed_out <b");
    // The last two share a process, which dies.
    let crash = runner.ask(Some(3), &[], LONG);
    assert!(crash.starts_with("{exit:1}") && crash.ends_with("<f f:failed>"), "{crash}");
}

#[test]
fn a_failed_build_ends_the_script_even_if_the_check_hides_it() {
    let files = [MANIFEST, ("src/lib.rs", "fn f() { g() }")];
    let (runner, reply) = Runner::start(&files, "cargo test --offline | cat");
    assert!(reply == "ended" && runner.log().contains("E0425"), "{}", runner.log());
}

#[test]
fn with_a_runner_of_the_users_each_job_runs_the_check() {
    let config = (".cargo/config.toml", "[target.'cfg(unix)']\nrunner = 'env WISH=1'\n");
    let check = "cargo test --offline --lib -- --skip unwanted";
    let (mut runner, ready) = Runner::start(&[MANIFEST, config, ("src/lib.rs", RUST)], check);
    assert_eq!(ready, json!({"ready": "the check"}), "{}", runner.log());
    assert_eq!(runner.ask(None, &[], LONG), "{exit:0} 7");
    assert_eq!(runner.ask(Some(1), &[], LONG), "{exit:1}");
    assert!(fs::read_to_string(runner.warm.join("output")).unwrap().contains("b ... FAILED"));
}

#[test]
#[ignore = "needs go"]
fn gos_test_programs_outlive_go_test_and_keep_its_options() {
    let tests = r#"package b
        import ("os"; "testing")
        func TestA(t *testing.T) { if !testing.Short() { t.Fail() } }
        func TestB(t *testing.T) { t.Run("sub", func(t *testing.T) { if os.Getenv("ARTEL_BREAK") == "1" { t.Fail() } }) }
        func TestUnwanted(t *testing.T) { t.Fail() }"#;
    let check = "go vet ./... && go test -short -coverprofile=c -run 'Test[AB]' ./...";
    let (mut runner, ready) =
        Runner::start(&[("go.mod", "module a"), ("b/b_test.go", tests)], check);
    assert_eq!(ready, json!({"ready": "the test programs"}), "{}", runner.log());
    assert_eq!(runner.ask(None, &[], LONG), "{exit:0} <TestA TestA:passed> <TestB TestB:passed>");
    assert_eq!(
        runner.ask(Some(1), &[("b/b.test", "TestB/sub")], LONG),
        "{exit:1} <TestB TestB:failed> TestB/sub:failed>"
    );
}

/// Maven with one dependency of Debian's, and a class `ATest` with these members.
fn maven([group, artifact, version]: [&str; 3], members: &str) -> Runner {
    let pom = include_str!("../../fixtures/projects/java/pom.xml").replace(
        "<groupId>junit</groupId><artifactId>junit</artifactId><version>4.x",
        &format!("<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}"),
    );
    let class = format!("public class ATest {{ {members} }}");
    let files = [("pom.xml", &*pom), ("src/test/java/ATest.java", &class)];
    let check = "mvn -q -o -s /etc/maven/settings-debian.xml test -Dwish=1";
    let (runner, ready) = Runner::start(&files, check);
    assert_eq!(ready, json!({"ready": "JUnit"}), "{}", runner.log());
    runner
}

const JUNIT_4: [&str; 3] = ["junit", "junit", "4.x"];
const JAVA: &str = r#"@Test public void a() { System.getProperty("wish").length(); }
    @Test public void b() { assert System.getenv("ARTEL_BREAK") == null; }"#;

#[test]
#[ignore = "needs maven"]
fn junit_is_started_without_maven() {
    for (junit, test) in [
        (JUNIT_4, "@org.junit.Test"),
        (["org.junit.jupiter", "junit-jupiter-engine", "debian"], "@org.junit.jupiter.api.Test"),
    ] {
        let mut runner = maven(junit, &JAVA.replace("@Test", test));
        assert_eq!(
            runner.ask(None, &[], LONG),
            "{exit:0} <ATest.a ATest.a:passed> <ATest.b ATest.b:passed>"
        );
        assert_eq!(
            runner.ask(Some(1), &[("java", "ATest.b")], LONG),
            "{exit:1} <ATest.b ATest.b:failed>"
        );
    }
}

#[test]
#[ignore = "needs maven"]
fn tests_that_need_maven_are_left_to_it() {
    let test = r#"@org.junit.Test public void a() { System.getProperty("surefire.test.class.path").length(); }"#;
    let mut runner = maven(JUNIT_4, test);
    assert_eq!(runner.ask(None, &[], LONG), "{exit:0}");
}
