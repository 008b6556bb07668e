//! One build for all breaks, with the real go.

use super::*;

#[test]
#[ignore = "needs go"]
fn go_finds_what_a_cold_run_finds_also_in_constants() {
    let code = "package shop\nconst freeFrom = 50\nconst Spare = true\nfunc Free(total int) bool {\n\treturn total >= freeFrom\n}\n";
    let test = |imports: &str, body: &str| {
        format!("package shop\nimport (\"testing\"{imports})\nfunc Test{body}\n")
    };
    let near = test("", "Free(t *testing.T) { if Free(49) || !Free(50) { t.Fail() } }");
    let far = test(
        r#"; "os"; "time""#,
        r#"Far(t *testing.T) { pause, _ := time.ParseDuration(os.Getenv("PAUSE") + "s"); time.Sleep(pause) }"#,
    );
    let base = [
        ("go.mod", "module shop\ngo 1.19\n"),
        ("shop.go", "package shop\n"),
        ("far_test.go", &far),
    ];
    let (_world, owner) = project(&base, &[("shop.go", code), ("shop_test.go", &near)]);
    let evidence = agrees_when_slow(&owner, "go test ./...");
    assert_eq!(with_status(&evidence, "shop.go", "unguarded"), [3], "{evidence:#}");
}
