import { spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { Api, ApiRefusal } from "../../collector/workloads/kubernetes/api.ts";
import { CACHE, labFile, outputOf, resultOf } from "./holder.ts";
import type { Host } from "./host.ts";
import type { Lab } from "./lab.ts";
import { until } from "./wait.ts";

const PACKAGES = ["kubernetes-server=1.34.3", "etcd=3.4.16"];
const PROGRAMS = `${CACHE}/${PACKAGES.join("_").replaceAll("=", "-")}`;
const FOLDER = "/run/lab/kubernetes";
const SERVER = "https://127.0.0.1:6443";
const CONTROLLERS = "replicaset,daemonset,disruption,nodelifecycle,serviceaccount,serviceaccount-token";

const WITHOUT_NAMESPACE = /^(Node|Cluster)/;

interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
}

const kubeconfigFor = (ca: string, user: Record<string, string>) => `apiVersion: v1
kind: Config
current-context: lab
contexts: [{ name: lab, context: { cluster: lab, user: lab } }]
clusters: [{ name: lab, cluster: { server: "${SERVER}", certificate-authority-data: ${btoa(ca)} } }]
users: [{ name: lab, user: ${JSON.stringify(user)} }]
`;

/** A real etcd, API server, scheduler and controller manager on a host's loopback, and an administrator's way in. */
export class KubernetesCluster {
  private constructor(
    readonly ca: string,
    /** The API server as the test process reaches it. */
    readonly url: string,
    readonly api: Api,
    /** Logs in as Wakeherd's account, by a client certificate. */
    readonly kubeconfig: string,
  ) {}

  static async start(lab: Lab, head: Host): Promise<KubernetesCluster> {
    mkdirSync(CACHE, { recursive: true });
    const install = [`${CACHE}/conda-lock`, labFile("install-conda.sh"), PROGRAMS, "--no-deps", ...PACKAGES];
    outputOf(await resultOf(spawn("flock", install)), install);
    const { holder } = lab;
    const run = (name: string, flags: string) =>
      holder.exec(
        `cd ${FOLDER}; GOGC=400 nsenter --net=/run/netns/${head.name} ${PROGRAMS}/bin/${name} ${flags.replaceAll(/\s+/g, " ")} >${name}.log 2>&1 &`,
      );
    const token = randomUUID();
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    await holder.write(`${FOLDER}/accounts.key`, privateKey.export({ type: "sec1", format: "pem" }).toString());
    await holder.write(`${FOLDER}/tokens`, `${token},admin,admin,system:masters\n`);
    // It is its own authority, and bears the name of the account that the shipped role is bound to.
    await holder.exec(`cd ${FOLDER}; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
      -subj /CN=system:serviceaccount:kube-system:wakeherd -keyout client.key -out client.crt 2>/dev/null`);
    const encoded = async (file: string) => btoa(await holder.exec(`cat ${FOLDER}/${file}`));
    const login = {
      "client-certificate-data": await encoded("client.crt"),
      "client-key-data": await encoded("client.key"),
    };
    await run("etcd", "--data-dir=etcd --election-timeout=500");
    await run(
      "kube-apiserver",
      `--etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --advertise-address=${head.address} --cert-dir=.
       --token-auth-file=tokens --client-ca-file=client.crt --authorization-mode=RBAC --service-cluster-ip-range=10.96.0.0/24
       --service-account-issuer=lab --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key`,
    );
    const url = `https://127.0.0.1:${await head.reach(6443)}`;
    const ca = await until("the API server is ready", async () => {
      const curl = ["curl", "--insecure", "--fail", "--retry", "5", "--retry-delay", "1", "--retry-all-errors"];
      const ready = await head.run([...curl, "--oauth2-bearer", token, `${SERVER}/readyz`]);
      return ready.status === 0 && holder.exec(`cat ${FOLDER}/apiserver.crt`);
    }).catch(async (cause: unknown) => {
      throw new Error(await holder.exec(`tail ${FOLDER}/*.log`), { cause });
    });
    await holder.write(`${FOLDER}/admin.conf`, kubeconfigFor(ca, { token }));
    const common = "--kubeconfig=admin.conf --leader-elect=false --secure-port=0";
    await run("kube-scheduler", common);
    // The stand-in for kubelets says when a node is not ready, so that a slow machine never makes one so.
    await run(
      "kube-controller-manager",
      `${common} --controllers=${CONTROLLERS} --service-account-private-key-file=accounts.key --node-monitor-grace-period=1h`,
    );
    const api = new Api({ server: new URL(url), tls: () => ({ ca }), token: () => token });
    return new KubernetesCluster(ca, url, api, kubeconfigFor(ca, login));
  }

  get<Answer>(path: string): Promise<Answer> {
    return this.api.call(path, {}, AbortSignal.timeout(60_000));
  }

  /** As `kubectl patch --type merge` does. */
  patch(path: string, body: object): Promise<unknown> {
    return this.api.call(
      path,
      { method: "PATCH", query: { fieldManager: "kubectl" }, body },
      AbortSignal.timeout(60_000),
    );
  }

  async create(manifest: Manifest): Promise<void> {
    const { apiVersion, kind, metadata } = manifest;
    const group = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    const namespace = WITHOUT_NAMESPACE.test(kind) ? "" : `/namespaces/${metadata.namespace ?? "default"}`;
    const path = `${group}${namespace}/${kind.toLowerCase()}s`;
    await this.api.call(path, { method: "POST", body: manifest }, AbortSignal.timeout(60_000));
  }

  /** Deletes a pod at once, as its kubelet does when its containers have stopped. */
  async remove(pod: string): Promise<void> {
    const call = { method: "DELETE", query: { gracePeriodSeconds: "0" } } as const;
    await this.api.call(`/api/v1/namespaces/default/pods/${pod}`, call, AbortSignal.timeout(60_000)).catch(unlessGone);
  }
}

export function unlessGone(error: unknown): void {
  if (!(error instanceof ApiRefusal && error.status === 404)) throw error;
}
