// A stand-in for oned, written from OpenNebula's XML-RPC API reference and its host schema.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { XMLParser } from "fast-xml-parser";
import { onTestFinished } from "vitest";

export const AUTH = "oneadmin:p<a>ss&word";
export const STATE = { init: 0, monitored: 2, error: 3, disabled: 4, offline: 8 };
const [AUTHENTICATION, NO_EXISTS, ACTION, XML_RPC_API] = [0x100, 0x400, 0x800, 0x1000];

const parser = new XMLParser({ parseTagValue: false, isArray: (tag) => tag === "param" });
const escaped = (xml) => xml.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const value = (item) =>
  `<value>${{ boolean: `<boolean>${Number(item)}</boolean>`, number: `<i4>${item}</i4>` }[typeof item] ?? `<string>${escaped(item)}</string>`}</value>`;

const hostXml = ({ name, state, vms, wilds }, id) =>
  `<HOST><ID>${id}</ID><NAME>${name}</NAME><STATE>${state}</STATE><PREV_STATE>2</PREV_STATE>` +
  `<HOST_SHARE><MEM_USAGE>0</MEM_USAGE><RUNNING_VMS>${vms.length}</RUNNING_VMS></HOST_SHARE>` +
  `<VMS>${vms.map((vm) => `<ID>${vm}</ID>`).join("")}</VMS>` +
  `<TEMPLATE><NAME><![CDATA[<other> & name]]></NAME>` +
  `${wilds ? `<TOTAL_WILDS><![CDATA[${wilds}]]></TOTAL_WILDS>` : ""}</TEMPLATE><MONITORING/></HOST>`;

/** A host's id is its place in `hosts`. `tamper` may replace an answer's text. */
export async function openNebulaServer(hosts) {
  const cloud = { hosts, pending: 0, rescheduled: [], suspended: [], tamper: (xml) => xml };
  const methods = {
    "one.hostpool.info()": () => [true, `<HOST_POOL>${cloud.hosts.map(hostXml).join("")}</HOST_POOL>`, 0],
    "one.vmpool.info(i4,i4,i4,i4)": (...filter) =>
      filter.join() === "-2,-1,-1,1"
        ? [true, `<VM_POOL>${"<VM><ID>9</ID><STATE>1</STATE></VM>".repeat(cloud.pending)}</VM_POOL>`, 0]
        : [false, "Incorrect filter", XML_RPC_API],
    "one.host.status(i4,i4)": (id, status) => {
      if (!cloud.hosts[id]) return [false, `Error getting host [${id}].`, NO_EXISTS, id];
      cloud.hosts[id].state = [STATE.init, STATE.disabled, STATE.offline][status];
      return [true, id, 0];
    },
    "one.vm.action(string,i4)": (action, id) => {
      if (cloud.suspended.includes(id)) return [false, "This action is not available for state SUSPENDED", ACTION];
      if (action === "resched") cloud.rescheduled.push(id);
      return [true, id, 0];
    },
  };
  const answer = (body) => {
    const { methodName, params } = parser.parse(body, true).methodCall;
    const [[, session], ...given] = params.param.map((param) => Object.entries(param.value)[0]);
    const method = methods[`${methodName}(${given.map(([type]) => type).join()})`];
    if (!method) {
      const members = Object.entries({ faultCode: -506, faultString: `Method '${methodName}' not defined` });
      const struct = members.map(([name, item]) => `<member><name>${name}</name>${value(item)}</member>`).join("");
      return `<fault><value><struct>${struct}</struct></value></fault>`;
    }
    const result =
      session === AUTH
        ? method(...given.map(([type, item]) => (type === "i4" ? Number(item) : item)))
        : [false, `[${methodName}] User couldn't be authenticated, aborting call.`, AUTHENTICATION];
    return `<params>\r\n<param><value><array><data>\r\n${result.map(value).join("\r\n")}</data></array></value></param></params>`;
  };
  const server = createServer((request, response) => {
    if (request.url !== "/RPC2") return void response.writeHead(404).end();
    void text(request).then((body) => {
      const xml = `<?xml version="1.0" encoding="UTF-8"?>\r\n<methodResponse>${answer(body)}</methodResponse>\r\n`;
      const sent = cloud.tamper(xml);
      if (sent !== undefined) response.writeHead(200, { "content-type": "text/xml" }).end(sent);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return Object.assign(cloud, { url: `http://127.0.0.1:${server.address().port}/RPC2`, close });
}
