//! What a server takes from the machine, its child processes included. Linux only.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

/// The fields of `/proc/<pid>/stat`, counted from the one after the process's name.
const PARENT: usize = 1;
const OWN_AND_REAPED_TICKS: std::ops::Range<usize> = 11..15;

pub(crate) fn cpu_time(pid: u32) -> Result<Duration> {
    let ticks: u64 =
        read_process_tree(pid)?.iter().flat_map(|(_, stat)| &stat[OWN_AND_REAPED_TICKS]).sum();
    Ok(Duration::from_secs_f64(ticks as f64 / rustix::param::clock_ticks_per_second() as f64))
}

/// The kernel keeps a peak for each process but not for a family, so for PostgreSQL this is what
/// its processes hold now, with shared pages counted once: a lower bound.
pub(super) fn peak_memory_bytes(pid: u32) -> Result<u64> {
    let peak = own_peak_bytes(pid).context("cannot read the server's peak memory")?;
    let now: u64 = read_process_tree(pid)?
        .iter()
        .filter_map(|&(pid, _)| read_kib(pid, "smaps_rollup", "Pss:"))
        .sum();
    Ok(peak.max(now * 1024))
}

/// The most that one process has held, unless it has ended.
pub(crate) fn own_peak_bytes(pid: u32) -> Option<u64> {
    read_kib(pid, "status", "VmHWM:").map(|kib| kib * 1024)
}

/// The current resource usage of one process.
pub(crate) struct ResourceUsage {
    pub(crate) resident_bytes: u64,
    /// What each descriptor refers to.
    pub(crate) open: Vec<PathBuf>,
    pub(crate) threads: u64,
}

/// `None` if the process has ended.
pub(crate) fn read_resource_usage(pid: u32) -> Option<ResourceUsage> {
    let entries = |dir| fs::read_dir(format!("/proc/{pid}/{dir}")).ok();
    let open = entries("fd")?.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok()).collect();
    let resident_bytes = read_kib(pid, "status", "VmRSS:")? * 1024;
    Some(ResourceUsage { resident_bytes, open, threads: entries("task")?.count() as u64 })
}

/// The blocks allocated under `path`, as `du` counts them.
pub(crate) fn disk_bytes(path: &Path) -> Result<u64> {
    Ok(files(path)?.iter().map(|(_, bytes)| bytes).sum())
}

/// `path` and all that is under it, each with the size of its blocks.
pub(crate) fn files(path: &Path) -> Result<Vec<(PathBuf, u64)>> {
    let metadata = fs::symlink_metadata(path)?;
    let mut found = vec![(path.into(), metadata.blocks() * 512)];
    if metadata.is_dir() {
        for entry in fs::read_dir(path)? {
            found.extend(files(&entry?.path())?);
        }
    }
    Ok(found)
}

/// The process and its children, each with the numbers in its `stat`.
fn read_process_tree(root: u32) -> Result<Vec<(u32, Vec<u64>)>> {
    let pids = fs::read_dir("/proc")?.filter_map(|e| e.ok()?.file_name().to_str()?.parse().ok());
    let members = pids.filter_map(|pid: u32| {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let fields = stat.rsplit_once(')')?.1.split_whitespace();
        let numbers: Vec<u64> = fields.map(|field| field.parse().unwrap_or(0)).collect();
        (pid == root || numbers.get(PARENT) == Some(&root.into())).then_some((pid, numbers))
    });
    Ok(members.collect())
}

fn read_kib(pid: u32, file: &str, label: &str) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}
