//! Finds the sites of a file: the pieces of code that a switched build can duplicate, so that one
//! copy is selected at run time.
//!
//! A language's `switch.scm` finds them, with these captures:
//!
//! | Capture | Node |
//! |---|---|
//! | `function`, `procedure` | The body of a function with and without a `result` |
//! | `block`, `statement` | A part of a body that declares nothing for the code after it |
//! | `value` | An expression, which is copied only where no body can be |
//! | `parameter`, `prelude` | A parameter of the body `owner`, and a statement that must stay first in it |
//! | `extent` | A whole function |
//! | `module` | The body of a module inside the file |
//! | `header` | What imports may follow |
//! | `fixed` | Nothing inside it can be chosen at run time |
//! | `whole` | No part inside it is copied alone |
//! | `unique`, `label` | It may be there only once in a program, or in a function |
//! | `frame` | It works only in its own function's stack frame |

use super::parse::{parse, reparse};
use crate::mutation::{languages::Language, splice::Splice};
use std::{collections::HashMap, ops::Range};
use tree_sitter::{InputEdit, Point, Query, QueryCursor, StreamingIterator, Tree};

/// What a site is: the body of a function with a result, the body of one without, or a part of a
/// body.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Function,
    Procedure,
    Part,
}

/// A piece of code that can be copied.
#[derive(Clone, Debug)]
pub struct Site {
    /// A statement, an expression, or what is between a pair of braces.
    pub range: Range<usize>,
    pub shape: Shape,
    /// Whether the site is only an expression.
    pub is_value: bool,
    /// The outermost function around the site.
    pub extent: Range<usize>,
    /// How many of the file's modules enclose the site.
    pub depth: usize,
    /// The text of the function's result type or list, if the query captures it.
    pub result: String,
    pub parameters: Vec<String>,
}

impl Site {
    /// Whether `inner` is a smaller site inside this one.
    pub fn is_around(&self, inner: &Site) -> bool {
        self.range != inner.range && holds(&self.range, &inner.range)
    }
}

/// A compiled `switch.scm`.
pub struct SiteQuery(&'static Language, Query);

/// A parsed file with its sites.
pub struct Outline<'a> {
    query: &'a SiteQuery,
    text: &'a str,
    tree: Tree,
    /// Each site comes before the sites inside it.
    pub sites: Vec<Site>,
    /// Where an import can go.
    pub header_end: usize,
}

impl SiteQuery {
    pub fn new(language: &'static Language, query: &str) -> Option<SiteQuery> {
        let query = Query::new(language.grammar.as_ref()?, query);
        Some(SiteQuery(language, query.expect("a language's queries fit its grammar")))
    }

    pub fn outline<'a>(&'a self, text: &'a str) -> Option<Outline<'a>> {
        let tree = parse(self.0, text)?;
        let captures = Captures::of(&self.1, &tree, text, 0..text.len());
        let header_end = captures.named("header").next().map_or(0, |header| header.end);
        Some(Outline { query: self, text, sites: captures.sites(text), header_end, tree })
    }
}

impl Outline<'_> {
    /// The sites that enclose a splice and are still sites of the same shape once it is applied,
    /// outermost first.
    pub(in crate::mutation) fn sites_for(&self, splice: &Splice) -> Vec<&Site> {
        let mut around =
            Vec::from_iter(self.sites.iter().filter(|it| holds(&it.range, &splice.range)));
        let moved =
            |range: &Range<usize>| range.start..range.end + splice.text.len() - splice.range.len();
        let after = around.first().and_then(|site| self.sites_after(splice, moved(&site.extent)));
        let after = after.unwrap_or_default();
        around.retain(|site| {
            after.iter().any(|it| it.range == moved(&site.range) && it.shape == site.shape)
        });
        around
    }

    /// The sites of the text with the splice applied. `None` if there is a syntax error `within`
    /// these bytes of the new text.
    fn sites_after(&self, splice: &Splice, within: Range<usize>) -> Option<Vec<Site>> {
        let Range { start, end } = splice.range;
        let text = [&self.text[..start], &splice.text, &self.text[end..]].concat();
        let new_end = start + splice.text.len();
        let mut tree = self.tree.clone();
        tree.edit(&InputEdit {
            start_byte: start,
            old_end_byte: end,
            new_end_byte: new_end,
            start_position: point_after(&text[..start]),
            old_end_position: point_after(&self.text[..end]),
            new_end_position: point_after(&text[..new_end]),
        });
        let tree = reparse(self.query.0, &text, &tree)?;
        let node = tree.root_node().descendant_for_byte_range(within.start, within.end)?;
        (!node.has_error()).then(|| Captures::of(&self.query.1, &tree, &text, within).sites(&text))
    }
}

/// The nodes of each capture name. Each node's range is paired with that of the function body in
/// the same match, or with itself if there is none.
struct Captures<'a>(HashMap<&'a str, Vec<[Range<usize>; 2]>>);

impl<'a> Captures<'a> {
    fn of(query: &'a Query, tree: &Tree, text: &str, within: Range<usize>) -> Captures<'a> {
        let (mut all, mut cursor) = (Captures(HashMap::new()), QueryCursor::new());
        let mut matches =
            cursor.set_byte_range(within).matches(query, tree.root_node(), text.as_bytes());
        while let Some(found) = matches.next() {
            let captures = found.captures().iter();
            let captures =
                captures.map(|it| (query.capture_names()[it.index as usize], it.node.byte_range()));
            let body = captures.clone().find(|(name, _)| ["owner", "function"].contains(name));
            for (name, range) in captures {
                let body = body.as_ref().map_or(&range, |(_, body)| body).clone();
                all.0.entry(name).or_default().push([range, body]);
            }
        }
        all
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Range<usize>> {
        self.0.get(name).into_iter().flatten().map(|[range, _]| range)
    }

    fn of_body(&self, name: &str, body: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let all = self.0.get(name).into_iter().flatten();
        all.filter(move |[_, owner]| owner == body).map(|[range, _]| range.clone())
    }

    fn sites(&self, text: &str) -> Vec<Site> {
        let shapes = [
            ("function", Shape::Function),
            ("procedure", Shape::Procedure),
            ("block", Shape::Part),
            ("statement", Shape::Part),
            ("value", Shape::Part),
        ];
        let mut sites = Vec::new();
        for (name, shape) in shapes {
            for node in self.named(name).filter(|node| self.can_be_copied(node, shape)) {
                let range = match name {
                    "statement" | "value" => node.clone(),
                    _ if !text[node.clone()].starts_with('{') || node.len() < 2 => continue,
                    _ => {
                        self.of_body("prelude", node).next().map_or(node.start + 1, |it| it.end)
                            ..node.end - 1
                    }
                };
                let extents = self.named("extent").filter(|it| holds(it, node));
                let result = self.of_body("result", node).next().unwrap_or_default();
                let parameters = self.of_body("parameter", node).filter(|it| !holds(&result, it));
                let parameters = parameters.map(|it| &text[it]).filter(|name| *name != "_");
                sites.push(Site {
                    range,
                    shape,
                    is_value: name == "value",
                    extent: extents.max_by_key(|it| it.len()).unwrap_or(node).clone(),
                    depth: self.named("module").filter(|it| holds(it, node)).count(),
                    parameters: parameters.map(Into::into).collect(),
                    result: text[result].into(),
                });
            }
        }
        // The sort is stable, so a range that is both a body and a part is kept as a body.
        sites.sort_by_key(|site| (site.range.start, std::cmp::Reverse(site.range.end)));
        sites.dedup_by(|later, earlier| later.range == earlier.range);
        sites
    }

    fn can_be_copied(&self, node: &Range<usize>, shape: Shape) -> bool {
        let has = |name| self.named(name).any(|it| holds(node, it));
        let is_own = |frame: &Range<usize>| {
            holds(node, frame)
                && !self.named("extent").any(|it| holds(node, it) && holds(it, frame))
        };
        let is_in = |name| self.named(name).any(|it| holds(it, node) && it != node);
        !is_in("fixed")
            && !has("unique")
            && if shape == Shape::Part {
                !has("label") && !is_in("whole")
            } else {
                !self.named("frame").any(is_own)
            }
    }
}

fn holds(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

fn point_after(text: &str) -> Point {
    Point::new(text.matches('\n').count(), text.len() - text.rfind('\n').map_or(0, |at| at + 1))
}
