//! Waking a background thread.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// An auto-reset event. `notify` sets a flag that `wait` clears, so a notification sent before
/// `wait` is not lost.
#[derive(Default)]
pub(crate) struct Notify {
    is_set: Mutex<bool>,
    condvar: Condvar,
}

impl Notify {
    pub(crate) fn notify(&self) {
        *self.is_set.lock() = true;
        self.condvar.notify_one();
    }

    /// Waits for a notification for at most `timeout`.
    pub(crate) fn wait(&self, timeout: Duration) {
        let mut is_set = self.is_set.lock();
        self.condvar.wait_while_for(&mut is_set, |is_set| !*is_set, timeout);
        *is_set = false;
    }
}
