//! Which files of its own tree a session may edit. An agent's hook asks this before each edit, so that
//! the agent hears at once what `submit` would refuse later.

use super::{
    Board,
    actor::Actor,
    claiming::WidenScope,
    crew::Role,
    ids::TaskId,
    lock_files::is_free_for_all,
    operation::Operation,
    refusal::{Kind, Refusal},
    scope::{Glob, Matcher},
    submitting::{require_allowed_files, submittable},
};
use crate::refuse;
use anyhow::Result;

/// Refuses an edit of `path`. `checked_out` is the task whose branch the tree is on.
pub fn permit_edit(
    board: &Board,
    actor: Actor,
    checked_out: Option<TaskId>,
    path: &str,
) -> Result<()> {
    let (name, crew) = (actor.name, board.crew()?);
    let role = crew.role_of(name)?;
    let is_registry = Matcher::new(&board.config()?.registries)?.covers(path);
    if is_registry && crew.coordinates(name) {
        return Ok(());
    }
    let card = match (role, checked_out) {
        (Role::Observer, _) => refuse!(
            Refused,
            "an observer edits nothing",
            "try a break with `git artel verify ID --replace FILE OLD NEW`, or send the task back with `git artel reject ID --reason TEXT`"
        ),
        (_, Some(id)) if role == Role::Executor || board.card(id)?.is_held_by(name) => {
            submittable(board, actor, id)?
        }
        (Role::Executor, _) => {
            refuse!(Refused, "{name} has no task checked out", "take one first: git artel claim")
        }
        (Role::Coordinator, _) => refuse!(
            Refused,
            "a coordinator with no task edits only registry files",
            "make it a task: git artel add TITLE --scope GLOB"
        ),
    };
    if is_registry {
        // The holder may edit a registry, and asks for the change with `submit --registries`.
        return Ok(());
    }
    let (id, file) = (card.id, Glob::file(path));
    if !Matcher::new(&card.holds())?.covers(path) && !is_free_for_all(path, board.format()?) {
        let ask = format!("git artel scope {id} --add {}", shlex::try_quote(file.as_str())?);
        // Try the widening on a copy first. If another task holds the file, that refusal is the
        // useful one. Only asking puts the wait on the board, where a circle of waits is found.
        let widen = WidenScope { id, globs: std::slice::from_ref(&file) };
        widen.apply(&mut board.clone(), actor).map_err(|error| match Refusal::of(&error) {
            Refusal { kind: Kind::Held, message, .. } => Kind::Held
                .because(message, format!("if the task needs it, ask to wait for it: {ask}")),
            _ => error,
        })?;
        if !card.scope.is_empty() {
            return Err(Kind::Refused.because(
                format!("{path} is outside the scope of task {id}"),
                format!("if the task needs it, run: {ask}"),
            ));
        }
    }
    require_allowed_files(board, &card, &[path.into()])
}
