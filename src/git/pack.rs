//! Writes pack files. A large batch of objects goes straight into a pack, which needs only one
//! sync, and the loose objects of many small writes are packed from time to time.

use super::{Repo, deflate::Deflater};
use anyhow::Result;
use gix::{objs::Kind, odb::pack::data};

impl Repo {
    /// Packs loose objects once there are a few hundred, and lets git's own `gc --auto` join the
    /// packs. It does nothing where the user has turned automatic maintenance off.
    pub fn run_maintenance(&self) -> Result<()> {
        let config = self.gix.config_snapshot();
        if config.boolean("maintenance.auto") == Some(false) || config.integer("gc.auto") == Some(0)
        {
            return Ok(());
        }
        let git = self.git();
        // If a killed run leaves `maintenance.lock` behind, git silently skips all maintenance, the
        // user's too. The intent log lets a later command remove that file.
        git.with_intent_lock(&["objects/maintenance"], |lock| {
            let if_due = ["maintenance", "run", "--auto", "--quiet"];
            let pack = git.run(["-c", "maintenance.loose-objects.auto=300"]).args(if_due);
            pack.arg("--task=loose-objects").holding(lock)?.run()?;
            git.run(["prune-packed", "--quiet"]).run()?;
            git.run(if_due).holding(lock)?.run()
        })
    }

    /// Writes the objects as one pack. `git index-pack` checks it, and syncs it before renaming it
    /// into place.
    pub(super) fn write_pack<'a>(
        &self,
        objects: impl ExactSizeIterator<Item = &'a (Kind, Vec<u8>)>,
    ) -> Result<()> {
        let mut pack = data::header::encode(data::Version::V2, objects.len().try_into()?).to_vec();
        let mut deflater = Deflater::new();
        for (kind, bytes) in objects {
            let header = match kind {
                Kind::Blob => data::entry::Header::Blob,
                Kind::Tree => data::entry::Header::Tree,
                Kind::Commit => data::entry::Header::Commit,
                Kind::Tag => data::entry::Header::Tag,
            };
            header.write_to(bytes.len() as u64, &mut pack)?;
            deflater.append(bytes, &mut pack)?;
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
