//! The limits that control groups put on the process's memory and CPU time.
//!
//! A container sees its own group as the root. Under Slurm or systemd the group lies deep in the
//! tree, and any group above it may have the lowest limit.

use std::fs;
use std::path::Path;

/// How to find one kind of limit in a group's folder, in version 1 and in version 2.
struct Controller {
    name: &'static str,
    limit_in: [fn(&Path) -> Option<u64>; 2],
}

const MEMORY: Controller = Controller {
    name: "memory",
    limit_in: [
        |group| number(group, "memory.limit_in_bytes", 0),
        |group| number(group, "memory.max", 0),
    ],
};

const CPU: Controller = Controller {
    name: "cpu",
    limit_in: [
        |group| {
            number(group, "cpu.cfs_quota_us", 0)?.checked_div(number(
                group,
                "cpu.cfs_period_us",
                0,
            )?)
        },
        |group| number(group, "cpu.max", 0)?.checked_div(number(group, "cpu.max", 1)?),
    ],
};

pub fn memory_limit() -> Option<u64> {
    MEMORY.own_limit()
}

/// The whole CPUs that the quota can keep busy.
pub fn cpu_limit() -> Option<usize> {
    CPU.own_limit()?.try_into().ok()
}

impl Controller {
    fn own_limit(&self) -> Option<u64> {
        let memberships = fs::read_to_string("/proc/self/cgroup").ok()?;
        self.lowest_limit(Path::new("/sys/fs/cgroup"), &memberships)
    }

    /// `memberships` has a line `number:controllers:path` for each tree. Version 2 names no
    /// controller.
    fn lowest_limit(&self, mounts: &Path, memberships: &str) -> Option<u64> {
        let limit_in_tree = |line: &str| {
            let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
            let (tree, limit_in) = match controllers {
                "" => (mounts.into(), self.limit_in[1]),
                _ if controllers.split(',').any(|name| name == self.name) => {
                    (mounts.join(self.name), self.limit_in[0])
                }
                _ => return None,
            };
            Path::new(group).ancestors().filter_map(|group| limit_in(&tree.join(group))).min()
        };
        memberships.lines().filter_map(limit_in_tree).min()
    }
}

/// A word of a file. `None` for "max" and "-1", which stand for no limit.
fn number(group: &Path, file: &str, index: usize) -> Option<u64> {
    fs::read_to_string(group.join(file)).ok()?.split_whitespace().nth(index)?.parse().ok()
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
            ("cpu.max", "max 100000\n"),
            ("job/cpu.max", "350000 100000\n"),
            ("cpu/cpu.cfs_quota_us", "-1\n"),
            ("cpu/old/cpu.cfs_quota_us", "100000\n"),
            ("cpu/old/cpu.cfs_period_us", "50000\n"),
        ] {
            let path = mounts.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        let limit = |memberships| MEMORY.lowest_limit(mounts.path(), memberships);
        assert_eq!(limit("0::/\n"), Some(9000));
        assert_eq!(limit("0::/job/step\n"), Some(4000));
        assert_eq!(limit("0::/not/mounted/here\n"), Some(9000));
        assert_eq!(limit("5:cpu:/job\n4:memory:/old\n"), Some(2000));
        assert_eq!(limit("5:cpu:/job\n"), None);
        let cpus = |memberships| CPU.lowest_limit(mounts.path(), memberships);
        assert_eq!(cpus("0::/\n"), None);
        assert_eq!(cpus("0::/job/step\n"), Some(3));
        assert_eq!(cpus("3:cpuset:/job\n5:cpu,cpuacct:/old\n"), Some(2));
    }
}
