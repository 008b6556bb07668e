//! Files around a product that its tests do not run: packaging, tools' settings, benchmarks.

use std::ops::Range;

use super::file::{File, parts};
use crate::board::pattern::pattern;

pub(super) fn is_scaffolding(path: &str) -> bool {
    pattern!(
        r"(?x)
          ^(benchmarks?|examples)/ | ^requirements/[^/]+\.(in|txt)$ | ^(setup|noxfile)\.py$
        | (^|/)(benches|\.github|\.circleci|\.vscode|\.idea|\.devcontainer)/
        | (^|/)( (package|composer|deno|bower|jsr|lerna|renovate|biome|[tj]sconfig[\w.-]*)\.jsonc?
          | (Cargo|pyproject|rust-toolchain|\.?(rustfmt|clippy|ruff)|deny)\.toml(\.orig)?
          | (Chart|pubspec|mkdocs|\.?(codecov|appveyor)|azure-pipelines|pnpm-workspace)\.ya?ml
          | \.(travis|gitlab-ci|pre-commit-config|readthedocs|golangci)\.ya?ml
          | \.(\w*ignore|gitattributes|editorconfig|flake8|(eslint|prettier|nyc|npm|nvm|coverage|pylint)rc(\.\w+)?)
          | (?i:justfile) | HOWTO\w* | HACKING | RELEASING | setup\.cfg | tox\.ini | MANIFEST\.in | requirements[\w-]*\.(in|txt) | go\.mod
          | (?i:readme|changelog|changes|history|contributing|licen[cs]e|authors|contributors|notice|citation|todo|copying|codeowners)(\.(?i:md|markdown|rst|txt|cff))? )$"
    )
    .is_match(path)
}

/// Whether these bytes of a `package.json` say how the package is loaded, which tests can see.
pub(super) fn touches_entry_point(path: &str, source: &str, bytes: &Range<usize>) -> bool {
    let Some(file) = path.ends_with("package.json").then(|| File::parse(path, source)).flatten()
    else {
        return false;
    };
    parts(file.root()).into_iter().flat_map(parts).any(|pair| {
        pair.start_byte() < bytes.end
            && bytes.start < pair.end_byte()
            && pattern!(r#"^"(main|exports|imports|bin|type)""#).is_match(file.text(pair))
    })
}
