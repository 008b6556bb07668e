//! Tests of supplied breaks (deliberate faults), reverts and their patches.

use super::*;
use crate::{
    board::refusal::{Kind, Refusal},
    mutation::splice,
};

const PATCH: &str = "--- a/src/a.txt\n+++ b/src/a.txt\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n";

/// The breaks of this kind that are always tried.
fn planned(scene: &Scene, change: &Change, kind: BreakKind) -> Vec<Break> {
    let items = scene.plan(change, TaskKind::Feature).items.into_iter();
    let items =
        items.filter(|item| item.broken.kind == kind && item.purpose != plan::Purpose::Fallback);
    items.map(|item| item.broken).collect()
}

fn hunks(scene: &Scene, change: &Change) -> Vec<Break> {
    planned(scene, change, BreakKind::Hunk)
}

/// What `git apply` makes of a file.
fn applied(scene: &Scene, broken: &Break, file: &str) -> String {
    scene.pool.git.apply(broken.patch()).unwrap();
    let text = scene.read(&format!("home/{file}"));
    scene.sh("git reset -q --hard");
    text
}

#[test]
fn a_patch_means_the_same_however_it_was_saved() {
    for ending in ["\n", "\r\n"] {
        let mut scene = Scene::new();
        let commit = scene
            .commit(&[("src/a.txt", &"one\ntwo\nthree\n".replace('\n', ending)), ("sub/b", "")]);
        scene.pool.git = Git::at(scene.pool.home.join("sub"));
        let clean = scene.replace(&commit, "./src/a.txt", "two\nthree", "2\nthree").unwrap();
        assert_eq!((clean.line, clean.what.as_str()), (2, "replace `two` with `2`"));
        for saved in [
            clean.patch().into(),
            PATCH.into(),
            PATCH.replace('\n', "\r\n"),
            format!("\u{feff}{PATCH}"),
            PATCH.trim_end().into(),
            PATCH.replace('\n', "  \n"),
            PATCH.replace("-two", "\x1b[31m-two\x1b[m"),
            PATCH.replace(" a/", " ").replace(" b/", " "),
            format!("My break:\n\n```diff\n{PATCH}```\n- and a remark\n"),
            format!(
                "From 1 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] x\n\n---\n a | 2 +-\n\n{PATCH}-- \n2.39.0\n\n"
            ),
            PATCH.replace("-1,3 +1,3", "-1,7 +1,9"),
            "--- a/src/a.txt\n+++ b/src/a.txt\n@@ -2 +2 @@\n-two\n+2\n".into(),
        ] {
            let broken =
                scene.supply(&commit, Supplied::Patch(saved.clone().into())).expect(&saved);
            assert_eq!((&broken.id, broken.patch()), (&clean.id, clean.patch()), "{saved:?}");
        }
    }
}

#[test]
fn a_break_that_cannot_prove_anything_is_refused_with_its_cause() {
    let scene = Scene::new();
    let rust = "fn f() -> u8 { 1 }\n#[test]\nfn t() { assert_eq!(f(), 1); }\n";
    let commit = scene.commit(&[
        ("src/a.txt", "one\ntwo\nthree\n"),
        ("tests/t.sh", "true\n"),
        ("a.rs", rust),
    ]);
    let patch = |text: String| scene.supply(&commit, Supplied::Patch(text.into()));
    for (refused, cause) in [
        (patch(PATCH.replace("two", "zwei")), "does not apply"),
        (patch(String::new()), "does not apply"),
        (patch(PATCH.replace("+2", "+two")), "changes nothing"),
        (patch("--- /dev/null\n+++ b/../out\n@@ -0,0 +1 @@\n+x\n".into()), "invalid path"),
        (scene.replace(&commit, "../out", "a", "b"), "outside the repository"),
        (scene.replace(&commit, "src", "a", "b"), "has no file"),
        (scene.replace(&commit, "src/a.txt", "four", "4"), "does not contain"),
        (scene.replace(&commit, "src/a.txt", "t", "T"), "2 times, at lines 2, 3"),
        (scene.replace(&commit, "src/a.txt", "", "x"), "is empty"),
        (scene.replace(&commit, "tests/t.sh", "true", "false"), "changes tests"),
        (scene.replace(&commit, "a.rs", "f(), 1", "f(), 2"), "changes tests"),
    ] {
        let refusal = Refusal::of(&refused.expect_err(cause));
        assert!(
            refusal.kind == Kind::Usage && refusal.message.contains(cause),
            "{cause}: {refusal}"
        );
    }
    assert_eq!(scene.replace(&commit, "a.rs", "1", "2").unwrap().line, 1);
}

#[test]
fn the_revert_restores_every_kind_of_file_and_its_patch_keeps_its_id() {
    let scene = Scene::new();
    scene.sh(r"printf 'a\0b' >binary; printf 'caf\351\n' >latin; ln -s one link; echo x >mode; echo x >retyped
        yes line | head -n 300000 >huge; : >empty; printf 'a\0' >gone.bin");
    let odd = "việt \"$(x)\"\t.txt";
    let base =
        scene.commit(&[("gone", "x\n"), (odd, "a"), ("crlf", "a\r\nb\r\n"), ("swap", "file\n")]);
    scene.sh(r"printf 'a\0c' >binary; printf 'th\351\n' >latin; ln -sf two link; chmod +x mode; echo >>huge
        rm gone empty gone.bin retyped swap; ln -s x retyped; printf '\0' >new.bin; yes | head -n 20000 >new.txt");
    let change = scene.change_since(
        &base,
        &[("new/file", "y"), (odd, "b\n"), ("crlf", "a\r\nc\r\n"), ("swap/in", "folder\n")],
    );
    let revert = change.revert().unwrap();
    let again = scene.supply(&change.commit, Supplied::Patch(revert.patch().into())).unwrap();
    assert_eq!((&again.id, again.patch()), (&revert.id, revert.patch()));
    let is_base = format!("git add -A && git diff --cached --exit-code --stat {base}");
    assert!(is_green_with(&mut scene.lab(&change.commit), &change.commit, &revert, &is_base));
    assert_eq!(scene.sh("git -C ../lab status --porcelain"), "");
    for hunk in hunks(&scene, &change) {
        assert!(is_green_with(&mut scene.lab(&change.commit), &change.commit, &hunk, "true"));
    }
}

#[test]
fn tests_docs_lock_files_and_comments_are_not_reverted() {
    let scene = Scene::new();
    let files =
        |text| [("tests/t.sh", text), ("README.md", text), ("Cargo.lock", text), ("a.py", text)];
    let change = scene.change(&files("# old\nx = 1\n"), &files("# new\nx = 1\n"));
    assert!(scene.plan(&change, TaskKind::Feature).items.is_empty());
}

#[test]
fn inline_tests_stay_as_submitted_in_every_revert() {
    let scene = Scene::new();
    let file = |f: u8, test: u8, g: u8| {
        format!(
            "fn f() -> u8 {{ {f} }}\n#[cfg(test)]\nmod tests {{\n    const A: u8 = {test};\n}}\nfn g() -> u8 {{ {g} }}\n"
        )
    };
    let change = scene.change(&[("a.rs", &file(1, 1, 1))], &[("a.rs", &file(2, 2, 2))]);
    let breaks = hunks(&scene, &change).into_iter().chain(change.revert());
    let results: Vec<String> = breaks.map(|broken| applied(&scene, &broken, "a.rs")).collect();
    assert_eq!(results, [file(1, 2, 2), file(2, 2, 1), file(1, 2, 1)]);
}

#[test]
fn a_new_modules_tests_do_not_vanish_from_the_revert() {
    let scene = Scene::new();
    let module = "pub fn f() {}\n#[test]\nfn t() { f() }\n";
    let change =
        scene.change(&[("lib.rs", "")], &[("lib.rs", "pub mod new;\n"), ("new.rs", module)]);
    let revert = change.revert().unwrap();
    assert_eq!(applied(&scene, &revert, "lib.rs"), "pub mod new;\n");
    assert_eq!(applied(&scene, &revert, "new.rs"), "#[test]\nfn t() { f() }\n");
}

#[test]
fn ids_follow_a_hunk_that_moves_and_tell_twins_apart() {
    let scene = Scene::new();
    let base = scene.commit(&[("a", "top\nf\nold\ng\nold\nend\n")]);
    let ids = |text| -> Vec<_> {
        hunks(&scene, &scene.change_since(&base, &[("a", text)]))
            .into_iter()
            .map(|hunk| (hunk.line, hunk.id))
            .collect()
    };
    let (first, moved) = (ids("top\nf\nnew\ng\nnew\nend\n"), ids("0\ntop\nf\nnew\ng\nnew\nend\n"));
    assert_eq!(moved[1..], [(4, first[0].1.clone()), (6, first[1].1.clone())]);
    assert_ne!(first[0].1, first[1].1);
}

#[test]
fn git_applies_the_diff_of_any_two_texts() {
    let scene = Scene::new();
    let mut random = fastrand::Rng::with_seed(7);
    let mut text = || {
        (0..random.usize(..40))
            .map(|_| ["a\n", "a\n", "b\n", "\n", "c\r\n", "-- d"][random.usize(..6)])
            .collect::<String>()
    };
    let pairs: Vec<(String, String)> =
        (0..300).map(|_| (text(), text())).filter(|(a, b)| a != b).collect();
    let mut patch = String::new();
    for (name, (from, to)) in pairs.iter().enumerate() {
        assert_eq!(&splice::spliced(from, &splice::between(from, to)), to);
        fs::write(scene.pool.home.join(name.to_string()), from).unwrap();
        patch += &format!(
            "diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n{}",
            splice::unified(from, to)
        );
    }
    scene.pool.git.apply(&patch).unwrap();
    for (name, (_, to)) in pairs.iter().enumerate() {
        assert_eq!(&scene.read(&format!("home/{name}")), to);
    }
}

#[test]
fn the_whole_revert_is_placed_in_a_file_that_matters() {
    let [before, after] =
        [("# a\n", "x = 1\n"), ("# b\n", "x = 2\n")].map(|(a, b)| [("a.py", a), ("b.py", b)]);
    let scene = Scene::new();
    assert_eq!(planned(&scene, &scene.change(&before, &after), BreakKind::Revert)[0].file, "b.py");
}
