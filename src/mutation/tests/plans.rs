//! Tests of planning, without any run: the exemptions, and how deleted code is put back.

use super::*;

/// Each changed line's status if every break were caught, and each revert's effect.
fn planned(scene: &Scene, change: &Change, kind: TaskKind) -> (Vec<String>, Vec<String>) {
    let plan = scene.plan(change, kind);
    let outcomes = vec![Some(Outcome::Caught); plan.items.len()];
    let assessment = Assessment::of(&plan, &outcomes);
    let row = |line: &Line| {
        let status = if line.status == Status::Guarded { "examined" } else { &line.why };
        format!("{}{} {status}", if line.deleted { "-" } else { "" }, line.line)
    };
    let reverts = assessment.reported().into_iter().map(|it| &plan.items[it].broken);
    let effect = |broken: &Break| {
        let changes = broken.patch().lines().filter(|it| {
            it.starts_with(['+', '-']) && !it.starts_with("+++") && !it.starts_with("---")
        });
        Vec::from_iter(changes).join("\n")
    };
    let rows = assessment.account(&|_| String::new()).line_by_line().0.iter().map(row).collect();
    (rows, reverts.filter(|it| it.kind == BreakKind::Hunk).map(effect).collect())
}

fn of(path: &str, before: &str, after: &str) -> (Vec<String>, Vec<String>) {
    let scene = Scene::new();
    planned(&scene, &scene.change(&[(path, before)], &[(path, after)]), TaskKind::Feature)
}

#[track_caller]
fn assert_rows(path: &str, before: &str, after: &str, rows: &str) {
    assert_eq!(of(path, before, after).0.join(", "), rows, "{after}");
}

#[test]
fn what_no_test_could_notice_is_exempt_by_a_named_rule() {
    let f = "def f(a):\n    return g(a, 'x')\n";
    for (after, rows) in [
        ("# why\ndef f(a):\n    \"\"\"Doc.\"\"\"\n\n    return g(a, 'x')\n", ""),
        ("import os\ndef f(a):\n    return g(a, 'x')\n", "1 import"),
        ("def f(a: int) -> str:\n    return cast(str, g(a, 'x'))\n", "1 types, 2 types"),
        (
            "def f(a):\n    return g(\n        a, \"x\",\n    )\n",
            "2 same behaviour, 3 same behaviour, 4 same behaviour",
        ),
        ("def f(b):\n    return g(b, 'x')\n", "1 same behaviour, 2 same behaviour"),
        (
            "def f(a):\n    if a:\n        log.info('%s', len(a))\n    return g(a, 'x')\n",
            "2 message, 3 message",
        ),
        ("def f(a):\n    log.info('%s', a.pop())\n    return g(a, 'x')\n", "2 examined"),
        ("def f(a):\n    return h(a, 'x')\n", "2 examined"),
        ("__version__ = '1.2.3'\ndef f(a):\n    return g(a, 'x')\n", "1 project settings"),
        ("MIN_VERSION = '1.2.3'\ndef f(a):\n    return g(a, 'x')\n", "1 examined"),
    ] {
        assert_rows("a.py", f, after, rows);
    }
    assert_rows("a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n", "3 examined");
    assert_rows("a.js", "x = (a + b) * c;\n", "x = a + b * c;\n", "1 examined");
    assert_rows("a.js", "f();\n", "f();\nf();\n", "2 examined");
    assert_rows("a.js", "throw new Error('a');\n", "throw new Error('b');\n", "1 message");
    assert_rows(
        "a.rs",
        "",
        "#[derive(Debug)]\npub struct A {\n    b: u8,\n}\n",
        "1 types, 2 types, 3 types, 4 types",
    );
    assert_rows("a.css", "a {}\n", "a {}\n\nb {}\n", "3 styles or markup");
    assert_rows("Cargo.lock", "a\nb\n", "a\n", "-2 lock file");
    assert_rows("a.py", "# @generated\n", "# @generated\nf()\n", "2 generated");
}

#[test]
fn a_rename_is_exempt_only_if_it_is_whole_and_of_the_changes_own_name() {
    let (old, new) = (
        "def total():\n    return 1\nx = total()\n",
        "def amount():\n    return 1\nx = amount()\n",
    );
    assert_eq!(
        of("a.py", old, new),
        (vec!["1 same behaviour".into(), "3 same behaviour".into()], vec![])
    );
    let scene = Scene::new();
    let change = scene.change(&[("a.py", old), ("b.py", "total()\n")], &[("a.py", new)]);
    assert_eq!(planned(&scene, &change, TaskKind::Feature).0, ["1 examined", "3 examined"]);
    assert_rows(
        "a.py",
        "from m import safe\nsafe(x, y)\n",
        "from m import risky\nrisky(x, y)\n",
        "1 import, 2 examined",
    );
    assert_rows(
        "a.py",
        "def f(a):\n    g(a)\n    h(a)\n",
        "def f(a):\n    b = 1\n    g(a)\n    h(b)\n",
        "2 examined, 4 examined",
    );
    let view = |name| format!("class A(View):\n    def {name}(self):\n        return 1\n");
    assert_rows("a.py", &view("get"), &view("post"), "2 examined");
}

#[test]
fn a_moved_file_or_function_is_examined_only_where_it_changed() {
    let text = "def first():\n    return one()\ndef second():\n    return 2\n";
    let scene = Scene::new();
    let base = scene.commit(&[("a.py", text)]);
    scene.sh("git rm -q a.py");
    let change = scene.change_since(&base, &[("b.py", &text.replace('2', "3"))]);
    assert_eq!(planned(&scene, &change, TaskKind::Feature).0, ["4 examined"]);
    let swapped = "def second():\n    return 2\ndef first():\n    return one()\n";
    assert!(of("a.py", text, swapped).0.iter().all(|row| row.ends_with("same behaviour")));
}

#[test]
fn a_new_file_cannot_call_itself_a_test_or_generated() {
    for path in
        ["shop/vendor/a.py", "shop/ab_test.py", "shop/spec/a.py", "shop/a_pb2.py", "shop/a.py"]
    {
        let scene = Scene::new();
        let change = scene.change(&[("tests/a.py", "")], &[(path, "# @generated\nf()\n")]);
        assert_eq!(planned(&scene, &change, TaskKind::Feature).0, ["2 examined"], "{path}");
    }
    for (path, rows) in
        [("shop/vendor/a.py", &["1 generated"][..]), ("shop/spec/a.py", &[]), ("tests/a.py", &[])]
    {
        let scene = Scene::new();
        let change =
            scene.change(&[("shop/vendor/b.py", ""), ("shop/spec/b.py", "")], &[(path, "f()\n")]);
        assert_eq!(planned(&scene, &change, TaskKind::Feature).0, rows, "{path}");
    }
}

#[test]
fn a_program_that_is_not_utf8_is_unexamined() {
    let scene = Scene::new();
    let base = scene.commit(&[("a.py", "x = 1\n")]);
    scene.sh(r"printf 'y = \042\351\042\n' >>a.py");
    let rows = planned(&scene, &scene.change_since(&base, &[]), TaskKind::Feature).0;
    assert_eq!(rows, ["2 the file is not UTF-8"]);
}

#[test]
fn each_deleted_check_comes_back_alone_even_beside_an_edit() {
    for (path, before, after, back) in [
        (
            "a.py",
            "def f(u):\n    if not u.admin:\n        deny()\n    go(1)\n",
            "def f(u):\n    go(2)\n",
            "+    if not u.admin:\n+        deny()",
        ),
        (
            "a.py",
            "def f(u):\n    check(u)\n    go()\n",
            "def f(u):\n    audit(u)\n    go()\n",
            "+    check(u)",
        ),
        ("a.py", "@login\ndef f():\n    go(1)\n", "def f():\n    go(2)\n", "+@login"),
        (
            "a.py",
            "A = [\n    'auth',\n    'b',\n]\n",
            "A = [\n    'cache',\n    'b',\n]\n",
            "+    'auth',",
        ),
        (
            "a.py",
            "def f(u):\n    if u.admin:\n        go()\n",
            "def f(u):\n    go()\n",
            "-    go()\n+    if u.admin:\n+        go()",
        ),
        (
            "a.js",
            "if (a && admin) go();\n",
            "if (a) go();\n",
            "-if (a) go();\n+if (a && admin) go();",
        ),
        (
            "a.go",
            "package a\nfunc f() {\n\tcheck()\n\tgo1()\n}\n",
            "package a\nfunc f() {\n\tgo1()\n}\n",
            "+\tcheck()",
        ),
        (
            "a.py",
            "def f(u):\n    if u:\n        log(1)\n        return 403\n    go()\n",
            "def f(u):\n    if u:\n        log(2)\n    go()\n",
            "+        return 403",
        ),
        (
            "a.py",
            "@before\ndef auth():\n    deny()\nx = 1\n",
            "print(a, b)\nx = 1\n",
            "+@before\n+def auth():\n+    deny()",
        ),
        ("settings.py", "SECURE = True\nA = 1\n", "A = 2\n", "+SECURE = True"),
        ("a.yml", "a: 1\nauth: on\n", "a: 2\n", "+auth: on"),
    ] {
        let (_, reverts) = of(path, before, after);
        assert!(reverts.iter().any(|it| it == back), "{after}: {reverts:?}");
    }
}

#[test]
fn a_check_that_is_added_elsewhere_does_not_excuse_its_deletion() {
    let (rows, _) = of(
        "a.py",
        "def f():\n    check()\n    a()\ndef g():\n    b()\n",
        "def f():\n    a()\ndef g():\n    check()\n    b()\n",
    );
    assert_eq!(rows, ["4 examined", "-2 examined"]);
}

#[test]
fn deleted_code_comes_back_with_the_names_that_it_needs() {
    let before = "from auth import deny\ndef f(r):\n    user = load(r)\n    if not user:\n        deny()\n    go()\n";
    let (rows, reverts) = of("a.py", before, "def f(r):\n    go()\n");
    assert_eq!(rows, ["-1 import", "-3 examined", "-4 examined", "-5 examined"]);
    assert_eq!(
        reverts,
        ["+from auth import deny\n+    user = load(r)\n+    if not user:\n+        deny()"]
    );
}

#[test]
fn dead_code_is_exempt_unless_a_framework_may_call_it() {
    let rest = "def g():\n    pass\n";
    assert_rows(
        "a.py",
        &format!("def unused():\n    f()\n{rest}"),
        rest,
        "-1 dead code, -2 dead code",
    );
    assert_rows(
        "a.py",
        &format!("@route\ndef unused():\n    f()\n{rest}"),
        rest,
        "-1 examined, -2 examined, -3 examined",
    );
    assert_rows("a.py", "def f():\n    x = 1\n    g()\n", "def f():\n    g()\n", "-2 dead code");
    assert_rows(
        "a.rs",
        "impl A {\n    fn unused() {\n        f();\n    }\n}\nfn g() {}\n",
        "fn g() {}\n",
        "-1 types, -2 dead code, -3 dead code, -4 dead code, -5 types",
    );
    let scene = Scene::new();
    let base = scene.commit(&[("unused.py", "def main():\n    f()\n"), ("b.py", "main()\n")]);
    scene.sh("git rm -q unused.py");
    assert_eq!(
        planned(&scene, &scene.change_since(&base, &[]), TaskKind::Feature).0,
        ["-1 dead code", "-2 dead code"]
    );
}

#[test]
fn a_small_edit_is_reverted_and_a_rewrite_or_an_extraction_is_not() {
    let before = "def f(s):\n    return s.split(' ')[0] + 1\n";
    let reverts = |after| of("a.py", before, after).1;
    assert_eq!(reverts("def f(s):\n    return s.split()[0] + 1\n").len(), 1);
    assert_eq!(reverts("def f(s):\n    first = s.split(' ')[0]\n    return first + 1\n"), [""; 0]);
    assert_eq!(reverts("def f(s):\n    return next(iter(words(s)), None) + 1\n"), [""; 0]);
}

#[test]
fn parentheses_are_reverted_only_if_they_decide_something() {
    let reverts = |after| of("a.js", "f(a + b * c);\n", after).1.len();
    assert_eq!(
        [
            reverts("f(a + (b * c));\n"),
            reverts("f(/* d */ (a) + b * c);\n"),
            reverts("f((a + b) * c);\n")
        ],
        [0, 0, 1]
    );
}

#[test]
fn what_a_refactor_spares_is_exempt_by_that_rule() {
    let scene = Scene::new();
    let files = |a, b| [("a.py", a), ("b.txt", b)];
    let change = scene.change(&files("check()\nx = 1\n", "a\n"), &files("x = 2\n", "b\n"));
    let (rows, reverts) = planned(&scene, &change, TaskKind::Refactor);
    assert_eq!((rows.join(", "), reverts), ("1 examined, -1 refactor, 1 refactor".into(), vec![]));
}
