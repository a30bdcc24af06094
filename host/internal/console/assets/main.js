// The server renders every page. These modules add updates, actions and conveniences.

import { startActions, toast } from "./actions.js";
import { formatTime, localise, origin } from "./dom.js";
import { openDialog, startKeys } from "./keys.js";
import { startLive } from "./live.js";

/** @param {string} text */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied");
  } catch {
    // Over plain HTTP, only localhost has a clipboard.
    prompt("Copy this:", text);
  }
}

document.addEventListener("click", (event) => {
  const { copy: text, open: dialog } = origin(event, "button")?.dataset ?? {};
  if (text) copy(text);
  if (dialog) openDialog(dialog);

  // A whole row stands for its link, unless the click was on a control or ended a selection.
  const link = origin(event, "tr")?.querySelector("a.row");
  if (link instanceof HTMLAnchorElement && !origin(event, "a, button") && getSelection()?.type !== "Range") {
    if (event.ctrlKey || event.metaKey) open(link.href);
    else link.click();
  }
});

document.addEventListener("change", (event) => origin(event, ".filters select")?.closest("form")?.requestSubmit());

// Blank filters stay out of the address.
document.getElementById("filters")?.addEventListener("formdata", (event) => {
  const { formData } = /** @type {FormDataEvent} */ (event);
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});

document.addEventListener("pointerover", (event) => {
  const bar = origin(event, ".chart g");
  const { start = "", value } = bar?.dataset ?? {};
  bar?.closest(".chart")?.querySelector(".readout")?.replaceChildren(`${value} from ${formatTime(start, "hour")}`);
});

// On a phone, the current section or tab may lie off the edge.
for (const current of document.querySelectorAll("nav [aria-current=page]")) current.scrollIntoView({ block: "nearest", inline: "center" });

localise(document);
startLive();
startActions();
startKeys();
