//! A simulated session's tick: it checks the others' heartbeats, and takes over what has stalled.

use super::Night;
use crate::ring::{
    takeover::{HandOver, Rescue},
    voting::CloseOverdue,
    watch::Duty,
};

impl Night {
    pub fn look(&mut self, nth: usize) -> Vec<Duty> {
        let mut watch = std::mem::take(&mut self.sessions[nth].watch);
        watch.look(
            &self.config,
            self.now(nth),
            self.script.crew.iter().map(|worker| (worker.name.clone(), self.beat_of(&worker.name))),
        );
        let duties =
            self.as_session(nth, &watch.clone(), |actor| watch.duties(&self.board, actor).unwrap());
        self.sessions[nth].watch = watch;
        duties
    }

    pub fn perform(&mut self, nth: usize, duties: Vec<Duty>) {
        for duty in duties {
            match duty {
                Duty::HandOver { silence, heir } if self.script.takeover => {
                    let beat = self.beat_of(&silence.name);
                    self.act(nth, HandOver { silence: &silence, beat, heir: &heir });
                }
                Duty::Release { silence, task } => {
                    let beat = self.beat_of(&silence.name);
                    self.act(nth, Rescue { silence: &silence, beat, id: task, work: None });
                }
                // A session in an outage reads no mail.
                _ => {}
            }
        }
        if !self.board.questions().overdue(self.now(nth)).unwrap().is_empty() {
            let ballots = self.ballots.clone();
            self.act(nth, CloseOverdue { open: &|_, seal| ballots.unseal(seal) });
        }
    }
}
