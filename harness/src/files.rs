//! Reading the files that a command is given.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use cases::input::MOST_TEXT;
use cases::scenario::{self, Scenario};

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
        let line =
            1 + wire::text::lines(&text).position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0);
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

/// The scenarios in these files, and in the `.yaml` and `.yml` files under these folders.
pub fn load_scenarios(paths: &[PathBuf], for_host: bool) -> anyhow::Result<Vec<Scenario>> {
    let mut scenarios = Vec::new();
    for path in paths {
        let files = if path.is_dir() { yaml_files(path)? } else { vec![path.clone()] };
        if files.is_empty() {
            bail!("{} holds no .yaml or .yml file", path.display());
        }
        for file in files {
            scenarios.extend(scenario::load(&file.display().to_string(), &read_text(&file)?)?);
        }
    }
    scenarios.iter().try_for_each(|scenario| scenario.check_target(for_host)).map_err(anyhow::Error::msg)?;
    Ok(scenarios)
}

fn yaml_files(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        match entry.file_type()?.is_dir() {
            _ if name.starts_with('.') => {}
            true => files.extend(yaml_files(&entry.path())?),
            false if name.ends_with(".yaml") || name.ends_with(".yml") => files.push(entry.path()),
            false => {}
        }
    }
    files.sort();
    Ok(files)
}
