//! Checks an agent's tool calls and permission dialogs before they take effect. A session may not
//! wait for a human, edit files outside its task, act as another session, or loosen the sandbox.

use super::outcome::Outcome;
use crate::{
    board::{
        card::task_of_branch,
        editing::permit_edit,
        ids::Name,
        refusal::{Kind, Refusal},
    },
    git::hooks::PARAMETERS,
    harness::{
        Client,
        event::{Event, Tool},
        git_config::{SANDBOX, WRITABLE},
        shell::{self, Reading},
    },
    ops::{Context, setup, up::current_run::CurrentRun},
    process::file::resolve,
    refuse,
};
use anyhow::Result;
use std::path::{Component, Path, PathBuf};

/// Denies a tool call, rewrites its shell command, or with `None` lets it pass.
pub(super) fn before_tool(cx: &Context, event: &Event) -> Result<Option<Outcome>> {
    cx.heartbeat().beat();
    let verdict = match &event.tool {
        Tool::Question => Ok(Some(Outcome::Denied(no_questions()))),
        Tool::Edit(paths) => check_edit(cx, &event.cwd, paths).map(|()| None),
        Tool::Shell(command) => run(cx, event, command),
        Tool::Read(_) | Tool::Join | Tool::Other => Ok(None),
    };
    // Only a rule's refusal denies the call. An internal error is passed up as an error.
    verdict.or_else(|error| match Refusal::of(&error) {
        no @ Refusal { kind: Kind::Refused | Kind::Held, .. } => Ok(Some(Outcome::Denied(no))),
        _ => Err(error),
    })
}

/// Answers a permission dialog at once, since no human is there. Everything is denied except access
/// to the session's own worktree, which the client would not have asked about had it been started
/// there.
pub(super) fn permission_dialog(cx: &Context, event: &Event) -> Outcome {
    let paths = match &event.tool {
        Tool::Question => return Outcome::Denied(no_questions()),
        Tool::Read(path) => std::slice::from_ref(path),
        Tool::Edit(paths) if event.accepts_edits && check_edit(cx, &event.cwd, paths).is_ok() => {
            paths
        }
        _ => &[],
    };
    if let ([path], Ok(tree)) = (paths, cx.worktrees().own()) {
        let tree = resolve(tree.dir());
        // Hidden files can configure the client or git, so clients ask about them in any folder.
        let is_plain = |place: &PathBuf| {
            let is_hidden = |part: &std::ffi::OsStr| part.as_encoded_bytes().starts_with(b".");
            place.strip_prefix(&tree).is_ok_and(|inside| !inside.iter().any(is_hidden))
        };
        if event.client.dialect().admits_folders
            && !resolve(&event.origin).starts_with(&tree)
            && resolved_paths(&event.cwd, path).iter().all(is_plain)
        {
            return Outcome::Admitted(tree);
        }
    }
    Outcome::Denied(Refusal {
        kind: Kind::Refused,
        message: "this needs a permission that the owner has not given, and the owner is asleep"
            .into(),
        hint: "do the job within what is allowed; if it cannot be done, run `git artel escalate TEXT --task ID` and take other work".into(),
    })
}

fn no_questions() -> Refusal {
    Refusal {
        kind: Kind::Refused,
        message: "the owner is asleep, and nobody will answer".into(),
        hint: "decide it yourself, or put it to the crew and go on with your default: `git artel ask TEXT --option A --option B --default A --undo-cost TEXT`. For what only the owner may do: `git artel escalate TEXT --task ID`".into(),
    }
}

fn owners_settings() -> anyhow::Error {
    Kind::Refused.because(
        format!("this could change {SANDBOX} or {WRITABLE} in git's config, and only the owner may loosen the sandbox"),
        "escalate to the owner with the path that the tests need, and take other work: git artel escalate TEXT --task ID",
    )
}

fn is_git_config(cx: &Context, cwd: &Path, path: &Path) -> bool {
    resolved_paths(cwd, path).contains(&resolve(&cx.store.repo.config_file()))
}

/// Refuses a shell command that would loosen the sandbox, or act as another session.
pub fn check_command(cx: &Context, cwd: &Path, command: &str) -> Result<Reading> {
    let (me, reading) = (&cx.me, shell::read(command));
    // A variable, a substitution or a `cd` can hide the file's folder. So also catch any file named
    // `config` if the command mentions the `[artel]` section.
    let is_config = |file: &String| {
        is_git_config(cx, cwd, file.as_ref())
            || (Path::new(file).ends_with("config") && command.to_lowercase().contains("[artel]"))
    };
    if reading.changes_sandbox || reading.written.iter().any(is_config) {
        return Err(owners_settings());
    }
    let is_mine = |name: &&String| name.parse::<Name>().is_ok_and(|name| name == *me);
    if let Some(other) = reading.names.iter().find(|name| !is_mine(name)) {
        refuse!(
            Refused,
            "this window is {me}, and may not act as {other}",
            "run it under your own name; to have another session do it: git artel send NAME TEXT"
        );
    }
    Ok(reading)
}

/// Checks a shell command. Where `git artel` could not tell which session is calling, it adds `--as
/// NAME` to the command. Where the client's shell turns git's hooks off, it turns this clone's back on.
fn run(cx: &Context, event: &Event, command: &str) -> Result<Option<Outcome>> {
    let (me, reading) = (&cx.me, check_command(cx, &event.cwd, command)?);
    let is_known = event.client.dialect().conversation_variable.is_some()
        || cx.caller.session.is_some()
        || reading.unnamed.is_empty()
        || resolve(&event.cwd).starts_with(resolve(cx.worktrees().own()?.dir()));
    let mut rewritten = command.to_owned();
    for at in reading.unnamed.into_iter().rev().filter(|_| !is_known) {
        rewritten.insert_str(at, &format!(" --as {me}"));
    }
    // Artel's own commands need no help, unless they are to tell whether the gate is on. And a keeper has
    // set this for the whole client.
    let tells_of_gate = |verb: &String| ["status", "doctor", "hooks"].contains(&verb.as_str());
    let needs_hooks =
        shell::only_artel_verbs(command).is_none_or(|verbs| verbs.iter().any(tells_of_gate));
    if event.client == Client::Gemini && needs_hooks && CurrentRun::of(cx)?.is_none() {
        let value = cx.store.repo.parameters_with_hooks()?;
        rewritten.insert_str(0, &format!("export {PARAMETERS}={}; ", shlex::try_quote(&value)?));
    }
    Ok((rewritten != command).then_some(Outcome::Rewritten(rewritten)))
}

/// Refuses an edit outside the session's task. Files outside the repository are not its business.
pub fn check_edit(cx: &Context, cwd: &Path, paths: &[PathBuf]) -> Result<()> {
    if paths.iter().any(|path| is_git_config(cx, cwd, path)) {
        return Err(owners_settings());
    }
    let tree = cx.worktrees().own()?;
    let own = resolve(tree.dir());
    let mut roots: Vec<_> = cx.git().worktrees()?.iter().map(|tree| resolve(&tree.path)).collect();
    roots.extend([cx.store.repo.home(), cx.store.repo.common_dir().into()]);
    let checked_out = tree.branch()?.as_deref().and_then(task_of_branch);
    for place in paths.iter().flat_map(|path| resolved_paths(cwd, path)) {
        // Worktrees can be nested, and the innermost one owns the file.
        let holders = roots.iter().filter(|root| place.starts_with(root));
        let Some(root) = holders.max_by_key(|root| root.as_os_str().len()) else { continue };
        let inside = place.strip_prefix(root)?;
        if *root != own {
            let (me, mine, place) = (&cx.me, own.join(inside), place.display());
            let mine = mine.display();
            refuse!(
                Refused,
                "{place} is not in the worktree of {me}",
                "work in your own tree, where that file is {mine}"
            );
        }
        let path = inside.to_string_lossy();
        // An ignored file, such as build output, is no part of any task.
        cx.inspect(|board, actor| permit_edit(board, actor, checked_out, &path)).or_else(|no| {
            if tree.ignores(&path) && !setup::is_settings(&path) { Ok(()) } else { Err(no) }
        })?;
    }
    Ok(())
}

/// The files that a tool's path may refer to. There can be two: the system resolves `link/..`
/// through the symlink, but a client may first remove the `..` from the text.
pub fn resolved_paths(cwd: &Path, path: &Path) -> Vec<PathBuf> {
    let whole = match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => cwd.join(path),
    };
    let tidied = whole.components().fold(PathBuf::new(), |mut tidied, part| {
        match part {
            Component::ParentDir => drop(tidied.pop()),
            part => tidied.push(part),
        }
        tidied
    });
    let mut places = vec![resolve(&whole), resolve(&tidied)];
    places.dedup();
    places
}
