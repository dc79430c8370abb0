use super::Digest;

/// The chain head of an empty log.
pub fn genesis() -> Digest {
    Digest::of(b"groundhog/genesis/v1")
}

/// The chain head after one more event.
pub fn chain(previous: &Digest, event_hash: &Digest) -> Digest {
    Digest::of([previous.0, event_hash.0].as_flattened())
}
