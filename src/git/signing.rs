//! Makes and checks commit signatures in git's SSH format. It runs `ssh-keygen`, as git itself
//! does.

use super::{Repo, objects::to_gix};
use crate::{
    board::{ids::Oid, signers::PublicKey},
    process::{file::replace_with_mode, program::Program},
};
use anyhow::{Context, Result};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// A key pair in the files `NAME` and `NAME.pub`. If only the public file exists, `ssh-agent`
/// signs.
#[derive(Clone, Debug)]
pub struct Key {
    file: PathBuf,
    pub public: PublicKey,
}

impl Key {
    pub(super) fn file(&self) -> &Path {
        &self.file
    }

    pub fn find(file: &Path) -> Result<Option<Key>> {
        let public_file = file.with_added_extension("pub");
        let Ok(text) = fs::read_to_string(&public_file) else { return Ok(None) };
        let public = text.parse().with_context(|| format!("in {}", public_file.display()))?;
        Ok(Some(Key { file: if file.exists() { file.into() } else { public_file }, public }))
    }

    /// Makes a key with no passphrase, since nobody is there to type one. An existing private key
    /// is kept.
    pub fn generate(file: &Path) -> Result<Key> {
        let folder = file.parent().context("a key has a folder")?;
        fs::create_dir_all(folder)?;
        // Each file is renamed into place once it is complete. The public one comes last, because
        // `find` takes it as the sign that the key exists.
        if !file.exists() {
            let draft = tempfile::tempdir_in(folder)?;
            let make = ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", "key"];
            keygen(draft.path()).args(make).run()?;
            fs::rename(draft.path().join("key"), file)?;
        }
        let public = keygen(folder).args(["-y", "-f"]).arg(file).bytes()?;
        replace_with_mode(&file.with_added_extension("pub"), public, 0o644)?;
        Key::find(file)?.context("ssh-keygen made no key")
    }
}

/// An `ssh-keygen` command that fails where it would prompt for a passphrase.
fn keygen(dir: &Path) -> Program {
    Program::new("ssh-keygen", dir).without_ssh_prompts()
}

/// Where a commit's headers end, after their last line break.
fn end_of_headers(commit: &[u8]) -> usize {
    commit.windows(2).position(|pair| pair == b"\n\n").map_or(commit.len(), |at| at + 1)
}

impl Repo {
    fn signature_header(&self) -> &'static str {
        if self.gix.object_hash() == gix::hash::Kind::Sha1 { "gpgsig " } else { "gpgsig-sha256 " }
    }

    /// The encoded commit with its signature added.
    pub(super) fn signed(&self, commit: Vec<u8>, key: &Key) -> Result<Vec<u8>> {
        let sign = keygen(self.common_dir()).args(["-q", "-Y", "sign", "-n", "git", "-f"]);
        let signature = sign.arg(&key.file).input(commit.clone()).text()?;
        let header = format!("{}{}\n", self.signature_header(), signature.replace('\n', "\n "));
        let (headers, message) = commit.split_at(end_of_headers(&commit));
        Ok([headers, header.as_bytes(), message].concat())
    }

    pub fn is_signed_by(&self, id: &Oid, keys: &[PublicKey]) -> Result<bool> {
        let commit = self.gix.find_commit(to_gix(id)?)?;
        let (headers, message) = commit.data.split_at(end_of_headers(&commit.data));
        let (mut payload, mut signature, mut is_inside) = (Vec::new(), Vec::new(), false);
        for line in headers.split_inclusive(|&byte| byte == b'\n') {
            let part = (line.strip_prefix(self.signature_header().as_bytes()))
                .or(line.strip_prefix(b" ").filter(|_| is_inside));
            is_inside = part.is_some();
            match part {
                Some(part) => signature.extend(part),
                None => payload.extend(line),
            }
        }
        payload.extend(message);
        if signature.is_empty() || keys.is_empty() {
            return Ok(false);
        }
        let folder = tempfile::tempdir()?;
        let allowed: String = keys.iter().map(|key| format!("signer {key}\n")).collect();
        fs::write(folder.path().join("allowed"), allowed)?;
        fs::write(folder.path().join("signature"), &signature)?;
        let verify = keygen(folder.path()).args(["-Y", "verify", "-n", "git", "-I", "signer"]);
        let verify = verify.args(["-f", "allowed", "-s", "signature"]).input(payload);
        Ok(verify.output()?.status.success())
    }
}
