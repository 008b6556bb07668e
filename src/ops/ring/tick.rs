//! `tick` makes one round of the checks by which sessions watch each other (the ring). It reads the
//! other sessions' heartbeats, wakes silent sessions or takes over their work, closes overdue
//! questions, and moves a lagging target. The duties are decided by `ring::watch`.

use super::{
    alarm::{Alarm, run_alarm},
    vote::close_overdue_questions,
};
use crate::{
    board::{
        actor::Power,
        ids::Name,
        journal::Verb,
        refusal::{Kind, Refusal},
    },
    ops::{Context, merge, target::Standing},
    process::lock::Lock,
    ring::{
        mail::Letter,
        takeover::{HandOver, Rescue},
        watch::{Duty, Silence, look_interval},
    },
};
use anyhow::Result;
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Ticked {
    /// What was seen and done. Each line is in the watcher's journal too.
    pub done: Vec<String>,
    /// Alarms that failed or hung, and a failed push of the target.
    pub trouble: Vec<String>,
}

/// The command `beat`. Other commands ignore a beat that cannot be written, but here it is an
/// error.
pub fn beat(cx: &Context) -> Result<Ticked> {
    cx.require(Power::Speak, "beat")?;
    cx.heartbeat().try_beat().map(|()| Ticked::default())
}

/// Ticks unless this session has done so recently. It is for callers that wait or run for long.
pub fn tick_if_due(cx: &Context) -> Result<Ticked> {
    let (every, now) = (look_interval(&*cx.store.board()?.config()?), cx.store.clock.now());
    let is_recent = cx
        .liveness()
        .watch()
        .looked
        .is_some_and(|then| now.duration_since(then).unsigned_abs() < every);
    if is_recent { Ok(Ticked::default()) } else { tick(cx) }
}

/// Makes one round. On a shared board it fetches first. If the remote is unreachable, that is not
/// an error, and the time does not count as anyone's silence.
pub fn tick(cx: &Context) -> Result<Ticked> {
    let looked = cx.store.remote().fetch().and_then(|()| check_ring(cx));
    match looked.and_then(|ticked| cx.store.remote().flush().map(|_| ticked)) {
        Err(error) if cx.store.remote().trouble().is_some() => {
            let mut watch = cx.liveness().watch();
            watch.looked = Some(cx.store.clock.now());
            cx.liveness().remember_watch(&watch)?;
            match Refusal::of(&error).kind {
                Kind::Unreachable => Ok(Ticked::default()),
                _ => Err(error),
            }
        }
        ticked => ticked,
    }
}

fn check_ring(cx: &Context) -> Result<Ticked> {
    let board = cx.require(Power::Speak, "tick")?;
    let mut ticked = Ticked::default();
    // A session's background job and its loop may tick at the same time, and one is enough.
    let Some(_looking) =
        Lock::try_take(&cx.store.local().join("locks").join(format!("watch-{}", cx.me)))?
    else {
        return Ok(ticked);
    };
    let (mut watch, config) = (cx.liveness().watch(), board.config()?);
    let beats = board
        .crew()?
        .members
        .iter()
        .map(|member| Ok((member.name.clone(), cx.store.beats().last_id(&member.name)?)))
        .collect::<Result<Vec<_>>>()?;
    watch.look(&config, cx.store.clock.now(), beats);
    cx.liveness().remember_watch(&watch)?;
    let duties = cx.inspect_board(&board, |board, actor| watch.duties(board, actor))?;

    // Alarms go last, since each may cost a second.
    let (alarms, takeovers): (Vec<_>, Vec<_>) =
        duties.iter().partition(|duty| matches!(duty, Duty::Nudge { .. } | Duty::Vacancy { .. }));
    takeovers.into_iter().try_for_each(|duty| perform(cx, duty, &mut ticked))?;
    for question in close_overdue_questions(cx, &board)? {
        ticked.record(
            cx,
            Verb::Settle,
            format!("question {}: {}", question.id, question.result()),
        )?;
    }
    let target = cx.target().status(&board)?;
    cx.health().end_outage_of_old_base(&board, &target)?;
    if target.standing == Standing::Lagging
        && let Some(_merging) = Lock::try_take(&merge::lock_path(cx))?
    {
        cx.target().follow()?;
    }
    if board.crew()?.coordinates(&cx.me) {
        ticked.trouble.extend(cx.target().push());
    }
    if !alarms.is_empty() {
        cx.liveness().remember_watch(&watch)?;
    }
    alarms.into_iter().try_for_each(|duty| perform(cx, duty, &mut ticked))?;
    Ok(ticked)
}

fn perform(cx: &Context, duty: &Duty, ticked: &mut Ticked) -> Result<()> {
    match duty {
        Duty::HandOver { silence: silence @ Silence { name, length, .. }, heir } => {
            if cx.act_with(|_| {
                Ok(HandOver { silence, beat: cx.store.beats().last_id(name)?, heir })
            })? {
                ticked.record(
                    cx,
                    Verb::Takeover,
                    format!("{name} was silent for {length} while work waited; {heir} coordinates"),
                )?;
            }
        }
        Duty::Release { silence: silence @ Silence { name, length, .. }, task } => {
            let rescue = |work| {
                Ok(Rescue { silence, beat: cx.store.beats().last_id(name)?, id: *task, work })
            };
            if cx.handover().act_keeping_work(*task, rescue)?.is_some() {
                ticked.record(cx, Verb::Rescue, format!("{name} was silent for {length}; task {task} is open again, with its work saved"))?;
            }
        }
        Duty::Nudge { silence: Silence { name, length, .. }, is_first } => {
            let (notice, restart) =
                (format!("{name} has been silent for {length}"), restart_line(name));
            if *is_first {
                let letter = Letter {
                    from: cx.me.clone(),
                    at: cx.store.clock.now(),
                    body: format!("{notice}. {restart}"),
                };
                cx.mailbox().post(std::slice::from_ref(name), &letter)?;
            }
            ticked.trouble.extend(run_alarm(cx, Alarm::Wake, "silent", name, &restart)?);
            ticked.trouble.extend(run_alarm(cx, Alarm::Notify, "silent", name, &notice)?);
            ticked.record(cx, Verb::Nudge, notice)?;
        }
        Duty::Vacancy { silence: Silence { name, length, .. } } => {
            let notice = format!(
                "work waits on the coordinator {name}, silent for {length}, and no observer can stand in"
            );
            ticked.trouble.extend(run_alarm(cx, Alarm::Notify, "vacancy", name, &notice)?);
            ticked.record(cx, Verb::Vacancy, notice)?;
        }
    }
    Ok(())
}

/// What a session needs to hear, with no other context, to take up its loop again.
fn restart_line(name: &Name) -> String {
    format!("Run `git artel next --wait --as {name}`, do what it says, and repeat.")
}

impl Ticked {
    fn record(&mut self, cx: &Context, verb: Verb, line: String) -> Result<()> {
        cx.store.sessions().journal(&cx.me, verb, None, &line)?;
        self.done.push(line);
        Ok(())
    }
}
