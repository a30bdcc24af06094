// Runs a rule inside QuickJS. Everything outside `run` happens once, before the
// host takes the snapshot that each delivery starts from.

import { delivery, parse } from "./document.ts";
import * as host from "./host.ts";
import type { Host, Rule } from "./index.d.ts";

/** For each line of the bundle, the "file:line" it came from. build.mjs appends it. */
declare function __origins(): string[];

function describe(value: unknown): string {
  if (value instanceof Error) {
    const frames = (value.stack ?? "").replace(/bundle:(\d+):\d+/g, (at, line) => __origins()[line - 1] || at);
    const own = frames.split("\n").filter((frame) => frame && !frame.includes("bundle:"));
    return [String(value), ...own].join("\n");
  }
  if (typeof value !== "object") return String(value);
  try {
    return JSON.stringify(value);
  } catch {
    return String(value); // It holds a cycle.
  }
}

const logger =
  (level: number) =>
  (...values: unknown[]) =>
    host.log(level, values.map(describe).join(" "));

globalThis.console = { debug: logger(0), log: logger(1), info: logger(1), warn: logger(2), error: logger(3) };

// QuickJS's own generator would restart from the snapshot on every delivery.
Math.random = host.random;

Object.defineProperty(BigInt.prototype, "toJSON", {
  value(this: bigint) {
    return (JSON as JSON & { rawJSON(text: string): unknown }).rawJSON(this.toString());
  },
  writable: true,
  configurable: true,
});

const capabilities: Host = {
  call(capability, request) {
    const status = host.call(capability, JSON.stringify(request ?? null));
    if (status === 0) return parse("/result");
    const granted = status !== -1;
    const message = granted ? host.getText("/result") : `capability ${capability} is not granted`;
    throw Object.assign(new Error(message), { name: "CallError", granted });
  },
};

const fail = (thrown: unknown) => host.fail(describe(thrown));

function settle(answer: unknown): void {
  // A function or a symbol has no JSON; as a string, the host refuses it by shape.
  host.answer(answer == null ? "null" : (JSON.stringify(answer) ?? '""'));
}

/** Loads the rule's module and returns what the glue calls for each delivery. */
export function serve(load: () => { default?: Rule }): () => void {
  let rule: Rule | undefined;
  try {
    rule = load().default;
  } catch (thrown) {
    fail(thrown);
  }
  if (typeof rule !== "function") return host.fail("the rule must be a function, and the default export of its file");
  return function run() {
    try {
      const answer = rule(delivery, capabilities);
      if (answer instanceof Promise) answer.then(settle).catch(fail);
      else settle(answer);
    } catch (thrown) {
      fail(thrown);
    }
  };
}
