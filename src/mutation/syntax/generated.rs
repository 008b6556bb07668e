//! Files that a tool or another project wrote.

use crate::{board::pattern::pattern, project::dependencies::is_lock_file};

/// Whether this is a lock file, or minified, vendored or marked in its header as generated.
pub fn is_generated(path: &str, source: &str) -> bool {
    let by_name = pattern!(
        r"(?x)
          (^|/)(vendor|_vendor|node_modules|third[_-]party|__generated__|__snapshots__|\.yarn)/
        | \.(min\.(js|mjs|css)|(js|mjs|css|ts)\.map|pb\.(go|cc|h)|generated\.\w+)$
        | _pb2(_grpc)?\.pyi?$"
    );
    let header = pattern!(
        r"(?ix)^\W*(//|\#|/\*|\*|--|<!--|;|\x22{3}).*?
        ( @generated\b | \b(auto-?)?generated\b.*\bdo\ not\ (edit|modify) | \bdo\ not\ (edit|modify)\b.*generated\b
        | \bfile\ generated\ by\b | \bthis\ (file|code)\ (is|was|has\ been)\ (auto-?|automatically\ )generated )"
    );
    let is_minified = pattern!(r"\.([cm]?js|css)$").is_match(path)
        && source.len() > 500 * source.lines().count().max(2);
    by_name.is_match(path)
        || is_lock_file(path)
        || is_minified
        || source.lines().take(10).any(|line| header.is_match(line))
}
