// A payload of 25 MB reaches the page a fold at a time.
const assert = require("node:assert/strict");
const { test } = require("./browser.cjs");

test(async ({ page, see, toasted, press, open }) => {
  await open("/deliveries/large");
  await see("#payload a", "all 4.8 MiB");
  await page.locator("#payload summary", { hasText: "200,001 items" }).click();
  await press("Show more");
  await page.locator("#payload summary", { hasText: /^399 / }).click();
  await page.getByLabel("Copy /items/399/a~1b").click();
  await toasted("Copied");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "/items/399/a~1b");
  assert.ok((await page.content()).length < 500_000);
});
