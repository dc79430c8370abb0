//! A backup, and an erasure that comes while it is being made.

use groundhog_domain::store::{Options, Position};
use groundhog_domain::{Checks, EraseRequest, backup, verify};

use crate::fixture::{Fixture, batch, build_order_batch, event, parse};

#[test]
fn backup_includes_a_concurrent_erasure() {
    let log = Fixture::new();
    log.commit(build_order_batch("ada", "copied-before-the-erasure"));
    log.commit(batch("shop", "long", &vec![event("orders", "a"); 5000]));
    log.seal().unwrap();
    log.commit(build_order_batch("ada", "copied-after-it"));
    log.seal().unwrap();

    let (dir, mut erasure) =
        (tempfile::tempdir().unwrap(), Some(EraseRequest::source(parse("ada"))));
    let mut meanwhile = |_, _| _ = erasure.take().map(|erasure| log.erase(erasure).unwrap());
    let (from, to) = ((log.dir.path(), log.options.clone()), (dir.path(), Options::default()));
    let (backed_up, copy) = backup(from, to, &mut meanwhile).unwrap();

    assert_eq!((backed_up.head, backed_up.events_copied), (log.reader().snapshot().head(), 5003));
    let is_erased = |position| copy.reader().snapshot().event(position, |e| e.is_erased()).unwrap();
    let erased = [1, 2, 5002].map(|n| is_erased(Position(n)));
    assert_eq!(erased, [true, false, true].map(Some));
    let checks = Checks { chain: true, against: Some(backed_up.head) };
    assert_eq!(verify(&dir, Options::default(), checks, &mut |_, _| {}).unwrap().failure, None);
}
