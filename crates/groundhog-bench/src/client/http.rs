//! Finds the body of an HTTP/1.1 response as it arrives.

use std::ops::Range;

use anyhow::{Result, anyhow};
use httparse::Status;

use super::protocol::decimal;

/// A response whose head has come.
#[derive(Default)]
pub(super) struct Response {
    pub(super) status: u16,
    /// All of the body, or of a chunked one the chunks so far, which are moved together in place.
    pub(super) body: Range<usize>,
    next_chunk: Option<usize>,
}

impl Response {
    pub(super) fn parse_head(received: &[u8]) -> Result<Option<Self>> {
        let mut headers = [httparse::EMPTY_HEADER; 16];
        let mut head = httparse::Response::new(&mut headers);
        let Status::Complete(start) = head.parse(received)? else { return Ok(None) };
        let length = head.headers.iter().find(|h| h.name.eq_ignore_ascii_case("content-length"));
        Ok(Some(Self {
            status: head.code.unwrap_or_default(),
            body: start..start + length.map_or(0, |header| decimal(header.value).0),
            next_chunk: length.is_none().then_some(start),
        }))
    }

    pub(super) fn is_whole(&mut self, received: &mut [u8]) -> Result<bool> {
        while let Some(at) = self.next_chunk {
            let size = httparse::parse_chunk_size(&received[at..]);
            let Status::Complete((line, size)) = size.map_err(|error| anyhow!("{error}"))? else {
                return Ok(false);
            };
            let chunk = at + line..at + line + size as usize;
            if received.len() < chunk.end + 2 {
                return Ok(false);
            }
            self.next_chunk = (size > 0).then_some(chunk.end + 2);
            if self.body.is_empty() {
                self.body = chunk;
            } else {
                received.copy_within(chunk, self.body.end);
                self.body.end += size as usize;
            }
        }
        Ok(received.len() >= self.body.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_is_whole_at_its_last_byte_and_no_sooner() {
        for text in [
            "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello",
            "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n",
        ] {
            let mut bytes = text.as_bytes().to_vec();
            let mut response = Response::parse_head(&bytes).unwrap().unwrap();
            for end in response.body.start..=text.len() {
                assert_eq!(response.is_whole(&mut bytes[..end]).unwrap(), end == text.len());
            }
            assert_eq!(&bytes[response.body], b"hello");
        }
    }
}
