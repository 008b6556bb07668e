//! The commands of Ruby, PHP and shell projects.

use super::folder::{Attempt, Folder, Proposal, quoted};
use crate::board::pattern::pattern;
use std::collections::BTreeSet;

pub(super) fn ruby(folder: &Folder) -> Option<Proposal> {
    let has_tests =
        folder.has_any(pattern!(r"^test/(.*/)?((test|spec)_[^/]*|[^/]*_(test|spec))\.rb$"));
    let specs = Vec::from_iter(folder.matching(pattern!(r"^spec/.*_spec\.rb$")));
    let is_minitest = folder.text("spec/spec_helper.rb").contains("minitest");
    let uses_bundler = folder.has("Gemfile") && folder.attempt == Attempt::First;
    let exec = if uses_bundler { "bundle exec " } else { "" };
    let check = if !specs.is_empty() && !is_minitest {
        format!("{exec}rspec")
    } else if has_tests && folder.has("bin/rails") {
        "bin/rails test".into()
    } else if has_tests || !specs.is_empty() {
        // A Rakefile often loads more than the tests need, so they are loaded directly.
        let (home, names) =
            if has_tests { ("test", "{test_*,spec_*,*_test,*_spec}") } else { ("spec", "*_spec") };
        format!(
            r#"{exec}ruby -Ilib -I{home} -e 'Dir["./{home}/**/{names}.rb"].each {{ |file| require file }}'"#
        )
    } else {
        return None;
    };
    Some(Proposal { setup: uses_bundler.then(|| "bundle install".into()), ..Proposal::of(check) })
}

pub(super) fn php(folder: &Folder) -> Option<Proposal> {
    let manifest = folder.text("composer.json");
    let has_settings = folder.has_any(pattern!(r"^phpunit(\.dist)?\.xml(\.dist)?$"));
    let tests = ["tests", "test"].into_iter().find(|name| {
        folder.matching(pattern!(r"Test\.php$")).any(|it| it.starts_with(&format!("{name}/")))
    });
    let runner = if manifest.contains("\"pestphp/pest\"") { "pest" } else { "phpunit" };
    let check = if has_settings { runner.into() } else { format!("{runner} {}", tests?) };
    Some(match folder.attempt {
        _ if manifest.is_empty() => Proposal::of(check),
        Attempt::First => Proposal::of(format!("vendor/bin/{check}"))
            .with_setup("composer install --no-interaction"),
        Attempt::Second => {
            Proposal::of(check).with_setup("composer dump-autoload --dev --no-interaction")
        }
    })
}

pub(super) fn bats(folder: &Folder) -> Option<Proposal> {
    let tests = folder.matching(pattern!(r"^([^/]+/)?[^/]+\.bats$"));
    let folders =
        BTreeSet::from_iter(tests.map(|it| quoted(it.split_once('/').map_or(".", |it| it.0))));
    (!folders.is_empty())
        .then(|| Proposal::of(format!("bats {}", Vec::from_iter(folders).join(" "))))
}
