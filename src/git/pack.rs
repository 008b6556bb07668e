//! Writes many new objects as one pack, which costs one sync instead of one for each.

use super::{Repo, batch::deflate};
use anyhow::Result;
use gix::{objs::Kind, odb::pack::data};

impl Repo {
    /// `git index-pack` checks the pack, and syncs it before it gets its name.
    pub(super) fn write_pack<'a>(
        &self,
        objects: impl ExactSizeIterator<Item = &'a (Kind, Vec<u8>)>,
    ) -> Result<()> {
        let mut pack = data::header::encode(data::Version::V2, objects.len().try_into()?).to_vec();
        for (kind, bytes) in objects {
            let header = match kind {
                Kind::Blob => data::entry::Header::Blob,
                Kind::Tree => data::entry::Header::Tree,
                Kind::Commit => data::entry::Header::Commit,
                Kind::Tag => data::entry::Header::Tag,
            };
            header.write_to(bytes.len() as u64, &mut pack)?;
            deflate(&[bytes], &mut pack)?;
        }
        let mut hasher = gix::hash::hasher(self.gix.object_hash());
        hasher.update(&pack);
        pack.extend(hasher.try_finalize()?.as_bytes());
        self.git()
            .run(["-c", "core.fsync=pack,pack-metadata", "index-pack", "--stdin"])
            .input(pack)
            .run()
    }
}
