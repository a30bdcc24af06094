// The delivery as ordinary JavaScript values, fetched when they are read.

import { getJSON, getText, peek } from "./host.ts";

type Members = Record<string | symbol, unknown>;

/** Matches JSON text that JSON.parse would round, or leave with half a surrogate pair. */
const needsRepair = /\d{16}|\\u[dD][89a-fA-F]/;
const integer = /^-?\d+$/;

function repair(_key: string, value: unknown, context?: { source: string }): unknown {
  if (typeof value === "string") return value.toWellFormed();
  if (typeof value === "number" && !Number.isSafeInteger(value) && integer.test(context!.source)) {
    return BigInt(context!.source);
  }
  return value;
}

/** Fetches a whole value. */
export function parse(pointer: string): any {
  const json = getJSON(pointer);
  return JSON.parse(json, needsRepair.test(json) ? repair : undefined);
}

/** Fetches a value, leaving an object's members for later. Undefined if absent. */
function read(pointer: string): unknown {
  if (pointer === "/result") return undefined; // A capability's result is no part of the delivery.
  switch (peek(pointer)) {
    case undefined:
      return undefined;
    case '"':
      return getText(pointer);
    case "{":
      return lazyObject(pointer);
    default:
      return parse(pointer);
  }
}

/** Adds a member as JSON.parse does: assignment would run the setter of __proto__. */
function define(members: Members, key: string, value: unknown): void {
  Object.defineProperty(members, key, { value, writable: true, enumerable: true, configurable: true });
}

/** Fetches members one at a time until something needs them all. */
class LazyMembers implements ProxyHandler<Members> {
  complete = false;

  constructor(readonly pointer: string) {}

  one(members: Members, key: string | symbol): Members {
    if (!this.complete && typeof key === "string" && !Object.hasOwn(members, key)) {
      const value = read(`${this.pointer}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`);
      if (value !== undefined) define(members, key, value);
    }
    return members;
  }

  /** Puts the members in the document's order. Those already read keep their identity. */
  all(members: Members): Members {
    if (this.complete) return members;
    this.complete = true;
    const whole = parse(this.pointer);
    for (const key of Object.keys(whole)) {
      const value = Object.hasOwn(members, key) ? members[key] : whole[key];
      delete members[key];
      define(members, key, value);
    }
    return members;
  }

  get(members: Members, key: string | symbol, receiver: unknown) {
    return Reflect.get(this.one(members, key), key, receiver);
  }
  has(members: Members, key: string | symbol) {
    return Reflect.has(this.one(members, key), key);
  }
  getOwnPropertyDescriptor(members: Members, key: string | symbol) {
    return Reflect.getOwnPropertyDescriptor(this.one(members, key), key);
  }
  ownKeys(members: Members) {
    return Reflect.ownKeys(this.all(members));
  }
  defineProperty(members: Members, key: string | symbol, descriptor: PropertyDescriptor) {
    return Reflect.defineProperty(this.all(members), key, descriptor);
  }
  deleteProperty(members: Members, key: string | symbol) {
    return Reflect.deleteProperty(this.all(members), key);
  }
  preventExtensions(members: Members) {
    return Reflect.preventExtensions(this.all(members));
  }
}

function lazyObject(pointer: string, known: Members = {}): any {
  return new Proxy(known, new LazyMembers(pointer));
}

/**
 * The members that are always objects are never probed. A probe would make the
 * rule's answer depend on the whole payload, and the host could not reuse it.
 */
export const delivery = lazyObject("", {
  event: lazyObject("/event", { payload: lazyObject("/event/payload") }),
  config: lazyObject("/config"),
});
