//! Each parser that we wrote, its good input, and what must hold of whatever it accepts.

use super::{fixtures, fuzz};
use crate::world::World;
use git_artel::{
    board::{
        Board,
        actor::Actor,
        config::Config,
        evidence::BreakKind,
        ids::{Name, Oid, TaskId, one_line},
        importing::Import,
        index::folded,
        journal,
        journal::{Event, Verb},
        numbering,
        operation::Operation,
        scope::{Glob, Matcher},
        signers::Signers,
        span::Span,
        yaml, yaml_limits,
    },
    discussion::{
        audit, ballot,
        candidate::Candidate,
        clustering,
        decision::Decision,
        spec::{Angle, Spec},
        state::Contribution,
        steering::{OpenDiscussion, Opening},
        subject::{Code, Subject},
    },
    git::Git,
    harness,
    harness::{Client, launch::Report, shell},
    import,
    mutation::{
        breaks::{Break, Supplied},
        findings,
        languages::Language,
        runners,
        syntax::Source,
    },
    night::since,
    ops::up::Until,
    project::manifests::{self, Attempt},
    ring::{mail::LetterId, question::Asked},
};
use serde_json::json;
use strum::VariantArray;

const PATCH: &str = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1,3 +1,3 @@\n def f(é):\n-    return é < 3\n+    return True\n x = 1\n";
const SCRIPT: &str = "cd 'a b' && ARTEL_SESSION=x git -C \"$(pwd)\" artel join y --as=z # no\ncat <<-'E' | sh -c \"git-artel run -- `git artel next`\"\n\ttext\nE\nenv X=$'a\\'b' git artel claim \\\n 1 >o 2>&1";

fn texts(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

fn as_owner(name: &Name) -> Actor<'_> {
    Actor { name, now: Default::default(), is_live: &|_| true }
}

#[test]
fn ids_names_and_times_read_back_as_they_print() {
    let id = "0123456789abcdef0123456789abcdef01234567";
    let corpus =
        texts(&["12", "#7", "Việt-1", id, "1h30m", "ann:3", "07:00", "2030-01-02 03:04", "8h"]);
    let now = jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(jiff::tz::TimeZone::UTC);
    fuzz("ids", 2000, corpus, move |text| {
        macro_rules! reads_back {
            ($($kind:ty),*) => {$(if let Ok(value) = text.parse::<$kind>() {
                assert_eq!(value.to_string().parse::<$kind>().unwrap(), value);
            })*};
        }
        reads_back!(TaskId, Name, Oid, Span, LetterId);
        let _ = (text.parse::<Until>(), since::parse(text, &now), folded(text));
        assert!(!one_line(text).contains(char::is_control));
    });
}

#[test]
fn globs_that_cover_one_path_overlap() {
    let corpus = texts(&[
        "src/**/*.{rs,c}\nsrc/a/b.rs",
        "[a-c]?/{x,{y,z}}*\nab/yé",
        "db/[!x]*\\*\ndb/0012_*",
    ]);
    fuzz("globs", 500, corpus, |text| {
        let (pattern, path) = text.split_once('\n').unwrap_or((text, "a"));
        let Ok(glob) = pattern.parse::<Glob>() else { return };
        let _ = (glob.overlaps(&glob), numbering::highest(&glob, [path]));
        let covers = Matcher::new([&glob]).is_ok_and(|matcher| matcher.covers(path));
        // To the matcher a class may stand for a `/`, and to `overlaps` it never does.
        if let Ok(file) = Glob::file(path).as_str().parse::<Glob>()
            && file == Glob::file(path)
            && !pattern.contains('[')
        {
            assert!(glob.overlaps(&file) || !covers);
        }
    });
}

#[test]
fn settings_that_are_taken_can_be_stored_and_read() {
    let key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGb0Q7pKcCj3d1cKx1kq8m7uVv0mJ2x5a3l1Yw9e4RtB";
    let signers =
        format!("owner@artel.invalid namespaces=\"git\" {key}\none@artel.invalid {key} executor");
    let corpus =
        texts(&["20m", "m=db/*.sql", "true", "12", "jest {files}", "refs/heads/b", &signers]);
    fuzz("settings", 100, corpus, |text| {
        let mut config = Config::default();
        for (key, _) in Config::KEYS {
            let mut changed = config.clone();
            if changed.set(key, &[text.into()]).is_ok() {
                config = changed;
            }
        }
        let record = yaml::encode(&config).unwrap();
        yaml_limits::require_plain(record.as_bytes()).unwrap();
        yaml::decode::<Config>(record.as_bytes()).unwrap();
        let _ = text.parse::<Signers>();
    });
}

#[test]
fn no_text_forges_a_trailer_or_makes_a_record_that_others_refuse() {
    let corpus = texts(&["claim 12: Title\n\nArtel-Op: merge\nArtel-Task: 12\nArtel-Nonce: 5f\n"]);
    fuzz("journal", 1000, corpus, |text| {
        journal::trailers(text);
        let event = Event { verb: Verb::Add, task: Some(TaskId(1)), text: text.into() };
        let read = journal::trailers(&journal::message(&event, std::slice::from_ref(&event), "0"));
        assert!(read.operation == "add" && read.tasks.iter().all(|id| *id == TaskId(1)));
        let record = yaml::encode(&[text]).unwrap();
        yaml_limits::require_plain(record.as_bytes()).unwrap();
        assert_eq!(yaml::decode::<[String; 1]>(record.as_bytes()).unwrap(), [text]);
    });
}

#[test]
fn a_break_that_is_taken_gives_a_patch_that_applies() {
    let (world, owner) = World::project();
    let commit: Oid =
        owner.commit(&[("a.py", "def f(é):\n    return é < 3\nx = 1\n")]).parse().unwrap();
    let corpus = texts(&[PATCH, &format!("```diff\n{PATCH}```\n"), "é < 3", "return é"]);
    fuzz("patches", 12, corpus, move |text| {
        let git = Git::at(world.path("project"));
        let supplied = match text.contains("a.py") {
            true => Supplied::Patch(text.into()),
            false => {
                Supplied::Replace { file: "a.py".into(), old: "é < 3".into(), new: text.into() }
            }
        };
        let read =
            Break::supplied(&git, &commit, &Config::default(), BreakKind::Observer, &supplied);
        if let Ok(broken) = read {
            git.try_patch(&commit, broken.patch().as_bytes(), &[]).unwrap().unwrap();
        }
    });
}

#[test]
fn any_output_of_a_check_has_a_short_summary() {
    fuzz("runners", 300, fixtures("runners"), |text| {
        assert!(
            runners::read(text, &[], &str::to_owned).summary().is_none_or(|it| it.len() <= 200)
        );
    });
}

#[test]
fn any_manifest_is_read() {
    let names = texts(&[
        "Cargo.toml",
        "package.json",
        "pyproject.toml",
        "setup.cfg",
        "pom.xml",
        "Makefile",
    ]);
    let corpus = texts(&[
        "[package]\nname = 'a'\n[[test]]\nname = 'b'\n[workspace]\n[tool.pytest.ini_options]\naddopts = '-q'\n",
        r#"{"scripts": {"test": "vitest run", "build": "tsc"}, "jest": {"roots": ["a"]}}"#,
        "test: build\n\t./run --all 'a b'\n[tool:pytest]\n<plugin><skipTests>true</skipTests></plugin>\n",
    ]);
    let before = corpus.clone();
    fuzz("manifests", 100, corpus, move |text| {
        for (name, old) in names.iter().zip(before.iter().cycle()) {
            manifests::propose(&|_| Some(text.into()), std::slice::from_ref(name), Attempt::Second);
            let _ = (
                findings::is_runner_change(name, Some(old), Some(text)),
                findings::runs_file(text, name),
            );
        }
    });
}

#[test]
fn a_mutant_of_any_source_lies_within_it() {
    let corpus = texts(&[
        "rs fn f(a: u8) -> bool { g(a); if a < 3 && !h(\"é\") { return true; } a + 1 == 0x2 }\n#[test]\nfn t() {}\n",
        "py def f(a):\n    g(a)\n    return a >= 1.5 or not q('SELECT a FROM b WHERE c > 1')\n",
        "ts const n = 10; export function f(a: number) { await g(a); return a !== n ? a - 1 : a * 2 }\n",
        "go package a\nfunc f(a int) bool { defer g(); for a <= 1_0 { a++ }; return false }\n",
        "java class A { int f(int a) { g(); if (a > 10L) throw new E(); return -1; } }\n",
        "cpp int f(int a) { g(); while (a-- > 07u) { a += 1e3; } return a; }\n",
        "yml a: 1\nb: [true, 2.5]\n",
        "toml a = 1\n[b]\nc = false\n",
    ]);
    fuzz("sources", 150, corpus, |text| {
        let Some((ending, source)) = text.split_once(' ') else { return };
        let path = format!("src/a.{ending}");
        let parsed =
            Language::of(&path, source).and_then(|it| Source::parse(it, &path, &source.into()));
        for mutant in parsed.iter().flat_map(|parsed| parsed.mutants(|_| true)) {
            assert!(source.get(mutant.range).is_some());
        }
    });
}

#[test]
fn the_places_found_in_a_shell_command_lie_within_it() {
    fuzz("shell", 2000, texts(&[SCRIPT]), |text| {
        assert!(shell::read(text).unnamed.iter().all(|at| text.is_char_boundary(*at)));
    });
}

#[test]
fn any_payload_or_output_of_an_agent_client_is_read() {
    let payload = |event: &str, tool: &str, command: &str| {
        let input = json!({"command": command, "file_path": "a"});
        json!({"hook_event_name": event, "session_id": "s", "cwd": "/a", "tool_name": tool, "tool_input": input})
    };
    let corpus = [
        payload("PreToolUse", "Bash", SCRIPT),
        payload("PreToolUse", "apply_patch", "*** Add File: a\n+b\n"),
        payload("BeforeTool", "run_shell_command", "ls"),
        json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1}}),
        json!({"type": "error", "message": "429 Too many requests; try again in 20 min"}),
        json!({"type": "result", "is_error": true, "result": "usage limit; retry after 5s"}),
    ];
    fuzz("payloads", 1000, corpus.map(|it| it.to_string()).into(), |text| {
        for client in Client::VARIANTS {
            let mut report = Report::default();
            let _ = (
                harness::event::Event::read(*client, text.as_bytes()),
                report.read(Some(*client), text),
            );
            report.limit(Some(1));
        }
    });
}

#[test]
fn our_entries_go_into_any_file_of_a_client_once() {
    let corpus = texts(&[
        "{\n  // mine\n  \"hooks\": {\"Stop\": [{\"hooks\": []}]},\n  \"mcpServers\": {\"a\": 1},\n}\n",
        "model = 'a' # mine\n[mcp_servers.b]\ncommand = \"c\"\n",
        "# Mine\n\n<!-- git-artel: begin -->\nold\n<!-- git-artel: end -->\nmore\n",
    ]);
    fuzz("clients", 60, corpus, |text| {
        for file in Client::VARIANTS.iter().flat_map(|client| (client.dialect().files)()) {
            if let Ok(merged) = file.addition.merge(text) {
                assert!(file.addition.is_in(&merged), "{}", file.path);
                file.addition.strip(&merged, text).unwrap();
            }
        }
    });
}

#[test]
fn any_file_is_imported_or_refused() {
    fuzz("imports", 300, fixtures("import"), |text| {
        for reading in ["-", "a.md"]
            .iter()
            .flat_map(|name| import::read(name, text, None, jiff::Timestamp::UNIX_EPOCH))
        {
            let import = Import { entries: &reading.entries, source: "a" };
            let _ = import.apply(&mut Board::create(Config::default()), as_owner(&Name::owner()));
        }
    });
}

#[test]
fn any_file_of_a_discussion_is_read_or_refused() {
    let (by, good) = (Name::owner(), fixtures("discussion/en"));
    let [_, _, one, two, three, groups, cost, _, spec] = &good[..] else { panic!("the fixtures") };
    let angles = vec![Angle::read(by.clone(), cost).unwrap()];
    let (slug, spec) = (by.clone(), Spec::read(spec).unwrap());
    let opening = Opening {
        slug,
        spec,
        rules: None,
        angles,
        subject: None,
        authors: Default::default(),
        hold: None,
    };
    let mut case = OpenDiscussion { opening: &opening }
        .apply(&mut Board::create(Config::default()), as_owner(&by))
        .unwrap();
    let candidates = [one, two, three].map(|text| Candidate::read(text, &by).unwrap());
    let says = clustering::read(groups, candidates.len(), &by).unwrap();
    case.clustering = Some(Contribution { by: by.clone(), text: String::new(), says });
    case.candidates = candidates
        .clone()
        .map(|says| Contribution { by: by.clone(), text: String::new(), says })
        .into();
    let (options, default) = (texts(&["a", "b"]), "a".into());
    let asked = Asked { text: "?".into(), options, default, undo_cost: "none".into(), task: None };
    let corpus =
        [fixtures("discussion"), texts(&["Choice: a\nReasons:\n- short\n", PATCH])].concat();
    fuzz("discussions", 100, corpus, move |text| {
        let _ = (Spec::read(text), Angle::read(by.clone(), text), Candidate::read(text, &by));
        let _ = (clustering::read(text, candidates.len(), &by), Subject::design(text));
        let _ = (audit::read(text, &case, &case.angles[0]), Decision::read(text, 1, Vec::new()));
        let _ = (ballot::read(text, &asked), Code::of(None, Oid::of_bytes(&[0; 20]), None, text));
    });
}
