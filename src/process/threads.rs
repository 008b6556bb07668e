//! Work that is shared among threads.

use anyhow::Result;
use std::{panic::resume_unwind, thread};

/// Does `work` on all items at once, and gives the results in order.
pub fn each<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    each_beside(items, &work, &work)
}

/// As [`each`], but the first item gets `own`. It runs on the caller's thread, and so may use what
/// cannot be sent to another.
pub fn each_beside<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    own: impl FnOnce(T) -> Result<R>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut items = items.into_iter();
    let first = items.next();
    thread::scope(|scope| {
        let spawn = |item| thread::Builder::new().spawn_scoped(scope, || work(item));
        let others: Vec<_> = items.map(spawn).collect::<Result<_, _>>()?;
        let others = others.into_iter().map(|it| it.join().unwrap_or_else(|it| resume_unwind(it)));
        first.map(own).into_iter().chain(others).collect()
    })
}
