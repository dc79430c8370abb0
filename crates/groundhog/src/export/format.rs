//! Selects an export's format from `--format` and the file's extension.

use std::path::Path;

use clap::ValueEnum;

use crate::error::CliError;

/// Extensions of data and archive formats that `export` does not write. An unknown extension, such
/// as a date, names no format and is accepted.
const UNSUPPORTED_EXTENSIONS: &[&str] = &[
    "7z", "arrow", "arrows", "avro", "br", "bson", "bz", "bz2", "cbor", "csv", "db", "duckdb",
    "feather", "h5", "htm", "html", "ipc", "lz", "lz4", "lzma", "msgpack", "ods", "orc", "parq",
    "pdf", "pkl", "pq", "psv", "rar", "snappy", "sql", "sqlite", "sqlite3", "tar", "tgz", "toml",
    "tsv", "xls", "xlsb", "xlsm", "xlsx", "xml", "xz", "yaml", "yml", "zip", "zst", "zstd",
];

/// The values of `--format`.
#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum FormatFlag {
    Ndjson,
    Parquet,
}

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Ndjson,
    GzipNdjson,
    Parquet,
}

impl Format {
    /// `flag` overrides the extension `.parquet`, but neither `.gz` nor an unsupported extension.
    pub(crate) fn select(flag: Option<FormatFlag>, path: &Path) -> Result<Self, CliError> {
        let is_gzip = has_extension(path, "gz") || has_extension(path, "gzip");
        let path = if is_gzip { &path.with_extension("") } else { path };
        if let Some(extension) = UNSUPPORTED_EXTENSIONS.iter().find(|it| has_extension(path, it)) {
            return Err(CliError::input(format!("`export` does not write .{extension} files"))
                .hint("end --output with .ndjson, .ndjson.gz or .parquet"));
        }
        let implied = if is_named_parquet(path) { FormatFlag::Parquet } else { FormatFlag::Ndjson };
        match (flag.unwrap_or(implied), is_gzip) {
            (FormatFlag::Ndjson, false) => Ok(Self::Ndjson),
            (FormatFlag::Ndjson, true) => Ok(Self::GzipNdjson),
            (FormatFlag::Parquet, false) => Ok(Self::Parquet),
            (FormatFlag::Parquet, true) => Err(CliError::input("`export` does not gzip Parquet")
                .hint("Parquet compresses its own pages, so end --output with .parquet")),
        }
    }
}

pub(crate) fn is_named_parquet(path: &Path) -> bool {
    has_extension(path, "parquet")
}

fn has_extension(path: &Path, expected: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(expected))
}
