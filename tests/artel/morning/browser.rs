//! The page in a real browser, with markup wherever users' text goes.

use crate::world::{Place, Shift, text};
use assert_cmd::prelude::*;
use regex::Regex;
use std::{net::TcpListener, sync::mpsc, thread};

/// The document as the browser has it after loading. No name resolves, so it reaches only loopback.
fn loaded(place: &Place, page: &str) -> String {
    place.write("../loaded.html", page);
    let flags = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--dump-dom",
        &format!("file://{}/../loaded.html", place.dir.display()),
    ];
    text(&place.command("chromium", &flags).assert().success().get_output().stdout)
}

#[test]
#[ignore = "needs chromium"]
fn the_page_makes_no_request_and_markup_in_it_stays_text() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let (seen, requests) = mpsc::channel();
    thread::spawn(move || listener.incoming().try_for_each(|_| seen.send(())));
    let markup = |place: &str| format!("\"><img src=http://{address}/{place}><script>1</script>");

    let Shift { world: _world, owner, lead, one, eye, .. } = &Shift::start();
    let id = lead.add(&[&markup("title")]);
    one.ok(&["claim", &id]);
    one.write("src/page.txt", markup("diff"));
    one.build("feature");
    one.ok(&["submit", "--guards", &markup("guards")]);
    eye.exits(6, &["verify", &id]);
    eye.ok(&["reject", &id, "--reason", &markup("reason")]);
    one.ok(&["note", &id, &markup("note")]);
    one.ok(&["escalate", &markup("message")]);
    owner.ok(&["report", "--html", "../night.html"]);
    let page = owner.read("../night.html");

    let policy = Regex::new("<meta http-equiv=\"Content-Security-Policy\"[^>]*>").unwrap();
    let unguarded = policy.replace(&page, "");
    let [values, fetches, links] =
        [r#"="[^"]*""#, r"<(img|script|iframe|object)|url\(|@import", r#"(href|src)="[^#d]"#]
            .map(|pattern| Regex::new(pattern).unwrap());
    for page in [&page, &*unguarded] {
        let document = loaded(owner, page);
        let outside_values = values.replace_all(&document, "");
        for place in ["title", "diff", "guards", "reason", "note", "message"] {
            let as_text = format!("/{place}&gt;&lt;script&gt;");
            assert!(outside_values.contains(&as_text), "the {place} is not text in {document}");
        }
        assert_eq!(fetches.find(&outside_values), None);
        assert_eq!(links.find(&document), None);
    }
    loaded(owner, &format!("{page}{}", markup("past-the-template")));
    assert_eq!(requests.try_iter().count(), 0);

    // With neither the escaping nor the policy, the listener does hear the browser.
    loaded(owner, &format!("{unguarded}{}", markup("control")));
    assert_ne!(requests.try_iter().count(), 0);
}
