//! The Rust SDK for hookcell rules. A rule is a `cdylib` crate, built for
//! `wasm32-unknown-unknown`, that names one function:
//!
//! ```ignore
//! use hookcell::{Answer, Delivery, Session};
//!
//! hookcell::rule!(triage);
//!
//! fn triage(delivery: &Delivery) -> Answer {
//!     if !delivery.payload("/action").is("opened") {
//!         return Ok(None);
//!     }
//!     Ok(Some(Session { title: "Triage".into(), ..Session::default() }))
//! }
//! ```
#![warn(missing_docs)]

mod host;
mod session;
mod value;

use std::{error::Error, fmt};

pub use session::{Checkout, Concurrency, Mode, Model, Reply, Session};
pub use value::{Type, Value, quote};

/// What a rule returns: a session, `None` for nothing, or its own failure.
pub type Answer = Result<Option<Session>, Box<dyn Error>>;

/// Makes a `fn(&Delivery) -> Answer` the module's rule.
#[macro_export]
macro_rules! rule {
    ($rule:path) => {
        #[unsafe(no_mangle)]
        extern "C" fn hookcell_run() {
            $crate::run($rule)
        }
    };
}

#[doc(hidden)]
pub fn run(rule: fn(&Delivery) -> Answer) {
    // Without a hook, a panic on this target is a trap with no message.
    std::panic::set_hook(Box::new(|panic| host::fail(&panic.to_string())));
    match rule(&Delivery(())) {
        Ok(Some(session)) => session.answer(),
        Ok(None) => {}
        Err(error) => host::fail(&error.to_string()),
    }
}

/// The event a rule is called with. Its fields stay in the host until a
/// method of [`Value`] fetches them.
pub struct Delivery(());

impl Delivery {
    /// Addresses the whole delivery with an RFC 6901 pointer.
    pub fn get(&self, pointer: &str) -> Value {
        Value::at("", pointer)
    }

    /// Addresses the provider's JSON, as in `payload("/repository/name")`.
    pub fn payload(&self, pointer: &str) -> Value {
        Value::at("/event/payload", pointer)
    }

    /// Addresses the config the rule was added with.
    pub fn config(&self, pointer: &str) -> Value {
        Value::at("/config", pointer)
    }

    /// The provider, such as `github`.
    pub fn kind(&self) -> String {
        self.get("/kind").text().unwrap_or_default()
    }

    /// The configured endpoint that took the delivery.
    pub fn source(&self) -> String {
        self.get("/source").text().unwrap_or_default()
    }

    /// The provider's delivery id, which a retry repeats.
    pub fn id(&self) -> String {
        self.get("/deliveryId").text().unwrap_or_default()
    }

    /// The time of receipt in Unix milliseconds.
    pub fn received_at(&self) -> i64 {
        self.get("/receivedAt").int().unwrap_or_default()
    }

    /// The event's name, such as `pull_request`.
    pub fn event(&self) -> String {
        self.get("/event/name").text().unwrap_or_default()
    }

    /// Uses a capability. The request is JSON text (see [`quote`]). The result
    /// is readable until the next call.
    pub fn call(&self, capability: &str, request: &str) -> Result<Value, CallError> {
        let result = self.get("/result");
        match host::call(capability, request) {
            host::CALL_DONE => Ok(result),
            host::CALL_NOT_GRANTED => Err(CallError::NotGranted(capability.into())),
            _ => Err(CallError::Failed(result.text().unwrap_or_default())),
        }
    }
}

/// Why a capability gave no result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CallError {
    /// The operator has not given the rule the named capability.
    NotGranted(String),
    /// The capability ran and failed with this message.
    Failed(String),
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotGranted(capability) => write!(f, "capability {capability} is not granted"),
            Self::Failed(message) => write!(f, "capability failed: {message}"),
        }
    }
}

impl Error for CallError {}

/// The severity of a log line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

/// Writes a line to the rule's log. `println!` goes nowhere on this target.
pub fn log(level: Level, message: &str) {
    host::log(level as i32, message);
}
