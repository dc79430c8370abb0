//! The files of the Studio, the web page in which a Groundhog log is seen and queried.
//!
//! ```
//! use groundhog_studio::Site;
//!
//! let site = Site::default();
//! assert_eq!(site.file("studio.js")?.media_type, "text/javascript; charset=utf-8");
//! // The page has views of its own, so any other path is the page.
//! assert_eq!(site.file("data")?, site.file("index.html")?);
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! The page is written in TypeScript, in `page/`. Its bundle in `dist/` is committed and embedded,
//! so building this crate needs no Node.
//!
//! # Guarantees
//!
//! - The page works under [`CONTENT_SECURITY_POLICY`], and so asks no other host for anything.
//! - A [`Site`] in a directory gives out nothing from beyond it, no hidden file, and only the kinds
//!   of file that a page is made of.
//!
//! The page knows nothing of the server but its routes, and this crate nothing of HTTP.

mod directory;
mod file;

use std::io;
use std::path::Path;

use directory::Directory;
pub use file::File;

/// What a browser may let the page do: load its own files, and call its own server.
pub const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; \
    style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; base-uri 'none'; \
    form-action 'none'; frame-ancestors 'none'";

const INDEX: &str = "index.html";

/// A build of the page. The default is the embedded one.
#[derive(Debug, Clone, Default)]
pub struct Site(Option<Directory>);

impl Site {
    /// The build in `dir`, which must have an `index.html`. Files are read anew each time.
    pub fn in_directory(dir: &Path) -> io::Result<Self> {
        let site = Self(Some(Directory::open(dir)?));
        site.file(INDEX)?;
        Ok(site)
    }

    /// The file at a relative `path`, or else `index.html`. It may block on the disk.
    pub fn file(&self, path: &str) -> io::Result<File> {
        let find = |path| match &self.0 {
            Some(directory) => directory.file(path),
            None => Ok(File::embedded(path)),
        };
        let missing = || io::Error::new(io::ErrorKind::NotFound, "it has no index.html");
        find(path)?.map_or_else(|| find(INDEX)?.ok_or_else(missing), Ok)
    }
}
