//! One backup that is brought up to date beside the server, and checked each time.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::context::{INTERVALS, Soak};
use crate::client::Request;
use crate::server::{Launcher, Server};

/// The head of the last backup, in the scratch directory.
const HEAD: &str = "head.json";

pub(super) struct Backups {
    groundhog: PathBuf,
    temp_dir: PathBuf,
    backup_count: u32,
}

impl Backups {
    pub(super) fn new(launcher: &Launcher) -> Self {
        Self {
            groundhog: launcher.groundhog.clone(),
            temp_dir: launcher.temp_dir.clone(),
            backup_count: 0,
        }
    }

    /// One in the middle of each interval, so that every quarter of the run has as many.
    pub(super) fn run(&mut self, soak: &Soak) -> Result<()> {
        let interval = soak.flags.length / INTERVALS;
        soak.stop_reads.wait(Instant::now() + interval / 2);
        // At least one, however short the run.
        self.create_backup(soak.server)?;
        soak.stop_reads.ticks(interval).skip(1).try_for_each(|_| self.create_backup(soak.server))
    }

    fn create_backup(&mut self, server: &Server) -> Result<()> {
        let length = |head: &Value| head["frontier_event_count"].as_u64().context("no head");
        let before = length(&server.connect(1)?.json(Request::Native("GET /v1/head", None))?)?;
        let head = self.command(&["backup", "backup"], &server.data_dir())?["head"].take();
        let copied = length(&head)?;
        ensure!(copied >= before, "a backup has {copied} of {before} events");
        let report = self.command(&["verify", "--chain"], Path::new("backup"))?;
        ensure!(report["events_checked"] == copied, "a backup of {copied} events gave {report}");
        fs::write(self.temp_dir.join(HEAD), head.to_string())?;
        self.backup_count += 1;
        Ok(())
    }

    /// Checks every hash of the log, and that it starts with the last backup.
    pub(super) fn verify_log(&self, server: &Server) -> Result<()> {
        let report = self.command(&["verify", "--chain", "--against", HEAD], &server.data_dir())?;
        println!(
            "ok: verify --chain passed on each of {} backups, and on the log's {} events",
            self.backup_count, report["events_checked"],
        );
        Ok(())
    }

    fn command(&self, arguments: &[&str], data_dir: &Path) -> Result<Value> {
        let mut command = Command::new(&self.groundhog);
        command.current_dir(&self.temp_dir).args(arguments).arg("--data-dir").arg(data_dir);
        let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
        ensure!(
            output.status.success(),
            "{command:?} ended with {}:\n{}{}",
            output.status,
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr),
        );
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}
