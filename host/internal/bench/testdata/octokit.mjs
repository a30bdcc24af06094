// The fastest peer: @octokit/webhooks with twenty handlers that filter as the
// benchmarks' rule does. It runs from stdin, in the folder that has the package.
import { createServer } from "node:http";
import { Webhooks, createNodeMiddleware } from "@octokit/webhooks";

const webhooks = new Webhooks({ secret: process.env.SECRET });
for (let i = 0; i < 20; i++) {
  const repository = `acme/service-${i}`;
  webhooks.on("pull_request", ({ payload }) => {
    if (payload.repository.full_name === repository && payload.action === "ready_for_review") {
      console.log("review", payload.number);
    }
  });
}
createServer(createNodeMiddleware(webhooks, { path: "/github" })).listen(process.env.PORT, "127.0.0.1");
