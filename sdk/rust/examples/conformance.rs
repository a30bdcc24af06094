//! The rule that `hookcell rules conformance` drives; docs/sdks.md specifies it.

use hookcell::{Answer, CallError, Checkout, Concurrency, Delivery, Level, Mode, Model, Reply, Session, quote};
use std::sync::atomic::{AtomicU32, Ordering};

hookcell::rule!(conform);

static CALLS: AtomicU32 = AtomicU32::new(0);

fn conform(delivery: &Delivery) -> Answer {
    let argument = delivery.config("/argument").text().unwrap_or_default();
    let value = delivery.get(&argument);
    let found = match delivery.config("/do").text().unwrap_or_default().as_str() {
        "nothing" => return Ok(None),
        "fail" => return Err(argument.into()),
        "crash" => panic!("{argument}"),
        "session" => return Ok(Some(full_session())),
        "type" => value.json_type().map(|found| format!("{found:?}").to_lowercase()),
        "text" => value.text(),
        "quote" => value.text().map(|text| quote(&text)),
        "int" => value.int().map(|n| n.to_string()),
        "json" => value.json(),
        "items" => Some(value.items().filter_map(|item| item.text()).collect()),
        "count" => Some((CALLS.fetch_add(1, Ordering::Relaxed) + 1).to_string()),
        "log" => {
            for level in [Level::Debug, Level::Info, Level::Warn, Level::Error] {
                hookcell::log(level, &argument);
            }
            None
        }
        "call" => match delivery.call(&argument, r#"{"key":"k"}"#) {
            Ok(result) => result.get("/value").text(),
            Err(CallError::NotGranted(_)) => Some("not granted".into()),
            Err(CallError::Failed(message)) => Some(format!("failed: {message}")),
        },
        _ => None,
    };
    Ok(Some(session(found.map_or("none".into(), |found| format!("<{found}>")))))
}

fn session(prompt: String) -> Session {
    Session {
        workspace_path: Some("/work".into()),
        title: "conformance".into(),
        prompt,
        agent_preset: "standard".into(),
        permission_preset: "read-only".into(),
        ..Session::default()
    }
}

fn full_session() -> Session {
    Session {
        workspace_path: None,
        model: Some(Model { provider: "p".into(), model: "m".into(), max_tokens: Some(4_294_967_297) }),
        concurrency: Some(Concurrency {
            key: "k".into(),
            mode: Mode::Skip,
            debounce: Some("1s".into()),
            cooldown: Some("2s".into()),
        }),
        checkout: Some(Checkout {
            repository: "a/b".into(),
            sha: "a".repeat(40),
            git_ref: Some("refs/pull/1/head".into()),
            base: Some("main".into()),
        }),
        reply: Some(Reply { kind: "callback".into(), destination: Some("d".into()) }),
        ..session("full".into())
    }
}
