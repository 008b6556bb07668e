//! Renders the goal, and whether it is met.

use super::{Page, Render, report::day_and_time};
use crate::ops::goal::GoalStatus;

impl Render for GoalStatus {
    fn render(&self, page: &mut Page) {
        let Some(goal) = &self.goal else { return page.line("the board has no goal") };
        let standing = if goal.met.is_some() { "met" } else { "not met yet" };
        page.line(format!("goal ({standing}), set {}:", day_and_time(goal.at)));
        page.block(&goal.text);
        if let Some(met) = &goal.met {
            page.line(format!("{} called it met, {}:", met.by, day_and_time(met.at)));
            page.block(&met.why);
        }
        self.trouble.iter().for_each(|trouble| page.warn(trouble));
        if self.is_new {
            page.hint("the coordinator cuts it into tasks; if no crew is running: git artel up");
        }
    }
}
