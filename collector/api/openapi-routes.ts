import * as z from "zod";
import { openApi } from "./openapi.ts";
import { route, type Route } from "./routes.ts";

/** `all` gives every route, this one included. */
export function openApiRoutes(all: () => readonly Route[]): Route[] {
  let document: ReturnType<typeof openApi> | undefined;
  return [
    route({
      method: "GET",
      path: "/openapi.json",
      scope: "read",
      summary: "Describe this API in OpenAPI 3.1",
      answer: z.looseObject({ openapi: z.string() }),
      handle: () => (document ??= openApi(all())),
    }),
  ];
}
