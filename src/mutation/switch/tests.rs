//! Tests that compare breaks (deliberate faults) behind the switch with the same breaks built
//! alone, using real compilers.

use super::{
    super::splice::{Splice, spliced},
    *,
};
use crate::{board::evidence::BreakKind, process::program::Program};
use std::{fs, path::Path};

/// What becomes of a break.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Expected {
    Switched,
    Unviable,
    /// For the real check to judge.
    LeftOut,
}
use Expected::*;

struct Sample {
    path: &'static str,
    text: String,
    build: &'static str,
    run: &'static str,
}

impl Sample {
    /// `// PADDING` makes a function long.
    fn new(path: &'static str, build: &'static str, run: &'static str) -> Sample {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/switch").join(path);
        let text = fs::read_to_string(file).unwrap().replace("PADDING", &"é".repeat(1000));
        Sample { path, text, build, run }
    }

    /// A folder with the built program, or the compiler's output.
    fn built(&self, text: &str) -> Result<tempfile::TempDir, String> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(self.path), text).unwrap();
        let build = Program::new("sh", folder.path()).args(["-c", self.build]).output().unwrap();
        let output = String::from_utf8([build.stdout, build.stderr].concat()).unwrap();
        if build.status.success() { Ok(folder) } else { Err(output) }
    }

    fn printed(&self, folder: &tempfile::TempDir, key: &str, value: &str) -> String {
        let shell = Program::new("sh", folder.path()).args(["-c", self.run]);
        shell.env(key, value).text().unwrap()
    }

    /// Each case replaces one text by another. Gives the number of failed builds.
    fn agrees(&self, cases: &[(&str, &str, Expected)]) -> usize {
        let breaks =
            Vec::from_iter(cases.iter().map(|it| replacing(self.path, &self.text, it.0, it.1)));
        let mut switch = Switch::of(&Vec::from_iter(breaks.iter().enumerate())).unwrap();
        let (mut unviable, mut rounds) = (Vec::new(), 0);
        let folder = loop {
            let output = match self.built(&switch.files()[0].1) {
                Ok(folder) => break folder,
                Err(output) => output,
            };
            let blamed = switch.leave_out_failures(&output);
            assert!(!blamed.is_empty(), "{output}");
            unviable.extend(blamed.iter().filter(|it| it.1).map(|it| it.0));
            rounds += 1;
        };
        let expected = |index| match switch.has(index) {
            true => Switched,
            false if unviable.contains(&index) => Unviable,
            false => LeftOut,
        };
        let expected_outcomes =
            cases.iter().enumerate().map(|(index, it)| (it.0, it.1, expected(index)));
        assert_eq!(Vec::from_iter(expected_outcomes), cases);

        let unbroken = self.printed(&self.built(&self.text).unwrap(), "NO", "");
        assert_eq!(self.printed(&folder, "ARTEL_REACHED", "events"), unbroken);
        let events = fs::read_to_string(folder.path().join("events")).unwrap();
        for (index, (old, new, expected)) in
            cases.iter().enumerate().filter(|(_, it)| it.2 != LeftOut)
        {
            let alone = self.built(&self.text.replace(old, new));
            assert_eq!(alone.is_ok(), *expected == Switched, "{new}");
            let Ok(alone) = alone else { continue };
            let printed = self.printed(&folder, "ARTEL_BREAK", &index.to_string());
            assert_eq!(printed, self.printed(&alone, "NO", ""), "{new}");
            assert_ne!(printed, unbroken, "{new}");
            let event = format!("{{\"reached\":{}}}\n", switch.marker_of(index).unwrap());
            assert_eq!(events.matches(&event).count(), 1, "{new}");
        }
        rounds
    }
}

fn replacing(path: &str, text: &str, old: &str, new: &str) -> Break {
    assert_eq!(text.matches(old).count(), 1, "{old}");
    let start = text.find(old).unwrap();
    let splice = Splice { range: start..start + old.len(), text: new.into() };
    let edit = Edit::to(path, &text.into(), &spliced(text, &[splice])).unwrap();
    Break::new(BreakKind::Mutant, "", vec![edit]).unwrap()
}

#[test]
fn in_rust_a_switched_break_does_what_it_does_alone() {
    let rounds = Sample::new("main.rs", "rustc --edition 2024 main.rs", "./main").agrees(&[
        ("n * 2", "n + 2", LeftOut),
        ("limit + 1", "limit - 1", Switched),
        ("(0..last)", "(1..last)", LeftOut),
        ("n * 3", "n * 5", Switched),
        ("n % 2 == 0", "n % 2 != 0", Switched),
        ("skip(1)", "skip(0)", Switched),
        ("skip(1)", "take(1)", LeftOut),
        ("40 + 2", "40 - 2", LeftOut),
        ("fn greeting(name: &str)", "fn greeting(name: &'static str)", LeftOut),
        ("text.len() + 1", "text.len() - 1", Switched),
        ("text.len() + 1", "text + 1", Unviable),
        ("text.len() + 1", "text.into_bytes().len()", Unviable),
        ("text.len() + 1;", "1; } fn other() {", LeftOut),
        ("word.len() > 3", "word.len() >= 3", Switched),
        ("word.len() - 1", "word.len() + 1", Switched),
        ("*item == 2", "*item != 2", Switched),
        ("item * 10", "item + 10", Switched),
        ("item * 10", "item.nothing()", Unviable),
        ("let mut sum = 0", "let mut sum = 1", Switched),
        ("sum += start;", "let mut sum = sum * start;", Switched),
        ("start = 3;", "if false { start = 3; }", Unviable),
        ("unit.len()", "unit.into_bytes().len()", LeftOut),
        ("*item == 2", "*item == true", LeftOut),
    ]);
    assert_eq!(rounds, 2, "one for types, and one for borrows");
}

#[test]
fn in_a_long_rust_function_an_error_that_no_other_code_could_mend_needs_no_build_of_its_own() {
    Sample::new("main.rs", "rustc --edition 2024 main.rs", "./main").agrees(&[
        ("*item == 2", "match *item { 2 => true }", Unviable),
        ("*item == 2", "match *item { 5..=1 => true, _ => false }", Unviable),
        ("item * 10", "item * 9_000_000_000u32", Unviable),
        ("item * 10", "item * (u32::MAX + 1)", Unviable),
        ("item * 10", "item * (1 / 0)", Unviable),
        ("item * 10", "item * 11", Switched),
    ]);
}

#[test]
fn the_oldest_edition_coloured_errors_and_windows_line_ends_are_no_obstacle() {
    for build in ["rustc --color always main.rs", "rustc --error-format short main.rs"] {
        let mut sample = Sample::new("main.rs", build, "./main");
        sample.text = sample.text.replace('\n', "\r\n");
        sample
            .agrees(&[("len() - 1", "len() + 1", Switched), ("len() - 1", "len() - ()", Unviable)]);
    }
}

#[test]
fn a_crate_without_the_standard_library_builds_and_is_blamed_through_cargos_json() {
    let text = "#![no_std]\npub async fn next(n: u8) -> u8 {\n    n + 1\n}\n".into();
    let build = r#"printf '[package]\nname = "a"\nedition = "2021"\n[lib]\npath = "a.rs"\n' >Cargo.toml
        cargo check --offline --target-dir target --message-format json"#;
    let sample = Sample { path: "a.rs", text, build, run: "" };
    let breaks = ["n - 1", "n + ()"].map(|new| replacing("a.rs", &sample.text, "n + 1", new));
    let mut switch = Switch::of(&[(4, &breaks[0]), (9, &breaks[1])]).unwrap();
    let output = sample.built(&switch.files()[0].1).unwrap_err();
    assert_eq!(switch.leave_out_failures(&output), [(9, true)]);
    sample.built(&switch.files()[0].1).unwrap();
}

#[test]
#[ignore = "needs go"]
fn in_go_a_switched_break_does_what_it_does_alone() {
    Sample::new("main.go", "go build -gcflags=-e main.go", "./main").agrees(&[
        ("n > 5", "n > 1", Switched),
        ("c.n += n", "c.n -= n", Switched),
        ("half(n + 2)", "half(n - 2)", Switched),
        ("result++", "result--", Switched),
        ("result = part", "result = 1", Unviable),
        ("\"rescued\"", "\"rescued!\"", Switched),
        ("+ \"!\"", "+ \"?\"", Switched),
        ("+ \"!\"", "- \"!\"", Unviable),
        ("strings.ToUpper(text)", "text", LeftOut),
        ("url + \"?\"", "url + \"#\"", Switched),
        ("item == 3", "item == 2", Switched),
        ("sum += extra", "sum += 1", Unviable),
        ("return sum", "if false { return sum }", Unviable),
    ]);
}

#[test]
#[ignore = "needs javac"]
fn in_java_a_switched_break_does_what_it_does_alone() {
    Sample::new("Main.java", "javac -Xlint:all -Werror Main.java", "java Main").agrees(&[
        ("size + 1", "size - 1", Switched),
        ("this.size = size + 1;", "{ if (false) this.size = size + 1; }", Unviable),
        ("2 * 3", "2 + 3", LeftOut),
        ("n < 0", "n <= 0", Switched),
        ("n < 0", "n", Unviable),
        ("return size;", "{ if (false) return size; }", Unviable),
        ("n + 10", "n - 10", Switched),
        ("\"no\"", "\"yes\"", Switched),
        ("item == 3", "item == 2", Switched),
        ("item * 10", "item + 10", Switched),
        ("return sum;", "{ if (false) return sum; }", Unviable),
    ]);
}

#[test]
#[ignore = "needs kotlinc"]
fn in_kotlin_a_switched_break_does_what_it_does_alone() {
    Sample::new("Main.kt", "kotlinc Main.kt", "kotlin MainKt").agrees(&[
        ("length + 1", "length - 1", Switched),
        ("return text.length + 1", "if (false) { return text.length + 1 }", Unviable),
        ("n * 2", "n + 2", Switched),
        ("n + 10", "n - 10", LeftOut),
        ("f() - 3", "f() + 3", LeftOut),
        ("7 / 2", "7 * 2", Switched),
    ]);
}

#[test]
fn a_copy_gets_the_parameters_and_the_result_of_its_own_function() {
    let text = "package a\nfunc f(a, b int) int { return 1 }\nfunc g(c string) (ok bool) { return true }\n";
    let breaks = [("1", "2"), ("true", "false")].map(|it| replacing("a.go", text, it.0, it.1));
    let switch = Switch::of(&Vec::from_iter(breaks.iter().enumerate())).unwrap();
    let sites = switch.files[0].variants.iter().map(|it| &it.site);
    let found = Vec::from_iter(sites.map(|it| (it.parameters.join(" "), &*it.result)));
    assert_eq!(found, [("a b".into(), "int"), ("c".into(), "(ok bool)")]);
}

/// The line of `files()[file]` that holds this text.
fn line_of(switch: &Switch, file: usize, text: &str) -> usize {
    switch.files()[file].1.lines().position(|line| line.contains(text)).unwrap() + 1
}

#[test]
fn an_error_is_certain_only_in_a_copy_in_a_file_that_is_known() {
    let text = "class A {\n  int f() {\n    return 1;\n  }\n  int g() {\n    return 2;\n  }\n}\n";
    let breaks = [("a/A.java", "1"), ("a/A.java", "2"), ("b/A.java", "1")];
    let breaks = breaks.map(|(path, old)| replacing(path, text, old, &format!("-{old}")));
    let switch = Switch::of(&Vec::from_iter(breaks.iter().enumerate())).unwrap();
    let blamed = |output: String| switch.clone().leave_out_failures(&output);
    let [copy, original, helper] = ["-1", "return 2", "getenv"].map(|it| line_of(&switch, 0, it));
    assert_eq!(blamed(format!("[ERROR] /lab/b/A.java:[{copy},5] no")), [(2, true)]);
    assert_eq!(blamed(format!("/lab/a/A.java:{copy}: error: no")), [(0, true)]);
    assert_eq!(blamed(format!("A.java:{copy}: error: no")), [(0, false)]);
    assert_eq!(blamed(format!("a/A.java:{original}: error: no")), [(1, false)]);
    let in_both = format!("a/A.java:{copy}: error: no\na/A.java:{original}: error: no");
    assert_eq!(blamed(in_both), [(0, false), (1, false)]);
    assert_eq!(blamed(format!("a/A.java:{helper}: error: no")), [(0, false), (1, false)]);
    assert_eq!(blamed(format!("a/A.java:{copy}: warning: no\nc/A.java:{copy}: error: no")), []);
}

#[test]
fn the_script_gets_the_check_as_it_was_written() {
    let broken = replacing("a.rs", "fn f() {\n    g(1);\n}\n", "1", "2");
    let check = "A='$(b)' cargo test \"c d\"";
    let script = Switch::of(&[(0, &broken)]).unwrap().script(check).unwrap();
    let echo = format!("{}; printf %s \"$check\"", script.lines().next().unwrap());
    assert_eq!(Program::new("sh", Path::new("/")).args(["-c", &echo]).text().unwrap(), check);
}

#[test]
fn a_long_function_grows_by_little_more_than_its_breaks() {
    let statements = Vec::from_iter((0..200).map(|n| format!("    step({n});\n")));
    let text = format!("fn f() {{\n{}}}\n", statements.concat());
    let breaks =
        Vec::from_iter(statements.iter().map(|it| replacing("a.rs", &text, it, "    stop();\n")));
    let switch = Switch::of(&Vec::from_iter(breaks.iter().enumerate())).unwrap();
    assert!((0..200).all(|index| switch.has(index)));
    assert!(switch.files()[0].1.len() < 200 * 250);
}
