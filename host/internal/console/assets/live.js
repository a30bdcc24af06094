// Keeps a page current by asking for it again, and loads its lazy parts.

import { byId, morph, origin, parse, request } from "./dom.js";

// A row must not move from under a pointer that is about to click it.
const aimingTime = 1500;
const retryTime = 3000;

let timer = 0;
let aimedAt = -aimingTime;
let paused = false;
let latest = Promise.resolve();

/** Updates the page, after any update that is under way. */
export function refresh() {
  latest = latest.then(update);
  return latest;
}

async function update() {
  const page = byId("page");
  const url = new URL(location.href);
  const after = page.querySelector("[data-after]")?.getAttribute("data-after");
  if (after) url.searchParams.set("after", after);
  try {
    const response = await request(url);
    // What the page showed is gone, and a reload says so.
    if (response.status === 404) location.reload();
    const fresh = parse(await response.text()).getElementById("page");
    if (!fresh) throw new Error(`the host answered ${response.status}`);
    const following = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 40;
    morph(page, fresh);
    if (after && following) scrollTo(0, document.documentElement.scrollHeight);
    loadParts(page);
    byId("offline").hidden = true;
    schedule(Number(page.dataset.refresh));
  } catch {
    byId("offline").hidden = false;
    schedule(retryTime);
  }
}

/** @param {number} delay in milliseconds, or 0 for never */
function schedule(delay) {
  clearTimeout(timer);
  if (delay === 0) return;
  timer = setTimeout(() => {
    const busy = document.querySelector("[aria-busy], dialog[open]") || performance.now() - aimedAt < aimingTime;
    if (paused || busy || document.hidden) schedule(250);
    else refresh();
  }, delay);
}

/**
 * Returns a part of a page, or the problem with it.
 * @param {string} url
 */
async function fetchPart(url) {
  try {
    return parse(await (await request(url)).text());
  } catch {
    return "This could not be loaded: the host does not answer.";
  }
}

/**
 * Fills each element with data-load that is not folded away.
 * @param {Element} root
 */
function loadParts(root) {
  for (const part of root.querySelectorAll("[data-load]:not(details:not([open]) *)")) {
    const url = part.getAttribute("data-load") ?? "";
    part.removeAttribute("data-load");
    fetchPart(url).then((content) => part.replaceChildren(content));
  }
}

/** @param {HTMLElement} button */
async function showMore(button) {
  const url = button.dataset.more ?? "";
  delete button.dataset.more;
  const content = await fetchPart(url);
  const first = content instanceof DocumentFragment ? content.querySelector("summary, button") : null;
  button.parentElement?.replaceWith(content);
  if (first instanceof HTMLElement) first.focus({ preventScroll: true });
}

export function startLive() {
  loadParts(byId("page"));
  schedule(Number(byId("page").dataset.refresh));
  document.addEventListener("toggle", (event) => event.target instanceof Element && loadParts(event.target), true);
  document.addEventListener("pointermove", (event) => {
    aimedAt = origin(event, "tbody") ? performance.now() : -aimingTime;
  });
  document.addEventListener("click", (event) => {
    const more = origin(event, "[data-more]");
    if (more) showMore(more);
    const toggle = origin(event, "[data-pause]");
    if (toggle) {
      paused = !paused;
      toggle.ariaPressed = String(!paused);
      toggle.textContent = paused ? "Paused" : "Live";
    }
  });
}
