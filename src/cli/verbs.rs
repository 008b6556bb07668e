//! The list of all verbs, from which a macro derives clap's subcommands and the dispatch to them.
//! Within each group, the help shows the verbs in this order.

use super::{
    agents, call::Call, completions, crew, demo, discuss, gate, goal, help::Entry, hook, import,
    judging, manual, mcp, planning, probe, reading, report, reviewing, ring, signers, sync, up,
    verb::Verb, working,
};
use crate::view::Reply;
use anyhow::Result;

/// Defines `AnyVerb`, with a variant for each row. A variant's name, in lower case, is the verb.
macro_rules! verbs {
    ($($(#[$meta:meta])* $verb:ident($args:ty),)*) => {
        #[derive(Debug, clap::Subcommand)]
        pub enum AnyVerb {
            $($(#[$meta])* $verb($args),)*
        }

        impl AnyVerb {
            pub const ENTRIES: &[Entry] = &[$(Entry {
                name: stringify!($verb),
                group: <$args>::GROUP,
                listing: <$args>::LISTING,
                examples: <$args>::EXAMPLES,
                notes: <$args>::notes,
            },)*];

            /// The parser of the one verb that `word` names.
            pub fn parser(word: &str) -> Option<clap::Command> {
                $(if stringify!($verb).eq_ignore_ascii_case(word) {
                    let name: &str = word.to_ascii_lowercase().leak();
                    return Some(<$args as clap::Args>::augment_args(clap::Command::new(name)));
                })*
                None
            }

            pub fn may_be_served(&self) -> bool {
                match self {
                    $(AnyVerb::$verb(args) => args.may_be_served(),)*
                }
            }

            pub fn run(&self, call: &Call) -> Result<Reply> {
                match self {
                    $(AnyVerb::$verb(args) => args.run(call),)*
                }
            }
        }
    };
}

verbs! {
    Demo(demo::Demo),
    Probe(probe::Probe),
    Init(crew::Init),
    Setup(agents::Setup),
    Goal(goal::Goal),
    Up(up::Up),
    Report(report::Report),
    Config(crew::Config),
    Doctor(agents::Doctor),
    Down(up::Down),
    Owner(ring::Owner),
    Answer(ring::Answer),
    Undo(reviewing::Undo),
    Publish(reviewing::Publish),
    Sync(sync::Sync),
    Allow(gate::Allow),
    Retarget(judging::Retarget),
    Enrol(signers::Enrol),
    Uninstall(crew::Uninstall),
    Join(crew::Join),
    Next(ring::Next),
    Prime(agents::Prime),
    Note(planning::Note),
    Send(ring::Send),
    Inbox(ring::Inbox),
    Ack(ring::Ack),
    Ask(ring::Ask),
    Vote(ring::Vote),
    Escalate(ring::Escalate),
    Beat(ring::Beat),
    Tick(ring::Tick),
    Key(signers::Key),
    Leave(crew::Leave),
    #[command(hide = true)]
    Poll(ring::Poll),
    Add(planning::Add),
    Merge(judging::Merge),
    Import(import::Import),
    Edit(planning::Edit),
    Drop(planning::Drop),
    Assign(planning::Assign),
    Discuss(discuss::Discuss),
    Claim(working::Claim),
    Submit(working::Submit),
    Release(working::Release),
    Scope(planning::Scope),
    Number(planning::Number),
    Run(working::RunCommand),
    Verify(judging::Verify),
    Waive(judging::Waive),
    Reject(judging::Reject),
    Status(reading::Status),
    List(reading::List),
    Ready(reading::Ready),
    Show(reading::Show),
    Diff(reviewing::Diff),
    Log(reading::Log),
    Watch(report::Watch),
    Questions(ring::Questions),
    Export(import::Export),
    Hooks(gate::Hooks),
    Gate(gate::Gate),
    Fsck(gate::Fsck),
    Mcp(mcp::Mcp),
    Hook(hook::Hook),
    Man(manual::Man),
    Completions(completions::Completions),
}
