//! A board with one discussion on it, and each step as its command takes it.

use super::*;
use crate::{
    board::{ids::Name, sealed::Envelope, tests::Scene},
    discussion::{
        closing::Revealed,
        deciding::{Close, Decide},
        places::Ticket,
        steering::{OpenDiscussion, Respec, Revise},
        taking_part::{HandIn, Reserve, Vacate, ticket_for},
    },
    ring::owner,
};
use serde::Serialize;
use std::ops::{Deref, DerefMut};

/// An executor.
pub const OPENER: &str = "one";

pub fn csv() -> Name {
    name("csv")
}

#[derive(Clone)]
pub(crate) struct Room {
    pub scene: Scene,
    /// What the participants' own refs hold.
    pub sealed: Records,
}

impl Deref for Room {
    type Target = Scene;
    fn deref(&self) -> &Scene {
        &self.scene
    }
}

impl DerefMut for Room {
    fn deref_mut(&mut self) -> &mut Scene {
        &mut self.scene
    }
}

impl Room {
    pub fn open(opening: Opening) -> Room {
        let mut room = Room { scene: Scene::new(), sealed: Records::default() };
        room.act(OPENER, OpenDiscussion { opening: &opening }).unwrap();
        room
    }

    /// A second opinion on what ann wrote.
    pub fn on(subject: Subject) -> Room {
        let authors = [name("ann")].into();
        Room::open(Opening { subject: Some(subject), authors, ..Room::opening() })
    }

    /// The worked example, played until it reaches `phase`.
    pub fn at(phase: Phase) -> Room {
        let mut room = Room::open(Room::opening());
        for _ in 0..4 {
            match room.discussion().phase {
                now if now == phase => break,
                Phase::Propose => {
                    room.propose("ann", 1).unwrap();
                    room.propose("bob", 2).unwrap();
                    room.propose("cyd", 3)
                }
                Phase::Cluster => room.cluster(&fixture("en/clustering")),
                Phase::Audit => {
                    room.audit("eve", "security", &fixture("en/audit-security")).unwrap();
                    room.audit("fay", "cost", &fixture("en/audit-cost"))
                }
                _ => room.decide("owner", Some("candidate-2"), false),
            }
            .unwrap();
        }
        assert_eq!(room.discussion().phase, phase);
        room
    }

    pub fn opening() -> Opening {
        static OPENING: LazyLock<Opening> = LazyLock::new(|| opening("en"));
        OPENING.clone()
    }

    pub fn discussion(&self) -> Discussion {
        self.board.discussions().get(&csv()).unwrap()
    }

    /// Who has a place.
    pub fn holders(&self) -> Vec<String> {
        self.discussion().places.iter().map(|place| place.by.to_string()).collect()
    }

    /// The first line of each item in the owner's queue, and of each letter to the opener.
    pub fn news(&self) -> Vec<String> {
        let (board, opener) = (&self.board, name(OPENER));
        let queue = owner::waiting(board).unwrap().into_iter().map(|item| ("queue", item.text));
        let mail = (1..=board.posted(&opener).unwrap())
            .map(|number| ("mail", board.letter(&opener, number).unwrap().body));
        let line = |(at, text): (_, String)| format!("{at}: {}", text.lines().next().unwrap());
        queue.chain(mail).map(line).collect()
    }

    pub fn brief(&mut self, by: &str, angle: Option<&str>) -> Result<Ticket> {
        self.act(by, Reserve { slug: &csv(), angle: angle.map(name).as_ref() })
    }

    pub fn ticket(&self, by: &str, phase: Phase, angle: Option<&str>) -> Result<Ticket> {
        let angle = angle.map(name);
        self.view(by, |board, actor| ticket_for(board, actor, &csv(), phase, angle.as_ref()))
    }

    pub fn hand_in<T: Serialize + serde::de::DeserializeOwned + 'static>(
        &mut self,
        by: &str,
        ticket: &Ticket,
        text: &str,
        says: T,
    ) -> Result<Discussion> {
        let content = Contribution { by: name(by), text: text.into(), says };
        let seal = self.sealed.put_sealed(Envelope { salt: String::new(), content })?;
        let sealed = self.sealed.clone();
        self.act(
            by,
            HandIn {
                ticket,
                seal: &seal,
                reveal: &|full| Revealed::from_refs(full, &|_| Ok(sealed.clone())),
            },
        )
    }

    pub fn propose(&mut self, by: &str, number: usize) -> Result<Discussion> {
        let ticket = self.ticket(by, Phase::Propose, None)?;
        let text = fixture(&format!("en/candidate-{number}"));
        self.hand_in(by, &ticket, &text, CANDIDATES[number - 1].clone())
    }

    pub fn cluster(&mut self, text: &str) -> Result<Discussion> {
        self.hand_in("dee", &self.ticket("dee", Phase::Cluster, None)?, text, groups(text)?)
    }

    pub fn audit(&mut self, by: &str, angle: &str, text: &str) -> Result<Discussion> {
        let ticket = self.ticket(by, Phase::Audit, Some(angle))?;
        let findings =
            audit::read(text, &ticket.discussion, ticket.discussion.angle(&name(angle))?)?;
        self.hand_in(by, &ticket, text, findings)
    }

    /// Tries a random step as a random participant, for the property test of `conformance`. Returns
    /// the participant, or `None` if the step was refused.
    pub fn try_something(&mut self, rng: &mut fastrand::Rng) -> Option<&'static str> {
        let mut by = rng.choice(["ann", "bob", "cyd", "dee", "eve", "fay"])?;
        let angle = rng.choice(["security", "cost"])?;
        let Ok(discussion) = self.board.discussions().get(&csv()) else {
            let opening =
                &Opening { subject: rng.bool().then(|| design("First.")), ..Room::opening() };
            return self.act(OPENER, OpenDiscussion { opening }).ok().map(|_| OPENER);
        };
        if discussion.phase.is_over() {
            // A second discussion, so that closing it does not cut the first one short.
            let slug = name(&format!("other-{}", rng.u8(..4)));
            let outcome = match self.board.discussions().get(&slug) {
                Ok(_) => self.act(OPENER, Close { slug: &slug, reason: "No need." }),
                Err(_) => self
                    .act(OPENER, OpenDiscussion { opening: &Opening { slug, ..Room::opening() } }),
            };
            return outcome.ok().map(|_| OPENER);
        }
        let outcome = match (rng.u8(..16), discussion.phase) {
            (0..3, Phase::Audit) => self.brief(by, Some(angle)).map(drop),
            (0..3, _) => self.brief(by, None).map(drop),
            (3..5, _) => self.act(by, Vacate { slug: &csv() }),
            (5, _) => {
                by = "owner";
                self.respec(by).map(drop)
            }
            (6, _) => {
                // A sealed file goes missing.
                self.sealed = Records::default();
                return None;
            }
            (_, Phase::Propose) => self.propose(by, rng.usize(1..=3)).map(drop),
            (_, Phase::Cluster) => {
                by = "dee";
                self.cluster(&fixture("en/clustering")).map(drop)
            }
            (_, Phase::Audit) if discussion.subject.is_none() => {
                self.audit(by, angle, &fixture(&format!("en/audit-{angle}"))).map(drop)
            }
            (_, Phase::Audit) => {
                let line = if angle == "cost" { "C2" } else { "S4" };
                let text =
                    format!("Score: {}\nHard block: no\nReason: {line} matters.", rng.u8(3..9));
                self.audit(by, angle, &text).map(drop)
            }
            (7..13, _) => self.revise(by, design(&format!("Version {}.", rng.u32(..)))).map(drop),
            _ => {
                by = "owner";
                self.decide(by, Some("candidate-2"), true).map(drop)
            }
        };
        outcome.ok().map(|()| by)
    }

    /// A round of a second opinion in which security finds this, and cost is content.
    pub fn round(&mut self, score: u8, block: &str) -> Discussion {
        let text = |score, block, line| {
            format!("Score: {score}\nHard block: {block}\nReason: {line} matters at a.rs:1.")
        };
        self.audit("eve", "security", &text(score, block, "S4")).unwrap();
        self.audit("fay", "cost", &text(7, "no", "C2")).unwrap()
    }

    /// So many rounds that end in a hard block, with a revision between each two.
    pub fn fail_rounds(&mut self, count: usize) {
        for round in 1..=count {
            if round > 1 {
                self.revise("ann", design(&format!("Version {round}."))).unwrap();
            }
            self.round(2, "yes, S4");
        }
    }

    pub fn revise(&mut self, by: &str, subject: Subject) -> Result<Discussion> {
        let stage = self.discussion().stage;
        self.act(by, Revise { slug: &csv(), stage, subject: &subject })
    }

    /// Changes the second line of the spec.
    pub fn respec(&mut self, by: &str) -> Result<Discussion> {
        let mut spec = Room::opening().spec;
        spec.lines[1].text = "The team has a queue.".into();
        self.act(by, Respec { slug: &csv(), spec: &spec })
    }

    pub fn close(&mut self, by: &str) -> Result<Discussion> {
        self.act(by, Close { slug: &csv(), reason: "Not this way." })
    }

    pub fn decide(&mut self, by: &str, choice: Option<&str>, at_risk: bool) -> Result<Discussion> {
        let text = fixture("en/decision");
        self.act(by, Decide { slug: &csv(), text: &text, choice, accepts_risk: at_risk })
    }
}
