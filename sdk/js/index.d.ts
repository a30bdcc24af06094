/**
 * The types of a hookcell rule: a module whose default export is a {@link Rule}.
 *
 * Rules run on QuickJS, which has the whole language but none of Node's or a
 * browser's APIs, except `console`, which writes to the rule's log.
 */

/** Answers with a session, or with nothing. What it throws is its failure. */
export type Rule<Payload = any, Config = any> = (
  delivery: Delivery<Payload, Config>,
  host: Host,
) => Answer | Promise<Answer>;

export type Answer = Session | null | undefined | void;

/**
 * Behaves as parsed JSON, though fields are fetched only when read. An integer
 * that a number cannot hold exactly is a bigint, which JSON.stringify writes
 * back digit for digit.
 */
export interface Delivery<Payload = any, Config = any> {
  /** The provider, such as "github". */
  kind: string;
  /** The configured endpoint that took the delivery. */
  source: string;
  /** The provider's id, which a retry repeats. */
  deliveryId: string;
  /** In Unix milliseconds. `Date.now()` gives the same. */
  receivedAt: number;
  event: { name: string; payload: Payload };
  /** The config the rule was added with. */
  config: Config;
}

export interface Host {
  /** Uses a capability and returns its result, or throws a {@link CallError}. */
  call<Result = any>(capability: string, request: unknown): Result;
}

export interface CallError extends Error {
  name: "CallError";
  /** False when the operator has not given the rule the capability. */
  granted: boolean;
}

/** Asks for an agent session. The host checks it against the rule's grants. */
export interface Session {
  /** An existing absolute directory. A checkout replaces it. */
  workspacePath?: string;
  title: string;
  prompt: string;
  agentPreset: string;
  permissionPreset: PermissionPreset;
  /** Replaces the host's default model. */
  model?: { provider: string; model: string; maxTokens?: number };
  /** Relates the sessions of this rule that share a key. Durations read "30s". */
  concurrency?: { key: string; mode?: "queue" | "supersede" | "skip"; debounce?: string; cooldown?: string };
  /** Gives the session a private working copy as its workspace. */
  checkout?: { repository: string; sha: string; ref?: string; base?: string };
  /** Has the host post the result, to the delivery's origin or a configured destination. */
  reply?: { type: ReplyType; destination?: string };
}

export type PermissionPreset = "read-only" | "workspace-write" | "danger-full-access";

export type ReplyType = "comment" | "review" | "pull-request" | "callback";

declare global {
  var console: Record<"debug" | "log" | "info" | "warn" | "error", (...values: unknown[]) => void>;
}
