//! Gives a build of its own to each break (deliberate fault) that cannot go behind the switch, such
//! as one of a constant. The cold path would need that build too, and then run all the tests. This
//! way the likely tests go first, and the run stops at the first failure.

use super::{super::checked::Checked, Injection, WarmRunner, job::Input};
use crate::worktree::warm::{Launch, Texts};

/// With tests that take less than this in all, selecting among them saves too little to pay for the
/// further builds that confirm the outcome.
const SHORTEST_SUITE_MILLIS: f64 = 1000.0;

impl WarmRunner {
    /// Allows such builds, if they are worth it. `unbroken` is a run of the check, whose limits apply
    /// to them, since a break can make the compiler loop too.
    pub(in crate::mutation::runs) fn allow_own_builds(&self, unbroken: &Checked) {
        let millis: f64 = self.survey.tests.iter().map(|it| it.millis).sum();
        if !self.edits_files() && millis >= SHORTEST_SUITE_MILLIS {
            self.build_bounds.get_or_init(|| unbroken.allowance());
        }
    }

    /// Whether the code is compiled, and its tests are slow enough for such builds.
    pub fn makes_own_builds(&self) -> bool {
        self.build_bounds.get().is_some()
    }

    pub(in crate::mutation::runs) fn needs_own_build(&self, index: usize) -> bool {
        matches!(&self.injection, Injection::Switch(switch) if !switch.has(index))
    }

    /// The input that builds the commit with these files replaced, and with no switch.
    pub(super) fn own_build(&self, texts: Texts) -> Option<Input> {
        let (script, bounds) = (self.launch.script.clone(), Some(*self.build_bounds.get()?));
        Some(Input::Built(Launch { script, texts, bounds, ..Launch::default() }))
    }
}
