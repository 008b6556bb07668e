//! Loads each language's recipe for a switched build. Its `switch.scm` finds the code that can be
//! copied, and its `switch.toml`, whose keys are the fields of [`Table`], has the templates for the
//! generated code.

use crate::mutation::{
    languages::Language,
    syntax::{Shape, SiteQuery},
};
use regex::Regex;
use serde::{Deserialize, Deserializer, de::Error};
use std::sync::LazyLock;

macro_rules! recipe {
    ($folder:literal, $extension:literal) => {{
        static RECIPE: LazyLock<Option<Recipe>> = LazyLock::new(|| {
            let table = include_str!(concat!("../languages/", $folder, "/switch.toml"));
            let query = include_str!(concat!("../languages/", $folder, "/switch.scm"));
            Some(Recipe {
                table: toml::from_str(table).expect(concat!(
                    "the switch of ",
                    $folder,
                    " is valid"
                )),
                query: SiteQuery::new(Language::of($extension, "")?, query)?,
            })
        });
        RECIPE.as_ref()
    }};
}

pub(super) struct Recipe {
    pub table: Table,
    pub query: SiteQuery,
}

/// The contents of a `switch.toml`. In a template, `{file}` is a number for the file, and `{sites}`
/// is how many sites the file has.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Table {
    /// A file is not switched if its path matches `unless_path`, or its text matches `unless_text`.
    unless_path: Pattern,
    unless_text: Pattern,
    /// The most text that the copies in one function may add.
    pub most_bytes: usize,
    /// Errors that prove a break unviable even when only a part of a function was copied, because
    /// no other copy can cause them.
    pub certain_in_part: Pattern,
    /// Code whose change can be an error elsewhere in the function, such as a missing `return`.
    pub flow: Pattern,
    /// Whether taking away the use of a name can be an error elsewhere in the function.
    pub minds_unused: bool,
    /// Matches the imports, in a language where an unused one is an error.
    pub imports: Pattern,
    /// The expression that asks the helper which break is selected. `{site}` is the site's number
    /// in the file, and `{marker}` is what a survey reports.
    pub chosen: String,
    /// Repeated once for each module around the site, to fill in `{outwards}`.
    pub outwards: String,
    /// Repeated for each parameter's `{name}`, to fill in `{parameters}`.
    pub parameter: String,
    /// `header` is inserted among the imports, and `helper` at the end of the file.
    pub header: String,
    pub helper: String,
    /// The templates for each [`Shape`] of site. `part` is also the default for the other two.
    function: Option<Form>,
    procedure: Option<Form>,
    part: Form,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Form {
    /// Picks the `{original}` or one of the `{copies}`, whose `{numbers}` are set apart by `|`.
    pub site: String,
    /// Holds the `{code}` of the break with this `{number}`.
    pub copy: String,
}

/// An optional regular expression. If it is absent, it matches nothing.
#[derive(Default)]
pub(super) struct Pattern(pub Option<Regex>);

impl Recipe {
    pub fn for_file(path: &str, text: &str) -> Option<&'static Recipe> {
        let recipe = match path.rsplit_once('.')?.1 {
            "go" => recipe!("go", "go"),
            "java" => recipe!("java", "java"),
            "kt" => recipe!("kotlin", "kt"),
            "rs" => recipe!("rust", "rs"),
            _ => None,
        };
        recipe.filter(|it| !it.table.unless_path.is_in(path) && !it.table.unless_text.is_in(text))
    }
}

impl Table {
    pub fn form(&self, shape: Shape) -> &Form {
        let own = match shape {
            Shape::Function => self.function.as_ref(),
            Shape::Procedure => self.procedure.as_ref(),
            Shape::Part => None,
        };
        own.unwrap_or(&self.part)
    }
}

impl Pattern {
    pub fn is_in(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|pattern| pattern.is_match(text))
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Pattern, D::Error> {
        Ok(Pattern(Some(Regex::new(&String::deserialize(text)?).map_err(D::Error::custom)?)))
    }
}
