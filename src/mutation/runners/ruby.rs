//! The adapter for RSpec and Minitest. Ruby loads our hook as it starts, which listens to the
//! reporter of either.

use super::{
    Results,
    adapter::{Hooks, Output, Runner},
    events,
};
use anyhow::Result;

pub(super) struct RspecAndMinitest;

impl Runner for RspecAndMinitest {
    fn hook_up(&self, hooks: &mut Hooks) -> Result<()> {
        if hooks.has_files(&[".rb"]) {
            // `RUBYOPT` cannot hold a path with a space, so the hook's folder goes into `RUBYLIB`.
            let folder = hooks.write(&[("artel_hook.rb", include_str!("hooks/artel_hook.rb"))])?;
            hooks.prepend("RUBYLIB", folder, ":");
            hooks.prepend("RUBYOPT", "-rartel_hook", " ");
        }
        Ok(())
    }

    fn read(&self, output: &Output, results: &mut Results) {
        for runner in ["rspec", "minitest"] {
            events::read(output.reports, runner, results);
        }
    }
}
