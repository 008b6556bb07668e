//! What a resubmission runs again.

use super::{python::UNITTEST, *};
use crate::{assert_has, world::Shift};

const SHOP: &str =
    "def fee(n):\n    return n + 5\ndef tax(n):\n    return n * 2\ndef tip():\n    return 1\n";

/// A file of tests, each of which leaves a mark under its own name when it runs.
fn tests(bodies: &[(&str, &str)]) -> String {
    let marked = |(name, body): &(&str, &str)| {
        format!("open(os.environ['MARKS'] + '/{name}', 'a').write('x'); {body}")
    };
    let marked = Vec::from_iter(bodies.iter().map(marked));
    python::tests(&Vec::from_iter(bodies.iter().zip(&marked).map(|(it, body)| (it.0, &**body))))
}

const FEE: (&str, &str) = ("fee", "assert shop.fee(1) == 6");
const TAX: (&str, &str) = ("tax", "assert shop.tax(3) == 6");

/// A task that guards only `fee`, and has been sent back for that.
fn sent_back() -> Shift {
    let (world, owner) = project(&[("tests/__init__.py", "")], &[("shop.py", "")]);
    owner.ok(&["init", "--check", UNITTEST]);
    let shift = Shift::on(world, owner);
    shift.lead.add(&["shop"]);
    shift.one.ok(&["claim"]);
    resubmit(&shift, SHOP, &[FEE]);
    shift.eye.exits(6, &["verify"]);
    shift.eye.ok(&["reject", "1", "--reason", "untested"]);
    shift
}

fn resubmit(shift: &Shift, code: &str, bodies: &[(&str, &str)]) {
    shift.one.commit(&[("shop.py", code), ("tests/test_shop.py", &tests(bodies))]);
    shift.one.ok(&["submit"]);
    take_marks(&shift.world, "fee");
}

fn verified_by(observer: &Place) -> Value {
    observer.exits(6, &["verify"]);
    observer.json(&["show", "1"])["evidence"].clone()
}

#[test]
#[ignore = "needs python3"]
fn after_a_test_is_added_the_old_tests_run_for_no_break() {
    let shift = sent_back();
    resubmit(&shift, SHOP, &[FEE, TAX]);
    let evidence = verified_by(&shift.eye);
    assert_eq!(with_status(&evidence, "shop.py", "unguarded"), [5, 6], "{evidence:#}");
    assert_has!(evidence["method"].to_string(), "were kept");
    // The check, the survey, and the break that the runner must notice.
    assert!((2..=3).contains(&take_marks(&shift.world, "fee")));
}

#[test]
#[ignore = "needs python3"]
fn no_catch_is_kept_if_its_test_or_any_code_has_changed() {
    let blind = SHOP.replace("def tax", "fee = lambda n: 6\ndef tax");
    for (code, fee) in [(SHOP, ("fee", "shop.fee(1)")), (&blind, FEE)] {
        let shift = sent_back();
        resubmit(&shift, code, &[fee, TAX]);
        let evidence = verified_by(&shift.eye);
        assert!(with_status(&evidence, "shop.py", "unguarded").contains(&2), "{evidence:#}");
    }
}

#[test]
#[ignore = "needs python3"]
fn an_observer_keeps_nothing_that_another_session_found() {
    let shift = sent_back();
    shift.one.exits(6, &["probe"]);
    resubmit(&shift, SHOP, &[FEE, TAX]);
    let evidence = verified_by(&shift.owner.join("other", "observer"));
    assert_eq!(evidence["method"], "a warm unittest");
}
