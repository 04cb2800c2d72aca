//! Cutting a byte stream into payloads: lines on stdio, events on an SSE stream.

/// The largest line, event or body that is read.
const PAYLOAD_LIMIT: usize = 32 << 20;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a message is larger than {} MiB", PAYLOAD_LIMIT >> 20)]
pub struct TooLarge;

/// Appends to a payload, unless that takes it past the limit.
pub fn append(payload: &mut Vec<u8>, bytes: &[u8]) -> Result<(), TooLarge> {
    if payload.len() + bytes.len() > PAYLOAD_LIMIT {
        return Err(TooLarge);
    }
    payload.extend_from_slice(bytes);
    Ok(())
}

/// Lines that end in LF. A CR before it stays, as JSON reads it as white space.
#[derive(Default)]
pub struct Lines {
    partial: Vec<u8>,
}

impl Lines {
    pub fn feed(&mut self, chunk: &[u8]) -> Result<Vec<Vec<u8>>, TooLarge> {
        let mut lines = Vec::new();
        for (index, piece) in chunk.split(|byte| *byte == b'\n').enumerate() {
            if index > 0 {
                lines.push(std::mem::take(&mut self.partial));
            }
            append(&mut self.partial, piece)?;
        }
        Ok(lines)
    }

    /// What came after the last newline.
    pub fn rest(self) -> Vec<u8> {
        self.partial
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct SseEvent {
    /// Empty when the event has no name, which means `message`.
    pub name: String,
    pub data: Vec<u8>,
}

/// Server-sent events, as the HTML standard parses them. Events without data are dropped.
#[derive(Default)]
pub struct SseEvents {
    line: Vec<u8>,
    event: SseEvent,
    after_cr: bool,
    began: bool,
    /// The `id` of the event in hand. Resuming from there would lose that event, if the stream is cut before its end.
    next_id: Option<String>,
    /// Where to resume the stream.
    pub last_id: Option<String>,
    /// How long the server asks a client to wait before it resumes.
    pub retry_ms: Option<u64>,
}

impl SseEvents {
    pub fn feed(&mut self, chunk: &[u8]) -> Result<Vec<SseEvent>, TooLarge> {
        let mut events = Vec::new();
        for piece in chunk.split_inclusive(|byte| matches!(byte, b'\r' | b'\n')) {
            let ends_crlf = self.after_cr && piece == b"\n";
            self.after_cr = piece.ends_with(b"\r");
            match piece.split_last() {
                _ if ends_crlf => {}
                Some((b'\r' | b'\n', text)) => {
                    append(&mut self.line, text)?;
                    events.extend(self.end_line()?);
                }
                _ => append(&mut self.line, piece)?,
            }
        }
        Ok(events)
    }

    fn end_line(&mut self) -> Result<Option<SseEvent>, TooLarge> {
        let whole = std::mem::take(&mut self.line);
        let first = !std::mem::replace(&mut self.began, true);
        let line = whole.strip_prefix(b"\xef\xbb\xbf").filter(|_| first).unwrap_or(&whole);
        if line.is_empty() {
            if let Some(id) = self.next_id.take() {
                self.last_id = Some(id).filter(|id| !id.is_empty());
            }
            let mut event = std::mem::take(&mut self.event);
            event.data.pop();
            return Ok(Some(event).filter(|event| !event.data.trim_ascii().is_empty()));
        }
        let mut parts = line.splitn(2, |byte| *byte == b':');
        let (field, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let value = value.trim_prefix(b" ");
        let text = || String::from_utf8_lossy(value).into_owned();
        match field {
            b"data" => append(&mut self.event.data, value).and_then(|()| append(&mut self.event.data, b"\n"))?,
            b"event" => self.event.name = text(),
            b"id" if !value.contains(&0) => self.next_id = Some(text()),
            b"retry" if value.iter().all(u8::is_ascii_digit) => self.retry_ms = text().parse().ok().or(self.retry_ms),
            _ => {}
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_do_not_depend_on_chunks_or_line_endings() {
        let stream = "\u{feff}id: 7\r\ndata:\r\n\r\n: comment\nevent: note\rdata: a\r\ndata:b\n\ndata: cut";
        for size in 1..stream.len() {
            let mut parser = SseEvents::default();
            let events: Vec<_> = stream.as_bytes().chunks(size).flat_map(|chunk| parser.feed(chunk).unwrap()).collect();
            assert_eq!(events, [SseEvent { name: "note".into(), data: b"a\nb".into() }]);
            assert_eq!(parser.last_id.as_deref(), Some("7"));
        }
    }

    #[test]
    fn a_line_waits_for_its_newline() {
        let mut lines = Lines::default();
        assert_eq!(lines.feed(b"a\nb").unwrap(), [b"a"]);
        assert_eq!(lines.feed(b"c\nd").unwrap(), [b"bc"]);
        assert_eq!(lines.rest(), b"d");
    }
}
