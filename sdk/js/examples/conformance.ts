// The rule that `hookcell rules conformance` drives; docs/sdks.md specifies it.

import type { Answer, CallError, Delivery, Host, Session } from "hookcell";

const base = { title: "conformance", agentPreset: "standard", permissionPreset: "read-only" } as const;

const full: Session = {
  ...base,
  prompt: "full",
  model: { provider: "p", model: "m", maxTokens: 4294967297 },
  concurrency: { key: "k", mode: "skip", debounce: "1s", cooldown: "2s" },
  checkout: { repository: "a/b", sha: "a".repeat(40), ref: "refs/pull/1/head", base: "main" },
  reply: { type: "callback", destination: "d" },
};

let calls = 0;

export default async function conform(delivery: Delivery, host: Host): Promise<Answer> {
  const { do: task, argument } = await delivery.config;
  if (task === "nothing") return null;
  if (task === "fail") throw new Error(argument);
  if (task === "crash") return new Promise(() => {});
  if (task === "session") return full;
  const found = find(task, argument, delivery, host);
  return { ...base, workspacePath: "/work", prompt: found === undefined ? "none" : `<${found}>` };
}

function find(task: string, argument: string, delivery: Delivery, host: Host): unknown {
  const keys = argument.split("/").slice(1).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const value = keys.reduce((parent: any, key) => parent?.[key], delivery);
  switch (task) {
    case "type":
      if (value === null) return "null";
      if (Array.isArray(value)) return "array";
      return { boolean: "bool", number: "number", bigint: "number", string: "string", object: "object" }[typeof value as string];
    case "text":
      return typeof value === "string" ? value : undefined;
    case "int":
      return typeof value === "bigint" || Number.isInteger(value) ? value : undefined;
    case "quote":
    case "json":
      return JSON.stringify(value);
    case "items":
      return value.join("");
    case "count":
      return ++calls;
    case "log":
      for (const log of [console.debug, console.info, console.warn, console.error]) log(argument);
      return undefined;
    case "call":
      try {
        return host.call(argument, { key: "k" }).value;
      } catch (thrown) {
        const { granted, message } = thrown as CallError;
        return granted ? `failed: ${message}` : "not granted";
      }
  }
}
