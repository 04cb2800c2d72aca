//! Where a report goes: the terminal, and the files that the user asked for.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use cases::Report;
use tempfile::NamedTempFile;
use wire::Transcript;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct Outputs {
    /// Write every result as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write one self-contained page, with screenshots of each view
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write the findings as SARIF, for code scanning
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
    /// Write Markdown, for a job summary
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// List every result in the terminal, passes and notes included
    #[arg(short, long)]
    pub verbose: bool,
}

/// A path, and the flag that gave it.
pub type Flagged<'a> = (&'static str, &'a Path);

type Render = fn(&Report, &Transcript) -> anyhow::Result<Vec<u8>>;

impl Outputs {
    fn files(&self) -> impl Iterator<Item = (&'static str, &Path, Render)> {
        let formats: [(_, _, Render); _] = [
            ("--json", &self.json, |report, _| Ok(reports::json(report)?.into())),
            ("--junit", &self.junit, |report, _| Ok(reports::junit(report)?)),
            ("--html", &self.html, |report, run| Ok(reports::html(report, run)?.into())),
            ("--sarif", &self.sarif, |report, run| Ok(reports::sarif(report, sarif_anchor(run))?.into())),
            ("--markdown", &self.markdown, |report, _| Ok(reports::markdown(report).into())),
        ];
        formats.into_iter().filter_map(|(flag, path, render)| Some((flag, path.as_deref()?, render)))
    }

    pub fn paths(&self) -> impl Iterator<Item = Flagged<'_>> {
        self.files().map(|(flag, path, _)| (flag, path))
    }

    /// Prints the report and writes its files. One that cannot be written does not cost the others.
    pub fn write(&self, report: &Report, transcript: &Transcript) -> anyhow::Result<()> {
        let printed = print(&reports::terminal(report, reports::Terminal { verbose: self.verbose }));
        let written: Vec<_> =
            self.files().map(|(_, path, render)| write_whole(path, &render(report, transcript)?)).collect();
        written.into_iter().chain([printed]).collect()
    }
}

/// Prints styled text, without the styles where they are unwanted. A reader that has left, as `head` does, is no fault.
pub fn print(text: &str) -> anyhow::Result<()> {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot print the report"),
        _ => Ok(()),
    }
}

/// Says on stderr what went wrong, if stderr can be written.
pub fn complain(error: &anyhow::Error) {
    let shown = format!("{error:#}").replace(|c: char| c.is_control() && c != '\n', "\u{fffd}");
    let _ = writeln!(io::stderr(), "error: {shown}");
}

/// Refuses, before the run, an output that could not be written after it, or would replace another or an input.
pub fn check<'a>(
    outputs: impl IntoIterator<Item = Flagged<'a>>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> anyhow::Result<()> {
    let inputs: Vec<_> = inputs.into_iter().filter_map(|path| path.as_ref().canonicalize().ok()).collect();
    let mut taken = Vec::new();
    for (flag, path) in outputs {
        let draft = Draft::of(path).with_context(|| format!("{flag}: cannot write {}", path.display()))?;
        let Some(Draft { destination, .. }) = draft else { continue };
        if inputs.contains(&destination) {
            bail!("{flag} would overwrite {}, which this run reads", path.display());
        }
        if let Some((other, _)) = taken.iter().find(|(_, other)| *other == destination) {
            bail!("{other} and {flag} both name {}", path.display());
        }
        taken.push((flag, destination));
    }
    Ok(())
}

/// Replaces the file in one step, so that a reader finds the old content or all of the new.
pub fn write_whole(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let write = || match Draft::of(path)? {
        Some(Draft { mut file, destination }) => {
            file.write_all(bytes)?;
            file.persist(destination)?;
            anyhow::Ok(())
        }
        None => Ok(fs::OpenOptions::new().append(true).open(path)?.write_all(bytes)?),
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// A temporary file beside its destination, where renaming is atomic.
struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Draft {
    /// `None` for a stream such as `/dev/stdout` or a named pipe, which must be written to, not replaced.
    fn of(path: &Path) -> anyhow::Result<Option<Self>> {
        let existing = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        let is_descriptor =
            ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|name| path.starts_with(name));
        let destination = match (&existing, path.file_name()) {
            (Some(found), _) if !found.is_dir() && (is_descriptor || !found.is_file()) => return Ok(None),
            (Some(found), _) if found.is_file() => {
                fs::OpenOptions::new().append(true).open(path)?;
                path.canonicalize()?
            }
            (None, Some(name)) if !names_folder => {
                let folder = std::path::absolute(path)?.with_file_name("");
                folder.canonicalize().with_context(|| format!("there is no folder {}", folder.display()))?.join(name)
            }
            _ => bail!("it names a folder, not a file"),
        };
        // An ordinary file's permissions, not a temporary one's: another user may collect the report in CI.
        let create = |draft: &Path| fs::File::create_new(draft);
        let file = tempfile::Builder::new().make_in(destination.with_file_name(""), create)?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Some(Self { file, destination }))
    }
}

/// The file that best stands for the target: the project file, the server's own script, or the package's manifest.
fn sarif_anchor(transcript: &Transcript) -> &str {
    use crate::commands::project::FILE as PROJECT_FILE;
    let command = transcript.header.rerun.iter().skip_while(|word| *word != "--").skip(2).map(String::as_str);
    let mut candidates =
        [PROJECT_FILE].into_iter().chain(command).chain(["package.json", "pyproject.toml", "Cargo.toml", "README.md"]);
    candidates.find(|name| Path::new(name).is_relative() && Path::new(name).is_file()).unwrap_or(PROJECT_FILE)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NO_INPUTS: [&Path; 0] = [];

    fn refusal(outputs: Outputs) -> String {
        format!("{:#}", check(outputs.paths(), NO_INPUTS).unwrap_err())
    }

    #[test]
    fn refuses_paths_that_cannot_be_written() {
        let folder = tempfile::tempdir().unwrap();
        let json = |name: &str| Outputs { json: Some(folder.path().join(name)), ..Outputs::default() };
        assert!(refusal(json("missing/report.json")).contains("there is no folder"));
        assert!(refusal(json(".")).contains("names a folder"));
        assert!(refusal(json("new/")).contains("names a folder"));
        let twice = Outputs { junit: Some(folder.path().join("./report")), ..json("report") };
        assert!(refusal(twice).contains("--json and --junit both name"));

        check(json("report.json").paths(), NO_INPUTS).unwrap();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[cfg(unix)]
    #[test]
    fn writes_through_a_link_and_keeps_permissions() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("report"), folder.path().join("link"));
        fs::write(&file, "an older and longer report").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&file, &link).unwrap();

        write_whole(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&file).unwrap(), "new");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}
