//! One file of a page, and those that are embedded.

use std::borrow::Cow;

/// A file, ready to be sent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    /// Its `Content-Type`.
    pub media_type: &'static str,
    /// Its content.
    pub bytes: Cow<'static, [u8]>,
}

impl File {
    pub(crate) fn embedded(path: &str) -> Option<Self> {
        let bytes: &[u8] = match path {
            "index.html" => include_bytes!("../dist/index.html"),
            "studio.js" => include_bytes!("../dist/studio.js"),
            "studio.css" => include_bytes!("../dist/studio.css"),
            "icon.svg" => include_bytes!("../dist/icon.svg"),
            "notices.txt" => include_bytes!("../dist/notices.txt"),
            _ => return None,
        };
        Some(Self { media_type: media_type(path)?, bytes: bytes.into() })
    }
}

/// `None` for what is no part of a page, such as a configuration file that lies beside one.
pub(crate) fn media_type(path: &str) -> Option<&'static str> {
    Some(match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "html" => "text/html; charset=utf-8",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "txt" => "text/plain; charset=utf-8",
        "json" | "map" => "application/json",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "webp" => "image/webp",
        "ico" => "image/x-icon",
        "woff" => "font/woff",
        "woff2" => "font/woff2",
        _ => return None,
    })
}
