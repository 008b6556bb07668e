//! Compresses objects with zlib. Setting up a compressor costs more than compressing a small
//! object, so one is reused for a whole batch.

use anyhow::Result;
use gix::zlib::{
    Compression, Status,
    stream::deflate::{Compress, FlushCompress},
};

pub(super) struct Deflater(Compress);

impl Deflater {
    pub(super) fn new() -> Deflater {
        Deflater(Compress::new(Compression::BEST_SPEED))
    }

    /// Appends `data` to `out` as one zlib stream.
    pub(super) fn append(&mut self, data: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.0.reset();
        let start = out.len();
        loop {
            let (read, written) = (self.0.total_in() as usize, out.len());
            out.resize(written + data.len() / 2 + 64, 0);
            let status =
                self.0.compress(&data[read..], &mut out[written..], FlushCompress::Finish)?;
            out.truncate(start + self.0.total_out() as usize);
            if matches!(status, Status::StreamEnd) {
                return Ok(());
            }
        }
    }
}
