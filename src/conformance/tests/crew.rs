//! Who may change the crew and the settings.

use super::*;
use crate::board::{
    crew::{Crew, Member, Role},
    gate::Allow,
    landing::Retarget,
    limits,
    membership::{Join, Leave},
    refusal::Kind,
    settings::Configure,
    tests::refused,
};

impl Scene {
    #[track_caller]
    fn allows_crew(&self, expected: &str, why: &str, edit: impl FnOnce(&mut Crew)) -> Scene {
        self.allows(expected, why, |scene| scene.board.update_crew(edit).unwrap())
    }
}

fn seat(who: &str, role: Role) -> impl FnOnce(&mut Crew) {
    move |crew| crew.members.push(Member { name: name(who), role })
}

#[test]
fn a_session_joins_and_leaves_by_itself_and_never_with_work_in_hand() {
    let join = Join { role: None, clone: None };
    let without_two = Scene::new().allows_rule("two", "two", Leave);
    without_two.allows_rule("two", "two", join.clone());
    without_two.allows_crew(NOBODY, "change crew.yaml", |crew| crew.former.clear());
    Scene::new().allows_rule("lead", "lead", Leave).allows_rule("new", "new", join);
    with_task(Claimed).allows_crew(NOBODY, "one still holds task 1", |crew| {
        crew.former.push(crew.members.remove(1).name)
    });
}

#[test]
fn a_session_has_one_place_that_was_vacant_and_keeps_its_role() {
    let scene = Scene::new();
    scene.allows_crew(NOBODY, "", seat("one", Role::Executor));
    scene.allows_crew(NOBODY, "lead is the coordinator", seat("new", Role::Coordinator));
    scene.allows_crew(NOBODY, "", |crew| crew.members[1].role = Role::Observer);
}

#[test]
fn a_session_joins_in_the_role_that_the_owner_enrolled_it_for() {
    let list = "owner ssh-ed25519 AAAAb3du\nnew ssh-ed25519 AAAAbmV3";
    let signed = Scene::new().allows("owner", "change to signers", |it| it.set("signers", &[list]));
    signed.allows_crew("new", "", seat("new", Role::Executor));
    signed.allows_crew(NOBODY, "enrolled as executor", seat("new", Role::Observer));
}

#[test]
fn while_work_waits_any_member_passes_coordination_on_but_not_to_an_executor_or_to_nobody() {
    for (heir, expected) in [(Some("eye"), MEMBERS), (Some("one"), NOBODY), (None, NOBODY)] {
        let pass = |crew: &mut Crew| crew.coordinator = heir.map(name);
        with_task(Verified).allows_crew(expected, "", pass);
        Scene::new().allows_crew(NOBODY, "", pass);
    }
    with_task(Verified).allows_crew(NOBODY, "", |crew| {
        seat("new", Role::Observer)(crew);
        crew.coordinator = Some(name("new"));
    });
}

#[test]
fn the_settings_are_the_coordinators_but_the_target_and_allowances_are_the_owners() {
    let (scene, commit) = (Scene::new(), &oid(1));
    scene.allows_rule(LEADS, "lead", Configure { key: "tick", words: &words(&["1m"]) });
    scene.allows_rule(
        "owner",
        "owner",
        Retarget { branch: "dev", tip: commit, after: None, offer: None },
    );
    scene.allows_rule(
        "owner",
        "owner",
        Allow { commit, tree: commit, reason: "mine", offer: None },
    );
}

#[test]
fn a_command_of_several_words_is_held_to_the_limit_of_the_one_word_that_a_receiver_sees() {
    let words = &["a", "b"].map(|letter| letter.repeat(limits::TEXT.bytes));
    refused(Scene::new().act("owner", Configure { key: "check", words }), Kind::Usage, "limit");
}

#[test]
fn anyone_raises_the_format_and_a_setting_is_judged_by_the_format_that_it_is_stored_in() {
    let new_check = |scene: &mut Scene| scene.set("check", &["true"]);
    let lower = |scene: &mut Scene| *scene = scene.clone().in_first_format();
    Scene::new().allows("owner", "only the owner", new_check);
    let old = Scene::new().allows(NOBODY, "lower the board's format", lower);
    old.allows(LEADS, "change the settings", new_check);
    old.allows("owner", "only the owner", |scene| scene.set("push_target", &["true"]));
    old.allows(ANYONE, "", |scene| scene.board.upgrade().unwrap());
    old.allows("owner", "only the owner", |scene| (scene.board.upgrade(), new_check(scene)));
}

#[test]
fn nobody_writes_an_unknown_file_unless_it_stays_as_it_was() {
    let put = |scene: &mut Scene| scene.board.records_mut().put("news/today.yaml", 1);
    Scene::new().allows(NOBODY, "change news/today.yaml", put).allows(ANYONE, "", put);
}

#[test]
fn a_refusal_names_the_first_three_files() {
    for (files, why) in [("abc", "change a, b, c: no"), ("abcd", "change a, b, c and more: no")] {
        Scene::new().allows(NOBODY, why, |scene| {
            files.chars().for_each(|file| scene.board.records_mut().put(&file.to_string(), 1))
        });
    }
}
