//! One file for each command, with its flags, its help and its work.

mod append;
mod backup;
mod completions;
mod erase;
mod export;
mod head;
mod import;
mod init;
mod query;
mod read;
mod retire;
mod run;
mod salvage;
mod seal;
mod serve;
mod streams;
mod studio;
mod verify;

pub(crate) use append::Append;
pub(crate) use backup::Backup;
pub(crate) use completions::Completions;
pub(crate) use erase::Erase;
pub(crate) use export::Export;
pub(crate) use head::Head;
pub(crate) use import::Import;
pub(crate) use init::Init;
pub(crate) use query::Query;
pub(crate) use read::Read;
pub(crate) use retire::Retire;
pub(crate) use run::Run;
pub(crate) use salvage::Salvage;
pub(crate) use seal::Seal;
pub(crate) use serve::Serve;
pub(crate) use streams::Streams;
pub(crate) use studio::Studio;
pub(crate) use verify::Verify;
