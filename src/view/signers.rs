//! Renders the results of `key` and `enrol`.

use super::{Page, Render};
use crate::{
    board::ids::listed,
    ops::signers::{Enrolled, SessionKey},
};

impl Render for SessionKey {
    fn render(&self, page: &mut Page) {
        page.line(self.signer.to_string());
    }
}

impl Render for Enrolled {
    fn render(&self, page: &mut Page) {
        let names = listed(self.signers.0.iter().map(|signer| &signer.name));
        page.line(format!("signatures are on; enrolled: {names}"));
        if !self.missing.is_empty() {
            page.warn(format!(
                "{} cannot write until enrolled: run `git artel key NAME` in its clone, and pass the line to `git artel enrol`",
                listed(&self.missing)
            ));
        }
    }
}
