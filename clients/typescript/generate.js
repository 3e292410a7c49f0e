// Writes src/generated from the OpenAPI document: its types, and a class with a method for each route.

import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const document = JSON.parse(readFileSync("../../tests/api/openapi/openapi.json", "utf8"));
const JSON_TYPE = "application/json";

const resolve = (schema) =>
  schema?.$ref ? document.components.schemas[schema.$ref.split("/").pop()] : schema;

/** The `Route` of src/types.ts. */
function routeOf(path, method, { requestBody, responses }) {
  const [sends, body] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  const successes = Object.entries(responses).filter(([status]) => status.startsWith("2"));
  const answers = successes.flatMap(([, response]) => Object.keys(response.content ?? {}));
  const takesId = method === "post" && "id" in (resolve(body?.schema)?.properties ?? {});
  // A POST that answers nothing only sets marks.
  const repeatable = method !== "post" || answers.length === 0;
  return {
    method: method.toUpperCase(),
    path,
    repeat: takesId ? "with-id" : repeatable ? "always" : "never",
    sends,
    raw: answers.some((type) => type !== JSON_TYPE) || undefined,
  };
}

function methodOf(path, method, operation) {
  const { operationId, summary = "", description = "", parameters = [], requestBody } = operation;
  const names = [...parameters.map((parameter) => parameter.name), "body"];
  if (new Set(names).size < names.length) throw new Error(`${operationId}: two parameters have one name`);
  const name = operationId.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const isOptional = !requestBody?.required && !parameters.some((parameter) => parameter.required);
  const comment = [summary, description, `\`${method.toUpperCase()} ${path}\``].filter(Boolean).join("\n\n");
  return `
  /**
   * ${comment.replaceAll("*/", "*\\/").replaceAll("\n", "\n   * ")}
   */
  ${name}(input: Input<"${operationId}">${isOptional ? " = {}" : ""}, options?: CallOptions): Promise<Output<"${operationId}">> {
    return this.call(${JSON.stringify(routeOf(path, method, operation))}, input, options);
  }
`;
}

const methods = Object.entries(document.paths).flatMap(([path, operations]) =>
  Object.entries(operations).map(([method, operation]) => methodOf(path, method, operation)),
);
const routes = `import type { CallOptions, Input, Output, Route } from "../types.js";

export abstract class Routes {
  protected abstract call<Answer>(route: Route, input: object, options?: CallOptions): Promise<Answer>;
${methods.join("")}}
`;

mkdirSync("src/generated", { recursive: true });
writeFileSync("src/generated/routes.ts", routes);
writeFileSync(
  "src/generated/schema.ts",
  astToString(await openapiTS(document, { defaultNonNullable: false })),
);

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../../${name}`, `dist/${name}`);
