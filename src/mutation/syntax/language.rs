//! The languages, each a table of its grammar's node kinds.

use crate::board::pattern::pattern;

type Kinds = &'static [&'static str];

pub(super) struct Language {
    pub extensions: Kinds,
    pub grammar: fn() -> tree_sitter::Language,
    /// Imports and type declarations.
    pub declarations: Kinds,
    /// What has an effect at run time even inside a declaration.
    pub live: Kinds,
    /// Never mutated, with all that is inside: types, patterns, assertions, thrown errors.
    pub skipped: Kinds,
    pub calls: Kinds,
    pub assignments: Kinds,
    /// Nodes that hold an operator between two operands.
    pub binaries: Kinds,
    /// Nodes with a `condition`: `if`, and the conditional operator.
    pub branches: Kinds,
    pub numbers: Kinds,
    pub booleans: Kinds,
    /// What goes before a parenthesised condition to negate it.
    pub not: &'static str,
    pub deletion: Deletion,
    /// What a function can return in place of its value, whatever its type.
    pub nothing: Option<&'static str>,
    pub optional_argument: Option<Argument>,
    /// Its files hold settings, not code.
    pub is_data: bool,
}

/// How a statement is taken out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Deletion {
    Remove,
    /// This statement stands in its place.
    Replace(&'static str),
    /// It stays, behind this `if`, for a compiler that minds unused names or infers types from it.
    Disable(&'static str),
}

/// The arguments that a call can usually do without.
#[derive(Clone, Copy)]
pub(super) enum Argument {
    Keyword,
    Last,
}

const JSON: Language = Language {
    extensions: &["json", "jsonc"],
    grammar: || tree_sitter_json::LANGUAGE.into(),
    declarations: &[],
    live: &[],
    skipped: &[],
    calls: &[],
    assignments: &[],
    binaries: &[],
    branches: &[],
    numbers: &["number", "integer", "float", "integer_scalar", "float_scalar"],
    booleans: &[],
    not: "",
    deletion: Deletion::Remove,
    nothing: None,
    optional_argument: None,
    is_data: true,
};

/// What the languages with braces share.
const BRACES: Language = Language {
    calls: &["call_expression"],
    assignments: &["assignment_expression", "augmented_assignment_expression", "update_expression"],
    binaries: &["binary_expression"],
    branches: &["if_statement", "ternary_expression", "conditional_expression"],
    booleans: &["true", "false"],
    not: "!",
    is_data: false,
    ..JSON
};

const RUST: Language = Language {
    extensions: &["rs"],
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    declarations: &[
        "use_declaration",
        "extern_crate_declaration",
        "struct_item",
        "enum_item",
        "union_item",
        "type_item",
        "function_signature_item",
        "associated_type",
    ],
    live: &["attribute_item", "integer_literal"],
    skipped: &[
        "attribute_item",
        "inner_attribute_item",
        "macro_definition",
        "array_type",
        "type_arguments",
        "type_parameters",
    ],
    calls: &["call_expression", "macro_invocation"],
    assignments: &["assignment_expression", "compound_assignment_expr"],
    branches: &["if_expression"],
    numbers: &["integer_literal", "float_literal"],
    booleans: &["boolean_literal"],
    deletion: Deletion::Disable("if false"),
    ..BRACES
};

const PYTHON: Language = Language {
    extensions: &["py", "pyi"],
    grammar: || tree_sitter_python::LANGUAGE.into(),
    declarations: &[
        "import_statement",
        "import_from_statement",
        "future_import_statement",
        "type_alias_statement",
        "type",
    ],
    skipped: &["assert_statement", "raise_statement", "string", "case_pattern"],
    calls: &["call"],
    assignments: &["assignment", "augmented_assignment"],
    binaries: &["binary_operator", "boolean_operator", "comparison_operator"],
    branches: &["if_statement", "elif_clause", "conditional_expression", "if_clause"],
    not: "not ",
    deletion: Deletion::Replace("pass"),
    nothing: Some("None"),
    optional_argument: Some(Argument::Keyword),
    ..BRACES
};

const JAVASCRIPT: Language = Language {
    extensions: &["js", "mjs", "cjs", "jsx"],
    grammar: || tree_sitter_javascript::LANGUAGE.into(),
    declarations: &[
        "import_statement",
        "interface_declaration",
        "type_alias_declaration",
        "ambient_declaration",
        "function_signature",
        "method_signature",
        "abstract_method_signature",
        "type_annotation",
        "type_arguments",
        "type_parameters",
    ],
    skipped: &["throw_statement", "enum_declaration", "literal_type"],
    nothing: Some("undefined"),
    optional_argument: Some(Argument::Last),
    ..BRACES
};

const TYPESCRIPT: Language = Language {
    extensions: &["ts", "mts", "cts"],
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    nothing: Some("undefined as never"),
    optional_argument: None,
    ..JAVASCRIPT
};

const GO: Language = Language {
    extensions: &["go"],
    grammar: || tree_sitter_go::LANGUAGE.into(),
    declarations: &["package_clause", "import_declaration", "type_declaration"],
    live: &["raw_string_literal"],
    skipped: &["array_type"],
    assignments: &["assignment_statement", "inc_statement", "dec_statement", "send_statement"],
    numbers: &["int_literal", "float_literal"],
    deletion: Deletion::Disable("if false"),
    ..BRACES
};

const JAVA: Language = Language {
    extensions: &["java"],
    grammar: || tree_sitter_java::LANGUAGE.into(),
    declarations: &["package_declaration", "import_declaration", "interface_declaration"],
    live: &["block", "constant_declaration", "annotation"],
    skipped: &["assert_statement", "throw_statement", "switch_label"],
    calls: &["method_invocation"],
    numbers: &["decimal_integer_literal", "decimal_floating_point_literal"],
    deletion: Deletion::Disable("if (false)"),
    ..BRACES
};

const C: Language = Language {
    extensions: &["c"],
    grammar: || tree_sitter_c::LANGUAGE.into(),
    declarations: &[
        "preproc_include",
        "type_definition",
        "using_declaration",
        "alias_declaration",
        "field_declaration",
    ],
    live: &["function_definition", "number_literal", "true", "false"],
    skipped: &[
        "throw_statement",
        "static_assert_declaration",
        "template_argument_list",
        "array_declarator",
        "enumerator_list",
        "bitfield_clause",
        "sizeof_expression",
    ],
    numbers: &["number_literal", "preproc_arg"],
    ..BRACES
};

static LANGUAGES: [Language; 12] = [
    RUST,
    PYTHON,
    JAVASCRIPT,
    TYPESCRIPT,
    Language {
        extensions: &["tsx"],
        grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        ..TYPESCRIPT
    },
    GO,
    JAVA,
    C,
    Language {
        extensions: &["cc", "cpp", "cxx", "h", "hh", "hpp", "hxx"],
        grammar: || tree_sitter_cpp::LANGUAGE.into(),
        ..C
    },
    JSON,
    Language {
        extensions: &["yaml", "yml"],
        grammar: || tree_sitter_yaml::LANGUAGE.into(),
        ..JSON
    },
    Language { extensions: &["toml"], grammar: || tree_sitter_toml_ng::LANGUAGE.into(), ..JSON },
];

impl Language {
    pub fn of(path: &str, source: &str) -> Option<&'static Self> {
        let extension = extension(path, source);
        LANGUAGES.iter().find(|language| language.extensions.contains(&extension.as_str()))
    }
}

/// The file's extension in lower case, or the one that its `#!` line stands for.
pub(super) fn extension(path: &str, source: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    if let Some((_, extension)) = name.rsplit_once('.') {
        return extension.to_lowercase();
    }
    match pattern!(r"^#!.*[/ ](python|node|(?:ba|da|z|k)?sh)[\d.]*\s").captures(source) {
        Some(found) if &found[1] == "python" => "py".into(),
        Some(found) if &found[1] == "node" => "js".into(),
        Some(_) => "sh".into(),
        None => name.to_lowercase(),
    }
}
