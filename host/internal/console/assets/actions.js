// Runs operations for buttons with data-post and forms with data-action.

import { byId, origin, parse, request } from "./dom.js";
import { refresh } from "./live.js";

let toastTimer = 0;

/**
 * Shows a message, or the server's account of a problem, in place of the last.
 * @param {string | Element} content
 */
export function toast(content) {
  const shown = content instanceof Element ? content : Object.assign(document.createElement("p"), { className: "toast", textContent: content });
  byId("toasts").replaceChildren(byId("offline"), shown);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => shown.remove(), content instanceof Element ? 12000 : 4000);
}

/**
 * @param {HTMLElement} button
 * @returns {Promise<boolean>}
 */
async function confirmed(button) {
  if (!button.dataset.confirm) return true;
  const dialog = /** @type {HTMLDialogElement} */ (byId("confirm"));
  byId("question").textContent = button.dataset.confirm;
  dialog.querySelector("[value=yes]")?.replaceChildren(button.textContent);
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  return dialog.returnValue === "yes";
}

/**
 * Yields the pieces of HTML in a reply, which a NUL ends.
 * @param {Response} response
 */
async function* frames(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk; (chunk = await reader?.read()) && !chunk.done; ) {
    const pieces = (pending + chunk.value).split("\0");
    pending = pieces.pop() ?? "";
    yield* pieces;
  }
  if (pending) yield pending;
}

/**
 * Runs an action and shows what comes of it.
 * @param {string} url
 * @param {FormData | null} body
 * @param {Element | null} output where a result or a problem goes, if not in a toast
 * @returns {Promise<"done" | "failed" | "left">}
 */
async function run(url, body, output) {
  output?.replaceChildren();
  try {
    const response = await request(url, { method: "POST", body });
    let failed = !response.ok;
    for await (const html of frames(response)) {
      const result = parse(html).firstElementChild;
      if (!result?.matches("[data-problem]") && !response.ok) throw new Error(`status ${response.status}`);
      if (result instanceof HTMLAnchorElement && result.matches("[data-go]")) {
        location.assign(result.getAttribute("href") ?? "");
        return "left";
      }
      if (!result) continue;
      failed = result.matches("[data-problem]");
      if (result.matches("[data-toast]")) toast(result.textContent);
      else if (output) output.replaceChildren(result);
      else toast(result);
    }
    output?.scrollIntoView({ block: "nearest" });
    return failed ? "failed" : "done";
  } catch (error) {
    toast(`No answer from the host (${error instanceof Error ? error.message : error}). Check whether the action took effect.`);
    return "failed";
  }
}

/** @param {HTMLElement} button */
async function press(button) {
  // What was on the page at the click counts, whatever an update makes of it.
  const url = button.dataset.post ?? "";
  if (button.ariaBusy || !(await confirmed(button))) return;
  button.ariaBusy = "true";
  if ((await run(url, null, null)) !== "left") await refresh();
  button.ariaBusy = null;
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement} button
 */
async function submit(form, button) {
  if (form.querySelector("[aria-busy]")) return;
  const url = button.getAttribute("formaction") ?? form.getAttribute("action") ?? "";
  const output = form.dataset.output ? byId(form.dataset.output) : form.querySelector("output");
  button.ariaBusy = "true";
  if ((await run(url, new FormData(form), output)) === "done" && !("dry" in button.dataset)) {
    await refresh();
    form.reset();
  }
  button.ariaBusy = null;
}

export function startActions() {
  document.addEventListener("click", (event) => {
    const button = origin(event, "[data-post]");
    if (button) press(button);
  });
  document.addEventListener("submit", (event) => {
    const form = origin(event, "form[data-action]");
    if (!(form instanceof HTMLFormElement && event.submitter)) return;
    event.preventDefault();
    submit(form, event.submitter);
  });
}
