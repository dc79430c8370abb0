//! Modifications with valid checksums, which only the hashes and a saved head can detect.

use groundhog_store::{Checks, Damage, Head, verify};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{CorruptionFixture, ShutdownState};
use crate::model::Model;
use crate::sim_env::{DIR, SimEnv};
use crate::workload::{TestBatch, TestEvent, Workload};

fn invoice(batch_id: &str, record_key: &str) -> TestBatch {
    let event = TestEvent {
        stream: "invoices".into(),
        record_key: record_key.into(),
        kind: "issued".into(),
        occurred_at: Some("2026-07-14T16:30:00Z".into()),
        payload: r#"{"total":100}"#.into(),
    };
    TestBatch { source: "billing".into(), batch_id: batch_id.into(), events: vec![event] }
}

/// Replaces `old` with `new` in the first group of a tail, and recomputes the group's checksums.
fn forge(env: &SimEnv, old: &str, new: &str) {
    const FRAME: usize = 32;
    let (tail, offset) = env.find_in_tails(old).unwrap();
    let mut bytes = env.disk.contents(&tail);
    bytes[offset..][..old.len()].copy_from_slice(new.as_bytes());
    let file_id = u64::from_le_bytes(*bytes[20..].first_chunk().unwrap());
    let (header, body) = bytes[FRAME..].split_at_mut(16);
    let length = u32::from_le_bytes(*header.first_chunk().unwrap()) as usize;
    header[4..8]
        .copy_from_slice(&crc32fast::hash(&body[..length.next_multiple_of(8)]).to_le_bytes());
    let check = xxh3_64_with_seed(&header[..8], file_id.wrapping_add(FRAME as u64));
    header[8..].copy_from_slice(&check.to_le_bytes());
    env.disk.overwrite(&tail, bytes);
}

#[test]
fn modified_field_fails_the_chain_check() {
    let env = SimEnv::new(1);
    let store = env.create().unwrap();
    store.append(invoice("sync-1", "inv_1").batch()).unwrap();
    store.close().unwrap();
    for (old, new, reason) in [
        (":100}", ":900}", "event 1 does not match its content_hash"),
        ("billing", "billinh", "event 1 does not match its event_hash"),
        ("invoices", "invoicez", "event 1 does not match its event_hash"),
        ("inv_1", "inv_2", "event 1 does not match its event_hash"),
        ("issued", "voided", "event 1 does not match its event_hash"),
        ("16:30", "16:31", "event 1 does not match its event_hash"),
        ("sync-1", "sync-2", "event 1 does not match its event_hash"),
    ] {
        let copy = env.fork();
        forge(&copy, old, new);
        assert_eq!(copy.verify(false).unwrap().failure, None, "the checksums were made to fit");
        let (file, reason) = (copy.files(".tail").remove(0), reason.into());
        assert_eq!(copy.verify(true).unwrap().failure, Some(Damage { file, offset: 32, reason }));
    }
}

/// Two logs with one seed give their files the same names and salts.
#[test]
fn valid_file_with_other_events_fails_verify() {
    let [log, twin] = ["inv_1", "inv_2"].map(|record_key| {
        let env = SimEnv::new(1);
        let store = env.create().unwrap();
        store.append(invoice("sync-1", record_key).batch()).unwrap();
        store.seal().unwrap();
        env
    });
    for (suffix, reason) in [(".seg", "chain head"), (".idx", "does not match the events")] {
        let (copy, file) = (log.fork(), log.files(suffix).remove(0));
        copy.disk.overwrite(&file, twin.disk.contents(&file));
        let damage = copy.verify(false).unwrap().failure.unwrap();
        assert!(damage.file == file && damage.reason.contains(reason), "{damage}");
    }
}

#[test]
fn repeated_batch_id_fails_the_chain_check() {
    let env = SimEnv::new(1);
    let store = env.create().unwrap();
    store.append(invoice("sync-1", "inv_1").batch()).unwrap();
    store.seal().unwrap();
    let mut staging = store.stage().unwrap();
    staging.push([invoice("sync-1", "inv_2").batch()]).unwrap();
    staging.finish().wait().unwrap();
    let damage = env.verify(true).unwrap().failure.unwrap();
    assert_eq!(damage.reason, "event 2 starts a batch whose ID its source had already used");
}

fn against(env: &SimEnv, head: Head) -> Option<Damage> {
    let checks = Checks { chain: false, against: Some(head) };
    verify(DIR, env.options(), checks, &mut ()).unwrap().failure
}

#[test]
fn every_earlier_head_verifies_as_a_prefix() {
    let (env, mut workload, mut model) = (SimEnv::new(2), Workload::new(2), Model::default());
    let store = env.create().unwrap();
    let mut heads = vec![store.reader().snapshot().head()];
    for _ in 0..30 {
        model.append(&store, workload.small());
        heads.push(store.reader().snapshot().head());
    }
    assert!(store.stats().segments > 0);
    for head in heads {
        assert_eq!(against(&env, head), None, "{head:?}");
    }
}

#[test]
fn saved_head_detects_a_rollback_or_rewrite() {
    let backup = CorruptionFixture::new(ShutdownState::Closed).env;
    let head_after = |env: &SimEnv, record_keys: &[&str]| {
        let store = env.open().unwrap();
        for key in record_keys {
            store.append(invoice(key, key).batch()).unwrap();
        }
        store.reader().snapshot().head()
    };
    let saved = head_after(&backup.fork(), &["inv_1"]);
    assert_eq!(
        against(&backup, saved).unwrap().reason,
        "the log has 12 events, and the saved head had 13"
    );

    head_after(&backup, &["inv_2", "inv_3"]);
    assert_eq!(backup.verify(true).unwrap().failure, None);
    assert_eq!(
        against(&backup, saved).unwrap().reason,
        "event 13 ends another history than the saved head does"
    );
}

#[test]
fn saved_head_with_any_wrong_field_fails() {
    let env = CorruptionFixture::new(ShutdownState::Closed).env;
    let head = env.reader().unwrap().snapshot().head();
    let empty = Head::default();
    for wrong in [
        Head { chain: empty.chain, ..head },
        Head { frontier: None, ..head },
        Head { count: head.count - 1, ..head },
        Head { count: 0, ..head },
    ] {
        assert!(against(&env, wrong).is_some(), "{wrong:?} passed");
    }
}
