//! The limit that control groups put on the process's memory.
//!
//! A container sees its own group as the root. Under Slurm or systemd the group lies deep in the
//! tree, and any group above it may have the lowest limit.

use std::fs;
use std::path::Path;

pub fn memory_limit() -> Option<u64> {
    lowest_limit(Path::new("/sys/fs/cgroup"), &fs::read_to_string("/proc/self/cgroup").ok()?)
}

/// `memberships` has a line `number:controllers:path` for each tree. Version 2 names no controller.
fn lowest_limit(mounts: &Path, memberships: &str) -> Option<u64> {
    let limit_in_tree = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (tree, file) = match controllers {
            "" => (mounts.into(), "memory.max"),
            "memory" => (mounts.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group| fs::read_to_string(tree.join(group).join(file)).ok();
        Path::new(group).ancestors().filter_map(|group| read(group)?.trim().parse().ok()).min()
    };
    memberships.lines().filter_map(limit_in_tree).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_on_the_way_to_the_root_counts() {
        let mounts = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("memory.max", "9000\n"),
            ("job/memory.max", "4000\n"),
            ("job/step/memory.max", "max\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/old/memory.limit_in_bytes", "2000\n"),
        ] {
            let path = mounts.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        let limit = |memberships| lowest_limit(mounts.path(), memberships);
        assert_eq!(limit("0::/\n"), Some(9000));
        assert_eq!(limit("0::/job/step\n"), Some(4000));
        assert_eq!(limit("0::/not/mounted/here\n"), Some(9000));
        assert_eq!(limit("5:cpu:/job\n4:memory:/old\n"), Some(2000));
        assert_eq!(limit("5:cpu:/job\n"), None);
    }
}
