//! An object store in a directory, with one file for each key.

use std::fs;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::PathBuf;

use groundhog_bucket::{Bytes, FencingCheck, Objects};
use groundhog_domain::store::StorageError;
use tempfile::NamedTempFile;

pub(super) struct DirectoryObjects(pub PathBuf);

impl Objects for DirectoryObjects {
    fn location(&self) -> String {
        self.0.display().to_string()
    }

    fn create(&self, key: &str, bytes: Bytes) -> Result<bool, StorageError> {
        // A concurrent reader must see the whole object or none of it.
        let file = NamedTempFile::new_in(&self.0).unwrap();
        fs::write(&file, bytes).unwrap();
        match file.persist_noclobber(self.0.join(key)) {
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            result => Ok(result.map(|_| true).unwrap()),
        }
    }

    fn get(&self, key: &str, range: Option<Range<u64>>) -> Result<Option<Bytes>, StorageError> {
        let object = match fs::read(self.0.join(key)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            result => Bytes::from(result.unwrap()),
        };
        let Range { start, end } = range.unwrap_or(0..u64::MAX);
        let [start, end] = [start, end].map(|offset| offset.min(object.len() as u64) as usize);
        Ok(Some(object.slice(start..end)))
    }

    fn list(&self, first: &str, _: Option<FencingCheck>) -> Result<Vec<String>, StorageError> {
        let (prefix, _) = first.split_once('/').unwrap();
        let mut keys: Vec<_> = fs::read_dir(self.0.join(prefix))
            .unwrap()
            .map(|entry| format!("{prefix}/{}", entry.unwrap().file_name().display()))
            .filter(|key| **key >= *first)
            .collect();
        keys.sort();
        Ok(keys)
    }

    fn delete(&self, keys: &[String]) -> Result<(), StorageError> {
        for key in keys {
            match fs::remove_file(self.0.join(key)) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                result => result.unwrap(),
            }
        }
        Ok(())
    }
}
