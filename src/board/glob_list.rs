//! Splits a list of globs that was typed as one word, such as `src/a.rs, tests/**`.

use super::scope::unquoted_chars;

/// The most parts that are tried as one name with commas or spaces in it.
const LONGEST_NAME: usize = 16;

/// The globs in `text`, which commas or spaces part. Neither does so inside braces or brackets, after
/// a backslash, or in the name of a file or folder for which `exists` holds.
///
/// A space alone may also be in the name of a new file. So it parts only what looks like the end of
/// one glob, or the start of another.
pub fn split<'t>(text: &'t str, exists: &dyn Fn(&str) -> bool) -> Vec<&'t str> {
    let exists = |path: &str| exists(path.trim_start_matches("./").trim_end_matches('/'));
    let parts = parts(text);
    if parts.first() != Some(&(0, text.len())) && !text.is_empty() && exists(text) {
        return vec![text];
    }
    let (mut globs, mut first) = (Vec::new(), 0);
    while let Some(&(start, _)) = parts.get(first) {
        let first_name = |nth: usize| {
            let part = &text[parts[nth].0..parts[nth].1];
            part.split('/').next().unwrap_or(part)
        };
        let is_in_a_name =
            |nth: &usize| exists(&text[start..parts[*nth].0 + first_name(*nth).len()]);
        let further = first + 1..parts.len().min(first + LONGEST_NAME);
        let mut last = further.rev().find(is_in_a_name).unwrap_or(first);
        while let Some(&(next, _)) = parts.get(last + 1) {
            let (glob, gap) = (&text[start..parts[last].1], &text[parts[last].1..next]);
            let name = glob.rsplit('/').next().unwrap_or(glob);
            let has_ended = name.is_empty() || name.contains(['.', '*', '?', '}']) || exists(glob);
            let next_name = first_name(last + 1);
            if gap != " " || has_ended || next_name == "**" || exists(next_name) {
                break;
            }
            last += 1;
        }
        globs.push(&text[start..parts[last].1]);
        first = last + 1;
    }
    globs
}

/// Where each stretch of text between commas and spaces starts and ends.
fn parts(text: &str) -> Vec<(usize, usize)> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, c) in unquoted_chars(text) {
        match c {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ if depth == 0 && (c == ',' || c.is_ascii_whitespace()) => {
                parts.push((std::mem::replace(&mut start, at + 1), at));
            }
            _ => {}
        }
    }
    parts.push((start, text.len()));
    parts.retain(|(start, end)| start < end);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_and_spaces_part_globs_but_not_names() {
        let known = ["src", "Makefile", "a,b.csv", "My Docs", "v1.0, final.txt", "odd {.txt"];
        for (text, globs) in [
            ("a.py,tests/a.py", "a.py|tests/a.py"),
            (" a.py, tests/**,\nnew,", "a.py|tests/**|new"),
            ("a.py lib/ Makefile new/** b.py", "a.py|lib/|Makefile|new/**|b.py"),
            ("new src/x.rs other **/*.md", "new|src/x.rs|other|**/*.md"),
            ("src/{a,b}.rs,x[, ]y.c", "src/{a,b}.rs|x[, ]y.c"),
            (r"new\,1.txt new.\ 2", r"new\,1.txt|new.\ 2"),
            ("./a,b.csv,a,c.csv", "./a,b.csv|a|c.csv"),
            ("x.c v1.0, final.txt My Docs/*.md y.c", "x.c|v1.0, final.txt|My Docs/*.md|y.c"),
            ("docs/A New Page.md b.md", "docs/A New Page.md|b.md"),
            ("odd {.txt", "odd {.txt"),
            (" , ", ""),
        ] {
            assert_eq!(split(text, &|path| known.contains(&path)).join("|"), globs, "{text}");
        }
    }
}
