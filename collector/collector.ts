import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { installPath } from "../shared/install.ts";
import { withoutRepeats, type Log } from "../shared/log.ts";
import { hostAndPort, localAddresses } from "../shared/net/interfaces.ts";
import { createLinkServer } from "../shared/net/link-server.ts";
import { Unicast } from "../shared/net/unicast.ts";
import { messageOf, Refusal } from "../shared/refusal.ts";
import { MOST_BATCH_BYTES } from "../shared/wire/protocol.ts";
import { approvalRoute } from "./actions/approval-route.ts";
import { startActions } from "./actions/start.ts";
import { AlertBoard } from "./alerts/board.ts";
import { startRules } from "./alerts/start.ts";
import { viewUrl } from "./api/config.ts";
import type { ActionSource } from "./api/live/scene.ts";
import { viewRoutes } from "./api/live/view-routes.ts";
import { startApi } from "./api/start.ts";
import { LostJoins } from "./backup/lost-joins.ts";
import { readCollectorConfig } from "./config.ts";
import type { Core } from "./core.ts";
import { startDeployments } from "./deployments/start.ts";
import { startDoctor } from "./doctor/start.ts";
import { EventLog } from "./events.ts";
import { rosterRoutes } from "./fleet/change-routes.ts";
import { Fleet } from "./fleet/fleet.ts";
import { Labelling } from "./fleet/labelling.ts";
import { Roster } from "./fleet/roster.ts";
import { fleetRoutes } from "./fleet/routes.ts";
import { History } from "./history/history.ts";
import { historyRoutes } from "./history/routes.ts";
import { Authority } from "./identity/authority.ts";
import { Enrolment } from "./identity/enrolment.ts";
import { JoinTokens } from "./identity/join-tokens.ts";
import { keepCertified } from "./identity/own-certificate.ts";
import { Renewals } from "./identity/renewals.ts";
import { tokenRoutes } from "./identity/routes.ts";
import { Versions } from "./identity/versions.ts";
import { addressRanks } from "./ingest/address-ranks.ts";
import { Intake } from "./ingest/intake.ts";
import { Turnstile } from "./ingest/turnstile.ts";
import { Downloads } from "./joining/downloads.ts";
import { startLocalRules } from "./local-rules/start.ts";
import { startMetrics } from "./metrics/start.ts";
import { startNotify } from "./notify/start.ts";
import { startPlacement } from "./placement/start.ts";
import { startPools } from "./pools/start.ts";
import { startPower } from "./power/start.ts";
import { startPushing } from "./pushed/start.ts";
import { Queue } from "./queue/queue.ts";
import { queueRoutes } from "./queue/routes.ts";
import { startRemote } from "./remote/start.ts";
import { claimDataFolder } from "./storage/data-folder.ts";
import { Database } from "./storage/database.ts";
import { treeRoutes } from "./tree/routes.ts";
import { RunningTree } from "./tree/running-tree.ts";
import { startSlurm } from "./workloads/slurm/start.ts";

export interface CollectorOptions {
  data: string;
  address?: string;
  config?: string;
  rules?: string;
}

export interface Collector {
  loginLink(): string | undefined;
  close(): Promise<void>;
}

/** The name comes last: it outlasts a change of address, but not every node may be able to resolve it. */
function ownHosts(): string[] {
  return [
    ...localAddresses()
      .slice(0, 4)
      .map(({ address }) => address),
    hostname(),
  ];
}

export async function startCollector(options: CollectorOptions, log: Log): Promise<Collector> {
  const { data: dataDir, address } = options;
  const config = readCollectorConfig(options.config);
  const folder = claimDataFolder(dataDir);
  const database = new Database(folder.databasePath, log);
  const fleet = new Fleet();
  const core: Core = { log, database, fleet, events: new EventLog(database, log), alerts: new AlertBoard(database) };
  const authority = Authority.open(database);
  if (!existsSync(join(dataDir, "ca.crt"))) writeFileSync(join(dataDir, "ca.crt"), authority.certificate);
  const tokens = new JoinTokens(database);
  const roster = new Roster(core, config);
  const labelling = new Labelling(core, roster);

  const intake: Intake = new Intake((segments) => history.store(segments));
  const history = new History(core, {
    config: config.history,
    path: folder.databasePath,
    open: (node) => intake.unstored(node),
  });
  const remote = startRemote(core, config.history.remote, { history, intake, fingerprint: authority.fingerprint });
  const unicast = await Unicast.open(address, 0).catch((error: unknown) => {
    throw new Refusal(`cannot use the address ${address}: ${messageOf(error)}`);
  });
  const tree = new RunningTree({ core, roster, authority, intake, unicast, address });

  // The listeners of the alert board start before the rules, so that they miss nothing.
  const actions = startActions(core, {
    config: config.gate,
    timeZone: config.timeZone,
    commands: tree.sessions,
    awaitsManagers: true,
  });
  const power = startPower(core, { config, roster, tree, notes: tree.sessions, address, actions });
  const slurmRoutes = startSlurm(core, config.pools, actions.scheduler);
  const silenced = actions.silenced.bind(actions);
  const notify = startNotify(core, { config: config.notify, silenced, viewUrl: viewUrl(config.view) });
  const rules = await startRules(core, {
    folder: options.rules ?? join(dataDir, "rules"),
    shipped: options.rules === undefined ? installPath("rules") : undefined,
    history,
    foresee: (wishes) => actions.foresee(wishes),
  });
  const localRules = startLocalRules(core, { notes: tree.sessions, actions, rules, config });
  const stores = { history, remote: remote?.source };
  const deployments = startDeployments(core, { config, notes: tree.sessions, warden: actions.warden, stores });
  const queue = new Queue(core, config, tree.sessions);
  const pushing = startPushing(core, { notes: tree.sessions, key: authority.key, places: options });

  const peerLog = withoutRepeats(log);
  const enrolment = new Enrolment(authority, tokens, roster, new LostJoins(database), peerLog);
  const renewals = new Renewals({ authority, roster, notes: tree.sessions, log: peerLog });
  const versions = new Versions(core, roster, tree.sessions);
  const credentials = authority.collectorCredentials();
  const server = createLinkServer({
    credentials,
    log: peerLog,
    mostMessageBytes: MOST_BATCH_BYTES,
    pace: new Turnstile(addressRanks(fleet)),
    objection: (node, certificate) => enrolment.objection(node, certificate),
    mismatched: (node, reason) => versions.shutOut(node, reason),
    linked: (node, channel) => tree.links.add(node, channel),
  }).on(
    "request",
    new Downloads(tokens, peerLog).before((request, response) => void enrolment.answer(request, response)),
  );
  const place = hostAndPort(address ?? "*", config.port);
  await once(server.listen({ host: address, port: config.port, backlog: 4096 }), "listening").catch(
    (error: unknown) => {
      throw new Refusal(
        `cannot listen for agents on ${place} (${messageOf(error)}); set --address, or "port" in the config`,
      );
    },
  );
  server.on("error", (error) => peerLog.warn(`cannot accept a connection: ${error.message}`));
  keepCertified(server, credentials.cert, authority, log);
  tree.start();
  log.info(`listening for agents on ${place}`);

  const { cordons } = actions;
  const managers = [...deployments.managers, ...queue.managers];
  const placement = startPlacement(core, {
    notes: tree.sessions,
    pools: Object.keys(config.pools),
    cordons,
    power,
    others: managers,
    loadOf: (node) => tree.tree.forecastLoad(node),
  });
  const pools = await startPools(core, {
    config,
    power,
    cordons,
    builtIn: [...managers, placement.manager],
    timetableChanged: (timetableOf) => queue.followClasses(timetableOf),
  });
  const metrics = startMetrics(core, { dataDir, intake, actions, remote });
  const { fingerprint } = authority;
  const hosts = (): string[] => config.advertise ?? (address === undefined ? ownHosts() : [address]);
  const shownActions: ActionSource = {
    on: actions.on.bind(actions),
    recent: actions.recent.bind(actions),
    holds: actions.holds.bind(actions),
    silenced,
    ackOf: (alert) => notify.acks.of(alert),
  };
  const doctor = startDoctor(core, {
    config,
    roster,
    fingerprint,
    plant: power.plant,
    notes: tree.sessions,
    databasePath: folder.databasePath,
    viewFault: (): string | undefined => api.viewFault(),
  });
  const api = await startApi(core, {
    config: config.view,
    dataDir,
    actions: shownActions,
    issueCertificate: (names) => authority.viewCredentials(names),
    routes: [
      fleetRoutes(core),
      rosterRoutes(core, { roster, labelling, history, intake }),
      treeRoutes(core, tree),
      tokenRoutes(tokens, core.events, () => ({ hosts: hosts(), port: config.port, fingerprint })),
      historyRoutes(history, fleet, remote?.source),
      rules.routes,
      actions.routes,
      [approvalRoute(actions), ...viewRoutes(core, shownActions)],
      power.routes,
      doctor.routes,
      slurmRoutes,
      pools.routes,
      placement.routes,
      deployments.routes,
      queueRoutes(queue),
      notify.routes,
      pushing.routes,
      metrics.routes,
    ],
  });

  return {
    loginLink: () => api.loginLink(),
    async close() {
      server.close().closeAllConnections();
      labelling.close();
      renewals.close();
      localRules.close();
      pushing.close();
      rules.close();
      placement.close();
      pools.close();
      deployments.close();
      doctor.close();
      power.close();
      actions.close();
      tree.close();
      unicast.close();
      await Promise.all([api.close(), notify.close(), remote?.close()]);
      metrics.close();
      history.close();
      database.close();
      folder.release();
    },
  };
}
