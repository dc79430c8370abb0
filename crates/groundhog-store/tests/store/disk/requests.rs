//! The `Disk` and `File` implementations of the simulated disk.

use std::io::{self, ErrorKind};
use std::path::Path;

use groundhog_store::{Disk, File, SyncPoint};

use super::inode::Inode;
use super::names::Node;
use super::{FaultKind, Request, SimDisk, extension};

struct SimFile {
    disk: SimDisk,
    inode: usize,
    extension: &'static str,
    writable: bool,
    holds_lock: bool,
}

impl SimDisk {
    fn file(&self, path: &Path, writable: bool) -> io::Result<SimFile> {
        let (inode, extension) = (self.machine().inode_of(path)?, extension(path));
        Ok(SimFile { disk: self.clone(), inode, extension, writable, holds_lock: false })
    }
}

impl Disk for SimDisk {
    fn create_dir_all(&self, dir: &Path) -> io::Result<()> {
        let Some(parent) = dir.parent().filter(|_| self.machine().names.get(dir).is_none()) else {
            return Ok(());
        };
        self.create_dir_all(parent)?;
        let session = Some((dir, Node::Directory));
        self.machine().atomic(Request::Create(""), |machine| machine.names.change(None, session))
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn File>> {
        let mut machine = self.machine();
        machine.names.get(path.parent().unwrap()).ok_or(ErrorKind::NotFound)?;
        if machine.names.get(path).is_some() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        machine.atomic(Request::Create(extension(path)), |m| m.session(path, Inode::default()))?;
        drop(machine);
        Ok(Box::new(self.file(path, true)?))
    }

    fn open(&self, path: &Path, writable: bool) -> io::Result<Box<dyn File>> {
        drop(self.machine_to_read()?);
        Ok(Box::new(self.file(path, writable)?))
    }

    fn lock(&self, path: &Path) -> io::Result<Option<Box<dyn File>>> {
        if self.file(path, true).is_err() {
            self.create(path)?;
        }
        let mut file = self.file(path, true)?;
        file.holds_lock = !std::mem::replace(&mut self.machine().inodes[file.inode].locked, true);
        Ok(file.holds_lock.then(|| Box::new(file) as _))
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<(String, u64)>> {
        let machine = self.machine_to_read()?;
        machine.names.get(dir).ok_or(ErrorKind::NotFound)?;
        let sized =
            |(name, inode): (&str, usize)| (name.into(), machine.inodes[inode].cached.len() as u64);
        Ok(machine.names.files_in(dir).map(sized).collect())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut machine = self.machine();
        let session = Some((to, Node::File(machine.inode_of(from)?)));
        machine.atomic(Request::Rename, |machine| machine.names.change(Some(from), session))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut machine = self.machine();
        let inode = machine.inode_of(path)?;
        machine.atomic(Request::Delete(extension(path)), |machine| {
            machine.free_bytes += machine.inodes[inode].allocated_bytes;
            machine.names.change(Some(path), None);
        })
    }

    fn sync_dir(&self, dir: &Path, sync_point: SyncPoint) -> io::Result<()> {
        self.machine().atomic(Request::Sync(sync_point), |machine| {
            if machine.omitted != Some(sync_point) {
                machine.names.sync(dir);
            }
        })
    }

    fn free_bytes(&self, _: &Path) -> io::Result<u64> {
        let machine = if self.hooks_free_bytes { self.machine_to_read()? } else { self.machine() };
        Ok(machine.free_bytes as u64)
    }
}

impl File for SimFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let half = buffer.len() / 2;
        for part in [0..half, half..buffer.len()] {
            let machine = self.disk.machine_to_read()?;
            let rest = machine.inodes[self.inode].cached.get(offset as usize..);
            let bytes = rest.and_then(|rest| rest.get(part.clone()));
            buffer[part].copy_from_slice(bytes.ok_or(ErrorKind::UnexpectedEof)?);
        }
        Ok(())
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        assert!(self.writable, "a write to a file that was opened for reading");
        self.disk.machine().request(Request::Write(self.extension), |machine, kind| {
            let written = kind.map_or(bytes.len(), |_| machine.rng.usize(..=bytes.len()));
            machine.write(self.inode, &bytes[..written], offset as usize)
        })
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.disk.machine_to_read()?.inodes[self.inode].cached.len() as u64)
    }

    fn resize(&self, bytes: u64) -> io::Result<()> {
        assert!(self.writable, "a resize of a file that was opened for reading");
        let request = Request::Resize(self.extension);
        self.disk.machine().atomic(request, |m| m.inodes[self.inode].resize(bytes as usize))
    }

    fn sync(&self, sync_point: SyncPoint) -> io::Result<()> {
        self.disk.machine().request(Request::Sync(sync_point), |machine, kind| {
            let inode = &mut machine.inodes[self.inode];
            match kind {
                _ if machine.omitted == Some(sync_point) => {}
                None => inode.sync(),
                Some(FaultKind::IoError) => inode.sync_in_part(&mut machine.rng),
                Some(FaultKind::PowerCut | FaultKind::Kill | FaultKind::Panic) => {}
            }
            Ok(())
        })
    }
}

impl Drop for SimFile {
    fn drop(&mut self) {
        if self.holds_lock {
            self.disk.machine().inodes[self.inode].locked = false;
        }
    }
}
