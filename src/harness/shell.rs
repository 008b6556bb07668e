//! Finds the calls of `git artel` in an agent's shell command, and the names that they speak as.
//!
//! It knows quotes, comments, here-documents and substitutions, so that text is never taken for a
//! command. It expands nothing: this stops mistakes and shortcuts, not malice.

/// Substitutions and `sh -c` strings nested deeper than this are not looked into.
const DEPTH: usize = 16;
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

#[derive(Debug)]
struct Word {
    text: String,
    end: usize,
}

pub fn read(script: &str) -> Reading {
    let mut reading = Reading::default();
    reading.script(script, 0);
    reading.unnamed.sort_unstable();
    reading
}

impl Reading {
    fn script(&mut self, script: &str, depth: usize) {
        let mut lexer = Lexer { script, at: 0, commands: Vec::new(), documents: Vec::new() };
        lexer.list(None, 0);
        lexer.commands.iter().for_each(|words| self.command(words, depth));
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

struct Lexer<'a> {
    script: &'a str,
    at: usize,
    /// Simple commands, without their redirections.
    commands: Vec<Vec<Word>>,
    /// The delimiters of the here-documents that start at the next line.
    documents: Vec<String>,
}

impl Lexer<'_> {
    fn peek(&self) -> Option<char> {
        self.script[self.at..].chars().next()
    }

    fn take(&mut self) -> Option<char> {
        self.peek().inspect(|next| self.at += next.len_utf8())
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &str {
        let rest = &self.script[self.at..];
        let length = rest.find(|next| !keep(next)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Reads commands up to `closer`, or to the end.
    fn list(&mut self, closer: Option<char>, depth: usize) {
        let mut words: Vec<Word> = Vec::new();
        while let Some(next) = self.peek().filter(|next| Some(*next) != closer) {
            match next {
                ' ' | '\t' | '\r' => self.at += 1,
                '\\' if self.script[self.at..].starts_with("\\\n") => self.at += 2,
                '#' => drop(self.take_while(|next| next != '\n')),
                '<' | '>' => {
                    let is_number = |word: &mut Word| word.text.parse::<u8>().is_ok();
                    words.pop_if(|word| word.end == self.at && is_number(word));
                    self.redirection(closer, depth);
                }
                ';' | '&' | '|' | '(' | ')' | '\n' => {
                    self.at += 1;
                    self.commands.push(std::mem::take(&mut words));
                    match next {
                        '\n' => self.skip_documents(),
                        '(' => self.nested(')', depth),
                        _ => {}
                    }
                }
                _ => words.push(self.word(closer, depth)),
            }
        }
        self.take();
        self.commands.push(words);
    }

    fn nested(&mut self, closer: char, depth: usize) {
        if depth < DEPTH {
            self.list(Some(closer), depth + 1);
        }
    }

    fn redirection(&mut self, closer: Option<char>, depth: usize) {
        let operator = self.take_while(|next| "<>&-".contains(next));
        let (is_document, closes) = (["<<", "<<-"].contains(&operator), operator.ends_with("&-"));
        if !closes {
            self.take_while(|next| next == ' ' || next == '\t');
            let target = self.word(closer, depth).text;
            self.documents.extend(is_document.then_some(target));
        }
    }

    fn skip_documents(&mut self) {
        for delimiter in std::mem::take(&mut self.documents) {
            while self.take_while(|next| next != '\n').trim() != delimiter && self.take().is_some()
            {
            }
        }
    }

    fn word(&mut self, closer: Option<char>, depth: usize) -> Word {
        let (mut text, mut is_quoted) = (String::new(), false);
        while let Some(next) = self.peek() {
            if !is_quoted && (Some(next) == closer || " \t\r\n;&|()<>".contains(next)) {
                break;
            }
            self.take();
            match next {
                '"' => is_quoted = !is_quoted,
                '\\' => text.extend(self.take().filter(|escaped| *escaped != '\n')),
                '\'' if !is_quoted => {
                    text += self.take_while(|next| next != '\'');
                    self.take();
                }
                '$' if self.peek() == Some('(') => {
                    self.take();
                    self.nested(')', depth);
                    text += "$(…)";
                }
                '`' => {
                    self.nested('`', depth);
                    text += "$(…)";
                }
                _ => text.push(next),
            }
        }
        Word { text, end: self.at }
    }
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
