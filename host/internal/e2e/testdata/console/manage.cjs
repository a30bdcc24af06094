// A rule's life after its upload, then tokens and the audit log, on a phone.
const assert = require("node:assert/strict");
const { api, test } = require("./browser.cjs");

test(async ({ page, faults, see, toasted, press, open, follow, confirm }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  const session = (await api("/sessions")).items[0];
  for (const path of ["", "/deliveries", "/deliveries/1", "/sessions", `/sessions/${session.id}`, "/sources", "/rules", "/upload",
    "/rules/review", "/rules/review/grants", "/rules/review/versions", "/rules/review/logs", "/tokens", "/audit", "/rules/review/update"]) {
    await open(path);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${path} fits the screen`);
  }

  await page.setInputFiles("[name=module]", { name: "rule.wasm", mimeType: "application/wasm", buffer: Buffer.from("package main") });
  await press("Make live");
  await see("output [data-problem]", /WebAssembly/);
  await page.setInputFiles("[name=module]", []);

  await page.fill("textarea", '{"repository": "acme/web"}');
  await press("Backtest");
  await see("output tr", /Lost.*Review acme\/api#1/s);
  assert.match(faults.splice(0).join(), /^Failed to load resource[^,]*400[^,]*$/, "the refused upload is the only fault");
  await page.locator("[aria-busy]").waitFor({ state: "detached" });
  await follow("button:text('Make live')");
  await see("#version-2", "Live");
  await confirm("Roll back");
  await see("#version-1", /Live/);

  for (const [button, status] of [["Shadow", "Shadow"], ["Disable", "Disabled"], ["Enable", "Enabled"]]) {
    await page.locator("[aria-busy]").waitFor({ state: "detached" });
    await press(button);
    await see("h1", status);
  }

  await open("/rules/review/grants");
  await page.getByLabel("Sessions an hour").fill("5");
  await press("Save limits");
  await toasted("Limits saved");
  assert.deepEqual((await api("/rules/review")).limits, { perHour: 5 });

  await open("/sessions?status=queued");
  await confirm("Cancel all");
  await toasted("Cancelled 1 session");

  await open("/rules/review");
  await confirm("Remove");
  await see("h2", "No rules yet");

  await open("/tokens");
  await page.fill("[name=name]", "reader");
  await page.getByLabel("rules:read").check();
  await press("Create token");
  await see("#issued", /hookcell_\w+/);
  await confirm("Revoke");
  await see("tr", "Revoked");

  await open("/audit");
  await see("tr", "rules.rollback");
  await follow("[aria-label='Sign out']");
  await open("/audit");
  await see("h1", "Sign in");
});
