//! Parses Markdown into a flat list of numbered lines. This is the only module that names
//! `pulldown_cmark`.

use crate::board::pattern::pattern;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Shape {
    Heading(u8),
    /// Wholly bold, or underlined: perhaps a heading, perhaps only emphasis.
    Bold,
    /// The first line of a bullet.
    Item,
    #[default]
    Text,
    /// A line inside a fence.
    Code,
}

/// One line of the file, without its markup. Inline code keeps its backticks.
#[derive(Clone, Debug, Default)]
pub struct Line {
    pub number: usize,
    pub text: String,
    pub shape: Shape,
    /// How many lists it is inside.
    pub depth: usize,
    /// It directly follows another line of the same paragraph.
    pub wraps: bool,
}

impl Line {
    pub fn is_heading(&self) -> bool {
        matches!(self.shape, Shape::Heading(_))
    }

    pub fn stands_out(&self) -> bool {
        self.is_heading() || self.shape == Shape::Bold
    }
}

/// Normalises line ends, spaces and accents, and removes colour codes and any indentation that all
/// lines share.
pub fn clean(text: &str) -> String {
    let text = pattern!(r"\x1b\[[0-9;]*m").replace_all(text, "");
    let text: String = text.nfc().filter(|c| !matches!(c, '\u{feff}' | '\u{200b}')).collect();
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = text.lines().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    text.lines().flat_map(|line| [line[shared.min(indent(line))..].trim_end(), "\n"]).collect()
}

/// Parses an answer. `belongs` recognises a line of the expected form. If no such line comes before
/// the first code fence but one is inside it, the fence's content is parsed instead.
pub fn read(text: &str, belongs: impl Fn(&Line) -> bool) -> Vec<Line> {
    let text = clean(text);
    let lines = parse(&text);
    if lines.iter().take_while(|line| line.shape != Shape::Code).any(&belongs) {
        return lines;
    }
    let inner = inside_fence(&text).map(|inner| parse(&inner));
    inner.filter(|inner| inner.iter().any(belongs)).unwrap_or(lines)
}

/// A document without the fence that a model may have put round the whole of it.
pub fn unwrapped(text: &str) -> String {
    let text = clean(text);
    let opening = text.trim_start().lines().next().unwrap_or_default();
    let is_wrapped = is_fence(opening)
        && matches!(opening.trim_start_matches(['`', '~']).trim(), "" | "md" | "markdown" | "text")
        && text.trim_end().lines().last().is_some_and(is_fence);
    is_wrapped.then(|| inside_fence(&text)).flatten().unwrap_or(text).trim().to_owned() + "\n"
}

/// `text` in a fence that nothing in it can close.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}\n", text.trim_end())
}

fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|mark| line.trim_start().starts_with(mark))
}

/// From the first fence to the last, whatever fences lie between. Lines keep their numbers.
fn inside_fence(text: &str) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let first = lines.iter().position(|line| is_fence(line))?;
    let last = lines.iter().rposition(|line| is_fence(line)).filter(|last| *last > first);
    Some("\n".repeat(first + 1) + &lines[first + 1..last.unwrap_or(lines.len())].join("\n"))
}

#[derive(Default)]
struct Reader {
    lines: Vec<Line>,
    line: Line,
    depth: usize,
    strong: usize,
    /// The line has words outside bold.
    has_plain: bool,
    in_comment: bool,
}

impl Reader {
    fn push(&mut self, number: usize, text: &str) {
        if self.line.text.is_empty() {
            (self.line.number, self.line.depth) = (number, self.depth);
        }
        self.has_plain |= self.strong == 0 && text.contains(char::is_alphanumeric);
        self.line.text += text;
    }

    fn end_line(&mut self) {
        if self.line.text.trim().is_empty() {
            return self.line.text.clear();
        }
        let (mut line, has_plain) =
            (std::mem::take(&mut self.line), std::mem::take(&mut self.has_plain));
        if line.shape != Shape::Code {
            line.text = line.text.split_whitespace().collect::<Vec<_>>().join(" ");
        }
        if line.shape == Shape::Text {
            // Bullets that Markdown does not know, or that were indented too far.
            if let Some(rest) =
                ["• ", "– ", "- ", "* "].iter().find_map(|b| line.text.strip_prefix(b))
            {
                line = Line {
                    text: rest.into(),
                    shape: Shape::Item,
                    depth: line.depth.max(1),
                    ..line
                };
            } else if !has_plain && line.text.contains(char::is_alphanumeric) {
                line.shape = Shape::Bold;
            }
        }
        self.lines.push(line);
    }

    fn verbatim(&mut self, number: usize, text: &str, shape: Shape) {
        for (nth, text) in text.lines().enumerate() {
            self.line.shape = shape;
            self.push(number + nth, text);
            self.end_line();
        }
        self.line.shape = Shape::Text;
    }
}

fn parse(text: &str) -> Vec<Line> {
    let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let (mut reader, mut block) = (Reader::default(), None);
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        let number = breaks.partition_point(|at| *at < range.start) + 1;
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                reader.end_line();
                reader.line.shape = match &text[range] {
                    source if source.starts_with('#') => Shape::Heading(level as u8),
                    // A `---` right under a paragraph makes it a heading in Markdown, which no
                    // author intends.
                    source if source.lines().count() > 2 => Shape::Text,
                    _ => Shape::Bold,
                };
            }
            Event::Start(Tag::List(_)) => {
                reader.end_line();
                reader.depth += 1;
            }
            Event::End(TagEnd::List(_)) => reader.depth -= 1,
            Event::Start(Tag::Item | Tag::TableRow) => reader.line.shape = Shape::Item,
            Event::Start(Tag::Strong) => reader.strong += 1,
            Event::End(TagEnd::Strong) => reader.strong -= 1,
            Event::Start(Tag::CodeBlock(kind)) => {
                reader.end_line();
                block =
                    Some(if kind == CodeBlockKind::Indented { Shape::Text } else { Shape::Code });
            }
            Event::End(TagEnd::CodeBlock) => block = None,
            Event::Start(Tag::TableCell) if !reader.line.text.is_empty() => {
                reader.push(number, if reader.line.text.contains(": ") { "; " } else { ": " });
            }
            Event::Text(text) => match block {
                Some(shape) => reader.verbatim(number, &text, shape),
                None => reader.push(number, &text),
            },
            Event::Code(code) => reader.push(number, &format!("`{code}`")),
            Event::InlineHtml(html) if !html.starts_with("<!--") => reader.push(number, &html),
            Event::Html(html) if reader.in_comment || html.trim_start().starts_with("<!--") => {
                reader.in_comment = !html.contains("-->");
            }
            Event::Html(html) => reader.verbatim(number, &html, Shape::Text),
            Event::SoftBreak | Event::HardBreak => {
                reader.end_line();
                reader.line.wraps = true;
            }
            Event::End(
                TagEnd::Paragraph
                | TagEnd::Heading(_)
                | TagEnd::Item
                | TagEnd::TableRow
                | TagEnd::TableHead,
            ) => {
                reader.end_line();
                reader.line = Line::default();
            }
            _ => {}
        }
    }
    reader.lines
}
