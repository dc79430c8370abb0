//! A temporary working directory, and the commands that run in it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::Value;
use tempfile::TempDir;

use super::Server;
use super::server::Process;

const BINARY: &str = env!("CARGO_BIN_EXE_groundhog");

pub(crate) struct Fixture(TempDir);

impl Fixture {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A fixture with this `groundhog.toml`, and the log that it names.
    pub(crate) fn with_config(text: &str) -> Self {
        let fixture = Self::new();
        fixture.write("groundhog.toml", text);
        fixture.run("init").assert_success();
        fixture
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn exists(&self, name: &str) -> bool {
        self.path(name).symlink_metadata().is_ok()
    }

    pub(crate) fn mode(&self, name: impl AsRef<Path>) -> u32 {
        self.path(name).metadata().unwrap().permissions().mode() & 0o777
    }

    /// The entries of `dir` in order, as paths relative to the fixture.
    pub(crate) fn list(&self, dir: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(dir)).unwrap();
        let paths = entries.map(|entry| Path::new(dir).join(entry.unwrap().file_name()));
        let mut paths: Vec<_> = paths.map(|path| path.display().to_string()).collect();
        paths.sort();
        paths
    }

    /// The files of the default log with this extension, oldest first.
    pub(crate) fn log_files(&self, extension: &str) -> Vec<String> {
        self.list("data/log").into_iter().filter(|path| path.ends_with(extension)).collect()
    }

    pub(crate) fn log_bytes(&self) -> BTreeMap<String, Vec<u8>> {
        let read = |path: String| (path.clone(), fs::read(self.path(path)).unwrap());
        let files = self.list("data/log").into_iter().filter(|path| self.path(path).is_file());
        files.map(read).collect()
    }

    /// `line` is written as in a shell with no quoting: variables, then arguments.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace().peekable();
        let mut command = self.program(BINARY);
        while let Some(variable) = words.next_if(|word| word.starts_with("GROUNDHOG_")) {
            command.envs(variable.split_once('='));
        }
        command.args(words);
        command
    }

    /// Runs the binary after the shell command `setup`, such as a `umask`.
    pub(crate) fn command_after(&self, setup: &str, arguments: &str) -> Command {
        let mut command = self.program("/bin/sh");
        command.args(["-c", &format!("{setup} && exec \"$0\" {arguments}"), BINARY]);
        command
    }

    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_clear().stdin(Stdio::null());
        command
    }

    pub(crate) fn run(&self, line: &str) -> CommandOutput {
        CommandOutput::of(self.command(line))
    }

    /// Starts a command, which is killed if it is dropped.
    pub(crate) fn spawn(&self, line: &str) -> Process {
        Process::spawn(self.command(line))
    }

    pub(crate) fn query(&self, flags: &str, text: &str) -> CommandOutput {
        let mut command = self.command(&format!("query {flags}"));
        command.arg(text);
        CommandOutput::of(command)
    }

    pub(crate) fn serve(&self, line: &str) -> Server {
        Server::start(self.command(line))
    }

    /// All that a command shows when both its outputs are a terminal.
    pub(crate) fn run_on_terminal(&self, line: &str) -> String {
        let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let terminal =
            rustix::fs::open(ptsname(&screen, []).unwrap(), flags, Mode::empty()).unwrap();
        let mut command = self.command(line);
        command.env("TERM", "xterm").stdout(terminal.try_clone().unwrap()).stderr(terminal);
        let mut child = command.spawn().unwrap();
        drop(command);
        let mut shown = Vec::new();
        // Linux ends a terminal's output with an error where a pipe would give an empty read.
        let _ = File::from(screen).read_to_end(&mut shown);
        assert!(child.wait().unwrap().success());
        String::from_utf8(shown).unwrap().replace("\r\n", "\n")
    }
}

/// The exit code and output of a finished command.
#[derive(Debug)]
pub(crate) struct CommandOutput {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    pub(crate) fn of(command: Command) -> Self {
        Process::spawn(command).finish()
    }

    #[track_caller]
    pub(crate) fn assert_success(self) -> Self {
        self.assert_exit(0, "")
    }

    #[track_caller]
    pub(crate) fn assert_exit(self, code: i32, expected_message: &str) -> Self {
        let expected = self.code == Some(code) && self.stderr.contains(expected_message);
        assert!(expected, "expected exit {code} and {expected_message:?}, got {self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Its output as NDJSON.
    pub(crate) fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
