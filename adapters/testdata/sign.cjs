// Signs the body on stdin with the providers' own libraries, and prints the
// headers that each would send. Arguments: the secret, and Unix seconds.
const [secret, seconds] = process.argv.slice(2);
const body = require("node:fs").readFileSync(0, "utf8");
const { Webhook } = require("standardwebhooks");
const Stripe = require("stripe");

import(require("node:url").pathToFileURL(`${process.env.NODE_PATH}/@octokit/webhooks-methods/dist-node/index.js`)).then(async (octokit) => {
  console.log(JSON.stringify({
    github: ["X-GitHub-Delivery: evt_1", "X-GitHub-Event: thing.made", `X-Hub-Signature-256: ${await octokit.sign(secret, body)}`],
    stripe: [`Stripe-Signature: ${Stripe.webhooks.generateTestHeaderString({ payload: body, secret, timestamp: Number(seconds) })}`],
    standard: ["Webhook-Id: evt_1", `Webhook-Timestamp: ${seconds}`, `Webhook-Signature: ${new Webhook(secret).sign("evt_1", new Date(seconds * 1000), body)}`],
  }));
});
