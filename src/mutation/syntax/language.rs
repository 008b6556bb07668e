//! The languages, each a table of its grammar's node kinds.

use crate::mutation::pattern::pattern;

type Kinds = &'static [&'static str];

pub(super) struct Language {
    pub extensions: Kinds,
    pub grammar: fn() -> tree_sitter::Language,
    /// Imports and type declarations.
    pub declarations: Kinds,
    /// What has an effect at run time even inside a declaration.
    pub live: Kinds,
    pub calls: Kinds,
}

const DATA: Language = Language {
    extensions: &["json", "jsonc"],
    grammar: || tree_sitter_json::LANGUAGE.into(),
    declarations: &[],
    live: &[],
    calls: &[],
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
    live: &[],
    calls: &["call_expression"],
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
    calls: &["call_expression"],
};

static LANGUAGES: [Language; 12] = [
    Language {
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
        calls: &["call_expression", "macro_invocation"],
    },
    Language {
        extensions: &["py", "pyi"],
        grammar: || tree_sitter_python::LANGUAGE.into(),
        declarations: &[
            "import_statement",
            "import_from_statement",
            "future_import_statement",
            "type_alias_statement",
            "type",
        ],
        live: &[],
        calls: &["call"],
    },
    JAVASCRIPT,
    Language {
        extensions: &["ts", "mts", "cts"],
        grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        ..JAVASCRIPT
    },
    Language {
        extensions: &["tsx"],
        grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        ..JAVASCRIPT
    },
    Language {
        extensions: &["go"],
        grammar: || tree_sitter_go::LANGUAGE.into(),
        declarations: &["package_clause", "import_declaration", "type_declaration"],
        live: &["raw_string_literal"],
        calls: &["call_expression"],
    },
    Language {
        extensions: &["java"],
        grammar: || tree_sitter_java::LANGUAGE.into(),
        declarations: &["package_declaration", "import_declaration", "interface_declaration"],
        live: &["block", "constant_declaration", "annotation"],
        calls: &["method_invocation"],
    },
    C,
    Language {
        extensions: &["cc", "cpp", "cxx", "h", "hh", "hpp", "hxx"],
        grammar: || tree_sitter_cpp::LANGUAGE.into(),
        ..C
    },
    DATA,
    Language {
        extensions: &["yaml", "yml"],
        grammar: || tree_sitter_yaml::LANGUAGE.into(),
        ..DATA
    },
    Language { extensions: &["toml"], grammar: || tree_sitter_toml_ng::LANGUAGE.into(), ..DATA },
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
