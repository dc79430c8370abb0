//! A column for each field. All but `erased` are text, encoded as in replay, so that
//! every hash can be computed from the file.

use std::fs::File;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use groundhog_domain::store::Event;
use parquet::basic::Compression;
use parquet::column::writer::ColumnWriterImpl;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::Sink;

const SCHEMA: &str = "message event {
    required binary event_id (STRING);
    required binary source (STRING);
    required binary stream (STRING);
    required binary record_key (STRING);
    required binary kind (STRING);
    optional binary occurred_at (STRING);
    required binary observed_at (STRING);
    optional binary payload (STRING);
    required binary content_hash (STRING);
    required binary batch_id (STRING);
    required binary event_hash (STRING);
    required boolean erased;
}";
const TEXT_COLUMNS: usize = 11;
/// The values that are handed to the encoder at once.
const CALL_VALUES: usize = 1024;

pub(super) struct Parquet<'a>(SerializedFileWriter<&'a File>);

#[derive(Default)]
pub(super) struct RowGroup {
    texts: [Texts; TEXT_COLUMNS],
    erased: Vec<bool>,
    bytes: usize,
}

/// One column's values, back to back. No field is ever empty, so an empty value is a null.
#[derive(Default)]
struct Texts {
    bytes: Vec<u8>,
    lengths: Vec<u32>,
}

impl<'a> Parquet<'a> {
    pub(super) fn new(file: &'a File) -> io::Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            // It would be held in memory to the end, and has an entry for each page.
            .set_offset_index_disabled(true);
        for column in ["event_id", "payload", "content_hash", "event_hash"] {
            properties = properties.set_column_dictionary_enabled(column.into(), false);
        }
        // The least and greatest of these would be useless statistics.
        for column in ["payload", "content_hash", "event_hash"] {
            properties =
                properties.set_column_statistics_enabled(column.into(), EnabledStatistics::None);
        }
        let schema = Arc::new(parse_message_type(SCHEMA)?);
        Ok(Self(SerializedFileWriter::new(file, schema, Arc::new(properties.build()))?))
    }
}

impl Sink for Parquet<'_> {
    type Part = RowGroup;
    const PART_EVENTS: u64 = 1 << 16;
    const PART_BYTES: usize = 16 << 20;

    fn render(event: &Event<'_>, group: &mut RowGroup) -> usize {
        let values: [&[u8]; TEXT_COLUMNS] = [
            &event.event_id.text(),
            event.source.as_bytes(),
            event.stream.as_bytes(),
            event.record_key.as_bytes(),
            event.kind.as_bytes(),
            event.occurred_at.unwrap_or_default().as_bytes(),
            &event.observed_at.text(),
            event.payload,
            &event.content_hash.hex(),
            event.batch_id.as_bytes(),
            &event.event_hash.hex(),
        ];
        for (texts, value) in group.texts.iter_mut().zip(values) {
            texts.bytes.extend_from_slice(value);
            texts.lengths.push(value.len() as u32);
            group.bytes += value.len();
        }
        group.erased.push(event.is_erased());
        group.bytes
    }

    fn write(&mut self, group: &mut RowGroup) -> io::Result<()> {
        let RowGroup { texts, erased, .. } = std::mem::take(group);
        if erased.is_empty() {
            return Ok(());
        }
        let (mut writer, mut texts) = (self.0.next_row_group()?, texts.into_iter());
        while let Some(mut column) = writer.next_column()? {
            match texts.next() {
                Some(texts) => texts.write(column.typed())?,
                None => _ = column.typed::<BoolType>().write_batch(&erased, None, None)?,
            }
            column.close()?;
        }
        Ok(writer.close().map(drop)?)
    }

    fn finish(self) -> io::Result<()> {
        Ok(self.0.close().map(drop)?)
    }
}

impl Texts {
    fn write(self, column: &mut ColumnWriterImpl<'_, ByteArrayType>) -> Result<()> {
        let is_optional = column.get_descriptor().max_def_level() > 0;
        let mut rest = Bytes::from(self.bytes);
        for lengths in self.lengths.chunks(CALL_VALUES) {
            let levels: Vec<i16> = lengths.iter().map(|&length| (length > 0).into()).collect();
            let present = lengths.iter().filter(|&&length| length > 0);
            let values: Vec<ByteArray> =
                present.map(|&length| rest.split_to(length as usize).into()).collect();
            column.write_batch(&values, is_optional.then_some(&levels), None)?;
        }
        Ok(())
    }
}
