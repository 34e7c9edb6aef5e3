import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { installPath } from "../../shared/install.ts";

export const shipped = JSON.parse(readFileSync(installPath("schemas/openapi.json"), "utf8"));

const ajv = addFormats(new Ajv2020({ strict: false, allErrors: true })).addSchema(shipped, "api");

function faultsAt(place, value) {
  const pointer = place.map((part) => encodeURIComponent(part.replaceAll("/", "~1"))).join("/");
  const validate = ajv.getSchema(`api#/${pointer}/content/application~1json/schema`);
  return validate(value)
    ? []
    : validate.errors.map((error) => `${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`);
}

/** How an answer to a route such as `GET /api/nodes/{name}` departs from the shipped OpenAPI file. */
export function answerFaults(route, { status, type, text }) {
  const [method, path] = route.replace(/^\w+/, (word) => word.toLowerCase()).split(" ");
  if (status !== 200) return faultsAt(["components", "responses", "default"], JSON.parse(text));
  const [promised] = Object.keys(shipped.paths[path][method].responses[200].content);
  if (!type.startsWith(promised)) return [`it is ${type}, not ${promised}`];
  return promised === "application/json" ? faultsAt(["paths", path, method, "responses", "200"], JSON.parse(text)) : [];
}

/** The same for a request's body. */
export function bodyFaults(route, body) {
  const [method, path] = route.split(" ");
  return body === undefined ? [] : faultsAt(["paths", path, method.toLowerCase(), "requestBody"], body);
}
