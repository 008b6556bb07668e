//! Cuts a shell script into simple commands and their words, for [`super::shell`]. It knows quotes,
//! comments, here-documents and substitutions, so that text is not taken for a command, and it
//! accepts any input.
//!
//! It is written by hand because no crate reads every command line in linear time and on a bounded
//! stack. brush-parser 0.4 takes exponential time on nested `(` or `case`, overflows the stack on
//! deep nesting, and rejects `$(case a in a) b;; esac)`. tree-sitter-bash 0.25 loses commands, as
//! in `cat <<EOF; cmd`, and yash-syntax is under the GPL.

use std::ops::Range;

/// Substitutions and `sh -c` strings nested deeper than this are not looked into.
pub(super) const MAX_DEPTH: usize = 16;

/// The shell's reserved words that a command follows.
pub(super) const KEYWORDS: &[&str] =
    &["!", "{", "if", "then", "elif", "else", "while", "until", "do", "time", "coproc"];

/// Stands for a substitution in the text of a word.
const SUBSTITUTION: &str = "$(…)";

pub(super) struct Word {
    /// The word without its quotes. A substitution in it is replaced by `$(…)`.
    pub text: String,
    /// The byte offset just after the word in the script.
    pub end: usize,
}

#[derive(Default)]
pub(super) struct Parts {
    /// Simple commands, without their redirections and the keywords before them.
    pub commands: Vec<Vec<Word>>,
    /// What output is redirected to.
    pub outputs: Vec<String>,
}

pub(super) fn parts(script: &str) -> Parts {
    let mut lexer = Lexer { script, at: 0, parts: Parts::default(), heredocs: Vec::new() };
    lexer.list(Enclosure::Script, 0);
    lexer.parts
}

/// What a list of commands stands in.
#[derive(Clone, Copy, PartialEq)]
enum Enclosure {
    Script,
    Parentheses,
    Backticks,
    /// `((…))` or `$((…))`. Bash may take these for nested subshells, so they are read as commands
    /// too, except that `<<` is a shift.
    Arithmetic,
}

impl Enclosure {
    fn closer(self) -> Option<char> {
        match self {
            Enclosure::Script => None,
            Enclosure::Parentheses | Enclosure::Arithmetic => Some(')'),
            Enclosure::Backticks => Some('`'),
        }
    }
}

struct Heredoc {
    delimiter: String,
    /// Whether the shell runs the substitutions in the body, as it does unless the delimiter is
    /// quoted.
    expands: bool,
}

struct Lexer<'a> {
    script: &'a str,
    at: usize,
    parts: Parts,
    /// The here-documents that start at the next line.
    heredocs: Vec<Heredoc>,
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

    fn take_if(&mut self, expected: char) -> bool {
        self.peek() == Some(expected) && self.take().is_some()
    }

    /// Reads commands up to the end of their enclosure, or of the script.
    fn list(&mut self, enclosure: Enclosure, depth: usize) {
        let mut words: Vec<Word> = Vec::new();
        let mut open_cases = 0_usize;
        while let Some(next) = self.peek() {
            let ends_pattern = next == ')' && open_cases > 0;
            if Some(next) == enclosure.closer() && !ends_pattern {
                break;
            }
            match next {
                ' ' | '\t' | '\r' => self.at += 1,
                '\\' if self.script[self.at..].starts_with("\\\n") => self.at += 2,
                '#' => drop(self.take_while(|next| next != '\n')),
                '<' | '>' => {
                    let is_number = |word: &mut Word| word.text.parse::<u8>().is_ok();
                    words.pop_if(|word| word.end == self.at && is_number(word));
                    self.redirection(enclosure, depth);
                }
                // The `in` of a `case` may be on the next line.
                '\n' if matches!(&words[..], [first, _] if first.text == "case") => self.at += 1,
                ';' | '&' | '|' | '(' | ')' | '\n' => {
                    self.at += 1;
                    self.parts.commands.push(std::mem::take(&mut words));
                    match next {
                        '\n' => self.heredoc_bodies(depth),
                        '(' if enclosure == Enclosure::Arithmetic => self.nested(enclosure, depth),
                        '(' => self.parentheses(depth),
                        _ => {}
                    }
                }
                _ => {
                    words.push(self.word(enclosure, depth));
                    let text = |at: usize| words[at].text.as_str();
                    match (text(0), words.len()) {
                        // A keyword may directly follow each of these.
                        ("function", 2) | ("}" | "fi" | "done", 1) => words.clear(),
                        ("case", 3) if text(2) == "in" => open_cases += 1,
                        ("esac", 1) => open_cases = open_cases.saturating_sub(1),
                        ("case", 4) if text(3) == "esac" => {
                            open_cases = open_cases.saturating_sub(1);
                        }
                        (first, 1) if KEYWORDS.contains(&first) => words.clear(),
                        _ => {}
                    }
                }
            }
        }
        self.take();
        self.parts.commands.push(words);
    }

    fn nested(&mut self, enclosure: Enclosure, depth: usize) {
        if depth < MAX_DEPTH {
            self.list(enclosure, depth + 1);
        }
    }

    /// Reads what follows a `(` or a `$(`.
    fn parentheses(&mut self, depth: usize) {
        match self.peek() {
            Some('(') => self.nested(Enclosure::Arithmetic, depth),
            _ => self.nested(Enclosure::Parentheses, depth),
        }
    }

    fn redirection(&mut self, enclosure: Enclosure, depth: usize) {
        let operator = self.take_while(|next| "<>&-".contains(next));
        if operator.ends_with("&-") {
            return;
        }
        let is_heredoc = ["<<", "<<-"].contains(&operator) && enclosure != Enclosure::Arithmetic;
        let is_output = operator.contains('>');
        if operator == ">" {
            self.take_if('|');
        }
        self.take_while(|next| next == ' ' || next == '\t');
        let start = self.at;
        let target = self.word(enclosure, depth).text;
        if is_output {
            self.parts.outputs.push(target);
        } else if is_heredoc {
            let expands = !self.script[start..self.at].contains(['\'', '"', '\\']);
            self.heredocs.push(Heredoc { delimiter: target, expands });
        }
    }

    fn heredoc_bodies(&mut self, depth: usize) {
        for Heredoc { delimiter, expands } in std::mem::take(&mut self.heredocs) {
            let mut body = self.at..self.at;
            while self.peek().is_some() {
                let is_last = self.take_while(|next| next != '\n').trim() == delimiter;
                self.take();
                if is_last {
                    break;
                }
                body.end = self.at;
            }
            if expands {
                self.substitutions_in(body, depth);
            }
        }
    }

    /// Reads the substitutions in a here-document's body. One that is left open ends with the body.
    fn substitutions_in(&mut self, body: Range<usize>, depth: usize) {
        let mut inner = Lexer {
            script: &self.script[..body.end],
            at: body.start,
            parts: std::mem::take(&mut self.parts),
            heredocs: Vec::new(),
        };
        while let Some(next) = inner.take() {
            match next {
                '\\' => drop(inner.take()),
                '$' if inner.take_if('(') => inner.parentheses(depth),
                '`' => inner.nested(Enclosure::Backticks, depth),
                _ => {}
            }
        }
        self.parts = inner.parts;
    }

    fn word(&mut self, enclosure: Enclosure, depth: usize) -> Word {
        let (mut text, mut is_quoted) = (String::new(), false);
        while let Some(next) = self.peek() {
            if !is_quoted && (Some(next) == enclosure.closer() || " \t\r\n;&|()<>".contains(next)) {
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
                '$' if self.take_if('$') => text += "$$",
                '$' if !is_quoted && self.take_if('\'') => self.dollar_quote(&mut text),
                '$' if self.take_if('(') => {
                    self.parentheses(depth);
                    text += SUBSTITUTION;
                }
                '`' => {
                    self.nested(Enclosure::Backticks, depth);
                    text += SUBSTITUTION;
                }
                _ => text.push(next),
            }
        }
        Word { text, end: self.at }
    }

    /// Appends what follows a `$'` to `text`. Only the escapes that can affect where a word or a
    /// command ends are decoded.
    fn dollar_quote(&mut self, text: &mut String) {
        while let Some(next) = self.take().filter(|next| *next != '\'') {
            text.push(match next {
                '\\' if self.take_if('n') => '\n',
                '\\' if self.take_if('t') => '\t',
                '\\' => ['\\', '\'', '"'].into_iter().find(|it| self.take_if(*it)).unwrap_or(next),
                _ => next,
            });
        }
    }
}
