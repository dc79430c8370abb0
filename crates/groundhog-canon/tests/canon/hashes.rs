//! The hashes, against known answers and against their definitions.

use groundhog_canon::{BatchDigester, CanonicalJson, Digest, Envelope, chain, genesis};
use serde_json::{Value, json};

fn text<'a>(object: &'a Value, name: &str) -> &'a str {
    object[name].as_str().unwrap()
}

#[test]
fn every_hash_matches_its_known_answer() {
    let known: Value = serde_json::from_str(include_str!("hashes.json")).unwrap();
    let batch = &known["batch"];
    let (mut head, mut digester, mut scratch) = (genesis(), BatchDigester::new(), Vec::new());
    assert_eq!(head.to_string(), text(&known, "empty_chain_head"));

    for event in batch["events"].as_array().unwrap() {
        let payload: CanonicalJson = text(event, "submitted_payload").parse().unwrap();
        assert_eq!(payload.as_str(), text(event, "canonical_payload"));
        let content_hash = &Digest::of(payload.as_bytes());
        assert_eq!(content_hash.to_string(), text(event, "content_hash"));

        let [kind, record_key, stream] = ["kind", "record_key", "stream"].map(|n| text(event, n));
        let occurred_at = event["occurred_at"].as_str();
        let envelope = Envelope {
            batch_id: text(batch, "batch_id"),
            content_hash,
            event_id: text(event, "event_id"),
            kind,
            observed_at: text(batch, "observed_at"),
            occurred_at,
            record_key,
            source: text(batch, "source"),
            stream,
        };
        let event_hash = envelope.event_hash(&mut scratch);
        assert_eq!(event_hash.to_string(), text(event, "event_hash"));
        head = chain(&head, &event_hash);
        assert_eq!(head.to_string(), text(event, "chain_head"));
        digester.push(content_hash, kind, occurred_at, record_key, stream);
    }
    assert_eq!(digester.finish(text(batch, "source")).to_string(), text(batch, "batch_digest"));
}

#[test]
fn a_batch_of_any_length_digests_as_defined() {
    let (mut digester, mut events) = (BatchDigester::new(), Vec::new());
    for length in 0..40 {
        let definition = json!({"v": 1, "source": "s", "events": events});
        let expected = Digest::of(&serde_json_canonicalizer::to_vec(&definition).unwrap());
        assert_eq!(digester.clone().finish("s"), expected, "{length} events");

        let key = "\"k".repeat(length);
        digester.push(&expected, "a", None, &key, "t");
        events
            .push(json!({"stream": "t", "record_key": key, "kind": "a", "content_hash": expected}));
    }
}

#[test]
fn a_digest_has_one_spelling() {
    let hex = genesis().to_string();
    assert_eq!(serde_json::from_value::<Digest>(json!(hex)).unwrap(), genesis());
    for wrong in [hex.to_uppercase(), format!("0x{hex}"), hex[2..].to_owned(), String::new()] {
        assert!(wrong.parse::<Digest>().is_err(), "{wrong}");
    }
}
