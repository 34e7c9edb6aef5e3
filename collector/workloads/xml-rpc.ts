import { XMLParser } from "fast-xml-parser";
import * as z from "zod";
import { receiveBounded } from "../../shared/read-bounded.ts";
import { codeOf, Refusal } from "../../shared/refusal.ts";

const MOST_BYTES = 64 * 1024 * 1024;

const parser = new XMLParser({ parseTagValue: false, isArray: (tag) => tag === "data" || tag === "member" });

/** A value without a type is a string. */
const scalar = z.union([z.string(), z.record(z.string(), z.string()).transform((typed) => Object.values(typed)[0]!)]);
const list = z.object({ array: z.object({ data: z.tuple([z.object({ value: z.array(scalar) })]) }) });
const fault = z.object({ struct: z.object({ member: z.array(z.object({ name: z.string(), value: scalar })) }) });
const answer = z.object({
  methodResponse: z.union([
    z.object({ params: z.object({ param: z.object({ value: list }) }) }),
    z.object({ fault: z.object({ value: fault }) }),
  ]),
});

function encode(value: string | number): string {
  if (typeof value === "number") return `<i4>${value}</i4>`;
  return `<string>${value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</string>`;
}

async function post(url: string, body: string, signal: AbortSignal): Promise<string> {
  // A redirect would take the password elsewhere.
  const options = { method: "POST", headers: { "content-type": "text/xml" }, redirect: "manual" } as const;
  const response = await fetch(url, { ...options, body, signal }).catch((error: Error) => {
    signal.throwIfAborted();
    throw new Refusal(`the connection failed (${codeOf(error.cause) ?? "no code"})`);
  });
  if (response.status !== 200) {
    await response.body?.cancel();
    throw new Refusal(`it answered with HTTP status ${response.status}`);
  }
  return String(await receiveBounded(response.body ?? [], MOST_BYTES, { name: "its answer" }));
}

/** Reads a document that must be whole: one that was cut short could pass for a node without work. */
export function readXml<Schema extends z.ZodType>(reader: XMLParser, xml: string, schema: Schema): z.output<Schema> {
  try {
    return schema.parse(reader.parse(xml, true));
  } catch {
    throw new Refusal("its answer is not the XML that was expected; check the URL, which ends in /RPC2");
  }
}

/** Calls a method that answers with an array of plain values, and gives them as text. */
export async function callXmlRpc(
  url: string,
  method: string,
  values: readonly (string | number)[],
  signal: AbortSignal,
): Promise<string[]> {
  const params = values.map((value) => `<param><value>${encode(value)}</value></param>`).join("");
  const call = `<?xml version="1.0"?><methodCall><methodName>${method}</methodName><params>${params}</params></methodCall>`;
  const { methodResponse } = readXml(parser, await post(url, call, signal), answer);
  if ("params" in methodResponse) return methodResponse.params.param.value.array.data[0].value;
  const cause = methodResponse.fault.value.struct.member.find(({ name }) => name === "faultString")?.value;
  throw new Refusal(`${method} failed: ${cause?.slice(0, 300)}`);
}
