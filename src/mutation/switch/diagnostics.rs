//! Parses the errors of rustc, Go, javac and kotlinc from the output of a build, so that `blame`
//! can trace them to breaks (deliberate faults).

use crate::{board::pattern::pattern, mutation::ansi::strip_escapes};
use serde_json::Value;

#[derive(Debug, Default)]
pub(super) struct Diagnostic {
    pub message: String,
    /// Paths as they were printed, with lines that count from one. The error itself is at the first.
    pub places: Vec<(String, usize)>,
    /// What was printed below the message, which may quote the code.
    pub details: String,
}

pub(super) fn errors(output: &str) -> Vec<Diagnostic> {
    let on_one_line = [
        pattern!(r"^(.+?\.rs):(\d+):\d+: (error.*)"),
        pattern!(r"^(?:vet: )?(\S.*?\.go):(\d+):\d+: (.*)"),
        pattern!(r"^(?:\s*\[javac\] )?\s*(.+?\.java):(\d+): error: (.*)"),
        pattern!(r"^\[ERROR\] (.+?\.java):\[(\d+)(?:,\d+)?\] (.*)"),
        pattern!(r"^(.+?\.kt):(\d+):\d+: error: (.*)"),
        pattern!(r"^(?:e:|\[ERROR\]) (?:file://)?(.+?\.kt):(?: \()?(\d+)[:,] ?\d+\)?:? (.*)"),
    ];
    let (mut errors, mut is_in_error) = (Vec::<Diagnostic>::new(), false);
    for line in plain(output).lines() {
        if let Some(found) = on_one_line.iter().find_map(|format| format.captures(line)) {
            let places = vec![(found[1].into(), found[2].parse().unwrap_or(0))];
            errors.push(Diagnostic { message: found[3].into(), places, ..Diagnostic::default() });
            is_in_error = false;
        } else if pattern!(r"^error(\[\w+\])?:").is_match(line) {
            errors.push(Diagnostic { message: line.into(), ..Diagnostic::default() });
            is_in_error = true;
        } else if line.is_empty() || line.starts_with("warning") {
            is_in_error = false;
        } else if let Some(error) = errors.last_mut().filter(|_| is_in_error) {
            error.add_detail(line);
        }
    }
    errors.retain(|error| !error.places.is_empty());
    errors
}

impl Diagnostic {
    /// rustc names a file after an arrow, and then quotes its lines with their numbers.
    fn add_detail(&mut self, line: &str) {
        self.details += line;
        if let Some(found) = pattern!(r"^ *(?:-->|:::) (.+):(\d+):\d+$").captures(line) {
            self.places.push((found[1].into(), found[2].parse().unwrap_or(0)));
        } else if let Some(found) = pattern!(r"^ *(\d+) \|").captures(line)
            && let Some((path, _)) = self.places.last()
        {
            self.places.push((path.clone(), found[1].parse().unwrap_or(0)));
        }
    }
}

/// The output without colours, and with each JSON line of Cargo or Go replaced by the text that it
/// carries.
fn plain(output: &str) -> String {
    let unwrapped = |line: &str| {
        let json: Value = serde_json::from_str(line).ok()?;
        json["message"]["rendered"].as_str().or(json["Output"].as_str()).map(String::from)
    };
    let lines = output.split_inclusive('\n');
    let text: String = lines.map(|line| unwrapped(line).unwrap_or_else(|| line.into())).collect();
    strip_escapes(&text)
}
