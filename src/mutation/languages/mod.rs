//! Registers the supported languages. Each is a folder with a table of templates, `language.toml`,
//! and tree-sitter queries that give each syntax node its roles. `docs/languages.md` describes
//! both.

use crate::board::pattern::pattern;
use regex::Regex;
use serde::{Deserialize, Deserializer, de::Error};
use std::{
    collections::BTreeMap,
    sync::{LazyLock, OnceLock},
};
use tree_sitter::Query;

/// Registers a folder's table, with a grammar and the queries for it.
macro_rules! language {
    ($folder:literal $(, $grammar:expr $(, $query:literal)+)?) => {
        Language {
            table: toml::from_str(include_str!(concat!($folder, "/language.toml")))
                .expect(concat!("the table of ", $folder, " is valid")),
            grammar: None$(.or(Some($grammar.into())))?,
            queries: concat!($($(include_str!($query)),+)?),
            query: OnceLock::new(),
        }
    };
}

static LANGUAGES: LazyLock<Vec<Language>> = LazyLock::new(|| {
    use tree_sitter_typescript::{LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};
    let tsx = language!(
        "typescript",
        LANGUAGE_TSX,
        "javascript/roles.scm",
        "javascript/jsx.scm",
        "typescript/roles.scm"
    );
    vec![
        language!("c", tree_sitter_c::LANGUAGE, "c/roles.scm"),
        language!("cpp", tree_sitter_cpp::LANGUAGE, "c/roles.scm", "cpp/roles.scm"),
        language!("csharp", tree_sitter_c_sharp::LANGUAGE, "csharp/roles.scm"),
        language!("go", tree_sitter_go::LANGUAGE, "go/roles.scm"),
        language!("java", tree_sitter_java::LANGUAGE, "java/roles.scm"),
        language!(
            "javascript",
            tree_sitter_javascript::LANGUAGE,
            "javascript/roles.scm",
            "javascript/jsx.scm",
            "javascript/untyped.scm"
        ),
        language!("json", tree_sitter_json::LANGUAGE, "json/roles.scm"),
        language!("kotlin", tree_sitter_kotlin_ng::LANGUAGE, "kotlin/roles.scm"),
        language!("php", tree_sitter_php::LANGUAGE_PHP, "php/roles.scm"),
        language!("plain"),
        language!("python", tree_sitter_python::LANGUAGE, "python/roles.scm"),
        language!("ruby", tree_sitter_ruby::LANGUAGE, "ruby/roles.scm"),
        language!("rust", tree_sitter_rust::LANGUAGE, "rust/roles.scm"),
        language!("shell", tree_sitter_bash::LANGUAGE, "shell/roles.scm"),
        language!("sql"),
        language!("toml", tree_sitter_toml_ng::LANGUAGE, "toml/roles.scm"),
        language!(
            "typescript",
            LANGUAGE_TYPESCRIPT,
            "javascript/roles.scm",
            "typescript/roles.scm"
        ),
        Language { table: Table { extensions: vec!["tsx".into()], ..tsx.table }, ..tsx },
        language!("yaml", tree_sitter_yaml::LANGUAGE, "yaml/roles.scm"),
    ]
});

pub struct Language {
    pub table: Table,
    /// `None` for a language that is not parsed, of which only the comment syntax is known.
    pub(super) grammar: Option<tree_sitter::Language>,
    queries: &'static str,
    query: OnceLock<Query>,
}

/// The contents of a `language.toml`. In a template, `{}` stands for the code that it replaces.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    /// The file extensions, in lower case. A file without one is matched by its whole name.
    pub extensions: Vec<String>,
    /// The programs that a `#!` line may name.
    pub interpreters: Vec<String>,
    /// What starts a comment that runs to the end of its line.
    pub comment: Option<String>,
    /// Whether the files hold data or settings, which programs read but do not run.
    pub data: bool,
    /// Whether the grammar's `scanner.c` takes each character for a byte, and so misreads or
    /// crashes on others. The parser is then shown a stand-in for them.
    pub byte_scanner: bool,
    /// A condition that always holds, and one that never does.
    pub always: Option<String>,
    pub never: Option<String>,
    /// What stands in the place of a deleted statement.
    pub delete: String,
    /// An empty value, in the place of any value.
    pub nothing: Option<String>,
    /// Values that are empty already.
    #[serde(deserialize_with = "whole_match")]
    pub empty: Option<Regex>,
    /// An empty collection, in the place of what a loop iterates over.
    pub no_items: Option<String>,
    /// A statement that fails at once.
    pub trap: Option<String>,
    /// A trap that is rejected by each type checker or compiler setting that could reject a break
    /// which a warm runner can run. See `runs::trapping`.
    pub strict_trap: Option<String>,
    /// A statement that tells a warm runner that it was reached. `{}` is the marker's number, and
    /// `{results}` is the results folder as a string literal. Only languages whose files a warm
    /// runner can reload have one.
    pub marker: Option<String>,
    /// An expression that fails at once.
    pub trap_value: Option<String>,
    /// Functions that change nothing, so that a log may call them.
    #[serde(deserialize_with = "whole_match")]
    pub pure: Option<Regex>,
    /// What an operator or a called name becomes, where that is not as in most languages.
    pub swaps: BTreeMap<String, String>,
}

fn whole_match<'de, D: Deserializer<'de>>(text: D) -> Result<Option<Regex>, D::Error> {
    let pattern = String::deserialize(text)?;
    Regex::new(&format!("^(?:{pattern})$")).map(Some).map_err(D::Error::custom)
}

impl Language {
    /// Finds a file's language by its extension, or else by its `#!` line.
    pub fn of(path: &str, source: &str) -> Option<&'static Language> {
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        let extension = name.rsplit('.').next().unwrap_or(&name);
        let named = |names: &[String], name: &str| names.iter().any(|it| it == name);
        LANGUAGES.iter().find(|it| named(&it.table.extensions, extension)).or_else(|| {
            let program = &pattern!(r"^#!.*[/ ]([a-z]+)[\d.]*\s").captures(source)?[1];
            LANGUAGES.iter().find(|it| named(&it.table.interpreters, program))
        })
    }

    /// Whether the language is parsed, and is code and not data.
    pub fn is_program(&self) -> bool {
        self.grammar.is_some() && !self.table.data
    }

    pub(super) fn query(&self, grammar: &tree_sitter::Language) -> &Query {
        let compile = || Query::new(grammar, self.queries);
        self.query.get_or_init(|| compile().expect("a language's queries fit its grammar"))
    }
}
