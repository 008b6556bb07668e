//! Who may change the crew, the settings, and how the board is shared.

use super::*;
use crate::board::{
    crew::{Crew, Member, Role},
    sharing::CloneId,
};

impl Scene {
    #[track_caller]
    fn allows_crew(&self, signers: &str, why: &str, edit: impl FnOnce(&mut Crew)) -> Scene {
        self.allows(signers, why, |scene| scene.board.update_crew(edit).unwrap())
    }
}

fn seat(who: &str, role: Role) -> impl FnOnce(&mut Crew) {
    move |crew| crew.members.push(Member { name: name(who), role })
}

#[test]
fn a_session_joins_and_leaves_by_itself() {
    let join = |board: &mut Board, actor: Actor| board.join(Some(actor.name), None);
    let without_two = Scene::new().allows_rule("owner two", "two", |board, me| board.leave(me));
    without_two.allows_rule("owner two", "two", join);
    without_two.allows_crew("owner two", "another session's place", |crew| crew.former.clear());
    let leaderless = Scene::new().allows_rule(LEADS, "lead", |board, me| board.leave(me));
    leaderless.allows_rule("owner new", "new", join);
}

#[test]
fn a_session_has_one_place_that_was_vacant_and_keeps_its_role() {
    let scene = Scene::new();
    scene.allows_crew("owner", "be on the crew twice", seat("one", Role::Executor));
    scene.allows_crew("owner", "lead is the coordinator", seat("new", Role::Coordinator));
    scene.allows_crew("owner", "change its own role", |crew| crew.members[1].role = Role::Observer);
}

#[test]
fn a_session_joins_in_the_role_that_the_owner_enrolled_it_for() {
    let list = "owner ssh-ed25519 AAAAb3du\nnew ssh-ed25519 AAAAbmV3";
    let signed = Scene::new().allows("owner", "change to signers", |it| it.set("signers", &[list]));
    signed.allows_crew("owner new", "", seat("new", Role::Executor));
    signed.allows_crew("owner", "enrolled as executor", seat("new", Role::Observer));
}

#[test]
fn any_member_passes_coordination_on_but_not_to_an_executor_or_to_nobody() {
    let why = "choose that coordinator";
    for (heir, signers) in [(Some("eye"), MEMBERS), (Some("one"), "owner"), (None, LEADS)] {
        Scene::new().allows_crew(signers, why, |crew| crew.coordinator = heir.map(name));
    }
    Scene::new().allows_crew("owner", why, |crew| {
        seat("new", Role::Observer)(crew);
        crew.coordinator = Some(name("new"));
    });
}

#[test]
fn the_settings_are_the_coordinators_but_the_target_and_allowances_are_the_owners() {
    let scene = Scene::new();
    scene.allows_rule(LEADS, "lead", |board, me| board.configure(me, "tick", &words(&["1m"])));
    scene.allows_rule("owner", "owner", |board, me| board.retarget(me, "dev", &oid(1)));
    scene.allows_rule("owner", "owner", |board, me| board.allow(me, &oid(1), &oid(2), "mine"));
}

#[test]
fn anyone_raises_the_format_and_a_setting_is_judged_by_the_format_that_it_is_stored_in() {
    let new_check = |scene: &mut Scene| scene.set("check", &["true"]);
    let lower = |scene: &mut Scene| scene.board.put(Format::FILE, Format::FIRST);
    Scene::new().allows("owner", "only the owner", new_check);
    let old = Scene::new().allows(NOBODY, "lower the board's format", lower);
    old.allows(LEADS, "change the settings", new_check);
    old.allows("owner", "only the owner", |scene| scene.set("push_target", &["true"]));
    old.allows(ANYONE, "", |scene| scene.board.upgrade().unwrap());
    old.allows("owner", "only the owner", |scene| (scene.board.upgrade(), new_check(scene)));
}

#[test]
fn an_unknown_file_is_the_owners_unless_it_stays_as_it_was() {
    let put = |scene: &mut Scene| scene.board.put("news/today.yaml", 1);
    Scene::new().allows("owner", "change news/today.yaml", put).allows(ANYONE, "", put);
}

#[test]
fn the_owner_shares_the_board_and_a_session_moves_only_its_own_name() {
    let (why, clone) = ("change how the board is shared", |id: &str| CloneId(id.into()));
    let shared = Scene::new().allows("owner", why, |it| it.board.share(&clone("a"), None).unwrap());
    shared.allows("owner one", why, |it| it.board.bind(&name("one"), &clone("b")).unwrap());
}
