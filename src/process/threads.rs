//! Small helpers that run fallible work on scoped threads, and pass errors and panics on to the
//! caller.

use anyhow::Result;
use std::{
    panic::resume_unwind,
    sync::{Mutex, MutexGuard, PoisonError},
    thread::{self, ScopedJoinHandle},
};

/// Does `work` on all items at once, and gives the results in order.
pub fn each<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    each_using_this_thread(items, &work, &work)
}

/// As [`each`], but the first item is handled by `own`. That runs on the caller's thread, and so
/// may use values that cannot be sent to another.
pub fn each_using_this_thread<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    own: impl FnOnce(T) -> Result<R>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut items = items.into_iter();
    let first = items.next();
    thread::scope(|scope| {
        let spawn = |item| thread::Builder::new().spawn_scoped(scope, || work(item));
        let others: Vec<_> = items.map(spawn).collect::<Result<_, _>>()?;
        first.map(own).into_iter().chain(others.into_iter().map(joined)).collect()
    })
}

/// Does `own` on the caller's thread, and `other` meanwhile.
pub fn both<A, B: Send>(
    own: impl FnOnce() -> Result<A>,
    other: impl FnOnce() -> Result<B> + Send,
) -> Result<(A, B)> {
    thread::scope(|scope| {
        let other = thread::Builder::new().spawn_scoped(scope, other)?;
        Ok((own()?, joined(other)?))
    })
}

/// Locks a mutex even if it is poisoned. Use it only for data that a panic in another thread cannot
/// leave half written.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}
