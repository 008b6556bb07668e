//! Lists the rules by which a changed line needs no break (deliberate fault), and recognises the
//! files that are exempt as a whole, such as lock files, manifests and generated code.

use super::syntax::Class;
use crate::board::{lock_files::is_lock_file, pattern::pattern};

/// Why a line is exempt. `docs/verification.md` gives the reason for each rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    Types,
    Import,
    Message,
    #[strum(serialize = "same behaviour")]
    SameBehaviour,
    Replaced,
    #[strum(serialize = "dead code")]
    DeadCode,
    #[strum(serialize = "styles or markup")]
    Markup,
    Generated,
    #[strum(serialize = "lock file")]
    LockFile,
    #[strum(serialize = "project settings")]
    ProjectSettings,
    Refactor,
}

impl Rule {
    /// The rule that exempts tokens of this class. `None` for ordinary code.
    pub fn of_class(class: Class) -> Option<Rule> {
        match class {
            Class::Code => None,
            Class::Import => Some(Rule::Import),
            Class::Type => Some(Rule::Types),
            Class::Message => Some(Rule::Message),
            Class::Markup => Some(Rule::Markup),
            Class::Layout => Some(Rule::SameBehaviour),
        }
    }

    /// The rule that a file falls under by its name alone.
    pub fn of_path(path: &str) -> Option<Rule> {
        let markup = pattern!(
            r"(?i)\.(css|s[ac]ss|less|styl|html?|svg|png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|eot|mp[34]|webm|pdf)$"
        );
        let settings = pattern!(
            r"(?x)
              ^(benchmarks?|examples)/ | ^requirements/[^/]+\.(in|txt)$ | ^(setup|noxfile)\.py$
            | (^|/)(benches|\.github|\.circleci|\.vscode|\.idea|\.devcontainer|\.cargo|gradle/wrapper)/
            | \.(gemspec|[cf]sproj|sln|gradle|gradle\.kts)$
            | (^|/)( (package|composer|deno|bower|jsr|lerna|turbo|nx|renovate|biome|[tj]sconfig[\w.-]*)\.jsonc?
              | (Cargo|pyproject|rust-toolchain|\.?(rustfmt|clippy|ruff|taplo)|deny|libs\.versions)\.toml(\.orig)?
              | (Chart|pubspec|mkdocs|\.?(codecov|appveyor)|azure-pipelines|pnpm-workspace)\.ya?ml
              | \.(travis|gitlab-ci|pre-commit-config|readthedocs|golangci|rubocop)\.ya?ml
              | (eslint|prettier|jest|vitest|babel|rollup|tsup)\.config\.\w+
              | \.(\w*ignore|gitkeep|envrc|gitattributes|editorconfig|flake8|rspec|\w+-version|(eslint|prettier|nyc|npm|nvm|coverage|pylint|mocha)rc(\.\w+)?)
              | (?i:justfile|(gnu)?makefile) | flake\.nix | CMakeLists\.txt | pom\.xml | phpunit\.xml(\.dist)? | Gemfile | Rakefile | Pipfile
              | setup\.cfg | (tox|pytest|mypy)\.ini | MANIFEST\.in | py\.typed | (requirements|constraints)[\w-]*\.(in|txt) | go\.(mod|work)
              | (?i:readme|changelog|changes|history|news|contributing|licen[cs]e[\w-]*|authors|contributors|notice|citation|todo|copying|codeowners)(\.(?i:txt|cff))? )$"
        );
        let rules = [
            (is_lock_file(path), Rule::LockFile),
            (markup.is_match(path), Rule::Markup),
            (pattern!(r"\.(pyi|d\.[cm]?ts)$").is_match(path), Rule::Types),
            (settings.is_match(path), Rule::ProjectSettings),
        ];
        rules.into_iter().find(|(applies, _)| *applies).map(|(_, rule)| rule)
    }
}

/// Whether a line only states the project's own version, or what a manifest would, such as its licence.
pub(super) fn is_about_the_project(line: &str) -> bool {
    let statement = pattern!(
        r#"(?x) ^( [\w\ .]*? \b_*(?i:version)_* (\s*:\s*[&\w'\ ]+)? \s*[=:]\s* ["']v?\d+\.\d+[\w.+-]*["']
        | __(author|copyright|credits|email|license|maintainer|title|url|website)__ \s*=\s* ["'].*["'] ) [;,]?\s*$"#
    );
    statement.is_match(line)
}

/// Whether a file's header says that a tool wrote it, or it is minified.
pub(super) fn looks_generated(path: &str, source: &str) -> bool {
    let header = pattern!(
        r"(?ix)^\W*(//|\#|/\*|\*|--|<!--|;|\x22{3}).*?
        ( @generated\b | \b(auto-?)?generated\b.*\bdo\ not\ (edit|modify) | \bdo\ not\ (edit|modify)\b.*generated\b
        | \bfile\ generated\ by\b | \bthis\ (file|code)\ (is|was|has\ been)\ (auto-?|automatically\ )generated )"
    );
    let is_minified = pattern!(r"\.[cm]?js$").is_match(path)
        && source.len() > 500 * source.lines().count().max(2);
    is_minified || source.lines().take(10).any(|line| header.is_match(line))
}

/// A key that is shared by generated or vendored files of one kind: their vendor folder, or their
/// folder and ending, such as `api/*_pb2.py`. `None` if the path does not look generated.
pub(super) fn generated_family(path: &str) -> Option<String> {
    let folder =
        pattern!(r"^(.*?/)??(vendor|_vendor|node_modules|third[_-]party|__generated__|\.yarn)/");
    let ending = pattern!(
        r"^(.*/)?[^/]*?(\.(min\.m?js|(m?js|css|ts)\.map|pb\.(go|cc|h)|generated\.\w+)|_pb2(_grpc)?\.pyi?)$"
    );
    folder.find(path).map(|it| it.as_str().into()).or_else(|| {
        let found = ending.captures(path)?;
        Some(format!("{}*{}", found.get(1).map_or("", |it| it.as_str()), &found[2]))
    })
}
