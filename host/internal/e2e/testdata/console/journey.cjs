// From an empty install to a finished session, and on to a follow-up and a retry.
const assert = require("node:assert/strict");
const { writeFileSync } = require("node:fs");
const { api, send, test } = require("./browser.cjs");

const sample = require(process.env.SAMPLE);
sample.pull_request.head.sha = process.env.SHA;

test(async ({ page, see, press, open, follow, confirm }) => {
  await see("h2", "Three steps to a first session");
  await follow("text=upload its module");
  await page.fill("[name=id]", "review");
  await page.setInputFiles("[name=module]", process.env.MODULE);
  await page.fill("[name=config]", '{"repository": "acme/api", "checkout": true, "agentPreset": "scripted", "permissionPreset": "workspace-write"}');
  await page.getByLabel("Hold each session").check();
  await follow("button:text('Add rule')");

  await follow("text=Grants and limits");
  for (const [kind, value] of Object.entries({ repositories: "acme/api", agents: "scripted", permissions: "workspace-write" })) {
    const field = page.getByLabel(`Add to ${kind}`);
    await (kind === "permissions" ? field.selectOption(value) : field.fill(value));
    await page.locator(`#grant-${kind}`).getByRole("button", { name: "Grant", exact: true }).click();
    await see(".chip", value);
  }

  await follow("[data-key=d]");
  await see("h2", "No deliveries yet");
  await page.fill("[name=event]", "half typed");
  assert.equal(await send(sample), 202);
  assert.equal(await send({ ...sample, pull_request: { ...sample.pull_request, draft: true } }), 202);
  assert.equal(await send(sample, "another secret"), 401);
  await see("#delivery-1", "Session review");
  await see("#delivery-2", "No match");
  await see(".notice", "invalid webhook signature");
  assert.equal(await page.locator(":focus").inputValue(), "half typed", "an update leaves the focus and the text alone");

  await page.keyboard.press("Escape");
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await see("[data-rule=review]", "/pull_request/draft = true");

  await open("");
  await follow("#held a.row");
  await press("Approve");
  await see("h1", "Running");
  await see("[data-type=tool-result]", "Looks **sound**.");
  const session = (await api("/sessions")).items[0];
  writeFileSync(`${session.workspacePath}/proceed`, "");
  await see("h1", "Succeeded");
  await see("#result strong", "sound");
  await see("#changes .added", "sound");
  await see("#agent", "1,234");
  assert.equal(await page.locator("[data-type=tool-call]").count(), 1, "updates repeat no event");

  await page.getByLabel("Follow-up prompt").fill("And the tests?");
  await press("Follow up");
  await see("[data-type=prompt]", "And the tests?");
  await see("#agent", "2,468");

  await confirm("Retry");
  await see("h1", "Running");
  await confirm("Cancel session");
  await see("h1", "Cancelled");

  await follow("#origin a");
  await see("h1", "delivery 1");
  await follow("button:text-is('Replay')");
  await see("[data-rule=review]", "Duplicate");
});
