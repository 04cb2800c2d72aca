//! Lines on stdio and server-sent events. The input is the stream.

use wire::framing::{Lines, SseEvent, SseEvents};

pub fn check(stream: &[u8]) {
    let expected = by_the_standard(stream);
    for size in [1, 2, 3 + stream.len() % 13, stream.len().max(1)] {
        let mut parser = Lines::default();
        let mut lines: Vec<_> = stream.chunks(size).flat_map(|chunk| parser.feed(chunk).unwrap()).collect();
        lines.push(parser.rest());
        assert!(lines.iter().eq(stream.split(|byte| *byte == b'\n')), "lines, in chunks of {size}");

        let mut parser = SseEvents::default();
        let events = stream.chunks(size).flat_map(|chunk| parser.feed(chunk).unwrap()).collect();
        let read = Stream { events, last_id: parser.last_id, retry_ms: parser.retry_ms };
        assert_eq!(read, expected, "events, in chunks of {size}");
    }
}

#[derive(Debug, Default, PartialEq)]
struct Stream {
    events: Vec<SseEvent>,
    last_id: Option<String>,
    retry_ms: Option<u64>,
}

/// The HTML standard's steps for an event stream, taken over the whole of it. Blank events are left out.
fn by_the_standard(bytes: &[u8]) -> Stream {
    // A character for each byte, since the data need not be UTF-8.
    let text: String = bytes.trim_prefix(b"\xef\xbb\xbf").iter().copied().map(char::from).collect();
    let raw = |text: &str| text.chars().map(|character| character as u8).collect::<Vec<_>>();
    let decoded = |text: &str| String::from_utf8_lossy_owned(raw(text));
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (mut stream, mut name, mut data, mut id) = (Stream::default(), "", Vec::new(), "");
    for line in text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.trim_prefix(' ');
        match field {
            _ if line.is_empty() => {
                stream.last_id = (!id.is_empty()).then(|| decoded(id));
                stream.events.push(SseEvent { name: decoded(name), data: raw(&data.join("\n")) });
                (name, data) = ("", Vec::new());
            }
            "event" => name = value,
            "data" => data.push(value),
            "id" if !value.contains('\0') => id = value,
            "retry" if value.bytes().all(|byte| byte.is_ascii_digit()) => {
                stream.retry_ms = value.parse().ok().or(stream.retry_ms);
            }
            _ => {}
        }
    }
    stream.events.retain(|event| !event.data.trim_ascii().is_empty());
    stream
}
