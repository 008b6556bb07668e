//! The JavaScript runners, on code whose modules a runner that stays alive must load anew.

use super::*;
use assert_cmd::prelude::*;
use std::process::Command;

const RATES: &str = "const LIMIT = 3;
let calls = 0;
function next() {
  calls += 1;
  return calls;
}
function count(n) {
  while (n !== 0) {
    n -= 1;
  }
  return n;
}
function unused(n) {
  return n + 1;
}
";

const CASES: &str = "it('starts with fresh state', () => { assert.strictEqual(shop.next(), 1); });
it('counts down', () => { assert.strictEqual(shop.count(3), 0); });
it('knows the limit', () => { assert.strictEqual(shop.LIMIT, 3); });
";

/// The tests reach the changed file only through another, which no break touches.
fn finds_what_a_cold_run_finds(is_module: bool, head: &str, check: &str, method: &str) {
    let names = "{ LIMIT, next, count, unused }";
    let (export, shop, import, manifest) = match is_module {
        true => (
            format!("export {names};\n"),
            "export * from './rates.js';\n",
            "import assert from 'node:assert';\nimport * as shop from '../shop.js';\n",
            r#"{"type": "module"}"#,
        ),
        false => (
            format!("module.exports = {names};\n"),
            "module.exports = { ...require('./rates.js') };\n",
            "const assert = require('node:assert');\nconst shop = require('../shop.js');\n",
            "{}",
        ),
    };
    let base = [("package.json", manifest), ("shop.js", shop), ("rates.js", &*export)];
    let (code, tests) = (format!("{RATES}{export}"), format!("{import}{head}{CASES}"));
    let (_world, owner) = project(&base, &[("rates.js", &code), ("test/shop.test.js", &tests)]);
    let evidence = agrees_with_cold(&owner, check, method);
    assert_eq!(with_status(&evidence, "rates.js", "unguarded"), [13, 14, 15], "{evidence:#}");
}

#[test]
#[ignore = "needs vitest"]
fn vitest() {
    finds_what_a_cold_run_finds(true, "", "vitest run --globals", "a warm vitest");
}

#[test]
#[ignore = "needs npm"]
fn vitest_with_a_dom_loads_a_set_up_file_from_the_checkouts_packages() {
    let config = "export default { test: { environment: 'happy-dom', setupFiles: ['greeting'] } };";
    let test = "import { expect, test } from 'vitest';\nimport { size } from './size.js';
        test('size', () => expect([size(1), size(2), document.title]).toEqual([0, 1, 'hello']));";
    let code = "export function size(n) {\n  return n - 1;\n}\n";
    let base = [("package.json", r#"{"type": "module"}"#), ("vitest.config.js", config)];
    let (_world, owner) = project(&base, &[("size.js", code), ("size.test.js", test)]);
    // Unsealed: npm needs this machine's registry and certificate settings.
    Command::new("npm")
        .args(["install", "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"])
        .args(["vitest@3", "happy-dom@17"])
        .current_dir(&owner.dir)
        .assert()
        .success();
    owner.write(".git/info/exclude", "node_modules\n");
    owner.write("node_modules/greeting/index.js", "document.title = 'hello';");
    let evidence = probe(&owner, "node_modules/.bin/vitest run", &[]);
    assert_eq!(evidence["method"], "a warm vitest");
    assert_eq!(with_status(&evidence, "size.js", "guarded"), [1, 2, 3], "{evidence:#}");
}

#[test]
#[ignore = "needs jest"]
fn jest() {
    finds_what_a_cold_run_finds(false, "", "jest", "a warm jest");
}

#[test]
#[ignore = "needs mocha"]
fn mocha() {
    finds_what_a_cold_run_finds(false, "", "mocha", "a warm mocha");
}

#[test]
#[ignore = "needs node"]
fn node_test() {
    let head = "import { it } from 'node:test';\n";
    finds_what_a_cold_run_finds(true, head, "node --test test/*.js", "a warm node:test");
}
