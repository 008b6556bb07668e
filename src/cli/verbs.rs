//! The list of verbs, in the order in which help shows them.

use super::{
    Call, Run, agents, completions, crew, demo, discuss, gate, hook, import, judging, manual, mcp,
    morning, planning, probe, reading, ring, signers, sync, up, working,
};
use crate::view::Reply;
use anyhow::Result;

/// Each verb's help is the doc comment of its arguments.
macro_rules! verbs {
    ($($(#[$meta:meta])* $verb:ident($args:ty),)*) => {
        #[derive(Debug, clap::Subcommand)]
        pub enum Verb {
            $($(#[$meta])* $verb($args),)*
        }

        impl Verb {
            /// The parser of one verb's arguments.
            pub(super) fn parser(word: &str) -> Option<clap::Command> {
                $(if stringify!($verb).eq_ignore_ascii_case(word) {
                    let name: &str = word.to_ascii_lowercase().leak();
                    return Some(<$args as clap::Args>::augment_args(clap::Command::new(name)));
                })*
                None
            }
        }

        impl Run for Verb {
            fn run(&self, call: &Call) -> Result<Reply> {
                match self {
                    $(Verb::$verb(args) => args.run(call),)*
                }
            }
        }
    };
}

verbs! {
    Init(crew::Init),
    Config(crew::Config),
    Setup(agents::Setup),
    Doctor(agents::Doctor),
    Join(crew::Join),
    Leave(crew::Leave),
    Prime(agents::Prime),
    Next(ring::Next),
    Add(planning::Add),
    Import(import::Import),
    Export(import::Export),
    Edit(planning::Edit),
    Drop(planning::Drop),
    Assign(planning::Assign),
    Scope(planning::Scope),
    Number(planning::Number),
    Claim(working::Claim),
    Release(working::Release),
    Run(working::RunCommand),
    Submit(working::Submit),
    Verify(judging::Verify),
    Waive(judging::Waive),
    Reject(judging::Reject),
    Merge(judging::Merge),
    Retarget(judging::Retarget),
    Probe(probe::Probe),
    Status(reading::Status),
    Report(morning::Report),
    Watch(morning::Watch),
    Ready(reading::Ready),
    List(reading::List),
    Show(reading::Show),
    Log(reading::Log),
    Note(planning::Note),
    Send(ring::Send),
    Inbox(ring::Inbox),
    Ack(ring::Ack),
    Ask(ring::Ask),
    Vote(ring::Vote),
    Questions(ring::Questions),
    Escalate(ring::Escalate),
    Owner(ring::Owner),
    Answer(ring::Answer),
    Discuss(discuss::Discuss),
    #[command(hide = true)]
    Poll(ring::Poll),
    Beat(ring::Beat),
    Tick(ring::Tick),
    Sync(sync::Sync),
    Up(up::Up),
    Down(up::Down),
    Mcp(mcp::Mcp),
    Demo(demo::Demo),
    Hook(hook::Hook),
    Hooks(gate::Hooks),
    Allow(gate::Allow),
    Gate(gate::Gate),
    Fsck(gate::Fsck),
    Key(signers::Key),
    Enrol(signers::Enrol),
    Man(manual::Man),
    Completions(completions::Completions),
    Uninstall(crew::Uninstall),
}
