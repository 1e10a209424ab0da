/** The actions of the program that runs during an `up`. */
import type { Access, KubeAccess } from "../protocol/payloads.ts";
import type { UbuntuInput } from "../protocol/ubuntu.ts";
import { openSession, type Session } from "../reconcile/context.ts";
import { resetMachines } from "../reconcile/execute/reset.ts";
import { deliverFirstConfig } from "../reconcile/observe/new-machines.ts";
import { preflight, rollout } from "../reconcile/rollout.ts";
import { settle } from "../reconcile/settle.ts";
import type { PrivateFolder } from "../util/exec.ts";
import { type AppendOnly, appendOnly } from "./append-only.ts";
import { awaitApi, bootstrap } from "./bootstrap.ts";
import { type CloudNodesInput, initializeNodes } from "./cloud-nodes.ts";
import { awaitCrds, type CrdInput } from "./crds.ts";
import { checkBeforePools, checkServices } from "./services.ts";
import { admit } from "./ubuntu/admit.ts";
import { leave, wipe } from "./ubuntu/leave.ts";
import { prepare } from "./ubuntu/prepare.ts";
import { openUbuntuSession, type UbuntuSession } from "./ubuntu/session.ts";

type Act = (input: unknown, folder: PrivateFolder) => Promise<void>;

const onTalos =
  <Input extends Access>(act: (session: Session<Input>) => Promise<void>): Act =>
  (input, folder) =>
    act(openSession(input as Input, folder));

const onUbuntu =
  <Input extends UbuntuInput>(act: (session: UbuntuSession<Input>) => Promise<void>): Act =>
  (input, folder) =>
    act(openUbuntuSession(input as Input, folder));

const reorder: Act = (input) => {
  const previous = JSON.parse(process.env.PULUMI_COMMAND_STDOUT ?? "[]") as string[];
  return Promise.resolve(console.log(JSON.stringify(appendOnly(previous, input as AppendOnly))));
};

/** The names stand in deployed stacks' states, where a `delete` is looked up years later: never rename one. */
export const ACTIONS = {
  preflight: onTalos(preflight),
  rollout: onTalos(rollout),
  "deliver-first-config": onTalos(deliverFirstConfig),
  bootstrap: onTalos(bootstrap),
  "await-api": onTalos(awaitApi),
  settle: onTalos(settle),
  "check-services": onTalos(checkServices),
  "check-before-pools": (input: unknown, folder: PrivateFolder): Promise<void> =>
    checkBeforePools(input as KubeAccess, folder),
  reset: onTalos(resetMachines),
  "ubuntu-prepare": onUbuntu(prepare),
  "ubuntu-admit": onUbuntu(admit),
  "ubuntu-leave": onUbuntu(leave),
  "ubuntu-wipe": onUbuntu(wipe),
  "await-crds": (input: unknown, folder: PrivateFolder): Promise<void> => awaitCrds(input as CrdInput, folder),
  "initialize-nodes": (input: unknown, folder: PrivateFolder): Promise<void> =>
    initializeNodes(input as CloudNodesInput, folder),
  "append-only": reorder,
  count: (): Promise<void> => Promise.resolve(console.log(String(Number(process.env.PULUMI_COMMAND_STDOUT || 0) + 1))),
};

export type Action = keyof typeof ACTIONS;
