//! A build of the page on the disk.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::file::{File, media_type};

/// Its path has no symbolic link.
#[derive(Debug, Clone)]
pub(crate) struct Directory(PathBuf);

impl Directory {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        path.canonicalize().map(Self)
    }

    pub(crate) fn file(&self, path: &str) -> io::Result<Option<File>> {
        // Every check is on where the path really leads, so neither `..` nor a link gets past it.
        let Ok(real) = self.0.join(path).canonicalize() else { return Ok(None) };
        let inside = real.strip_prefix(&self.0).ok().and_then(Path::to_str);
        let shown = inside.filter(|path| !path.split('/').any(|name| name.starts_with('.')));
        match shown.and_then(media_type).filter(|_| real.is_file()) {
            Some(media_type) => Ok(Some(File { media_type, bytes: fs::read(real)?.into() })),
            None => Ok(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::Site;

    #[test]
    fn only_the_files_of_a_page_inside_the_directory_are_given_out() -> io::Result<()> {
        let top = tempfile::tempdir()?;
        let (ui, outside) = (top.path().join("ui"), top.path().join("outside.txt"));
        fs::create_dir_all(ui.join("assets.js"))?;
        fs::write(&outside, "private")?;
        for name in ["index.html", "assets.js/app.js", ".hidden.txt", "groundhog.toml"] {
            fs::write(ui.join(name), name)?;
        }
        symlink(&outside, ui.join("link.txt"))?;
        symlink(top.path(), ui.join("up"))?;
        symlink("groundhog.toml", ui.join("settings.txt"))?;

        let site = Site::in_directory(&ui)?;
        assert_eq!(*site.file("assets.js/app.js")?.bytes, *b"assets.js/app.js");
        let escapes = ["../outside.txt", outside.to_str().unwrap(), "link.txt", "up/outside.txt"];
        let unfit = ["", "assets.js", ".hidden.txt", "groundhog.toml", "settings.txt", "a\0.js"];
        for path in escapes.into_iter().chain(unfit) {
            assert_eq!(*site.file(path)?.bytes, *b"index.html", "{path}");
        }
        assert_eq!(Site::in_directory(top.path()).unwrap_err().to_string(), "it has no index.html");
        Ok(())
    }
}
