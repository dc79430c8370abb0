//! With `GROUNDHOG_TEST_MINIO=127.0.0.1:PORT`, as `cargo xtask ci bucket` sets it, every log of
//! these tests is in that MinIO's bucket.

use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use groundhog_bucket::{Address, Bucket, Objects, S3, Settings};
use groundhog_store::Storage;

/// The objects of the log whose directory is `dir`, under a prefix that no other run has.
pub fn objects(dir: &Path) -> Option<S3> {
    static RUN: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    let address = std::env::var_os("GROUNDHOG_TEST_MINIO")?;
    let address: SocketAddr = address.to_str().unwrap().parse().unwrap();
    assert!(address.ip().is_loopback());
    let variables = [
        ("AWS_ENDPOINT_URL", format!("http://{address}")),
        ("AWS_ACCESS_KEY_ID", "groundhog".into()),
        ("AWS_SECRET_ACCESS_KEY", "only-on-loopback".into()),
    ];
    Some(S3::new(Address {
        bucket: "groundhog".into(),
        prefix: format!("tests/{:016x}", RUN.hash_one(dir)),
        variables: variables.map(|(name, value)| (name.into(), value)).into(),
        instance_credentials: false,
    }))
}

/// A writer takes over, as a server does.
pub fn storage(objects: impl Objects) -> Arc<dyn Storage> {
    Arc::new(Bucket::new(objects, Settings { take_over: true, ..Settings::default() }))
}
