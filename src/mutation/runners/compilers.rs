//! Recognises the errors of compilers and module loaders in a run's output. They show that a break
//! (a deliberate fault) is unviable, and was not caught by a test.

use crate::board::pattern::pattern;

/// Whether a compiler or a loader gave up.
///
/// Once tests have run, such text may be theirs. It then counts only as a compiler's last word,
/// as in `jest && tsc`.
pub(super) fn has_build_error(lines: &[&str], tests_ran: bool) -> bool {
    let compiler = pattern!(
        r"(?x)
          ^error:\ could\ not\ compile\ | ^error\[E\d+\]:                 # rustc
        | ^error:\ (failed\ to\ (parse|load)\ manifest|aborting\ due\ to)
        | ^\S+(\(\d+,\d+\):|:\d+:\d+\ -)\ error\ TS\d+: | ^Found\ \d+\ errors?\ in  # tsc
        | ^\S+\.(java|c|cc|cpp|cxx|h|hh|hpp):\d+(:\d+)?:\ (fatal\ )?error:  # javac, gcc, clang
        | ^\[ERROR\]\ COMPILATION\ ERROR
        | ^\S+\.cs\(\d+,\d+\):\ error\ CS | ^(e:\ \S+|\S+\.kt:\d+:\d+:\ error:)  # C#, Kotlin
        | ^(collect2|clang):\ error:
        | ^(vet:\ )?\S+\.go:\d+:\d+:\x20"
    );
    if tests_ran {
        let mut last = lines.iter().rev().filter(|line| !line.trim().is_empty());
        let last =
            last.find(|line| !pattern!(r"^(warning: build failed|make.*\*\*\*)").is_match(line));
        return last.is_some_and(|line| compiler.is_match(line));
    }
    (0..lines.len()).any(|at| compiler.is_match(lines[at]) || is_load_error(lines, at))
}

/// Whether line `at` says that an interpreter could not parse or find a module. A `SyntaxError`
/// from `JSON.parse` does not count.
fn is_load_error(lines: &[&str], at: usize) -> bool {
    let error = pattern!(
        r"(?x)
          ^(Syntax|Indentation|Tab|Import|ModuleNotFound)Error(\ \[\w+\])?:
        | ^Error(\ \[\w+\])?:\ Cannot\ find\ (module|package)"
    );
    let trace = pattern!(r#"^\s*(\^+$|File "|at .*:\d+)"#);
    let mut around = lines[at.saturating_sub(3)..].iter().take(5);
    let line = lines[at];
    pattern!(r"^\S+: (line )?\d+: [Ss]yntax error").is_match(line)
        || (error.is_match(line)
            && !line.contains("JSON")
            && around.any(|line| trace.is_match(line)))
}

/// Counts the lines in which an interpreter reports what a compiler would have rejected, such as an
/// undefined name or bad syntax.
pub(super) fn missing_names(lines: &[&str]) -> usize {
    let complaint = pattern!(
        r"(?x) \b(Syntax|Indentation|Tab|Import|ModuleNotFound|Name|UnboundLocal|Reference|Load|Parse|TS)Error\b
        | Cannot\ find\ (module|package) | does\ not\ provide\ an\ export | \bTS\d{4}:
        | Transform\ failed | Failed\ to\ (load|resolve|parse) | Parse\ error | Call\ to\ undefined
        | (command|:)\ not\ found$"
    );
    // `JSON.parse` throws `SyntaxError` too.
    let is_about_data = pattern!(r"\bSyntaxError\b.*\bJSON\b");
    lines.iter().filter(|line| complaint.is_match(line) && !is_about_data.is_match(line)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_data_is_no_malformed_code() {
        assert_eq!(missing_names(&["SyntaxError: Unexpected token ')'"]), 1);
        assert_eq!(missing_names(&[r#"SyntaxError: "undefined" is not valid JSON"#]), 0);
    }
}
