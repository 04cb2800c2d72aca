//! Finds manifests in the folders that the user names, and keeps the registry in step with them.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use futures::future::BoxFuture;
use notify::event::{CreateKind, ModifyKind, RemoveKind};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;
use walkdir::{DirEntry, WalkDir};
use wire::manifest::{self, FILE_NAME, MAX_BYTES, Manifest};

use super::{Definition, Registry, State};

/// An editor saves in several steps, and only the last is worth loading.
const SETTLING: Duration = Duration::from_millis(50);

/// All that lies under `folder`. A manifest names a command to run, so this keeps out of what the user did not put
/// there: `node_modules`, hidden folders, and folders behind links.
pub fn walk(folder: &Path) -> impl Iterator<Item = DirEntry> {
    let is_foreign = |name: &str| name == "node_modules" || name.starts_with('.');
    let wanted = move |entry: &DirEntry| entry.depth() == 0 || !is_foreign(&entry.file_name().to_string_lossy());
    WalkDir::new(folder).into_iter().filter_entry(wanted).flatten()
}

/// The text of a manifest.
pub fn read(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    match bytes.len() as u64 > MAX_BYTES {
        true => Err(std::io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20))),
        false => Ok(manifest::decode(&bytes)),
    }
}

pub struct Discovery {
    registry: Registry,
    folders: Vec<PathBuf>,
    watcher: RecommendedWatcher,
    touched: Arc<Notify>,
    /// The ids of the Apps that were there before, which no manifest may take.
    reserved: HashSet<String>,
    /// By id.
    loaded: BTreeMap<String, Found>,
}

#[derive(PartialEq)]
struct Found {
    path: PathBuf,
    definition: Result<Definition, String>,
}

impl Discovery {
    pub fn new(registry: Registry, folders: &[PathBuf]) -> anyhow::Result<Self> {
        let resolve = |folder: &PathBuf| {
            ensure!(folder.is_dir(), "{} is not a folder", folder.display());
            Ok(folder.canonicalize()?)
        };
        let (folders, touched) = (folders.iter().map(resolve).collect::<Result<_, _>>()?, Arc::new(Notify::new()));
        let signal = touched.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if event.as_ref().is_err() || event.as_ref().is_ok_and(matters) {
                signal.notify_one();
            }
        });
        let watcher = watcher.context("cannot watch for changes")?;
        let reserved = registry.table().apps.keys().cloned().collect();
        Ok(Self { registry, folders, watcher, touched, reserved, loaded: BTreeMap::new() })
    }

    /// Loads what is new or changed, and removes what has gone. The futures wait for the states that this leads to.
    pub fn scan(&mut self) -> Vec<BoxFuture<'static, Option<State>>> {
        let mut paths = Vec::new();
        for entry in self.folders.iter().flat_map(|folder| walk(folder)) {
            if entry.file_type().is_dir() {
                // A folder that has just gone cannot be watched, and its parent reports that.
                let _ = self.watcher.watch(entry.path(), RecursiveMode::NonRecursive);
            } else if entry.file_name() == FILE_NAME && entry.path().is_file() {
                paths.push(entry.into_path());
            }
        }
        paths.sort();
        paths.dedup();
        let found = self.identify(paths);
        let gone = self.loaded.keys().filter(|id| !found.contains_key(*id)).map(|id| self.registry.remove(id));
        let gone: Vec<_> = gone.collect();
        let changed = found.iter().filter(|(id, found)| self.loaded.get(*id) != Some(found));
        let orders = changed.map(|(id, found)| self.registry.load(id, found.definition.clone())).chain(gone).collect();
        self.loaded = found;
        orders
    }

    /// An id stays with the file that has it, even while that file is broken. A file with none of its own goes by
    /// its folder's name, or else by its path.
    fn identify(&self, paths: Vec<PathBuf>) -> BTreeMap<String, Found> {
        let held: BTreeMap<_, _> = self.loaded.iter().map(|(id, found)| (&found.path, id)).collect();
        let mut files: Vec<_> = paths.into_iter().map(|path| (describe(&path), path)).collect();
        let is_newcomer = |id: &Option<String>, path: &PathBuf| (id.is_none(), held.get(path).copied() != id.as_ref());
        files.sort_by_key(|((id, _), path)| is_newcomer(id, path));
        let mut found = BTreeMap::<String, Found>::new();
        for ((id, mut definition), path) in files {
            let is_free = |id: &String| !found.contains_key(id) && !self.reserved.contains(id);
            if let Some(id) = id.as_ref().filter(|id| !is_free(id)) {
                let holder =
                    found.get(id).map_or("the command line".into(), |holder| holder.path.display().to_string());
                definition = Err(format!("the id `{id}` of {} is taken by {holder}", path.display()));
            }
            let folder = path.parent().and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
            let id = [id, held.get(&path).copied().cloned(), folder].into_iter().flatten().find(is_free);
            found.insert(id.unwrap_or_else(|| path.display().to_string()), Found { path, definition });
        }
        found
    }

    /// Scans again after each change, until dropped.
    pub async fn follow(mut self) {
        loop {
            self.touched.notified().await;
            tokio::time::sleep(SETTLING).await;
            self.scan();
        }
    }
}

fn describe(path: &Path) -> (Option<String>, Result<Definition, String>) {
    let text = read(path).map_err(|error| format!("its manifest cannot be read: {error}"));
    match text.and_then(|text| Manifest::parse(&text).map_err(|rejection| format!("its manifest, {rejection}"))) {
        Ok(manifest) => (manifest.id().map(str::to_owned), Definition::of(&manifest, path.parent().unwrap_or(path))),
        Err(why) => (None, Err(why)),
    }
}

/// Reading a file is an event too, and an App may write beside its manifest.
fn matters(event: &notify::Event) -> bool {
    match event.kind {
        EventKind::Access(_) => false,
        EventKind::Create(CreateKind::File)
        | EventKind::Remove(RemoveKind::File)
        | EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_)) => {
            event.paths.iter().any(|path| path.ends_with(FILE_NAME))
        }
        _ => true,
    }
}
