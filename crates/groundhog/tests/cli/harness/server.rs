//! A running binary, which is killed when its test ends.

use std::fs;
use std::net::SocketAddr;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::{CommandOutput, Connection, wait_until};

pub(crate) struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub(super) fn spawn(mut command: Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    /// Its standard output so far.
    pub(crate) fn read_stdout(&self) -> String {
        text(&self.stdout)
    }

    pub(crate) fn finish(mut self) -> CommandOutput {
        let code = wait_until("the process to exit", || self.child.try_wait().unwrap()).code();
        CommandOutput { code, stdout: text(&self.stdout), stderr: text(&self.stderr) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn text(file: &NamedTempFile) -> String {
    fs::read_to_string(file).unwrap()
}

pub(crate) struct Server {
    process: Process,
    pub socket: PathBuf,
    pub tcp: Option<SocketAddr>,
}

impl Server {
    /// Returns once the server has printed its addresses.
    pub(crate) fn start(command: Command) -> Self {
        let dir = command.get_current_dir().unwrap().to_owned();
        let mut process = Process::spawn(command);
        let stderr_text = wait_until("the start message", || {
            let exited = process.child.try_wait().unwrap();
            let stderr_text = text(&process.stderr);
            assert!(exited.is_none(), "the server did not start: {stderr_text}");
            (stderr_text.contains("on unix:") && stderr_text.ends_with('\n')).then_some(stderr_text)
        });
        let after = |prefix| stderr_text.lines().find_map(|line| line.strip_prefix(prefix));
        let socket = dir.join(after("  on unix:").unwrap());
        Self { process, socket, tcp: after("  on http://").map(|text| text.parse().unwrap()) }
    }

    pub(crate) fn connect(&self) -> Connection {
        Connection::unix(&self.socket).unwrap()
    }

    /// Its standard output so far.
    pub(crate) fn read_stdout(&self) -> String {
        self.process.read_stdout()
    }

    /// Moves the server's socket, and returns a listener on its old path and its new path.
    pub(crate) fn take_over_socket(&self) -> (UnixListener, PathBuf) {
        let new_path = self.socket.with_extension("real");
        fs::rename(&self.socket, &new_path).unwrap();
        (UnixListener::bind(&self.socket).unwrap(), new_path)
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process.child), signal).unwrap();
    }

    pub(crate) fn wait(self) -> CommandOutput {
        self.process.finish()
    }

    #[track_caller]
    pub(crate) fn stop(self) -> CommandOutput {
        self.signal(Signal::TERM);
        self.wait().assert_success()
    }

    pub(crate) fn kill(self) {
        self.signal(Signal::KILL);
        let output = self.wait();
        assert_eq!(output.code, None, "the server had already exited: {output:#?}");
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn peak_bytes(&self) -> u64 {
        self.proc_line("status", "VmHWM:")[0].parse::<u64>().unwrap() * 1024
    }

    /// The words after `label` in one of the kernel's files about the process.
    #[cfg(target_os = "linux")]
    pub(crate) fn proc_line(&self, file: &str, label: &str) -> Vec<String> {
        let text = fs::read_to_string(format!("/proc/{}/{file}", self.process.child.id())).unwrap();
        let line = text.lines().find_map(|line| line.strip_prefix(label)).unwrap();
        line.split_whitespace().map(Into::into).collect()
    }
}
