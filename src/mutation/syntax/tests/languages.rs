//! The mutants of each language.

use super::assert_mutants;

#[test]
fn rust_mutants_keep_types_and_names_in_use() {
    let source = "\
fn fee(a: &mut A, n: u8) -> Result<Option<u32>, E> {
    a.count()?;
    if a.locked { return Err(E); }
    let total;
    total = n * 2;
    a.seen = true;
    debug_assert!(n > 1);
    match a.kind {
        1 if a.old => a.pair.0,
        2 => a.two,
        _ => pick(n as u32 <= a.top || !a.new),
    }
}";
    let expected = "
        2: if false { a.count()?; }
        2: return Ok(None); a.count()?;
        3: if false && (a.locked) { return Err(E); }
        5: total = n / 2;
        5: total = n * 3;
        6: if false { a.seen = true; }
        6: a.seen = false;
        9: 1 if true || (a.old) => a.pair.0,
        9: 1 if false && (a.old) => a.pair.0,
        10:
        11: _ => pick((n as u32) < a.top || !a.new),
        11: _ => pick(n as u32 <= a.top && !a.new),
        11: _ => pick(n as u32 <= a.top || a.new),";
    assert_mutants("a.rs", source, expected);
    assert_mutants("a.rs", "fn f() {\n let _ = g();\n}", "2: if false { let _ = g(); }");
    assert_mutants("a.rs", "fn f() {\n g()\n}", "2: return; g()");
}

#[test]
fn python_mutants_leave_no_empty_block_and_no_unbound_name() {
    let source = "\
def fee(a, n: Literal[1]):
    if a.user is None:
        raise Missing(n + 1)
    total = a.base
    if 0 < n <= 9:
        total = a.low
    a.count(n, by=a.user)
    return total if a.old else n";
    let expected = "
        2: pass
        2: if a.user is not None:
        5: if 0 <= n <= 9:
        5: if 0 < n < 9:
        6: pass
        7: pass
        7: a.count(n)
        8: return total if not (a.old) else n
        8: return None";
    assert_mutants("a.py", source, expected);
}

#[test]
fn javascript_mutants_leave_their_neighbours_apart() {
    let source = "\
function fee(a, n) {
  if (a.user === n) return
  if (a.old) a.count(n, a.by)
  a.total = n-+a.tip
  return 'fee ' + n
}";
    let expected = "
        2:
        2: if (a.user !== n) return
        3: if (a.old) {}
        3: if (!(a.old)) a.count(n, a.by)
        3: if (a.old) a.count(n)
        4:
        4: a.total = n+ +a.tip
        5: return undefined";
    assert_mutants("a.js", source, expected);
}

#[test]
fn typescript_mutants_leave_types_alone() {
    let source = "\
type Level = 1 | 2;
export function fee(a: Box<3>, strict: true): number {
  a.count(a, strict);
  return a.size;
}";
    assert_mutants("a.ts", source, "3:\n4: return undefined as never;");
    assert_mutants(
        "a.tsx",
        "const a = <b>{n > 1 && <i />}</b>;",
        "1: const a = <b>{n >= 1 && <i />}</b>;\n1: const a = <b>{n > 1 || <i />}</b>;",
    );
}

#[test]
fn go_mutants_leave_no_variable_or_import_unused() {
    let source = "\
package a
func fee(a *A) (int, error) {
	if err := a.load(); err != nil {
		return a.n, err
	}
	audit.Count(a)
	for a.i = a.from; a.i < a.n; a.i++ {
		a.total += a.i
	}
	panic(a)
}
";
    let expected = "
        3: if err := a.load(); err == nil {
        3: if err := a.load(); false && (err != nil) {
        4: return a.n, nil
        6: if false { audit.Count(a) }
        7: for a.i = a.from; a.i <= a.n; a.i++ {
        8: if false { a.total += a.i }";
    assert_mutants("a.go", source, expected);
}

#[test]
fn java_mutants_keep_returns_and_final_fields() {
    let source = "\
class A {
  private final int n;
  A(int n) { this.n = n; }
  String fee(B b) {
    if (b.old) b.count(); else return b.name;
    if (b.locked) throw new E(1);
    return b.of(2L);
  }
}";
    let expected = "
        5: if (b.old) { if (false) { b.count(); } } else return b.name;
        5: if (!(b.old)) b.count(); else return b.name;
        5: if (b.old) b.count(); else return null;
        6: if (false && (b.locked)) throw new E(1);
        7: return null;
        7: return b.of(3L);";
    assert_mutants("A.java", source, expected);
}

#[test]
fn c_mutants_leave_no_variable_unset() {
    let source = "\
#define RETRIES 3
int fee(struct a *a) {
  int total;
  char name[8];
  if (!a) return -1;
  total = a->n % a->m;
  count(a);
  return total;
}";
    let expected = "
        1: #define RETRIES 4
        5:
        5: if (a) return -1;
        5: if (!a) return 0;
        6: total = a->n * a->m;
        7:";
    assert_mutants("a.c", source, expected);
}

#[test]
fn cpp_mutants_reach_methods_and_leave_templates_alone() {
    let source = "\
struct A {
  std::array<int, 4> seen;
  bool fee(int n) {
    if (old) log.push_back(n);
    return n >= top;
  }
};";
    let expected = "
        4: if (old) {}
        4: if (!(old)) log.push_back(n);
        5: return n > top;";
    assert_mutants("a.cpp", source, expected);
}

#[test]
fn yaml_mutants_move_thresholds_and_nothing_beside_them() {
    let source = "\
version: 2
rules:
  - expr: rate(errors[5m]) * 100 > 5 # or > 6
    for: 5m
    priority: 2
    summary: errors > 5
  - expr: >
      up == 0
  - op: '>='
    threshold: 0.95
needs: lib >= 1.2.3
retries: 3";
    let expected = "
        3: - expr: rate(errors[5m]) * 100 >= 5 # or > 6
        8: up == 1
        10: threshold: 0.96
        12: retries: 2";
    assert_mutants("rules.yml", source, expected);
}

#[test]
fn json_and_toml_mutants_spare_versions_and_manifests() {
    let json = "{\n\"schemaVersion\": 3,\n\"minimum\": -1\n}";
    assert_mutants("a.json", json, "3: \"minimum\": 0");
    let toml = "version = 1\n[disk]\nop = 'lt'\nvalue = 1_000\n";
    assert_mutants("a.toml", toml, "4: value = 1001");
    assert_mutants("package.json", json, "");
    assert_mutants("Cargo.toml", toml, "");
}

#[test]
fn sql_mutants_move_bounds_but_not_sizes_or_text() {
    let source = "\
CREATE TABLE a ( -- n > 1
  name VARCHAR(20) DEFAULT 'a > 2',
  age INT CHECK (age >= 18),
  n INT CHECK (n BETWEEN 1 AND 5 AND doc->>'n' <> name)
);";
    let expected = "
        3: age INT CHECK (age > 18),
        4: n INT CHECK (n BETWEEN 2 AND 5 AND doc->>'n' <> name)
        4: n INT CHECK (n BETWEEN 1 AND 4 AND doc->>'n' <> name)";
    assert_mutants("a.sql", source, expected);
}

#[test]
fn a_rust_field_is_deleted_only_where_a_base_supplies_it() {
    let source = "const A: S = S { a: X, ..B };\nconst B: S = S { a: X, b: Y };\n";
    assert_mutants("a.rs", source, "1: const A: S = S {  ..B };");
}
