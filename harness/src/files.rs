//! Reading the files that a command is given.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use cases::input::MOST_TEXT;

const MOST_RECORDED: usize = 2 << 30;

/// A file that a person writes.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    strictly(path, MOST_TEXT)
}

/// A report or a transcript.
pub fn read_record(path: &Path) -> anyhow::Result<String> {
    strictly(path, MOST_RECORDED)
}

/// A file of which only the ASCII matters.
pub fn read_lossy(path: &Path) -> anyhow::Result<String> {
    Ok(decode(path, MOST_TEXT)?.0)
}

fn strictly(path: &Path, limit: usize) -> anyhow::Result<String> {
    let (text, is_damaged) = decode(path, limit)?;
    if is_damaged {
        let line = 1 + wire::text::lines(&text).position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0);
        bail!("{}:{line}: the file is not UTF-8; save it as UTF-8", path.display());
    }
    Ok(text)
}

fn decode(path: &Path, limit: usize) -> anyhow::Result<(String, bool)> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    let size = read.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(size <= limit, "{} is larger than {} MiB", path.display(), limit >> 20);
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    Ok((text.into_owned(), is_damaged))
}
