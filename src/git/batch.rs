//! Builds new git objects in memory, and writes them so that they survive a power cut.
//!
//! Neither gix nor git syncs loose objects by default, and one empty object behind a ref breaks the
//! user's `fetch` and `gc`. So each object is written to a temporary file and synced, and only then
//! renamed to its place in `objects/`.

use super::{
    Repo,
    deflate::Deflater,
    objects::{from_gix, to_gix},
    signing::Key,
};
use crate::{
    board::{
        ids::{Name, Oid},
        signers::DOMAIN,
    },
    process::threads::each,
};
use anyhow::{Context, Result};
use gix::{
    ObjectId,
    objs::{Kind, Tree, WriteTo, tree::EntryKind},
};
use jiff::Timestamp;
use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
};
use tempfile::NamedTempFile;

/// A batch of more objects than this is written as one pack.
const MOST_LOOSE: usize = 100;
/// Concurrent syncs share the disk's round trips, but starting a thread costs about as much as one
/// sync, so only a few threads are used.
const SYNCING_THREADS: usize = 3;

/// New objects that are not on disk yet.
pub struct Batch<'a> {
    repo: &'a Repo,
    objects: BTreeMap<ObjectId, (Kind, Vec<u8>)>,
}

/// The parts of a commit that artel makes. It is signed if `key` is given.
pub struct NewCommit<'a> {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub by: &'a Name,
    pub at: Timestamp,
    pub message: String,
    pub key: Option<Key>,
}

impl<'a> Batch<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Batch { repo, objects: BTreeMap::new() }
    }

    pub fn blob(&mut self, bytes: Vec<u8>) -> Result<Oid> {
        self.add(Kind::Blob, bytes).map(from_gix)
    }

    /// Adds a tree that is `base`, or the empty tree, with `files` changed. A path with a blob is
    /// written, and a path with `None` is removed.
    pub fn tree(&mut self, base: Option<&Oid>, files: &[(String, Option<Oid>)]) -> Result<Oid> {
        let gix = &self.repo.gix;
        let root = match base {
            Some(base) => gix.find_tree(to_gix(base)?)?.decode()?.into(),
            None => Tree::empty(),
        };
        let mut editor = gix::objs::tree::Editor::new(root, &gix.objects, gix.object_hash());
        for (path, blob) in files {
            match blob {
                Some(blob) => editor.upsert(path.split('/'), EntryKind::Blob, to_gix(blob)?)?,
                None => editor.remove(path.split('/'))?,
            };
        }
        editor.write(|tree| self.encode(tree)).map(from_gix)
    }

    /// Adds a commit whose author and committer are the session, so no `user.name` is needed.
    pub fn commit(&mut self, commit: NewCommit) -> Result<Oid> {
        let time = gix::date::Time::new(commit.at.as_second(), 0);
        let author = gix::actor::Signature {
            name: commit.by.as_str().into(),
            email: format!("{}{DOMAIN}", commit.by).into(),
            time,
        };
        let object = gix::objs::Commit {
            tree: to_gix(&commit.tree)?,
            parents: commit.parents.iter().map(to_gix).collect::<Result<_>>()?,
            committer: author.clone(),
            author,
            encoding: None,
            message: commit.message.into(),
            extra_headers: Vec::new(),
        };
        let mut data = Vec::new();
        object.write_to(&mut data)?;
        if let Some(key) = &commit.key {
            data = self.repo.signed(data, key)?;
        }
        self.add(Kind::Commit, data).map(from_gix)
    }

    /// Adds a copy of the commit `id` with another tree and other parents, for use in a merge.
    pub(super) fn copy_commit(&mut self, id: &Oid, tree: &Oid, parents: &[Oid]) -> Result<Oid> {
        let mut object = self.repo.gix.find_commit(to_gix(id)?)?.decode()?.into_owned()?;
        object.tree = to_gix(tree)?;
        object.parents = parents.iter().map(to_gix).collect::<Result<_>>()?;
        object.extra_headers.clear();
        self.encode(&object).map(from_gix)
    }

    /// Writes every object, even one that exists already, because a running `gc` may prune an old
    /// file but spares a fresh one.
    pub fn write(self) -> Result<()> {
        self.sync()?.persist_all()
    }

    /// The first half of [`write`](Batch::write): syncs the objects to temporary files. A batch
    /// that is written as a pack is complete after this half.
    pub(super) fn sync(self) -> Result<Synced<'a>> {
        let mut synced = Synced { repo: self.repo, files: BTreeMap::new() };
        if self.objects.len() > MOST_LOOSE {
            self.repo.write_pack(self.objects.values())?;
        } else if !self.objects.is_empty() {
            let mut deflater = Deflater::new();
            let stage = |(kind, data): &(Kind, Vec<u8>)| self.stage(&mut deflater, *kind, data);
            let files: Vec<_> = self.objects.values().map(stage).collect::<Result<_>>()?;
            sync_all(&files).context("cannot sync new objects to disk")?;
            synced.files.extend(self.objects.into_keys().zip(files));
        }
        Ok(synced)
    }

    fn encode(&mut self, object: &dyn WriteTo) -> Result<ObjectId> {
        let mut data = Vec::new();
        object.write_to(&mut data)?;
        self.add(object.kind(), data)
    }

    fn add(&mut self, kind: Kind, data: Vec<u8>) -> Result<ObjectId> {
        let id = gix::objs::compute_hash(self.repo.gix.object_hash(), kind, &data)?;
        self.objects.insert(id, (kind, data));
        Ok(id)
    }

    /// Writes one loose object to a temporary file. `git prune` knows the prefix `tmp_obj_`, and
    /// removes such files if a kill leaves them behind.
    fn stage(&self, deflater: &mut Deflater, kind: Kind, data: &[u8]) -> Result<NamedTempFile> {
        let folder = self.repo.common_dir().join("objects");
        let mut builder = tempfile::Builder::new();
        let file = builder
            .prefix("tmp_obj_")
            .permissions(fs::Permissions::from_mode(0o444))
            .tempfile_in(&folder);
        let mut file = file.with_context(|| format!("cannot write {}", folder.display()))?;
        let mut deflated = Vec::new();
        deflater.append(
            &[&gix::objs::encode::loose_header(kind, data.len() as u64), data].concat(),
            &mut deflated,
        )?;
        file.write_all(&deflated)?;
        // This advice starts the first page on its way to the disk, so that the sync has less to wait
        // for. Given for less than a page, it takes nothing out of the cache.
        #[cfg(target_os = "linux")]
        rustix::fs::fadvise(
            &file,
            0,
            Some(std::num::NonZero::<u64>::MIN),
            rustix::fs::Advice::DontNeed,
        )
        .ok();
        Ok(file)
    }
}

/// Objects that are synced to temporary files, and have yet to be renamed into place.
pub(super) struct Synced<'a> {
    repo: &'a Repo,
    files: BTreeMap<ObjectId, NamedTempFile>,
}

impl Synced<'_> {
    pub(super) fn persist_one(&mut self, id: &Oid) -> Result<()> {
        let found = self.files.remove_entry(&to_gix(id)?);
        found.map_or(Ok(()), |(id, file)| self.persist(&id, file))
    }

    pub(super) fn persist_all(mut self) -> Result<()> {
        std::mem::take(&mut self.files)
            .into_iter()
            .try_for_each(|(id, file)| self.persist(&id, file))
    }

    fn persist(&self, id: &ObjectId, file: NamedTempFile) -> Result<()> {
        let hex = id.to_string();
        let folder = self.repo.common_dir().join("objects").join(&hex[..2]);
        let shared = self.repo.gix.refs.shared_repository_permissions;
        gix_fs::set_shared_repository_permissions(file.path(), shared)?;
        let cannot = || format!("cannot write {}", folder.display());
        let mut named = file.persist(folder.join(&hex[2..]));
        // The folder may be new, and `gc` removes it again whenever it is empty.
        for _ in 0..3 {
            let Err(failed) = named else { break };
            match fs::create_dir(&folder) {
                Ok(()) => gix_fs::set_shared_repository_permissions(&folder, shared)?,
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error).with_context(cannot),
            }
            named = failed.file.persist(folder.join(&hex[2..]));
        }
        named.map(drop).map_err(|failed| failed.error).with_context(cannot)
    }
}

fn sync_all(files: &[NamedTempFile]) -> Result<()> {
    let shares = files.chunks(files.len().div_ceil(SYNCING_THREADS).max(1));
    each(shares, |share| Ok(share.iter().try_for_each(|it| it.as_file().sync_data())?)).map(drop)
}
