// Keyboard shortcuts. The dialog in the layout lists them.

import { byId, origin } from "./dom.js";

/** @param {string} id */
export const openDialog = (id) => /** @type {HTMLDialogElement} */ (byId(id)).showModal();

/** @param {number} step */
function moveRow(step) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".rows .row")]);
  const at = rows.findIndex((row) => row.closest("tr")?.contains(document.activeElement));
  rows[Math.max(at + step, 0)]?.focus();
}

/** @type {Record<string, () => void>} */
const shortcuts = {
  j: () => moveRow(1),
  k: () => moveRow(-1),
  "/": () => document.getElementById("filters")?.querySelector("input")?.focus(),
  "?": () => openDialog("shortcuts"),
};

export function startKeys() {
  let previous = "";
  document.addEventListener("keydown", (event) => {
    const field = origin(event, "input, textarea, select");
    if (event.key === "Escape") field?.blur();
    if (field || origin(event, "dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
    const section = previous === "g" && document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
    previous = event.key;
    if (section instanceof HTMLElement) {
      section.click();
    } else if (event.key in shortcuts) {
      event.preventDefault();
      shortcuts[event.key]();
    }
  });
}
