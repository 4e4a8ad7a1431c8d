//! A bounded folder of JSON entries. An entry is replaced whole or not at all, and one that cannot
//! be read is a miss, so neither a second run nor a crash can give a wrong result.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io, time::SystemTime};

use aws_lc_rs::digest::SHA256;
use serde::{Serialize, de::DeserializeOwned};

const SHARDS: u64 = 256;
/// A file takes a disk block however small it is.
const BLOCK: u64 = 4_096;

/// Stored judgements. They hold masked code and the model's words about it.
#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
    max_bytes: u64,
    reuse: bool,
    written_shards: Mutex<BTreeSet<PathBuf>>,
}

impl Cache {
    /// A cache of at most 256 MiB.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), max_bytes: 256 << 20, reuse: true, written_shards: Mutex::default() }
    }

    pub fn with_max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Reuses nothing, and stores the new judgements over the old.
    pub fn afresh(self) -> Self {
        Self { reuse: false, ..self }
    }

    pub(crate) fn reuses(&self) -> bool {
        self.reuse
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let file = fs::File::open(self.shard(key).join(key)).ok()?;
        // Pruning goes by last use.
        let _ = file.set_modified(SystemTime::now());
        serde_json::from_str(&io::read_to_string(file).ok()?).ok()
    }

    pub(crate) fn put(&self, key: &str, entry: &impl Serialize) -> io::Result<()> {
        let shard = self.shard(key);
        fs::create_dir_all(&shard)?;
        let mut file = tempfile::NamedTempFile::new_in(&shard)?;
        io::Write::write_all(&mut file, &serde_json::to_vec(entry)?)?;
        file.persist(shard.join(key))?;
        self.written_shards.lock().unwrap_or_else(PoisonError::into_inner).insert(shard);
        Ok(())
    }

    /// Brings each shard that was written to back within its share, least recently used entries first.
    pub(crate) fn prune(&self) {
        let shards = std::mem::take(&mut *self.written_shards.lock().unwrap_or_else(PoisonError::into_inner));
        for shard in shards {
            // Another run may be pruning the same files.
            let _ = prune_shard(&shard, self.max_bytes / SHARDS);
        }
    }

    fn shard(&self, key: &str) -> PathBuf {
        self.folder.join("judgements").join(key.get(..2).unwrap_or(key))
    }
}

fn prune_shard(shard: &Path, max_bytes: u64) -> io::Result<()> {
    let facts = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len().next_multiple_of(BLOCK), entry.path()))
    };
    let mut entries: Vec<_> = fs::read_dir(shard)?.flatten().filter_map(facts).collect();
    entries.sort();
    let mut kept = 0;
    for (_, bytes, path) in entries.into_iter().rev() {
        kept += bytes;
        if kept > max_bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// 128 bits of SHA-256, so that no author can make two patches collide.
pub(crate) fn digest(text: &str) -> String {
    hex::encode(aws_lc_rs::digest::digest(&SHA256, text.as_bytes()).as_ref().split_at(16).0)
}
