//! The directory tree, in the kernel's cache and on the device.

use std::collections::BTreeMap;
use std::path::Path;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Node {
    Directory,
    /// An index into the disk's inodes.
    File(usize),
}

type Tree = BTreeMap<String, Node>;

/// A creation, deletion or rename, which reaches the device atomically.
#[derive(Clone)]
struct Change {
    unlink: Option<String>,
    session: Option<(String, Node)>,
}

impl Change {
    fn apply(&self, tree: &mut Tree) {
        self.unlink.as_ref().map(|path| tree.remove(path));
        tree.extend(self.session.clone());
    }

    fn is_in(&self, dir: &str) -> bool {
        self.unlink
            .iter()
            .chain(self.session.iter().map(|(path, _)| path))
            .any(|p| split(p).0 == dir)
    }
}

/// The root is the empty text.
fn text(path: &Path) -> &str {
    path.to_str().unwrap().trim_end_matches('/')
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap()
}

#[derive(Clone, Default)]
pub(super) struct Names {
    cached: Tree,
    durable: Tree,
    dirty: Vec<Change>,
}

impl Names {
    pub(super) fn get(&self, path: &Path) -> Option<Node> {
        if text(path).is_empty() {
            Some(Node::Directory)
        } else {
            self.cached.get(text(path)).copied()
        }
    }

    /// The name and inode of each file in a directory.
    pub(super) fn files_in(&self, dir: &Path) -> impl Iterator<Item = (&str, usize)> {
        let dir = text(dir);
        self.cached.iter().filter_map(move |(path, node)| match (split(path), node) {
            ((parent, name), Node::File(inode)) if parent == dir => Some((name, *inode)),
            _ => None,
        })
    }

    pub(super) fn change(&mut self, unlink: Option<&Path>, session: Option<(&Path, Node)>) {
        let unlink = unlink.map(|path| text(path).to_owned());
        let change =
            Change { unlink, session: session.map(|(path, node)| (text(path).into(), node)) };
        change.apply(&mut self.cached);
        self.dirty.push(change);
    }

    pub(super) fn sync(&mut self, dir: &Path) {
        for change in self.dirty.extract_if(.., |change| change.is_in(text(dir))) {
            change.apply(&mut self.durable);
        }
    }

    /// Each unsynced change survives or not by itself, so a later one may outlive an earlier one.
    pub(super) fn cut_power(&mut self, rng: &mut Rng) {
        for change in self.dirty.drain(..).filter(|_| rng.bool()) {
            change.apply(&mut self.durable);
        }
        self.cached.clear();
        for (path, node) in std::mem::take(&mut self.durable) {
            if self.get(Path::new(split(&path).0)).is_some() {
                self.cached.insert(path, node);
            }
        }
        self.durable = self.cached.clone();
    }
}
