//! The objects of a log in S3, or in an S3-compatible store.

mod config;
mod response;
mod runtime;

use std::ops::Range;
use std::sync::OnceLock;

use bytes::Bytes;
pub use config::Address;
use futures_util::{StreamExt, TryStreamExt, stream};
use groundhog_store::StorageError;
use object_store::aws::AmazonS3;
use object_store::path::Path;
use object_store::{Error, GetOptions, ObjectStore, PutMode};
use response::{classify_error, is_range_not_satisfiable};
use runtime::Runtime;

use crate::{FencingCheck, Objects};

const PARALLEL_GETS: usize = 64;

/// A prefix in an S3 bucket. It has its own runtime, and can be called from any thread.
pub struct S3 {
    address: Address,
    connection: OnceLock<Result<(Runtime, AmazonS3), StorageError>>,
}

impl S3 {
    /// Creates it without connecting, which happens at the first request.
    pub fn new(address: Address) -> Self {
        Self { address, connection: OnceLock::new() }
    }

    fn path(&self, key: &str) -> Result<Path, StorageError> {
        Path::parse(format!("{}/{key}", self.address.prefix))
            .map_err(|error| StorageError::Rejected(error.to_string()))
    }

    fn call<T, F>(&self, request: impl FnOnce(AmazonS3) -> F) -> Result<T, StorageError>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let connect = || Ok((Runtime::new()?, self.address.client()?));
        let (runtime, client) =
            self.connection.get_or_init(connect).as_ref().map_err(Clone::clone)?;
        runtime.wait_for(request(client.clone()))?.map_err(classify_error)
    }
}

async fn get(
    client: AmazonS3,
    path: Path,
    range: Option<Range<u64>>,
) -> Result<Option<Bytes>, Error> {
    match client.get_opts(&path, GetOptions::new().with_range(range)).await {
        Ok(object) => object.bytes().await.map(Some),
        Err(Error::NotFound { .. }) => Ok(None),
        Err(error) if is_range_not_satisfiable(&error) => Ok(Some(Bytes::new())),
        Err(error) => Err(error),
    }
}

impl Objects for S3 {
    fn location(&self) -> String {
        format!("s3://{}/{}", self.address.bucket, self.address.prefix)
    }

    fn create(&self, key: &str, bytes: Bytes) -> Result<bool, StorageError> {
        let path = self.path(key)?;
        self.call(async move |client| {
            match client.put_opts(&path, bytes.into(), PutMode::Create.into()).await {
                Err(Error::AlreadyExists { .. }) => Ok(false),
                result => result.map(|_| true),
            }
        })
    }

    fn get(&self, key: &str, range: Option<Range<u64>>) -> Result<Option<Bytes>, StorageError> {
        let path = self.path(key)?;
        self.call(|client| get(client, path, range))
    }

    fn get_each(&self, keys: &[String]) -> Vec<Result<Option<Bytes>, StorageError>> {
        let all = keys.iter().map(|key| self.path(key)).collect::<Result<Vec<_>, _>>();
        let results = all.and_then(|paths| {
            self.call(async move |client| {
                let gets = stream::iter(paths).map(move |path| get(client.clone(), path, None));
                Ok(gets.buffered(PARALLEL_GETS).map_err(classify_error).collect().await)
            })
        });
        results.unwrap_or_else(|cause| vec![Err(cause); keys.len()])
    }

    fn list(&self, first: &str, _: Option<FencingCheck>) -> Result<Vec<String>, StorageError> {
        // S3 lists the keys after an offset, and `first` without its last byte sorts just before
        // `first`.
        let before = first.get(..first.len().saturating_sub(1)).unwrap_or_default();
        let directory = first.split('/').next().unwrap_or_default();
        let (directory, before) = (self.path(directory)?, self.path(before)?);
        let listed: Vec<_> =
            self.call(|client| client.list_with_offset(Some(&directory), &before).try_collect())?;
        let own = format!("{}/", self.address.prefix);
        let keys = listed.iter().filter_map(|object| object.location.as_ref().strip_prefix(&own));
        let mut keys: Vec<_> = keys.filter(|key| *key >= first).map(String::from).collect();
        keys.sort();
        Ok(keys)
    }

    fn delete(&self, keys: &[String]) -> Result<(), StorageError> {
        let paths = keys.iter().map(|key| self.path(key)).collect::<Result<Vec<_>, _>>()?;
        self.call(|client| {
            client.delete_stream(stream::iter(paths).map(Ok).boxed()).try_for_each(async |_| Ok(()))
        })
    }
}
