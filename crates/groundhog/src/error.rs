//! A command's error: a message and an exit code.

use std::fmt::Display;
use std::process::ExitCode;

use groundhog_domain::store::{Error, StorageError};

use crate::output::print_message;

#[derive(Debug, Clone, Copy)]
enum Exit {
    Operational = 1,
    Input = 2,
    Damage = 3,
    Unsupported = 4,
}

#[derive(Debug)]
pub(crate) struct CliError {
    exit: Exit,
    message: String,
}

impl CliError {
    /// The same command may work once the machine, the disk or another process has changed.
    pub(crate) fn operational(message: impl Display) -> Self {
        Self { exit: Exit::Operational, message: message.to_string() }
    }

    /// The arguments, the configuration or an input file must change.
    pub(crate) fn input(message: impl Display) -> Self {
        Self { exit: Exit::Input, message: message.to_string() }
    }

    pub(crate) fn damage(message: impl Display) -> Self {
        Self { exit: Exit::Damage, message: message.to_string() }
    }

    /// For damage that a command ran into while it did something else.
    pub(crate) fn damaged_log(message: impl Display) -> Self {
        Self::damage(message).hint(
            "`groundhog verify` checks the whole log, and `groundhog salvage DEST` copies what is intact",
        )
    }

    pub(crate) fn unsupported(message: impl Display) -> Self {
        Self { exit: Exit::Unsupported, message: message.to_string() }
    }

    /// Appends a `hint:` line with a remedy.
    pub(crate) fn hint(self, hint: impl Display) -> Self {
        Self { message: format!("{}\nhint: {hint}", self.message), ..self }
    }

    /// Whether a retry may succeed.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self.exit, Exit::Operational)
    }

    pub(crate) fn report(self) -> ExitCode {
        print_message(format_args!("error: {}", self.message));
        ExitCode::from(self.exit as u8)
    }
}

impl Display for CliError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<Error> for CliError {
    fn from(error: Error) -> Self {
        match &error {
            Error::Damaged(_) => Self::damaged_log(error),
            Error::UnsupportedFormat { .. } => Self::unsupported(error),
            Error::Invalid(_) | Error::LogExists { .. } => Self::input(error),
            Error::NoLog { .. } => Self::operational(error)
                .hint("check the path and that its disk is mounted, or create a log with `groundhog init`"),
            Error::Storage { cause: StorageError::NoConditionalWrites, .. } => Self::unsupported(error),
            Error::Storage { cause: StorageError::Rejected(_), .. } => Self::input(error),
            Error::Storage { cause: StorageError::NotClosed, .. } => Self::operational(error)
                .hint("run this where that writer runs, or pass --take-over, which stops it for good"),
            Error::Locked { socket: Some(socket), .. } => {
                Self::operational(format!("{error}, and serves it on {}", socket.display()))
            }
            _ => Self::operational(error),
        }
    }
}
