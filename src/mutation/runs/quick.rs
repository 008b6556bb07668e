//! Builds the quick check's command by putting file names into the `quick_check` template. Names
//! are quoted so that none is ever read as shell code or as an option.

/// Systems refuse an argument much longer than this, and the command is one argument of `sh`.
const LONGEST: usize = 100_000;

/// `None` if there are no files, or they cannot be passed safely; the full check then does the work.
pub(in crate::mutation) fn command(template: &str, files: &[String]) -> Option<String> {
    let template = template.replace("\"{files}\"", "{files}").replace("'{files}'", "{files}");
    let is_plain = |file: &str| file.chars().all(|c| c.is_alphanumeric() || "_-./@+".contains(c));
    // If `{files}` stands inside the template's own quotes, our quoting would not protect the
    // names.
    let is_nested = template.match_indices("{files}").any(|(at, _)| {
        let before = &template[..at];
        shlex::split(before).is_none() || before.contains('`') || before.contains("<<")
    });
    if files.is_empty() || (is_nested && !files.iter().all(|file| is_plain(file))) {
        return None;
    }
    let word = |file: &String| {
        let file =
            if file.starts_with(['-', '@', '+']) { format!("./{file}") } else { file.clone() };
        if is_plain(&file) { file } else { format!("'{}'", file.replace('\'', r"'\''")) }
    };
    let words: Vec<String> = files.iter().map(word).collect();
    Some(template.replace("{files}", &words.join(" "))).filter(|command| command.len() < LONGEST)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_stays_one_word_and_is_never_an_option() {
        let files = ["a b.js", "$(x)'.js", "-rf", "src/việt.js"].map(String::from);
        for template in ["jest {files}", "jest \"{files}\"", "jest '{files}'"] {
            let words = shlex::split(&command(template, &files).unwrap()).unwrap();
            assert_eq!(words, ["jest", "a b.js", "$(x)'.js", "./-rf", "src/việt.js"]);
        }
    }

    #[test]
    fn inside_the_templates_quotes_only_plain_names_are_passed() {
        let template = "sh -c \"jest {files} --ci\"";
        assert_eq!(command(template, &["a.js".into()]).unwrap(), "sh -c \"jest a.js --ci\"");
        assert_eq!(command(template, &["$(x).js".into()]), None);
    }
}
