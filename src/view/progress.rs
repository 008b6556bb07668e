//! A progress bar for runs in the lab. It shows on a terminal only.

use crate::{board::ids::one_line, mutation::experiment::Progress};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The bar clears itself when the callback is dropped.
pub fn bar() -> impl Fn(Progress) + Sync {
    let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {elapsed} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    move |progress| {
        bar.set_length(progress.total as u64);
        bar.set_position(progress.done as u64);
        bar.set_message(one_line(&progress.what));
    }
}
