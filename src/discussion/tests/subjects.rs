//! What a second opinion is about: a design, or a change with numbered lines.

use super::*;

const PATCH: &str = "\
diff --git a/src/a.rs b/src/a.rs
--- a/src/a.rs
+++ b/src/a.rs
@@ -1,2 +1,2 @@
 keep
--- a/old
+new
@@ -9 +9 @@
+last
\\ No newline at end of file
diff --git a/logo.png b/logo.png
Binary files a/logo.png and b/logo.png differ
diff --git a/b.rs b/c.rs
similarity index 100%
rename from b.rs
diff --git a/gone.rs b/gone.rs
--- a/gone.rs
+++ /dev/null
@@ -1 +0,0 @@
-bye
";

fn change(patch: &str) -> Result<Code> {
    Code::of(None, oid(1), None, patch)
}

#[test]
fn a_change_is_listed_with_each_lines_number_in_the_new_file() {
    let listing = "\
=== src/a.rs
    1  keep
      --- a/old
    2 +new
  …
    9 +last
      \\ No newline at end of file

Binary files a/logo.png and b/logo.png differ
rename from b.rs
=== gone.rs
      -bye
";
    assert_eq!(change(PATCH).unwrap().listing, listing);
}

#[test]
fn a_reason_points_into_a_change_by_a_file_and_a_line_that_it_shows() {
    let code = change(PATCH).unwrap();
    for text in ["src/a.rs:9", "a.rs#L2", "line 1 of a.rs", "dòng 2, a.rs", "gone.rs:1"] {
        assert!(code.is_cited_in(text), "{text}");
    }
    for text in ["a.rs", "a.rs:0", "a.rs:12", "other.rs:1", "gone.rs:2"] {
        assert!(!code.is_cited_in(text), "{text}");
    }
}

#[test]
fn a_subject_with_nothing_to_read_is_refused() {
    let binary = "diff --git a/x b/x\nBinary files a/x and b/x differ\n";
    refused(change(binary), Kind::Usage, "changes no line of text");
    refused(Subject::design("```\n```"), Kind::Usage, "the design is empty");
}

#[test]
fn a_subject_is_titled_by_its_first_line_its_task_or_its_commit() {
    let (mut subject, commit) = (code(), oid(1));
    assert_eq!(design("## A queue\nIt waits.").title(), "A queue");
    assert_eq!(subject.title(), format!("commit {}", commit.short()));
    subject.code.as_mut().unwrap().task = Some(TaskId(7));
    assert_eq!(subject.title(), format!("task 7, at {}", commit.short()));
}
