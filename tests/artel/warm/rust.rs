//! One build for all breaks, with the real cargo.

use super::*;

const MANIFEST: &str = "[package]\nname = \"shop\"\nedition = \"2021\"\n";

/// `Fee` has no default value, so the breaks that need one do not compile. A constant cannot be switched.
const SHOP: &str = "const FREE_FROM: u32 = 50;
pub struct Fee(pub u32);
pub fn fee(total: u32) -> Fee {
    if total >= FREE_FROM {
        return Fee(0);
    }
    Fee(5)
}
pub fn unused(n: u32) -> u32 {
    n + 1
}
";

#[test]
fn cargo_finds_what_a_cold_run_finds_with_far_fewer_builds() {
    let test =
        "#[test]\nfn fees() {\n    assert_eq!((shop::fee(49).0, shop::fee(50).0), (5, 0));\n}\n";
    let base = [("Cargo.toml", MANIFEST), ("src/lib.rs", "")];
    let (world, owner) = project(&base, &[("src/lib.rs", SHOP), ("tests/fees.rs", test)]);
    let check = "printf x >>$MARKS/runs; cargo test --offline --tests";
    let evidence = agrees_with_cold(&owner, check, "one build for all breaks");
    assert_eq!(with_status(&evidence, "src/lib.rs", "unguarded"), [9, 10, 11], "{evidence:#}");
    assert!(evidence["breaks"].to_string().contains("unviable"), "{evidence:#}");

    let both = take_marks(&world, "runs");
    probe(&owner, check, &[]);
    let switched = take_marks(&world, "runs");
    assert!(switched * 3 < (both - switched) * 2, "{switched} runs of {both}");
}
