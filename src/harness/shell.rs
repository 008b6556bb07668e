//! Finds the calls of `git artel` in an agent's shell command, and the names that they speak as.
//!
//! Nothing is expanded: this stops mistakes and shortcuts, not malice.

use super::lexer::{self, DEPTH, Word};

/// Words after which a command still follows.
const WRAPPERS: &[&str] = &[
    "!", "{", "if", "then", "elif", "else", "while", "until", "do", "time", "env", "export",
    "command", "exec", "nice", "nohup", "timeout", "xargs",
];
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh"];

#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    /// Each name given to `--as`, `ARTEL_SESSION` or `join`.
    pub names: Vec<String>,
    pub joins: bool,
    /// For each call without `--as`, the offset just after its `artel`.
    pub unnamed: Vec<usize>,
}

pub fn read(script: &str) -> Reading {
    let mut reading = Reading::default();
    reading.script(script, 0);
    reading.unnamed.sort_unstable();
    reading
}

impl Reading {
    fn script(&mut self, script: &str, depth: usize) {
        lexer::commands(script).iter().for_each(|words| self.command(words, depth));
    }

    fn command(&mut self, words: &[Word], depth: usize) {
        if depth > DEPTH {
            return;
        }
        for (at, word) in words.iter().enumerate() {
            let (text, rest) = (word.text.as_str(), &words[at + 1..]);
            let program = text.rsplit('/').next().unwrap_or(text);
            if let Some(name) = text.strip_prefix("ARTEL_SESSION=") {
                self.name(name);
            } else if program == "git-artel" {
                return self.call(word, rest, depth);
            } else if program == "git" {
                if let Some(at) = operands(rest, &["-C", "-c"]).next()
                    && rest[at].text == "artel"
                {
                    self.call(&rest[at], &rest[at + 1..], depth);
                }
                return;
            } else if SHELLS.contains(&program) {
                let is_c = |word: &Word| word.text.starts_with('-') && word.text.ends_with('c');
                if let Some([_, script]) = rest.windows(2).find(|pair| is_c(&pair[0])) {
                    // Offsets within the string are none in the command.
                    let outer = self.unnamed.len();
                    self.script(&script.text, depth + 1);
                    self.unnamed.truncate(outer);
                }
                return;
            } else if !WRAPPERS.contains(&program)
                && !text.contains('=')
                && !text.starts_with(|first: char| first == '-' || first.is_ascii_digit())
            {
                return;
            }
        }
    }

    fn call(&mut self, artel: &Word, args: &[Word], depth: usize) {
        let end = args.iter().position(|word| word.text == "--").unwrap_or(args.len());
        let (own, passed) = args.split_at(end);
        let named = own.iter().enumerate().find_map(|(at, word)| match word.text.as_str() {
            "--as" => own.get(at + 1).map(|name| name.text.as_str()),
            text => text.strip_prefix("--as="),
        });
        match named {
            Some(name) => self.name(name),
            None => self.unnamed.push(artel.end),
        }
        let mut operands = operands(own, &["-C", "--as", "--role"]).map(|at| own[at].text.as_str());
        match operands.next() {
            Some("join") => {
                self.joins = true;
                operands.take(1).for_each(|name| self.name(name));
            }
            Some("run") => self.command(passed, depth + 1),
            _ => {}
        }
    }

    fn name(&mut self, name: &str) {
        if !["", "$ARTEL_SESSION", "${ARTEL_SESSION}"].contains(&name) {
            self.names.push(name.into());
        }
    }
}

/// The places of the words that are neither options nor the values of those in `valued`.
fn operands<'a>(words: &'a [Word], valued: &'a [&str]) -> impl Iterator<Item = usize> + 'a {
    (0..words.len()).filter(|&at| {
        !words[at].text.starts_with('-')
            && (at == 0 || !valued.contains(&words[at - 1].text.as_str()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_name_is_found_however_the_call_is_dressed() {
        for script in [
            "git artel verify 3 --as eye",
            "git artel --as=eye verify",
            "git artel verify '--as' \"eye\"",
            "cd x && /opt/bin/git-artel verify \\\n  --as eye 2>&1 | tail",
            "git -C ../x -c a=b artel verify --as eye",
            "ARTEL_SESSION=eye git artel verify",
            "export ARTEL_SESSION='eye'; git artel verify",
            "A=1 env -i ARTEL_SESSION=eye git artel verify",
            "if timeout 90s git artel verify --as eye; then :; fi",
            "echo \"$(git artel verify --as eye)\"",
            "echo `git artel verify --as eye`",
            "(git artel verify --as eye)",
            "bash -lc 'git artel verify --as eye'",
            "git artel run -- git artel verify --as eye",
            "cat <<EOF\nit's\nEOF\ngit artel verify --as eye",
            "# it's\ngit artel verify --as eye",
            "git artel join --role observer eye 2>/dev/null",
        ] {
            assert_eq!(read(script).names, ["eye"], "{script}");
        }
    }

    #[test]
    fn text_is_never_taken_for_a_call() {
        for script in [
            "git artel send lead 'try git artel verify --as eye'",
            "git artel note 3 \"--as eye\"",
            "git artel send lead -- --as eye",
            "git artel run -- kubectl get pods --as eye",
            "echo git artel verify --as eye",
            "grep -r ARTEL_SESSION=eye .",
            "git commit -m \"Fix; git artel verify --as eye\"",
            "git commit -m \"$(cat <<'EOF'\nIt's (so)\ngit artel verify --as eye\nEOF\n)\"",
            "cat > notes <<-EOF\n\tARTEL_SESSION=eye git artel verify\n\tEOF",
            "git artel next # --as eye",
            "git artel next --as \"$ARTEL_SESSION\"",
            "git artel join --role observer > out 2>&1",
        ] {
            assert_eq!(read(script).names, [""; 0], "{script}");
        }
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        assert!(!read(&"$(\"`".repeat(100_000)).joins);
        assert!(!read(&"git artel run -- ".repeat(10_000)).joins);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(7),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_script_is_read_and_offsets_follow_artel(
            script in "(git artel |sh -c |<<|[é a'\"`$()<>&|;#\\\\\n-]){0,30}"
        ) {
            for at in read(&script).unnamed {
                prop_assert!(script[..at].ends_with("artel"));
            }
        }
    }
}
