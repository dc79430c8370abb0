//! Running a program to its end, and what that took.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::server::usage;

const POLL: Duration = Duration::from_millis(2);

pub(super) struct Finished {
    pub(super) elapsed: Duration,
    pub(super) cpu: Duration,
    /// The kernel's high-water mark, as last seen within [`POLL`] of the end.
    pub(super) peak_bytes: u64,
}

/// Standard output goes to a new file at `output`. What earlier runs left to write is written first.
pub(super) fn run(mut command: Command, output: &Path) -> Result<Finished> {
    let file = File::create(output)?;
    rustix::fs::syncfs(&file)?;
    let start = Instant::now();
    let child = command.stdin(Stdio::null()).stdout(file).stderr(Stdio::piped()).spawn();
    let child = child.with_context(|| format!("cannot run {command:?}"))?;
    let (pid, (ending, ended)) = (child.id(), mpsc::channel::<()>());
    let watcher = thread::spawn(move || {
        let mut peak_bytes = 0;
        while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            peak_bytes = usage::own_peak_bytes(pid).unwrap_or(peak_bytes);
        }
        peak_bytes
    });
    // It stays unreaped, so that its CPU time can still be read.
    waitid(WaitId::Pid(Pid::from_child(&child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)?;
    let (elapsed, cpu) = (start.elapsed(), usage::cpu_time(pid)?);
    drop(ending);
    let peak_bytes = watcher.join().expect("the watcher does not panic");
    let ended = child.wait_with_output()?;
    ensure!(ended.status.success(), "{command:?}: {}", String::from_utf8_lossy(&ended.stderr));
    Ok(Finished { elapsed, cpu, peak_bytes })
}
