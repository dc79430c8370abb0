//! Made-up JSON of several kinds.

use fastrand::Rng;

const STATUSES: &[&str] = &["pending", "paid", "shipped", "refunded", "disputed"];
const CURRENCIES: &[&str] = &["usd", "eur", "gbp", "jpy"];
const CITIES: &[&str] = &["Lisbon", "Osaka", "Denver", "Nairobi", "Zürich", "Lima", "Perth"];
const WORDS: &[&str] = &[
    "blue", "cable", "copper", "desk", "door", "fragile", "gift", "glass", "kettle", "lamp",
    "large", "linen", "morning", "oak", "parcel", "return", "shelf", "small", "spare", "wool",
];

/// As they are spelled inside a JSON string: with escapes that the canonical form keeps, with
/// escapes that it replaces, and with none.
const ESCAPED_WORDS: &[&str] = &[
    r#"\"quoted\""#,
    r"line\r\n",
    r"\tC:\\dir\\file",
    r"\u001b[0m",
    r"caf\u00E9",
    r"\u65e5\u672c",
    r"\ud83d\ude80",
    r"<\/a>",
    "größer",
    "журнал",
    "事件日志",
    "🦫",
];

/// About how much one line item adds.
const ITEM_BYTES: usize = 90;

/// A measurement, which makes a payload of about 50 B.
pub(crate) fn reading(rng: &mut Rng) -> String {
    format!(r#"{{"t":{}.{},"dev":"{:08x}"}}"#, rng.u32(10..40), rng.u32(1..10), rng.u32(..))
}

/// Text of which nearly every word is escaped or beyond ASCII.
pub(crate) fn message(rng: &mut Rng) -> String {
    let text: Vec<_> = (0..40).map(|_| pick(rng, ESCAPED_WORDS)).collect();
    format!(r#"{{"thème":"{:08x}","text":"{}"}}"#, rng.u32(..), text.join(" "))
}

/// Doubles of up to 17 digits, some so small that they have an exponent.
pub(crate) fn vector(rng: &mut Rng) -> String {
    let float = |_| (rng.f64() - 0.5) * 10_f64.powi(rng.i32(-7..4));
    format!("{:?}", (0..64).map(float).collect::<Vec<_>>()).replace(' ', "")
}

/// An order of about `bytes`, and of about 280 at least, shaped like what a web service emits:
/// members in no sorted order, random identifiers that do not compress, and names that do.
pub(crate) fn order(rng: &mut Rng, bytes: usize) -> String {
    let mut order = format!(
        concat!(
            r#"{{"id":"ord_{id:016x}","status":"{status}","amount":{amount},"currency":"{currency}","#,
            r#""customer":{{"id":"cus_{customer:08x}","email":"{user}{number}@example.com","city":"{city}"}},"#,
            r#""created":{created},"tax_rate":0.{tax:02}5,"gift":{gift},"note":"{note}","items":["#,
        ),
        id = rng.u64(..),
        status = pick(rng, STATUSES),
        amount = rng.u32(100..100_000),
        currency = pick(rng, CURRENCIES),
        customer = rng.u32(..),
        user = pick(rng, WORDS),
        number = rng.u32(..1_000),
        city = pick(rng, CITIES),
        created = rng.u32(1_700_000_000..1_730_000_000),
        tax = rng.u32(..25),
        gift = rng.bool(),
        note = words(rng, 8),
    );
    let items: Vec<String> =
        (0..bytes.saturating_sub(order.len()) / ITEM_BYTES).map(|_| item(rng)).collect();
    order += &items.join(",");
    order + "]}"
}

fn item(rng: &mut Rng) -> String {
    format!(
        r#"{{"sku":"sku_{:08x}","title":"{}","quantity":{},"price":{}.99}}"#,
        rng.u32(..),
        words(rng, 5),
        rng.u32(1..10),
        rng.u32(1..500),
    )
}

fn words(rng: &mut Rng, count: usize) -> String {
    (0..count).map(|_| pick(rng, WORDS)).collect::<Vec<_>>().join(" ")
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}
