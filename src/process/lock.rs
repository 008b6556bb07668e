//! Exclusive file locks between processes. The kernel frees a lock when its last holder dies, so
//! none is ever stale.

use anyhow::{Context, Result};
use std::{
    fs::{self, File, TryLockError},
    path::Path,
    process::Stdio,
};

#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Waits for the lock.
    pub fn take(path: &Path) -> Result<Lock> {
        let file = open(path)?;
        file.lock().with_context(|| format!("cannot lock {}", path.display()))?;
        Ok(Lock(file))
    }

    /// `None` if someone else holds it.
    pub fn try_take(path: &Path) -> Result<Option<Lock>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => {
                Err(error).with_context(|| format!("cannot lock {}", path.display()))
            }
        }
    }

    /// Whether someone holds the lock. The test takes a shared lock, so two processes that ask at
    /// once do not mistake each other for the holder.
    pub fn is_held(path: &Path) -> Result<bool> {
        match open(path)?.try_lock_shared() {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => {
                Err(error).with_context(|| format!("cannot lock {}", path.display()))
            }
        }
    }

    /// The same lock, for another thread. It is free once both are dropped.
    pub fn duplicate(&self) -> Result<Lock> {
        Ok(Lock(self.0.try_clone()?))
    }

    /// A standard stream through which a child keeps the lock, should we die before it does.
    pub fn share(&self) -> Result<Stdio> {
        Ok(self.0.try_clone()?.into())
    }
}

fn open(path: &Path) -> Result<File> {
    let open = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        File::options().create(true).truncate(false).read(true).write(true).open(path)
    };
    open().with_context(|| format!("cannot write {}", path.display()))
}
