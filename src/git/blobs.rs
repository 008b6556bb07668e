//! Reads the user's blobs through `git`, which unlike gix fetches what a partial clone lacks.

use super::command::{Git, id_lines};
use crate::board::ids::Oid;
use anyhow::{Context, Result};
use std::collections::HashMap;

impl Git {
    /// The contents of those blobs that have at most `limit` bytes.
    pub fn small_blobs<'a>(
        &self,
        ids: impl IntoIterator<Item = &'a Oid>,
        limit: usize,
    ) -> Result<HashMap<Oid, Vec<u8>>> {
        let asked = id_lines("", ids);
        let sizes = self.run(["cat-file", "--batch-check=%(objectname) %(objectsize)"]);
        let mut small = Vec::new();
        for line in sizes.input(asked).text()?.lines() {
            let (id, size) = line.split_once(' ').context("unexpected output from git cat-file")?;
            let size: usize = size.parse().with_context(|| format!("cannot read blob {id}"))?;
            if size <= limit {
                small.push((id.parse::<Oid>()?, size));
            }
        }
        let asked = id_lines("", small.iter().map(|(id, _)| id));
        let output = self.run(["cat-file", "--batch=%(objectname)"]).input(asked).bytes()?;
        let mut at = 0;
        let cut = |(id, size): (Oid, usize)| {
            let start = at + id.as_str().len() + 1;
            at = start + size + 1;
            let blob = output.get(start..start + size).context("git cat-file stopped early")?;
            Ok((id, blob.to_vec()))
        };
        small.into_iter().map(cut).collect()
    }
}
