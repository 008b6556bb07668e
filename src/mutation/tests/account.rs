//! A randomised test of the account. For any change and any outcomes, every changed line of code
//! has one status, and none that is unguarded or unexamined passes without a waiver.

use super::*;
use crate::board::{
    evidence::{Evidence, Row, Waiver},
    tests::{evidence, name},
};
use std::collections::BTreeSet;
use strum::VariantArray;

/// For each kind of file, pieces that make a whole file in any order, and what starts a comment.
const PIECES: &[(&str, &str, &[&str])] = &[
    (
        "py",
        "#",
        &[
            "import os\n",
            "# note\n",
            "\n",
            "LIMIT = N\n",
            "log.info('N')\n",
            "check(N)\n",
            "def fN(a, b):\n    if a > N and b:\n        return g(a,\n                 b)\n    else:\n        raise E('N')\n",
            "@route\ndef h():\n    x = N\n    return x\n",
            "T = [\n    'aN',\n    # why\n    b,\n]\n",
            "class C:\n    pass\n",
        ],
    ),
    (
        "ts",
        "//",
        &[
            "import { a } from 'aN';\n",
            "// note\n",
            "\n",
            "const limit = N;\n",
            "type T = N;\n",
            "function fN(a: number) {\n  if (a > N) {\n    g(a);\n  } else {\n    throw new Error('N');\n  }\n}\n",
            "run({\n  a: N,\n  b,\n});\n",
            "oops(((\n",
        ],
    ),
    (
        "rs",
        "//",
        &[
            "use a::bN;\n",
            "// note\n",
            "\n",
            "const A: u8 = N;\n",
            "struct S {\n    a: u8,\n}\n",
            "fn fN(a: u8) -> u8 {\n    g(a);\n    match a {\n        N => 1,\n        _ => h(a),\n    }\n}\n",
        ],
    ),
    ("yaml", "#", &["# note\n", "\n", "aN: N\n", "b:\n  - x\n  - N\n"]),
    ("sql", "--", &["-- note\n", "\n", "SELECT a\nFROM b WHERE c > N;\n"]),
    ("txt", "\0", &["\n", "a N\n", "b\n"]),
    ("lock", "\0", &["a N\n", "b\n"]),
];

/// Two versions of a file. Some of the second's pieces are new, gone, or have lost a line.
fn versions(pieces: &[&str], random: &mut fastrand::Rng) -> [String; 2] {
    let mut piece =
        || pieces[random.usize(..pieces.len())].replace('N', &random.u8(..3).to_string());
    let triples = Vec::from_iter((0..8).map(|_| (piece(), piece())));
    let mut texts = [String::new(), String::new()];
    for (old, other) in triples.into_iter().take(random.usize(..8)) {
        let line = old.split_inclusive('\n').nth(random.usize(..4)).unwrap_or("\0");
        let (old, new) = match random.u8(..8) {
            0 => (old, String::new()),
            1 => (String::new(), other),
            2 => (old, other),
            3 => (old.clone(), old.replacen(line, "", 1)),
            4 => (old.clone(), old.replace('1', "2")),
            _ => (old.clone(), old),
        };
        texts[0] += &old;
        texts[1] += &new;
    }
    texts
}

#[test]
fn each_changed_line_has_one_status_and_none_that_is_open_passes_without_a_waiver() {
    let mut statuses = BTreeSet::new();
    for seed in 0..25 {
        let (scene, random) = (Scene::new(), &mut fastrand::Rng::with_seed(seed));
        let kinds = (0..3).flat_map(|copy| PIECES.iter().map(move |it| (copy, it)));
        let files = Vec::from_iter(kinds.map(|(copy, (ending, comment, pieces))| {
            (format!("f{copy}.{ending}"), *comment, versions(pieces, random))
        }));
        let side = |side: usize| {
            Vec::from_iter(
                files.iter().map(|(path, _, texts)| (path.as_str(), texts[side].as_str())),
            )
        };
        let change = scene.change(&side(0), &side(1));
        let plan = scene.plan(&change, [TaskKind::Feature, TaskKind::Refactor][seed as usize % 2]);

        // Give random outcomes to the wanted breaks, until none is wanted or the budget ends.
        let (mut outcomes, mut budget) = (vec![None; plan.items.len()], random.usize(..400));
        while let (wanted @ [_, ..], true) =
            (&Assessment::of(&plan, &outcomes).wanted()[..], budget > 0)
        {
            for &index in wanted.iter().take(budget) {
                assert_eq!(
                    outcomes[index].replace(Outcome::VARIANTS[random.usize(..6) % 4]),
                    None,
                    "seed {seed}"
                );
            }
            budget = budget.saturating_sub(wanted.len());
        }
        let assessment = Assessment::of(&plan, &outcomes);
        assert!(
            budget == 0 || assessment.pending().is_empty(),
            "seed {seed}: a break waits for ever"
        );
        let account = assessment.account(&|_| "a test".into());
        let lines = account.line_by_line().0;
        statuses.extend(lines.iter().map(|line| line.status));

        let places = Vec::from_iter(lines.iter().map(|it| (it.file.as_str(), it.deleted, it.line)));
        assert_eq!(
            BTreeSet::from_iter(&places).len(),
            places.len(),
            "seed {seed}: a line has two rows"
        );
        for (path, comment, [old, new]) in &files {
            let is_code = |text: &str, line: &u32| {
                let line = text.lines().nth(*line as usize - 1).unwrap().trim();
                !line.is_empty() && !line.starts_with(comment)
            };
            let rows = |deleted| {
                BTreeSet::from_iter(
                    places.iter().filter(|it| (it.0, it.1) == (path, deleted)).map(|it| it.2),
                )
            };
            let hunks = hunks::between(path, old, new, &[]).hunks;
            let added = BTreeSet::from_iter(
                hunks.iter().flat_map(|it| it.added_lines()).filter(|it| is_code(new, it)),
            );
            let pure = hunks.iter().filter(|hunk| !hunk.added_lines().any(|it| is_code(new, &it)));
            let deleted = BTreeSet::from_iter(
                pure.flat_map(|it| it.removed_lines()).filter(|it| is_code(old, it)),
            );
            assert_eq!(rows(false), added, "seed {seed}, {path}:\n{old}\nbecame\n{new}");
            assert!(rows(true).is_superset(&deleted), "seed {seed}, {path}:\n{old}\nbecame\n{new}");
        }

        let row = |index: usize| {
            Row::from(&plan.items[index].broken.trial(outcomes[index].unwrap(), None))
        };
        let breaks = assessment.reported().into_iter().map(row).collect();
        let found = Evidence { breaks, lines: Some(account), ..evidence("eye", &[]) };
        let open =
            lines.iter().filter(|it| matches!(it.status, Status::Unguarded | Status::Unexamined));
        assert!(open.clone().all(|line| !line.findings.is_empty()), "seed {seed}");
        let ids = BTreeSet::from_iter(
            open.flat_map(|it| it.findings.clone())
                .chain(found.survivors().map(|it| it.id.clone())),
        );
        let passes_without = |left_out: Option<&_>| {
            let waived = ids.iter().filter(|id| Some(*id) != left_out);
            let waivers = Vec::from_iter(waived.map(|id| Waiver {
                id: id.clone(),
                by: name("eye"),
                reason: "fine".into(),
            }));
            let mut found = found.clone();
            found.apply(&waivers);
            found.shortfall(TaskKind::Feature).is_none()
        };
        assert!(
            passes_without(None) && ids.iter().all(|id| !passes_without(Some(id))),
            "seed {seed}"
        );
    }
    assert_eq!(Vec::from_iter(statuses), Status::VARIANTS);
}
