// With every fold open, markup from outside is text and has made no element.
const assert = require("node:assert/strict");
const { test } = require("./browser.cjs");

test(async ({ page, see, open }) => {
  for (const path of process.env.PAGES.split(" ")) {
    await open(path);
    if (/^\/deliveries\/\d/.test(path)) {
      await see("summary", /^Read \d+ fields/);
      await page.locator("#payload summary").click();
      await see("#payload ul .json-string", "alert(1)");
    }
    await page.evaluate(() => document.querySelectorAll("details").forEach((fold) => (fold.open = true)));
    const text = await page.evaluate(() => [document.body.textContent, ...[...document.querySelectorAll("input")].map((input) => input.value)].join());
    assert.ok(text.includes("<script>alert(1)"), path);
    assert.doesNotMatch(text, /[\x1b\u202e]/, path);
    const made = await page.locator("main :is(script, img, iframe, style, [onerror], [href^='javascript:' i])").count();
    assert.equal(made, 0, path);
  }
});
