// Turns the server's HTML into nodes, and brings a page in line with a newer copy.

/** @type {Record<string, Intl.DateTimeFormatOptions>} */
const timeStyles = {
  clock: { hour: "2-digit", minute: "2-digit", second: "2-digit" },
  hour: { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" },
  moment: { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit" },
  full: { dateStyle: "medium", timeStyle: "long" },
};
const timeFormats = Object.fromEntries(
  Object.entries(timeStyles).map(([name, style]) => [name, new Intl.DateTimeFormat(undefined, { ...style, hourCycle: "h23" })]),
);

/**
 * @param {string} instant
 * @param {string} style
 */
export const formatTime = (instant, style) => timeFormats[style].format(new Date(instant));

/**
 * Restates times in the browser's zone.
 * @param {ParentNode} root
 */
export function localise(root) {
  for (const time of root.querySelectorAll("time")) {
    time.title = formatTime(time.dateTime, "full");
    if (time.dataset.style) time.textContent = formatTime(time.dateTime, time.dataset.style);
  }
}

/** @param {string} html */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  localise(template.content);
  return template.content;
}

/**
 * Returns an element that every page has.
 * @param {string} id
 */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Returns the element at or above an event's target that matches.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export const origin = (event, selector) => (event.target instanceof Element ? event.target.closest(selector) : null);

/**
 * Asks the console for HTML. Once the sign-in has ended, a reload leads to the sign-in page.
 * @param {string | URL} url
 * @param {RequestInit} [options]
 */
export async function request(url, options) {
  const response = await fetch(url, options);
  if (response.status === 401) location.reload();
  return response;
}

/**
 * Makes `shown` like `fresh` in place, so that focus, selection, typed text and
 * open folds stay. An element with data-keep is left alone, and one with
 * data-after only gains children.
 * @param {Node} shown
 * @param {Node} fresh
 */
export function morph(shown, fresh) {
  if (!(shown instanceof Element && fresh instanceof Element)) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  if (shown.hasAttribute("data-keep")) return;
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  if (shown.hasAttribute("data-after")) shown.append(...fresh.childNodes);
  else morphChildren(shown, fresh);
}

/** @param {Node} node */
const identity = (node) => (node instanceof Element ? `${node.nodeName} ${node.id}` : node.nodeName);

/**
 * Pairs children by name and id, in order. No element is moved unless the order
 * has changed, because moving one takes its focus away.
 * @param {Element} shown
 * @param {Element} fresh
 */
function morphChildren(shown, fresh) {
  const spare = Map.groupBy(shown.children, identity);
  const pairs = [...fresh.childNodes].map((child) => ({ child, match: spare.get(identity(child))?.shift() }));
  for (const unmatched of [...spare.values()].flat()) unmatched.remove();

  let next = shown.firstChild;
  for (const { child, match } of pairs) {
    while (match && next && !(next instanceof Element)) {
      const surplus = next;
      next = next.nextSibling;
      surplus.remove();
    }
    const kept = match ?? (child instanceof Text && next instanceof Text ? next : child);
    if (kept === next) next = next.nextSibling;
    else shown.insertBefore(kept, next);
    if (kept !== child) morph(kept, child);
  }
  while (next && shown.lastChild !== next) shown.lastChild?.remove();
  next?.remove();
}
