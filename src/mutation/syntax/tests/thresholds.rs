//! Limits and boundaries, in code and in configuration.

use super::{all_mutants, assert_mutants, mutated};

const SIGNS: [&str; 4] = [">", ">=", "<", "<="];

fn holds(value: i32, sign: &str, limit: i32) -> bool {
    match sign {
        ">" => value > limit,
        ">=" => value >= limit,
        "<" => value < limit,
        _ => value <= limit,
    }
}

#[test]
fn every_mutant_of_a_threshold_changes_its_answer_at_the_boundary() {
    for (path, form) in [
        ("a.py", "def f(x): return x SIGN 50"),
        ("a.rs", "fn f(x: u8) -> bool { x SIGN 50 }"),
        ("a.js", "function f(x) { if (x SIGN 50) throw x }"),
        ("a.py", "RULES = [('cpu', 'SIGN', 50)]"),
        ("a.rs", "fn f() -> R { vec![Rule { op: \"SIGN\", at: 50 }] }"),
        ("a.yml", "expr: cpu SIGN 50"),
        ("a.json", r#"{"op": "SIGN", "threshold": 50, "window": 7}"#),
        ("a.sql", "CHECK (cpu SIGN 50)"),
    ] {
        for sign in SIGNS {
            let source = form.replace("SIGN", sign);
            let rule = |sign, limit: i32| {
                format!("1: {}", form.replace("SIGN", sign).replace("50", &limit.to_string()))
            };
            let caught: Vec<String> = SIGNS
                .into_iter()
                .flat_map(|new| [49, 50, 51].map(|limit| (new, limit)))
                .filter(|(new, limit)| {
                    holds(50, new, *limit) != holds(50, sign, 50)
                        && [40, 60]
                            .iter()
                            .all(|far| holds(*far, new, *limit) == holds(*far, sign, 50))
                })
                .map(|(new, limit)| rule(new, limit))
                .collect();
            let found = mutated(path, &source);
            assert!(found.len() == 1 && caught.contains(&found[0]), "{source}: {found:?}");
        }
    }
}

#[test]
fn a_named_limit_moves_the_way_that_its_comparison_notices() {
    let first = |source: &str| {
        let mutants = super::mutants("a.py", source, std::slice::from_ref(&(1..2)));
        (mutants[0].replacement.clone(), mutants[0].opposite.clone())
    };
    assert_eq!(first("TOP = 50\nf = lambda x: x > TOP"), ("49".into(), None));
    assert_eq!(first("TOP = 50\nf = lambda x: TOP <= x"), ("51".into(), None));
    assert_eq!(first("T = {'cpu': 50}\nf = lambda x, k: x >= T[k]"), ("51".into(), None));
    assert_eq!(first("T = [R(at=50)]\nf = lambda x, r: x > r.at"), ("49".into(), None));
    assert_mutants("a.py", "TOP = 50\nf = lambda x: x > TOP", "2: f = lambda x: x >= TOP");
}

#[test]
fn a_limit_whose_comparison_is_out_of_sight_carries_both_shifts() {
    let mutant = &all_mutants("a.yml", "threshold: 0.10")[0];
    assert_eq!((mutant.replacement.as_str(), mutant.opposite.as_deref()), ("0.09", Some("0.11")));
}

#[test]
fn eighteen_rules_take_the_first_eighteen_places() {
    let rule = |n| format!("    if m.on and m.v{n} * 2 > {n}:\n        out.append(NAME{n})\n");
    let source = format!("def f(m, out):\n{}", (0..18).map(rule).collect::<String>());
    let mutants = all_mutants("a.py", &source);
    assert!(mutants[..18].iter().all(|mutant| mutant.operator == "boundary"));
    assert!(mutants[18..36].iter().all(|mutant| mutant.operator == "delete-call"));
}

#[test]
fn a_boundary_that_makes_no_difference_is_negated_instead() {
    assert_mutants("a.js", "const m = a > b ? a : b", "1: const m = a <= b ? a : b");
    assert_mutants(
        "a.js",
        "const d = a > b ? a - b : z",
        "1: const d = a <= b ? a - b : z\n1: const d = a > b ? a + b : z",
    );
    assert_mutants("a.py", "if x < low:\n    x = low", "1: if x > low:");
    assert_mutants(
        "a.c",
        "int c = a == b ? z : a < b ? x : y;",
        "1: int c = a != b ? z : a < b ? x : y;\n1: int c = a == b ? z : a > b ? x : y;",
    );
}
