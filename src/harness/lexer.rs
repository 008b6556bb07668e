//! Cuts a shell script into simple commands and their words, for [`super::shell`]. It knows quotes,
//! comments, here-documents and substitutions, so that text is not taken for a command, and it
//! accepts any input.
//!
//! tree-sitter-bash 0.25 is not used, because a guard built on it misses more commands. It fails on
//! valid here-documents such as `cat <<EOF; cmd`, it can join a line to the pipeline above it
//! without reporting an error, and its scanner crashes on some characters after `{`.

/// Substitutions and `sh -c` strings nested deeper than this are not looked into.
pub(super) const MAX_DEPTH: usize = 16;

pub(super) struct Word {
    /// The word without its quotes. A substitution in it is replaced by `$(…)`.
    pub text: String,
    /// The byte offset just after the word in the script.
    pub end: usize,
}

#[derive(Default)]
pub(super) struct Parts {
    /// Simple commands, without their redirections.
    pub commands: Vec<Vec<Word>>,
    /// What output is redirected to.
    pub outputs: Vec<String>,
}

pub(super) fn parts(script: &str) -> Parts {
    let mut lexer = Lexer { script, at: 0, parts: Parts::default(), heredocs: Vec::new() };
    lexer.list(None, 0);
    lexer.parts
}

struct Lexer<'a> {
    script: &'a str,
    at: usize,
    parts: Parts,
    /// The delimiters of the here-documents that start at the next line.
    heredocs: Vec<String>,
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
                    self.parts.commands.push(std::mem::take(&mut words));
                    match next {
                        '\n' => self.skip_heredocs(),
                        '(' => self.nested(')', depth),
                        _ => {}
                    }
                }
                _ => words.push(self.word(closer, depth)),
            }
        }
        self.take();
        self.parts.commands.push(words);
    }

    fn nested(&mut self, closer: char, depth: usize) {
        if depth < MAX_DEPTH {
            self.list(Some(closer), depth + 1);
        }
    }

    fn redirection(&mut self, closer: Option<char>, depth: usize) {
        let operator = self.take_while(|next| "<>&-".contains(next));
        let (is_heredoc, closes) = (["<<", "<<-"].contains(&operator), operator.ends_with("&-"));
        let is_output = operator.starts_with('>');
        if !closes {
            self.take_while(|next| next == ' ' || next == '\t');
            let target = self.word(closer, depth).text;
            self.parts.outputs.extend(is_output.then(|| target.clone()));
            self.heredocs.extend(is_heredoc.then_some(target));
        }
    }

    fn skip_heredocs(&mut self) {
        for delimiter in std::mem::take(&mut self.heredocs) {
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
