// What the console's browser tests share.
const assert = require("node:assert/strict");
const { createHmac, randomUUID } = require("node:crypto");
const { chromium } = require("playwright-core");

const { ADMIN_URL, ADMIN_TOKEN, INGRESS_URL, SECRET, CHROMIUM } = process.env;
const root = `${ADMIN_URL}/console`;

/** Posts a pull_request delivery as GitHub would, and returns the status. */
async function send(payload, secret = SECRET) {
  const body = JSON.stringify(payload);
  const signature = createHmac("sha256", secret).update(body).digest("hex");
  const headers = { "Content-Type": "application/json", "X-GitHub-Event": "pull_request", "X-GitHub-Delivery": randomUUID(), "X-Hub-Signature-256": `sha256=${signature}` };
  return (await fetch(`${INGRESS_URL}/github`, { method: "POST", headers, body })).status;
}

const api = async (path) => (await fetch(`${ADMIN_URL}/v1${path}`, { headers: { Authorization: `Bearer ${ADMIN_TOKEN}` } })).json();

/**
 * Signs in and runs the steps. A console error, a dialog or a request that
 * leaves the console fails the test, unless the steps take it out of `faults`.
 */
async function test(steps) {
  const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
  const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"] });
  page.setDefaultTimeout(120_000);
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(root) || faults.push(`request: ${request.url()}`));
  // A toast fades, so a slow test could miss it.
  await page.addInitScript(() => {
    new MutationObserver(() => {
      const toast = document.querySelector("#toasts > :not(#offline)");
      if (toast) document.documentElement.dataset.toast = toast.textContent;
    }).observe(document, { childList: true, subtree: true });
  });
  const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
  const press = (name) => page.locator("main").getByRole("button", { name, exact: true }).click();
  const user = {
    page, faults, see, press,
    toasted: (text) => see(`html[data-toast="${text}"]`),
    open: (path) => page.goto(root + path),
    /** Clicks a link, and waits for the scripts of the page it leads to. */
    async follow(link) {
      await Promise.all([page.waitForEvent("load"), page.locator(link).first().click()]);
    },
    async confirm(name) {
      await press(name);
      await page.locator("#confirm [value=yes]").click();
    },
  };
  try {
    await page.goto(root);
    await page.getByLabel("Token").fill(ADMIN_TOKEN);
    await user.follow("button.primary");
    await steps(user);
    assert.deepEqual(faults, []);
  } catch (error) {
    console.error(error, faults, page.url(), await page.innerText("body"));
    process.exitCode = 1;
  }
  await browser.close();
}

module.exports = { api, send, test };
