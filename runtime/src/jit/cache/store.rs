//! A folder of checksummed files that many processes may share.
//!
//! A file appears whole, by rename. Its checksum covers its key, so one that is damaged or
//! misplaced is a miss. So is one that another user could have written: the bytes will be executed.

use std::fs::{self, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use blake3::Hash;
use tempfile::NamedTempFile;

use crate::os::files;

/// Each shard is bounded alone, so that a write lists a small part of the store.
const SHARDS: u8 = 64;

pub struct Store {
    root: PathBuf,
    capacity: u64,
}

impl Store {
    /// A store in the folder `root`, of about `capacity` bytes on disk.
    pub fn new(root: PathBuf, capacity: u64) -> Self {
        Self { root, capacity }
    }

    pub fn get(&self, key: &Hash) -> io::Result<Vec<u8>> {
        let shard = self.shard(key);
        let mut file = files::plain().read(true).open(shard.join(key.to_hex().as_str()))?;
        require_private(&file.metadata()?)?;
        self.require_private_folders(&shard)?;

        let (mut checksum, mut value) = ([0; blake3::OUT_LEN], Vec::new());
        file.read_exact(&mut checksum)?;
        file.read_to_end(&mut value)?;
        if blake3::keyed_hash(key.as_bytes(), &value) != checksum {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(value)
    }

    pub fn put(&self, key: &Hash, value: &[u8]) -> io::Result<()> {
        if (blake3::OUT_LEN + value.len()) as u64 > files::size_limit() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let shard = self.shard(key);
        files::create_private_folders(&shard)?;
        self.require_private_folders(&shard)?;
        let shard_capacity = self.capacity / u64::from(SHARDS);
        trim(&shard, shard_capacity.saturating_sub(value.len() as u64))?;

        let mut file = NamedTempFile::new_in(&shard)?;
        file.write_all(blake3::keyed_hash(key.as_bytes(), value).as_bytes())?;
        file.write_all(value)?;
        file.persist(shard.join(key.to_hex().as_str()))?;
        Ok(())
    }

    fn shard(&self, key: &Hash) -> PathBuf {
        self.root.join(format!("{:02}", key.as_bytes()[0] % SHARDS))
    }

    fn require_private_folders(&self, shard: &Path) -> io::Result<()> {
        require_private(&fs::metadata(&self.root)?)?;
        require_private(&fs::symlink_metadata(shard)?)
    }
}

fn require_private(metadata: &Metadata) -> io::Result<()> {
    files::is_private(metadata).then_some(()).ok_or(io::ErrorKind::PermissionDenied.into())
}

/// Keeps the most recently used files that fit in `room` bytes. What a killed writer left behind
/// ages out with the rest.
fn trim(shard: &Path, mut room: u64) -> io::Result<()> {
    let mut files: Vec<_> = fs::read_dir(shard)?
        .flatten()
        .filter_map(|entry| Some((entry.metadata().ok()?, entry.path())))
        .collect();
    files.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.accessed().ok()));
    for (metadata, path) in files {
        match room.checked_sub(metadata.len().next_multiple_of(4096)) {
            Some(left) => room = left,
            // Another process may have been quicker.
            None => drop(fs::remove_file(path)),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs::Permissions;
    use std::os::unix::fs::PermissionsExt;

    use tempfile::TempDir;

    use super::*;

    fn key(number: u8) -> Hash {
        let mut bytes = [0; 32];
        bytes[1] = number;
        bytes.into()
    }

    /// A store that holds `key(0)`, and that file's path.
    fn filled(capacity: u64) -> (TempDir, Store, PathBuf) {
        let folder = TempDir::new().unwrap();
        let store = Store::new(folder.path().join("not/made/yet"), capacity);
        store.put(&key(0), b"machine code").unwrap();
        assert_eq!(store.get(&key(0)).unwrap(), b"machine code");
        let path = store.shard(&key(0)).join(key(0).to_hex().as_str());
        (folder, store, path)
    }

    #[test]
    fn damage_is_a_miss_and_the_next_write_repairs_it() {
        let (_folder, store, path) = filled(1 << 20);
        let intact = fs::read(&path).unwrap();
        for at in 0..intact.len() {
            let mut flipped = intact.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped[..], &intact[..at]] {
                fs::write(&path, damaged).unwrap();
                assert!(store.get(&key(0)).is_err());
            }
        }
        store.put(&key(0), b"again").unwrap();
        assert_eq!(store.get(&key(0)).unwrap(), b"again");
    }

    #[test]
    fn a_file_under_another_key_is_a_miss() {
        let (_folder, store, path) = filled(1 << 20);
        fs::rename(&path, path.with_file_name(key(1).to_hex().as_str())).unwrap();
        assert!(store.get(&key(1)).is_err());
    }

    #[test]
    fn what_others_may_write_is_not_used() {
        for level in 0..3 {
            let (_folder, store, path) = filled(1 << 20);
            let opened = path.ancestors().nth(level).unwrap();
            fs::set_permissions(opened, Permissions::from_mode(0o720)).unwrap();
            assert_eq!(store.get(&key(0)).unwrap_err().kind(), io::ErrorKind::PermissionDenied);
        }
    }

    #[test]
    fn a_shard_stays_within_its_share() {
        let (_folder, store, path) = filled(u64::from(SHARDS) * 4 * 4096);
        for number in 1..20 {
            store.put(&key(number), &[number; 4000]).unwrap();
        }
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 4);
        assert_eq!(store.get(&key(19)).unwrap(), [19; 4000]);
    }
}
