use crate::host;

/// Asks for an agent session. The host checks it against the rule's grants.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Session {
    /// An existing absolute directory. A `checkout` replaces it.
    pub workspace_path: Option<String>,
    /// What people see in lists; cut to 80 bytes.
    pub title: String,
    /// What the agent is told, with nothing added.
    pub prompt: String,
    /// A name from the host's `agentPresets`.
    pub agent_preset: String,
    /// `read-only`, `workspace-write` or `danger-full-access`.
    pub permission_preset: String,
    /// Replaces the host's default model.
    pub model: Option<Model>,
    /// Relates this session to others of the rule.
    pub concurrency: Option<Concurrency>,
    /// Gives the session a private working copy as its workspace.
    pub checkout: Option<Checkout>,
    /// Has the host post the result.
    pub reply: Option<Reply>,
}

/// A model selection.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Model {
    pub provider: String,
    pub model: String,
    pub max_tokens: Option<u64>,
}

/// Relates the sessions of one rule that share a key.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Concurrency {
    /// What the sessions are about, such as one pull request.
    pub key: String,
    /// What a new session does about the others.
    pub mode: Mode,
    /// A duration, such as `30s`, that delays the start.
    pub debounce: Option<String>,
    /// The least time between two sessions of the key.
    pub cooldown: Option<String>,
}

/// What a new session does about the others of its key.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// Waits for them.
    #[default]
    Queue,
    /// Cancels those of earlier deliveries.
    Supersede,
    /// Is dropped while one is unfinished.
    Skip,
}

/// A working copy at one commit.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Checkout {
    /// A name from the host's config, such as `acme/api`.
    pub repository: String,
    /// The exact commit.
    pub sha: String,
    /// Reaches a commit that no branch holds, such as `refs/pull/7/head`.
    pub git_ref: Option<String>,
    /// The branch that the diff is taken against.
    pub base: Option<String>,
}

/// Where the result goes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    /// `comment`, `review`, `pull-request` or `callback`.
    pub kind: String,
    /// A configured target in place of the delivery's origin.
    pub destination: Option<String>,
}

impl Session {
    pub(crate) fn answer(&self) {
        set_optional("/workspacePath", &self.workspace_path);
        host::set_text("/title", &self.title);
        host::set_text("/prompt", &self.prompt);
        host::set_text("/agentPreset", &self.agent_preset);
        host::set_text("/permissionPreset", &self.permission_preset);
        if let Some(model) = &self.model {
            host::set_text("/model/provider", &model.provider);
            host::set_text("/model/model", &model.model);
            if let Some(max_tokens) = model.max_tokens {
                host::set_json("/model/maxTokens", &max_tokens.to_string());
            }
        }
        if let Some(concurrency) = &self.concurrency {
            let mode = match concurrency.mode {
                Mode::Queue => "queue",
                Mode::Supersede => "supersede",
                Mode::Skip => "skip",
            };
            host::set_text("/concurrency/key", &concurrency.key);
            host::set_text("/concurrency/mode", mode);
            set_optional("/concurrency/debounce", &concurrency.debounce);
            set_optional("/concurrency/cooldown", &concurrency.cooldown);
        }
        if let Some(checkout) = &self.checkout {
            host::set_text("/checkout/repository", &checkout.repository);
            host::set_text("/checkout/sha", &checkout.sha);
            set_optional("/checkout/ref", &checkout.git_ref);
            set_optional("/checkout/base", &checkout.base);
        }
        if let Some(reply) = &self.reply {
            host::set_text("/reply/type", &reply.kind);
            set_optional("/reply/destination", &reply.destination);
        }
    }
}

fn set_optional(pointer: &str, value: &Option<String>) {
    if let Some(value) = value {
        host::set_text(pointer, value);
    }
}
