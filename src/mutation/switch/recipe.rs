//! How a language's breaks go behind a switch: its `switch.toml` and `switch.scm`.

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

/// In a template, `{file}` is a number for the file, and `{sites}` is how many sites it has.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Table {
    /// Files that are left alone.
    unless_path: Pattern,
    unless_text: Pattern,
    /// The most text that the copies in one function may add.
    pub most_bytes: usize,
    /// The errors in a copy of a part that cannot come from the copies around it.
    pub certain_in_part: Pattern,
    /// Code whose change can be an error elsewhere in the function, such as a missing `return`.
    pub flow: Pattern,
    /// Whether taking away the use of a name can be an error elsewhere in the function.
    pub minds_unused: bool,
    /// The imports, if one that is not used is an error.
    pub imports: Pattern,
    /// Asks the helper for the break that is on. `{site}` counts in the file, and a survey reports `{marker}`.
    pub chosen: String,
    /// `{outwards}` is this once for each module around the site.
    pub outwards: String,
    /// `{parameters}` is this once for each parameter's `{name}`.
    pub parameter: String,
    /// What goes where imports go, and what goes at the end of the file.
    pub header: String,
    pub helper: String,
    /// The form for parts also serves for bodies that have none of their own.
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

/// One that is not given matches nothing.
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
