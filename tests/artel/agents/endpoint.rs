//! A scripted model behind each vendor's streaming protocol, on loopback.

use serde_json::{Value, json};
use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

/// A tool's name and input; `None` ends the turn.
pub type Step = Option<(&'static str, Value)>;
/// The events that stream one step, given its number.
pub type Protocol = fn(usize, &Step) -> Vec<Value>;

/// What the model says when it calls no tool. It also serves as a ballot.
const WORDS: &str = "Option: n\nReason: It is simpler.";
// Each answer costs these tokens.
const FRESH: u64 = 1000;
const CACHED: u64 = 200;
const WRITTEN: u64 = 31;

pub struct Endpoint {
    pub url: String,
    /// The body of each request for a step.
    pub heard: Arc<Mutex<Vec<String>>>,
    answers: Arc<AtomicU64>,
}

impl Endpoint {
    /// Once the script is played, it ends every turn.
    pub fn play(script: Vec<Step>, protocol: Protocol) -> Endpoint {
        Endpoint::serve(protocol, move |_, nth| script.get(nth)?.clone())
    }

    /// `model` gets a request's body, and the number of steps before it.
    pub fn serve(
        protocol: Protocol,
        model: impl Fn(&str, usize) -> Step + Send + 'static,
    ) -> Endpoint {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (heard, answers) = (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicU64::new(0)));
        let (log, count) = (heard.clone(), answers.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (body, mut log) = (body(&stream), log.lock().unwrap());
                let request: Value = serde_json::from_str(&body).unwrap_or_default();
                // A request with no tools is the client's own housekeeping, or a ballot.
                let is_step = request["tools"][0].is_object();
                let step = model(&body, log.len()).filter(|_| is_step);
                let events: String = protocol(log.len(), &step).iter().map(frame).collect();
                count.fetch_add(request.is_object().into(), Relaxed);
                log.extend(is_step.then_some(body));
                let head =
                    "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close";
                write!(stream, "{head}\r\ncontent-length: {}\r\n\r\n{events}", events.len()).ok();
            }
        });
        Endpoint { url, heard, answers }
    }

    pub fn tokens_served(&self) -> u64 {
        self.answers.load(Relaxed) * (FRESH + CACHED + WRITTEN)
    }
}

fn body(stream: &TcpStream) -> String {
    let (mut reader, mut body) = (BufReader::new(stream), String::new());
    let head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = |line: String| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok();
    let length = head.filter_map(length).last().unwrap_or(0);
    reader.take(length).read_to_string(&mut body).ok();
    body
}

fn frame(event: &Value) -> String {
    let name = event["type"].as_str().map(|name| format!("event: {name}\n"));
    format!("{}data: {event}\n\n", name.unwrap_or_default())
}

pub fn anthropic(n: usize, step: &Step) -> Vec<Value> {
    let (block, delta, reason) = match step {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": format!("t{n}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": WORDS}),
            "end_turn",
        ),
    };
    let usage =
        json!({"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "output_tokens": WRITTEN});
    let message = json!({
        "id": format!("m{n}"), "type": "message", "role": "assistant", "model": "scripted",
        "content": [], "usage": usage,
    });
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

pub fn openai(n: usize, step: &Step) -> Vec<Value> {
    let id = format!("c{n}");
    let item = match step {
        Some((name, Value::String(input))) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input})
        }
        Some((name, input)) => {
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()})
        }
        None => json!({
            "type": "message", "role": "assistant", "id": id,
            "content": [{"type": "output_text", "text": WORDS}],
        }),
    };
    let usage = json!({
        "input_tokens": FRESH + CACHED, "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": WRITTEN, "total_tokens": FRESH + CACHED + WRITTEN,
    });
    vec![
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": format!("r{n}"), "usage": usage}}),
    ]
}

pub fn google(_: usize, step: &Step) -> Vec<Value> {
    let part = match step {
        Some((name, args)) => json!({"functionCall": {"name": name, "args": args}}),
        None => json!({"text": WORDS}),
    };
    let content = json!({"role": "model", "parts": [part]});
    let usage = json!({
        "promptTokenCount": FRESH + CACHED, "cachedContentTokenCount": CACHED,
        "candidatesTokenCount": WRITTEN, "totalTokenCount": FRESH + CACHED + WRITTEN,
    });
    vec![
        json!({"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}),
    ]
}
