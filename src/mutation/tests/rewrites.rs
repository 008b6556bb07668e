//! The hunks that get no revert of their own, because a mutant stands in for it.

use super::*;
use crate::mutation::selection::{self, Selection};

/// The lines of `a.js` whose hunks are reverted, with room for `most` mutants.
fn reverted(before: &str, after: &str, most: u32) -> Vec<u32> {
    let scene = Scene::new();
    let change = scene.change(&[("a.js", before)], &[("a.js", after)]);
    let plan = Plan { revert: false, mutants: true, ..plan(&change, "") };
    let Selection { breaks, reserves, .. } = selection::select(&plan, most);
    let alone = reserves.into_iter().filter(|it| it.stand_ins.is_empty()).map(|it| it.revert);
    let hunks = breaks.into_iter().chain(alone).filter(|broken| broken.kind == BreakKind::Hunk);
    hunks.map(|broken| broken.line).collect()
}

fn function(body: &str) -> String {
    format!("function f(a, b) {{\n{body}\n}}\n")
}

const OLD: &str = "return a.length === 0 ? 'none' : b;";
const NEW: &str = "return size(a, b) < 1 && 'none' || b;";

#[test]
fn a_rewrite_is_left_to_its_mutants_if_it_has_any() {
    assert_eq!(reverted(&function(OLD), &function(NEW), 1), [0; 0]);
    assert_eq!(reverted(&function(OLD), &function(NEW), 0), [2]);
}

#[test]
fn a_small_edit_a_new_string_and_the_use_of_a_new_function_are_reverted() {
    for after in [
        function(&OLD.replace("=== 0", "<= 1")),
        function(&OLD.replace("=== 0", "=== 0 && b.isReady(a, 2)")),
        function(&NEW.replace("none", "empty")),
        function(NEW) + "const size = (a) => a.length;\n",
    ] {
        assert!(reverted(&function(OLD), &after, 20).contains(&2), "{after}");
    }
}

#[test]
fn a_deletion_is_part_of_a_rewrite_only_in_the_same_function() {
    let (gone, other) = ("g(a);\n", "function h(a) {\n");
    let before = function(&format!("{gone}b++;\n{OLD}")) + other + gone + "}\n";
    let after = function(&format!("b++;\n{NEW}")) + other + "}\n";
    assert_eq!(reverted(&before, &after, 20), [6]);
}

#[test]
fn rewrites_get_their_mutants_before_edits_do() {
    let before = function("return a;") + &function(OLD);
    let after = function("return a > b;") + &function("return join(a, b) || 'none';");
    assert_eq!(reverted(&before, &after, 1), [2]);
}

#[test]
fn an_added_statement_is_taken_out_once() {
    let scene = Scene::new();
    let rust = |body: &str| format!("fn f() {{\n    a();\n{body}}}\n");
    for (body, kinds) in [
        ("    b(); // why\n", &[BreakKind::Mutant][..]),
        ("    b(); c();\n", &[BreakKind::Hunk, BreakKind::Mutant]),
    ] {
        let change = scene.change(&[("a.rs", &rust(""))], &[("a.rs", &rust(body))]);
        let plan = Plan { revert: false, mutants: true, ..plan(&change, "") };
        let breaks = selection::select(&plan, 1).breaks;
        assert_eq!(breaks.iter().map(|broken| broken.kind).collect::<Vec<_>>(), kinds);
    }
}

#[test]
fn other_brackets_make_a_rewrite_and_other_names_do_not() {
    let before = function("a.push(b);");
    assert_eq!(reverted(&before, &function("a[a.length] = b;"), 20), [0; 0]);
    assert_eq!(reverted(&before, &function("b.unshift(a);"), 20), [2]);
}

#[test]
fn code_that_moves_within_its_function_is_not_restored() {
    let (stays, other) = ("a++;\nb++;\n", "function h(a) {\n");
    let before = function(&format!("g(a);\n{stays}")) + other + "}\n";
    let within = function(&format!("{stays}g(a);\n")) + other + "}\n";
    assert!(!reverted(&before, &within, 20).contains(&2));
    assert!(reverted(&before, &(function(stays) + other + "g(a);\n}\n"), 20).contains(&2));
}

#[test]
fn a_new_release_number_and_a_key_that_is_false_are_not_reverted() {
    let object = |entries: &str| format!("const o = {{\n{entries}}};\n");
    for (before, after, lines) in [
        ("v: 'app 1.2.3',\n", "v: 'app 1.3.0',\n", &[][..]),
        ("v: '10.0.0.1',\n", "v: '10.0.0.2',\n", &[2]),
        ("minimum: '1.2.3',\n", "minimum: '2.0.0',\n", &[2]),
        ("day: '30.12.2026',\n", "day: '31.12.2026',\n", &[2]),
        ("", "strict: false,\n", &[]),
        ("", "strict: true,\n", &[2]),
    ] {
        assert_eq!(reverted(&object(before), &object(after), 20), lines, "{after}");
    }
}

#[test]
fn deleted_code_is_restored_only_if_it_acted_or_refused() {
    let restores = |gone: &str| {
        let before = function(&format!("{gone}\nb++;\nreturn a;"));
        reverted(&before, &function("b++;\nreturn a > b;"), 20).contains(&2)
    };
    assert!(!restores("if (a === b) return 1;") && !restores("const c = size(a);"));
    for gone in [
        "count(a);",
        "a.seen = b;",
        "if (!a) return;",
        "if (!a) return false;",
        "if (!a) throw b;",
        "for (const c of a) if (!c) continue;",
    ] {
        assert!(restores(gone), "{gone}");
    }
}

#[test]
fn a_call_of_the_function_to_which_the_old_callee_forwards_is_a_rewrite() {
    let before = function("return g(a) + 1;") + "function g(a) {\nreturn a;\n}\n";
    let reverts = |g: &str| {
        let rest = format!("function g(a) {{\n{g}\n}}\nfunction h(a) {{\nreturn a;\n}}\n");
        reverted(&before, &(function("return h(a) + 1;") + &rest), 20).contains(&2)
    };
    assert!(!reverts("return h(a);") && !reverts("try { return h(a); } finally { done(); }"));
    assert!(reverts("return h(a) + 1;") && reverts("h(a);\nreturn a;"));
}

#[test]
fn putting_a_deleted_function_in_line_is_a_rewrite() {
    let (g, after) = ("const g = (a) => a.size;\n", function("return a.size + 1;"));
    let before = function("return g(a) + 1;") + g;
    assert!(!reverted(&before, &after, 20).contains(&2));
    assert!(reverted(&before, &(after + g), 20).contains(&2));
}

#[test]
fn an_empty_fallback_is_not_restored_and_any_other_is() {
    let restores = |fallback: &str| {
        reverted(&function(&format!("g(a || {fallback});")), &function("g(a);"), 20) == [2]
    };
    assert!(!restores("[]") && restores("b") && restores("[1]"));
    let undoes =
        |by: u8| reverted(&function(&format!("g(a / {by});")), &function("g(a);"), 20) == [2];
    assert!(!undoes(1) && undoes(10));
}

#[test]
fn format_arguments_may_move_into_their_string() {
    let scene = Scene::new();
    let matters = |before: &str, after: &str| {
        let [before, after] = [before, after].map(|call| format!("fn f() {{\n    {call}\n}}\n"));
        scene.change(&[("a.rs", &before)], &[("a.rs", &after)]).revert().is_some()
    };
    assert!(!matters(r#"write!(f, "{} {:?}", a, b)"#, r#"write!(f, "{a} {b:?}")"#));
    assert!(matters(r#"write!(f, "{} {}", a, b)"#, r#"write!(f, "{b} {a}")"#));
    assert!(matters(r#"write!(f, "{{}}", a)"#, r#"write!(f, "{{a}}")"#));
    assert!(matters(r#"route("{}", a)"#, r#"route("{a}")"#));
}

/// The outcomes of the hunks' reverts, when a rewrite and an edit meet this check.
fn hunks_under(build: Option<&str>, check: &str) -> Vec<(u32, Outcome)> {
    let mut scene = Scene::new();
    scene.pool.config.build = build.map(Into::into);
    let [before, after] = [(OLD, "x"), (NEW, "y")]
        .map(|(body, name)| format!("{}const c = {name};\n", function(body)));
    let change = scene.change(&[("a.js", &before)], &[("a.js", &after)]);
    let rows = rows(&scene.run(Plan { mutants: true, ..plan(&change, check) })).into_iter();
    rows.filter(|row| row.0 == BreakKind::Hunk).map(|(_, line, outcome)| (line, outcome)).collect()
}

#[test]
fn a_rewrite_whose_mutants_do_not_build_is_reverted_unless_the_whole_revert_survives() {
    let build = format!("grep -qF -e \"{OLD}\" -e \"{NEW}\" a.js");
    let (check, edit) = ("grep -q 'c = y' a.js", (4, Outcome::Caught));
    assert_eq!(hunks_under(None, check), [edit]);
    assert_eq!(hunks_under(Some(&build), check), [(2, Outcome::Survived), edit]);
    assert_eq!(hunks_under(Some(&build), "true"), [(4, Outcome::Survived)]);
}

#[test]
fn a_rewrite_whose_mutants_find_no_room_waits_with_them() {
    let twice = |body: &str| function(body) + &function(body).replace("f(", "g(");
    assert_eq!(reverted(&twice(OLD), &twice(NEW), 1), [0; 0]);
}

#[test]
fn other_parentheses_and_another_assertion_are_left_to_mutants() {
    let reverts = |before: &str, after: &str| {
        reverted(&function(before), &(function(after) + "f(1, 2);\n"), 20).contains(&2)
    };
    assert!(!reverts("return (a > b) && a;", "return a > b && a;"));
    assert!(reverts("return (a > b) && a;", "return b > a && a;"));
    assert!(reverts("return g('a') + 1;", "return g(a) + 1;"));
    assert!(reverts("return g('') + 1;", "return g() + 1;"));
    assert!(!reverts("assert(a, 'old');", "assert(a, 'new');"));
    assert!(reverts("assert(a); g('old');", "assert(a); g('new');"));
}

#[test]
fn parentheses_that_change_the_order_or_make_a_call_are_reverted() {
    for (one, other) in [
        ("a + b * 2", "(a + b) * 2"),
        ("a - b - 2", "a - (b - 2)"),
        ("(a && b) || a > 2", "a && (b || a > 2)"),
        ("!a && b", "!(a && b)"),
        ("a.isValid && b", "a.isValid() && b"),
        ("g(a) + b", "g(a + b)"),
    ] {
        let [one, other] = [one, other].map(|it| function(&format!("return {it};")));
        assert_eq!(reverted(&one, &other, 20), [2], "{other}");
        assert_eq!(reverted(&other, &one, 20), [2], "{one}");
    }
}

#[test]
fn a_deleted_function_or_file_is_not_restored_but_a_method_is() {
    let (body, kept) = ("g(a) {\nsave(a);\n}\n", "class A {\nh() {}\n}\n");
    let restores = |before: String| {
        reverted(&before, &format!("{kept}let b = a > 1;\n"), 20).iter().any(|line| *line < 4)
    };
    assert!(!restores(format!("function {body}{kept}")));
    assert!(restores(kept.replace("h()", &format!("{body}h()"))));

    let scene = Scene::new();
    let base = scene.commit(&[("old.sh", "echo old\n")]);
    scene.sh("rm old.sh");
    let change = scene.change_since(&base, &[("a.js", "f(1);\n")]);
    let Selection { reserves, .. } =
        selection::select(&Plan { mutants: true, ..plan(&change, "") }, 20);
    assert!(reserves.iter().any(|it| it.revert.file == "old.sh" && !it.stand_ins.is_empty()));
}

#[test]
fn what_only_rusts_compiler_checks_is_not_reverted() {
    let scene = Scene::new();
    for (before, after, matters) in [
        ("pub const A: u8 = 1;", "pub(super) const A: u8 = 1;", false),
        ("fn f() { let a = 1; }", "fn f() { let mut a = 1; }", false),
        ("impl<'a> A<'a> { fn f() { g() } }", "impl A<'_> { fn f() { g() } }", false),
        (
            "#[cfg(all(target_os = \"a\", b))]\nfn f() {}",
            "#[cfg(target_os = \"c\")]\nfn f() {}",
            false,
        ),
        ("fn f() { g::<u8>() }", "fn f() { g::<i8>() }", true),
    ] {
        let change = scene.change(&[("a.rs", before)], &[("a.rs", after)]);
        assert_eq!(change.revert().is_some(), matters, "{after}");
    }
}

#[test]
fn in_a_large_change_added_code_is_reverted_and_exchanged_code_only_as_there_is_room() {
    let lines =
        |calls: [&str; 4]| function(&calls.map(|call| format!("g({call});\nb++;\n")).concat());
    let (before, after) = (lines(["a", "a", "1", "2"]), lines(["b", "this", "1, a", "2, b"]));
    assert_eq!(reverted(&before, &after, 4), [6, 8, 2, 4]);
    assert_eq!(reverted(&before, &after, 3), [6, 8, 2]);
    assert_eq!(reverted(&before, &after, 1), [6, 8]);
}

#[test]
fn a_string_in_parts_and_an_assertion_in_a_block_are_left_to_mutants_too() {
    let scene = Scene::new();
    for (path, before, after) in [
        ("a.py", "f(('a'\n  'b'), 1)\n", "f('a' 'b', 1)\n"),
        (
            "a.rs",
            "fn f() {\nassert!(a, \"x\");\ng();\n}\n",
            "fn f() {\nassert!(a, \"y\");\ng();\n}\n",
        ),
    ] {
        let change = scene.change(&[(path, before)], &[(path, after)]);
        assert!(change.pieces()[0][0].judge.is_mutant(), "{after}");
    }
}

#[test]
fn a_line_that_only_lies_deeper_in_a_chain_of_branches_is_not_reverted() {
    let rest = |word: &str| format!("}} else {{\n{word} c = g(a);\nb++;\n}}");
    let before = function(&format!("if (a) {{\nh(a);\n{}", rest("var")));
    let after = function(&format!("if (a) {{\nh(a);\n}} else if (b) {{\nh(b);\n{}", rest("const")));
    assert_eq!(reverted(&before, &after, 20), [4]);
}
