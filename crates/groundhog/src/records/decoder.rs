//! Decodes a file's bytes to UTF-8: first gzip, then UTF-16, each identified by its signature.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use encoding_rs::{DecoderResult, Encoding};
use flate2::read::MultiGzDecoder;

const GZIP_SIGNATURE: [u8; 2] = [0x1f, 0x8b];
/// The size of the gzip signature, and of a UTF-16 byte-order mark.
const SIGNATURE_BYTES: u64 = 2;

/// Wraps `reader` in the decoders that it needs. Any other input passes through unchanged, and the
/// JSON parser validates it as UTF-8.
pub(super) fn decode(reader: impl Read + 'static) -> io::Result<Box<dyn Read>> {
    let (mut signature, mut reader) = peek_signature(reader)?;
    if signature == GZIP_SIGNATURE {
        (signature, reader) = peek_signature(GzipReader(MultiGzDecoder::new(reader)))?;
    }
    Ok(match Encoding::for_bom(&signature) {
        Some((encoding, _)) => Box::new(Utf16Reader::new(reader, encoding)),
        None => reader,
    })
}

/// Returns the first bytes of `reader`, and a reader that still starts with them.
fn peek_signature(mut reader: impl Read + 'static) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut signature = Vec::new();
    reader.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut signature)?;
    // A terminal reports the end of the input once, and would wait on the next read.
    let rest = reader.take(if signature.is_empty() { 0 } else { u64::MAX });
    Ok((signature.clone(), Box::new(Cursor::new(signature).chain(rest))))
}

/// Names gzip in the decoder's errors, which otherwise read like "unexpected end of file".
struct GzipReader<R>(MultiGzDecoder<R>);

impl<R: Read> Read for GzipReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => io::Error::other(format!("the gzip data is truncated or corrupt ({error})")),
        })
    }
}

/// Returns the text before a malformed sequence, and then an [`ErrorKind::InvalidData`] error.
/// The reader of `encoding_rs_io` has no such mode: it substitutes U+FFFD.
struct Utf16Reader<R> {
    input: BufReader<R>,
    decoder: encoding_rs::Decoder,
    /// Decoded text that the caller has not read yet.
    output: Cursor<String>,
    /// Why decoding stopped, once it has.
    end: Option<DecoderResult>,
}

impl<R: Read> Utf16Reader<R> {
    const OUTPUT_BYTES: usize = 16 << 10;

    fn new(input: R, encoding: &'static Encoding) -> Self {
        Self {
            input: BufReader::new(input),
            decoder: encoding.new_decoder_with_bom_removal(),
            output: Cursor::new(String::with_capacity(Self::OUTPUT_BYTES)),
            end: None,
        }
    }

    fn refill_output(&mut self) -> io::Result<()> {
        let bytes = self.input.fill_buf()?;
        let is_last = bytes.is_empty();
        self.output.set_position(0);
        let text = self.output.get_mut();
        text.clear();
        let (result, consumed_bytes) =
            self.decoder.decode_to_string_without_replacement(bytes, text, is_last);
        self.input.consume(consumed_bytes);
        if is_last || matches!(result, DecoderResult::Malformed(..)) {
            self.end = Some(result);
        }
        Ok(())
    }
}

impl<R: Read> Read for Utf16Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.output.fill_buf()?.is_empty() {
            match self.end {
                None => self.refill_output()?,
                Some(DecoderResult::Malformed(..)) => {
                    return Err(io::Error::new(ErrorKind::InvalidData, "invalid UTF-16"));
                }
                Some(_) => break,
            }
        }
        self.output.read(buffer)
    }
}
