//! Storage in a bounded folder. An entry is replaced whole or not at all, so neither a second run
//! nor a crash can spoil one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io, time::SystemTime};

use async_trait::async_trait;

use crate::stored::storage::Storage;

const SHARDS: u64 = 256;
/// A file takes a disk block however small it is.
const BLOCK: u64 = 4_096;

pub(crate) struct Folder {
    path: PathBuf,
    max_bytes: u64,
    written_shards: Mutex<BTreeSet<PathBuf>>,
}

impl Folder {
    pub fn new(path: PathBuf, max_bytes: u64) -> Self {
        Self {
            path,
            max_bytes,
            written_shards: Mutex::default(),
        }
    }

    fn written_shards(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.written_shards
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn shard(&self, key: &str) -> PathBuf {
        self.path
            .join("judgements")
            .join(key.get(..2).unwrap_or(key))
    }
}

#[async_trait]
impl Storage for Folder {
    async fn get(&self, key: &str) -> io::Result<Option<String>> {
        // A folder that cannot be opened holds nothing, and the review says that it cannot be
        // written.
        let Ok(file) = fs::File::open(self.shard(key).join(key)) else {
            return Ok(None);
        };
        // Pruning goes by last use.
        let _ = file.set_modified(SystemTime::now());
        Ok(io::read_to_string(file).ok())
    }

    async fn put(&self, entries: Vec<(String, String)>) -> io::Result<()> {
        for (key, text) in entries {
            let shard = self.shard(&key);
            fs::create_dir_all(&shard)?;
            let mut file = tempfile::NamedTempFile::new_in(&shard)?;
            io::Write::write_all(&mut file, text.as_bytes())?;
            file.persist(shard.join(key))?;
            self.written_shards().insert(shard);
        }
        Ok(())
    }

    /// Brings each shard that was written to back within its share, least recently used entries
    /// first.
    fn tidy(&self) {
        let shards = std::mem::take(&mut *self.written_shards());
        for shard in shards {
            // Another run may be pruning the same files.
            let _ = prune_shard(&shard, self.max_bytes / SHARDS);
        }
    }
}

/// Entries sort by their last use.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    last_used: SystemTime,
    bytes_on_disk: u64,
    path: PathBuf,
}

impl Entry {
    fn of(file: fs::DirEntry) -> Option<Self> {
        let metadata = file.metadata().ok()?;
        Some(Self {
            last_used: metadata.modified().ok()?,
            bytes_on_disk: metadata.len().next_multiple_of(BLOCK),
            path: file.path(),
        })
    }
}

fn prune_shard(shard: &Path, max_bytes: u64) -> io::Result<()> {
    let files = fs::read_dir(shard)?.flatten();
    let mut entries: Vec<Entry> = files.filter_map(Entry::of).collect();
    entries.sort();
    let mut bytes = 0;
    for entry in entries.into_iter().rev() {
        bytes += entry.bytes_on_disk;
        if bytes > max_bytes {
            fs::remove_file(entry.path)?;
        }
    }
    Ok(())
}
