//! Follows the output of an unattended agent, line by line. It keeps the last errors, and decides
//! whether a failed run was caused by a rate limit.

use super::{
    event::{Limit, OutputEvent},
    preset_of,
};
use crate::{board::pattern::pattern, harness::Client};
use regex::Regex;
use serde_json::Value;
use std::{collections::VecDeque, time::Duration};

/// A rate limit is looked for only in this many last error lines, since the task itself may be
/// about rate limits.
const LAST_LINES: usize = 5;
/// `EX_TEMPFAIL`, by which any command can ask to be tried later.
const TRY_LATER: i32 = 75;

fn rate_limit_message() -> &'static Regex {
    pattern!(concat!(
        r"(?i)usage limit|hit your (\w+ )?limit|too many requests|overloaded|resource_exhausted",
        r"|rate.?limit(ed|.(error|reached|exceeded|hit))|quota exceeded",
        r"|at capacity|high demand|capacity is unavailable|no capacity available|service unavailable",
        r"|exhausted your .*(quota|capacity)|\b(error|status|http)\W+(429|503|529)\b"
    ))
}

fn retry_after() -> &'static Regex {
    pattern!(r"(?i)(?:retry.after:?|(?:retry|try again) in) (\d{1,6})(?:\.\d+)? ?(s|sec|min|h|$)")
}

/// What the output of one run has shown since the agent last used a tool.
#[derive(Default)]
pub struct Report {
    limit: Option<Limit>,
    error_lines: VecDeque<String>,
}

impl Report {
    /// Reads one line of output, and returns its meaning. `client` is `None` for a plain command.
    pub fn read(&mut self, client: Option<Client>, line: &str) -> Option<OutputEvent> {
        let json = serde_json::from_str(line).ok().filter(Value::is_object);
        let event = match client.zip(json) {
            Some((client, json)) => (preset_of(client).read_event)(&json)?,
            None if line.trim().is_empty() => return None,
            None if line.starts_with("hint: ") => OutputEvent::Said(line.trim_end().into()),
            None => OutputEvent::Complained(line.trim_end().into()),
        };
        match &event {
            OutputEvent::UsedTool => *self = Report::default(),
            OutputEvent::Limited(limit) => self.limit = Some(*limit),
            OutputEvent::Complained(text) => {
                self.error_lines.push_front(text.clone());
                self.error_lines.truncate(LAST_LINES);
            }
            OutputEvent::Said(_) => {}
        }
        Some(event)
    }

    /// The most recent error line.
    pub fn last_error_line(&self) -> Option<&str> {
        self.error_lines.front().map(String::as_str)
    }

    /// The rate limit that caused a failed run, if one did.
    pub fn limit(&self, exit: Option<i32>) -> Option<Limit> {
        let said = || self.error_lines.iter();
        let pause = said().find_map(|line| {
            let found = retry_after().captures(line)?;
            let unit = match found[2].to_lowercase().as_str() {
                "h" => 3600,
                "min" => 60,
                _ => 1,
            };
            Some(Limit::For(Duration::from_secs(found[1].parse::<u64>().ok()? * unit)))
        });
        let is_limited =
            exit == Some(TRY_LATER) || said().any(|line| rate_limit_message().is_match(line));
        self.limit.or(is_limited.then(|| pause.unwrap_or(Limit::Unknown)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use jiff::Timestamp;

    fn limit(client: Option<Client>, output: &str) -> Option<Limit> {
        let mut report = Report::default();
        output.lines().for_each(|line| _ = report.read(client, line));
        report.limit(Some(1))
    }

    #[test]
    fn each_clients_limit_is_read_with_its_end_where_it_has_one() {
        let claude = r#"{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1800000000}}"#;
        let codex = r#"{"type":"turn.failed","error":{"message":"You've hit your usage limit."}}"#;
        let gemini = r#"{"type":"result","status":"error","error":{"message":"Quota exceeded. Please retry in 41.5s"}}"#;
        let reset = Timestamp::from_second(1_800_000_000).unwrap();
        let seconds = |seconds| Some(Limit::For(Duration::from_secs(seconds)));
        assert_eq!(limit(Some(Client::Claude), claude), Some(Limit::Until(reset)));
        assert_eq!(limit(Some(Client::Codex), codex), Some(Limit::Unknown));
        assert_eq!(limit(Some(Client::Gemini), gemini), seconds(41));
        assert_eq!(limit(None, "HTTP 429\r\nRetry-After: 30\r\n"), seconds(30));
        assert_eq!(limit(None, "Rate limit reached, try again in 2 minutes"), seconds(120));
        assert_eq!(Report::default().limit(Some(75)), Some(Limit::Unknown));
    }

    #[test]
    fn an_overloaded_service_is_a_limit_and_any_other_error_is_a_failure() {
        let codex = |message: &str| {
            let event = serde_json::json!({"type": "turn.failed", "error": {"message": message}});
            limit(Some(Client::Codex), &event.to_string())
        };
        for message in [
            "Selected model is at capacity. Please try a different model.",
            "We're currently experiencing high demand, which may cause temporary errors.",
            "Policy-restricted capacity is unavailable.",
            "Server overloaded; retry later.",
            "No capacity available for model m on the server",
        ] {
            assert_eq!(codex(message), Some(Limit::Unknown), "{message}");
        }
        assert_eq!(codex("unexpected status 401 Unauthorized"), None);
    }

    #[test]
    fn talk_of_limits_or_one_that_has_passed_is_no_limit() {
        let talk = r#"{"type":"assistant","message":{"content":[{"text":"too many requests"}]}}"#;
        let passed = r#"{"type":"rate_limit_event","rate_limit_info":{"status":"rejected"}}
            {"type":"user"}"#;
        let warned = r#"{"type":"rate_limit_event","rate_limit_info":{"status":"allowed"}}"#;
        for output in [talk, passed, warned] {
            assert_eq!(limit(Some(Client::Claude), output), None, "{output}");
        }
        assert_eq!(limit(None, "task 429: Rate-limit transfer codes\nsegfault"), None);
        assert_eq!(limit(None, "rate limited\n1\n2\n3\n4\n5"), None);
    }
}
