//! A MinIO of our own on loopback, with one bucket. It is gone with its data when dropped.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use xshell::Shell;

pub(crate) const BUCKET: &str = "groundhog";
const KEY_ID: &str = "groundhog";
const SECRET: &str = "only-on-loopback";
const REGION: &str = "us-east-1";
const START_TIMEOUT: Duration = Duration::from_secs(120);

/// A running MinIO process.
pub struct Minio {
    /// Its loopback address.
    pub address: SocketAddr,
    child: Child,
    _dir: TempDir,
}

impl Minio {
    /// `minio` is looked for on the `PATH` of `sh`.
    pub fn start(sh: &Shell, temp_dir: &Path) -> Result<Self> {
        let dir = TempDir::new_in(temp_dir)?;
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let output_path = dir.path().join("output.txt");
        let output = File::create(&output_path)?;
        let child = Command::from(sh.cmd("minio"))
            .args(["server", "--quiet", "--certs-dir", "certs", "--address"])
            .args([&address.to_string(), "data"])
            .envs([("MINIO_ROOT_USER", KEY_ID), ("MINIO_ROOT_PASSWORD", SECRET)])
            .envs([("MINIO_BROWSER", "off"), ("MINIO_UPDATE", "off")])
            .current_dir(dir.path())
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()
            .context("cannot run minio, which conda-forge has as minio-server")?;
        let (mut minio, began) = (Self { address, child, _dir: dir }, Instant::now());
        while !put(address, "").output().context("cannot run curl")?.status.success() {
            let is_starting = minio.child.try_wait()?.is_none() && began.elapsed() < START_TIMEOUT;
            ensure!(is_starting, "MinIO did not start:\n{}", fs::read_to_string(&output_path)?);
            thread::sleep(Duration::from_millis(100));
        }
        Ok(minio)
    }
}

/// What a client needs to reach MinIO through `address`.
pub(crate) fn variables(address: SocketAddr) -> [(&'static str, String); 4] {
    [
        ("AWS_ENDPOINT_URL_S3", format!("http://{address}")),
        ("AWS_ACCESS_KEY_ID", KEY_ID.into()),
        ("AWS_SECRET_ACCESS_KEY", SECRET.into()),
        ("AWS_REGION", REGION.into()),
    ]
}

/// A curl command that puts `key` in the bucket, or with an empty one makes the bucket.
pub(crate) fn put(address: SocketAddr, key: &str) -> Command {
    let mut curl = Command::new("curl");
    curl.args(["--silent", "--fail", "--noproxy", "*", "--request", "PUT"])
        .args(["--aws-sigv4", &format!("aws:amz:{REGION}:s3")])
        .args(["--user", &format!("{KEY_ID}:{SECRET}")])
        .args(["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"])
        .arg(format!("http://{address}/{BUCKET}/{key}"));
    curl
}

impl Drop for Minio {
    fn drop(&mut self) {
        if self.child.kill().is_ok() {
            drop(self.child.wait());
        }
    }
}
