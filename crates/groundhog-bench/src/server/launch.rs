//! How each server is set up. All sync before they reply.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use xshell::cmd;

use super::System;
use crate::workspace;

/// Every server's socket, in its directory. PostgreSQL accepts no other kind of name.
pub(super) const SOCKET: &str = ".s.PGSQL.5432";
/// The user that PostgreSQL runs as when we are root, which it refuses to be.
const NOBODY: u32 = 65_534;

/// No snapshots and no rewrites: each would fork, and take time from the appends.
const REDIS_SETTINGS: &[[&str; 2]] = &[
    ["--bind", "127.0.0.1"],
    ["--appendonly", "yes"],
    ["--appendfsync", "always"],
    ["--save", ""],
    ["--auto-aof-rewrite-percentage", "0"],
];

/// The tables fit in its buffers, and no checkpoint falls within a run.
const POSTGRES_SETTINGS: &[&str] = &[
    "--listen_addresses=",
    "--port=5432",
    "--fsync=on",
    "--synchronous_commit=on",
    "--shared_buffers=1GB",
    "--wal_buffers=64MB",
    "--wal_level=minimal",
    "--max_wal_senders=0",
    "--max_wal_size=16GB",
    "--checkpoint_timeout=1h",
    "--autovacuum=off",
    "--jit=off",
    "--random_page_cost=1.1",
    "--max_parallel_workers_per_gather=0",
    "--default_toast_compression=lz4",
];

/// Where servers come from and where they keep their data.
#[derive(Clone, Default)]
pub(crate) struct Launcher {
    pub(crate) groundhog: PathBuf,
    pub(crate) temp_dir: PathBuf,
    /// Whether clients come by TCP and not by the socket. PostgreSQL does not listen there.
    pub(crate) tcp: bool,
    /// A library to load into every server.
    pub(crate) preload: Option<PathBuf>,
    /// Groundhog's file of schemas.
    pub(crate) schema: Option<PathBuf>,
    /// What else Groundhog is started with.
    pub(crate) arguments: Vec<String>,
    pub(crate) variables: Vec<(&'static str, String)>,
}

impl Launcher {
    /// A launcher whose servers take `delay` longer over each sync.
    pub(crate) fn with_slow_sync(&self, delay: Duration) -> Result<Self> {
        let library = self.temp_dir.join("slow_sync.so");
        let delay_ns = delay.as_nanos().to_string();
        let sh = workspace::shell()?;
        cmd!(sh, "cc -shared -fPIC -O2 -Wall -Wextra -Werror -DDELAY_NS={delay_ns} -o {library}")
            .arg("crates/groundhog-bench/src/server/slow_sync.c")
            .quiet()
            .run()?;
        Ok(Self { preload: Some(library), ..self.clone() })
    }

    /// Makes an empty deployment, with its data in `data`, and the command that serves it.
    pub(super) fn prepare(&self, system: System) -> Result<(TempDir, Command)> {
        let private = fs::Permissions::from_mode(0o700);
        let dir = tempfile::Builder::new().permissions(private).tempdir_in(&self.temp_dir)?;
        let socket = dir.path().join(SOCKET);
        let mut command;
        match system {
            System::Groundhog(_) => {
                command = Command::new(&self.groundhog);
                command.args(["serve", "--data-dir", "data", "--listen", "127.0.0.1:0"]);
                command
                    .arg("--socket")
                    .arg(socket)
                    .args(&self.arguments)
                    .envs(self.variables.clone());
                command.args(self.schema.iter().flat_map(|path| [Path::new("--schema"), path]));
            }
            System::Redis(_) => {
                fs::create_dir(dir.path().join("data"))?;
                command = Command::new(program("redis-server")?);
                command.args(REDIS_SETTINGS.concat()).args(["--dir", "data", "--unixsocket"]);
                // Redis takes 0 for no TCP, and so cannot let the kernel choose.
                let free = || TcpListener::bind("127.0.0.1:0")?.local_addr();
                let port = if self.tcp { free()?.port() } else { 0 };
                command.arg(socket).args(["--port", &port.to_string()]);
            }
            System::Postgres => {
                command = postgres_program("postgres", dir.path())?;
                command.args(["-D", "data", "-k"]).arg(dir.path()).args(POSTGRES_SETTINGS);
                let mut initdb = postgres_program("initdb", dir.path())?;
                initdb.args(["-D", "data", "-U", "postgres", "-E", "UTF8", "--no-locale"]);
                let output = initdb.args(["--auth=trust", "--no-sync"]).output();
                let output = output.with_context(|| format!("cannot run {initdb:?}"))?;
                ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            }
        }
        command.current_dir(dir.path()).envs(self.preload.iter().map(|path| ("LD_PRELOAD", path)));
        Ok((dir, command))
    }

    /// The server's name and version, as it gives them.
    pub(crate) fn version(&self, system: System) -> Result<String> {
        let program = match system {
            System::Groundhog(_) => self.groundhog.clone(),
            System::Redis(_) => program("redis-server")?,
            System::Postgres => program("postgres")?,
        };
        let sh = workspace::shell()?;
        let version = cmd!(sh, "{program} --version").read()?;
        Ok(version.split_whitespace().take(3).collect::<Vec<_>>().join(" "))
    }
}

fn program(name: &str) -> Result<PathBuf> {
    which::which(name).with_context(|| format!("{name} is not on PATH: install it, or see --peers"))
}

/// Gives `dir` to the user that the program will run as.
fn postgres_program(name: &str, dir: &Path) -> Result<Command> {
    let mut command = Command::new(program(name)?);
    command.current_dir(dir);
    if rustix::process::geteuid().is_root() {
        chown(dir, Some(NOBODY), Some(NOBODY))?;
        command.uid(NOBODY).gid(NOBODY);
    }
    Ok(command)
}
