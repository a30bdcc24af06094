// Holds the exchanges on stdin against GitHub's OpenAPI description, and prints
// each fault. Answers are checked too: the fake may leave a field out, but it
// may not invent one for the client to rely on.
const description = require("@octokit/openapi/generated/api.github.com.json");
const Ajv = require("ajv");

const ajv = require("ajv-formats")(new Ajv({ strict: false, logger: false }));
const queryAjv = require("ajv-formats")(new Ajv({ strict: false, logger: false, coerceTypes: true }));

const resolve = (node) => node?.$ref ? resolve(node.$ref.split("/").slice(1).reduce((at, key) => at[key], description)) : node;
const jsonSchema = (body) => resolve(body)?.content?.["application/json"]?.schema;

function operationFor(method, path) {
  const templates = Object.keys(description.paths)
    .filter((template) => description.paths[template][method] && new RegExp(`^${template.replace(/\{[^}]+\}/g, "[^/]+")}$`).test(path))
    .sort((a, b) => a.split("{").length - b.split("{").length);
  return description.paths[templates[0]]?.[method];
}

// The description leaves objects open, so a misspelt field would pass ajv.
function* undescribed(schema, value, at) {
  schema = resolve(schema);
  if (Array.isArray(value)) {
    for (const item of value) yield* undescribed(schema.items, item, `${at}[]`);
  } else if (value && typeof value === "object") {
    for (const [key, member] of Object.entries(value)) {
      if (schema.properties?.[key]) yield* undescribed(schema.properties[key], member, `${at}.${key}`);
      else yield `${at}.${key} is not described`;
    }
  }
}

function* faults(exchange) {
  const url = new URL(exchange.url, "http://localhost");
  const operation = operationFor(exchange.method.toLowerCase(), url.pathname);
  if (!operation) return yield "there is no such operation";

  const parameters = (operation.parameters ?? []).map(resolve).filter((parameter) => parameter.in === "query");
  for (const [name, value] of url.searchParams) {
    const parameter = parameters.find((candidate) => candidate.name === name);
    if (!parameter || !queryAjv.validate(parameter.schema, value)) yield `query parameter ${name}=${value} is not allowed`;
  }
  const request = jsonSchema(operation.requestBody);
  if (exchange.request || operation.requestBody?.required) {
    if (!request) return yield "the operation takes no body";
    if (!ajv.validate({ ...request, components: description.components }, exchange.request)) yield ajv.errorsText();
    yield* undescribed(request, exchange.request, "request");
  }
  if (exchange.response) {
    const response = jsonSchema(operation.responses[exchange.status]);
    if (!response) return yield `status ${exchange.status} is not described`;
    yield* undescribed(response, exchange.response, "response");
  }
}

for (const exchange of JSON.parse(require("node:fs").readFileSync(0, "utf8"))) {
  for (const fault of faults(exchange)) {
    console.log(`${exchange.method} ${exchange.url}: ${fault}`);
    process.exitCode = 1;
  }
}
