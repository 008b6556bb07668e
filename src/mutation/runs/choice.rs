//! Chooses between warm and cold work for a free lab (a scratch worktree for tests). Warm work needs
//! a warm runner, which takes time to start. Cold work is a run of the check, which is long, and
//! stops the lab's runner. The choice affects only how soon the experiment ends.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Work {
    Warm,
    Cold,
}

/// The work that is left and the labs that share it, as one free lab sees them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outlook {
    /// Whether this lab has a warm runner.
    pub is_warm: bool,
    /// Whether its last job was cold work.
    pub has_gone_cold: bool,
    pub labs: usize,
    /// The other labs that have a warm runner, and will soon be free to use it.
    pub other_runners: usize,
    /// How long all the warm work would take in one lab, with that which cannot start yet.
    pub warm_left: Duration,
    pub cold_waiting: usize,
    pub cold_running: usize,
    /// How long a warm runner takes to start.
    pub start: Duration,
    /// How long a run of the check takes.
    pub check: Duration,
    /// How long it is since any job ended.
    pub quiet: Duration,
}

impl Outlook {
    /// The kinds of work that the lab should take now, best first.
    pub fn choices(&self) -> &'static [Work] {
        let Outlook { labs, other_runners, warm_left, cold_waiting, cold_running, .. } = *self;
        if other_runners == 0 {
            // Taking the two kinds in turn would cost a start each time.
            return if self.has_gone_cold {
                &[Work::Cold, Work::Warm]
            } else {
                &[Work::Warm, Work::Cold]
            };
        }
        let warm_ends_in = warm_left / other_runners as u32;
        // The estimate is wrong if the other labs are stuck in long jobs. One start is not long.
        let has_waited = self.quiet > 2 * self.start;
        if !self.is_warm {
            let is_worth_a_start = has_waited || warm_ends_in > self.start;
            return if is_worth_a_start { &[Work::Cold, Work::Warm] } else { &[Work::Cold] };
        }
        // Cold jobs that do not divide evenly among the labs would end with some labs idle, so
        // those go beside the last of the warm work.
        let is_uneven = cold_running < (cold_waiting + cold_running) % labs;
        match warm_ends_in <= self.check {
            true if is_uneven => &[Work::Cold, Work::Warm],
            false if !has_waited => &[Work::Warm],
            _ => &[Work::Warm, Work::Cold],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Work::*, *};

    fn choices(is_warm: bool, quiet: u64, outlook: Outlook) -> &'static [Work] {
        Outlook { is_warm, quiet: Duration::from_secs(quiet), ..outlook }.choices()
    }

    /// Two labs, a runner that starts in 2 s, and a check of 10 s.
    fn outlook(warm_left: u64, cold_waiting: usize) -> Outlook {
        let [warm_left, start, check, quiet] = [warm_left, 2, 10, 0].map(Duration::from_secs);
        Outlook {
            is_warm: true,
            has_gone_cold: false,
            labs: 2,
            other_runners: 1,
            warm_left,
            cold_waiting,
            cold_running: 0,
            start,
            check,
            quiet,
        }
    }

    #[test]
    fn the_last_runner_does_its_warm_work_before_it_is_stopped() {
        for is_warm in [true, false] {
            let alone = Outlook { other_runners: 0, ..outlook(1, 1) };
            assert_eq!(choices(is_warm, 0, alone), [Warm, Cold]);
        }
    }

    #[test]
    fn a_lab_finishes_the_cold_work_before_it_starts_a_runner_again() {
        let alone = Outlook { other_runners: 0, has_gone_cold: true, ..outlook(1, 1) };
        assert_eq!(choices(false, 0, alone), [Cold, Warm]);
    }

    #[test]
    fn a_further_runner_starts_only_for_work_that_outlasts_its_start() {
        assert_eq!(choices(false, 0, outlook(2, 0)), [Cold]);
        assert_eq!(choices(false, 0, outlook(3, 0)), [Cold, Warm]);
        assert_eq!(choices(false, 5, outlook(2, 0)), [Cold, Warm]);
    }

    #[test]
    fn an_odd_run_of_the_check_goes_beside_the_last_of_the_warm_work() {
        assert_eq!(choices(true, 0, outlook(10, 1)), [Cold, Warm]);
        assert_eq!(choices(true, 0, outlook(10, 3)), [Cold, Warm]);
        assert_eq!(choices(true, 0, outlook(10, 2)), [Warm, Cold]);
        let begun = Outlook { labs: 4, cold_running: 1, ..outlook(10, 4) };
        assert_eq!(choices(true, 0, begun), [Warm, Cold]);
    }

    #[test]
    fn a_runner_is_kept_for_warm_work_that_cannot_start_yet() {
        assert_eq!(choices(true, 4, outlook(11, 1)), [Warm]);
        assert_eq!(choices(true, 5, outlook(11, 1)), [Warm, Cold]);
    }
}
