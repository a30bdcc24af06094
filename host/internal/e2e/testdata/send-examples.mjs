// Posts every payload of @octokit/webhooks-examples, signed by GitHub's own
// library, and prints what came back beside what the stock review rule should do.
import { createRequire } from "node:module";
import { sign } from "@octokit/webhooks-methods";

const events = createRequire(process.cwd() + "/")("@octokit/webhooks-examples");
const { URL, SECRET, REPOSITORY } = process.env;

function wantsReview(name, { action, repository, pull_request: pull, sender }) {
  if (name !== "pull_request" || repository.full_name !== REPOSITORY || sender.type === "Bot") return false;
  if (pull.head.repo?.full_name !== REPOSITORY) return false;
  return action === "ready_for_review" || (["opened", "reopened", "synchronize"].includes(action) && !pull.draft);
}

const results = [];
for (const { name, examples } of events) {
  for (const [i, payload] of examples.entries()) {
    const body = JSON.stringify(payload, null, i % 2 ? 2 : 0);
    const id = `${name}-${i}`;
    const headers = {
      "content-type": "application/json",
      "x-github-event": name,
      "x-github-delivery": id,
      "x-hub-signature-256": await sign(SECRET, body),
    };
    const { status } = await fetch(URL, { method: "POST", headers, body });
    results.push({ id, status, title: wantsReview(name, payload) ? `Review ${REPOSITORY}#${payload.number}` : "" });
  }
}
console.log(JSON.stringify(results));
