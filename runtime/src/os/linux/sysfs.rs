//! The topology, as Linux tells it in sysfs.

use std::collections::BTreeMap;
use std::fs;

use crate::os::topology::{Cpu, EFFICIENT, FULL, Level};

/// The CPUs with these `ids`, sorted.
pub fn locate(ids: &[usize]) -> Vec<Cpu> {
    describe(ids, |path| fs::read_to_string(format!("/sys/devices/{path}")).ok())
}

/// What `read` does not tell is as for a [plain](Cpu::plain) CPU.
fn describe(ids: &[usize], read: impl Fn(&str) -> Option<String>) -> Vec<Cpu> {
    let list = |path: &str| read(path).map(|text| parse_list(&text)).unwrap_or_default();
    // A list names all the CPUs that share something, so it is read for only one of them.
    let mut known: [BTreeMap<usize, usize>; 4] = Default::default();
    for node in list("system/node/online") {
        let members = list(&format!("system/node/node{node}/cpulist"));
        known[Level::Node as usize].extend(members.into_iter().map(|cpu| (cpu, node)));
    }
    let efficient = list("cpu_atom/cpus");
    let mut capacities = BTreeMap::new();
    let mut locate = |&id: &usize| {
        let file = |name: &str| format!("system/cpu/cpu{id}/{name}");
        let cache = |level: &str| {
            let levels =
                (1..).map_while(|it| Some((it, read(&file(&format!("cache/index{it}/level")))?)));
            let index = levels.into_iter().find(|(_, text)| text.trim() == level)?.0;
            Some(file(&format!("cache/index{index}/shared_cpu_list")))
        };
        let domains = Level::ALL.map(|level| {
            let known = &mut known[level as usize];
            if !known.contains_key(&id) {
                let path = match level {
                    Level::Node => None,
                    Level::L3 => cache("3"),
                    Level::L2 => cache("2"),
                    Level::Core => Some(file("topology/thread_siblings_list")),
                };
                let members = path.map(|path| list(&path)).unwrap_or_default();
                known.extend(members.iter().map(|&cpu| (cpu, members[0])));
            }
            known.get(&id).copied().unwrap_or(Cpu::plain(id).domains[level as usize])
        });
        let capacity = *capacities.entry(domains[Level::Core as usize]).or_insert_with(|| {
            let told = read(&file("cpu_capacity")).and_then(|text| text.trim().parse().ok());
            let most = if efficient.binary_search(&id).is_ok() { EFFICIENT } else { FULL };
            told.unwrap_or(FULL).clamp(1, most)
        });
        Cpu { domains, id, capacity }
    };
    let mut cpus: Vec<Cpu> = ids.iter().map(&mut locate).collect();
    cpus.sort_unstable();
    cpus
}

/// The numbers of a list such as `0-3,8`.
fn parse_list(text: &str) -> Vec<usize> {
    let range = |item: &str| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        Some(first.parse().ok()?..=usize::from(last.parse::<u16>().ok()?))
    };
    text.trim().split(',').filter_map(range).flatten().collect()
}

/// Descriptions of machines, in the files that Linux would have for them.
#[cfg(test)]
pub mod shapes {
    use super::*;

    /// Linux numbers the first threads of all cores, and then the second ones.
    #[derive(Clone, Copy)]
    pub struct Server {
        pub nodes: usize,
        pub caches_per_node: usize,
        pub cores_per_cache: usize,
        pub threads_per_core: usize,
    }

    pub const TWO_SOCKETS: Server =
        Server { nodes: 2, caches_per_node: 1, cores_per_cache: 24, threads_per_core: 2 };
    pub const CHIPLETS: Server =
        Server { nodes: 2, caches_per_node: 12, cores_per_cache: 8, threads_per_core: 2 };

    impl Server {
        fn cores(&self) -> usize {
            self.nodes * self.caches_per_node * self.cores_per_cache
        }

        pub fn cpus(&self) -> Vec<Cpu> {
            self.under_mask(&Vec::from_iter(0..self.cores() * self.threads_per_core))
        }

        pub fn under_mask(&self, ids: &[usize]) -> Vec<Cpu> {
            describe(ids, |path| self.read(path))
        }

        /// The threads of the `length` cores around `core`.
        fn run(&self, core: usize, length: usize) -> String {
            let starts =
                (0..self.threads_per_core).map(|it| it * self.cores() + core / length * length);
            starts.map(|at| format!("{at}-{}", at + length - 1)).collect::<Vec<_>>().join(",")
                + "\n"
        }

        fn read(&self, path: &str) -> Option<String> {
            let per_node = self.cores() / self.nodes;
            let number = |text: &str| text.trim_start_matches(char::is_alphabetic).parse().ok();
            let words: Vec<_> = path.split('/').collect();
            let core = || number(words[2]).map(|cpu: usize| cpu % self.cores());
            Some(match words[1..] {
                ["node", "online"] => format!("0-{}\n", self.nodes - 1),
                ["node", node, "cpulist"] => self.run(number(node)? * per_node, per_node),
                ["cpu", _, "cache", index, "level"] => {
                    format!("{}\n", [1, 1, 2, 3].get(number(index)?)?)
                }
                ["cpu", _, "cache", "index3", _] => self.run(core()?, self.cores_per_cache),
                ["cpu", _, "cache" | "topology", ..] => self.run(core()?, 1),
                _ => return None,
            })
        }
    }

    /// Six fast cores with two threads each, and eight efficient ones that share an L2 by fours.
    pub fn hybrid_laptop() -> Vec<Cpu> {
        let read = |path: &str| {
            let words: Vec<_> = path.split('/').collect();
            let cpu = || words[2].strip_prefix("cpu")?.parse::<usize>().ok();
            let run = |efficient| {
                let length = if cpu()? < 12 { 2 } else { efficient };
                Some(format!(
                    "{}-{}",
                    cpu()? / length * length,
                    cpu()? / length * length + length - 1
                ))
            };
            match words[..] {
                ["cpu_atom", "cpus"] => Some("12-19".into()),
                [.., "online"] => Some("0".into()),
                [.., "cpulist"] | [.., "index3", "shared_cpu_list"] => Some("0-19".into()),
                [.., index, "level"] => {
                    index.strip_prefix("index").filter(|it| *it < "4").map(Into::into)
                }
                [.., "index2", _] => run(4),
                [.., "thread_siblings_list"] => run(1),
                _ => None,
            }
        };
        describe(&Vec::from_iter(0..20), read)
    }
}

#[cfg(test)]
mod tests {
    use super::shapes::*;
    use super::*;

    /// How many nodes, L3s, L2s and cores there are.
    fn counts(cpus: &[Cpu]) -> [usize; 4] {
        Level::ALL.map(|level| cpus.chunk_by(|a, b| a.shares(level, b)).count())
    }

    #[test]
    fn servers_have_their_nodes_caches_and_cores() {
        assert_eq!(counts(&TWO_SOCKETS.cpus()), [2, 2, 48, 48]);
        assert_eq!(counts(&CHIPLETS.cpus()), [2, 24, 192, 192]);
        let ids: Vec<_> = TWO_SOCKETS.cpus().iter().map(|it| it.id).collect();
        assert_eq!((&ids[..4], &ids[46..50]), (&[0, 48, 1, 49][..], &[23, 71, 24, 72][..]));
    }

    #[test]
    fn there_may_be_more_than_1024_cpus() {
        let cpus = Server { nodes: 16, cores_per_cache: 60, ..TWO_SOCKETS }.cpus();
        assert_eq!((cpus.len(), counts(&cpus)), (1920, [16, 16, 960, 960]));
        assert_eq!((cpus[1919].id, cpus[1919].node()), (1919, 15));
    }

    #[test]
    fn a_sparse_mask_keeps_what_its_cpus_share() {
        let cpus = CHIPLETS.under_mask(&[3, 9, 100, 195, 200, 383]);
        assert_eq!(Vec::from_iter(cpus.iter().map(|it| it.id)), [3, 195, 200, 9, 100, 383]);
        assert_eq!(counts(&cpus), [2, 4, 5, 5]);
    }

    #[test]
    fn a_hybrid_laptop_has_slower_cores() {
        let cpus = hybrid_laptop();
        assert_eq!(counts(&cpus), [1, 1, 8, 14]);
        assert!(cpus.iter().all(|it| it.capacity == if it.id < 12 { FULL } else { EFFICIENT }));
    }

    #[test]
    fn without_sysfs_or_with_nonsense_in_it_the_cores_are_alike() {
        for text in [None, Some("9-"), Some("-"), Some("0-99999999999")] {
            let read = |path: &str| text.filter(|_| !path.ends_with("level")).map(String::from);
            assert_eq!(counts(&describe(&[0, 1, 5], read)), [1, 1, 3, 3]);
        }
    }
}
