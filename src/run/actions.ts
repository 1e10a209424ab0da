/** Connects each action that a Command can name to its code and to the clients that it needs. */
import { systemClock } from "../clients/clock.ts";
import { kubectl } from "../clients/kubectl.ts";
import { proxmox } from "../clients/proxmox.ts";
import { openSsh } from "../clients/ssh.ts";
import { talosctl } from "../clients/talosctl.ts";
import { type Action, type Payload, readPayload } from "../protocol/actions.ts";
import { SYNC_VARIABLE } from "../protocol/environment.ts";
import { packInput, unpackInput } from "../protocol/packing.ts";
import {
  type CheckMemory,
  checkMemory,
  type DesiredState,
  type KubeAccess,
  type TalosAccess,
  type Warnings,
} from "../protocol/payloads.ts";
import { check, firstCheck } from "../reconcile/check.ts";
import type { Context, TalosContext } from "../reconcile/context.ts";
import { FORCE_VARIABLE, guardEtcd, guardRemoval } from "../reconcile/guards.ts";
import { preflight, rollout } from "../reconcile/reconcile.ts";
import { recoverEtcd } from "../reconcile/restore/recover.ts";
import { wipeEtcd } from "../reconcile/restore/wipe.ts";
import { settle } from "../reconcile/settle.ts";
import { PrivateFolder } from "../util/private-folder.ts";
import { appendOnly } from "./append-only.ts";
import { awaitApi, bootstrap } from "./bootstrap.ts";
import { initializeNodes } from "./cloud-nodes.ts";
import { awaitCrds } from "./crds.ts";
import { deliverFirstConfig } from "./first-config.ts";
import { progressReporter } from "./progress.ts";
import { resetMachines } from "./reset.ts";
import { checkBeforePools, checkServices } from "./services.ts";
import { admit } from "./ubuntu/admit.ts";
import { contact } from "./ubuntu/contact.ts";
import type { UbuntuContext } from "./ubuntu/context.ts";
import { drain, leave, stay, wipe } from "./ubuntu/leave.ts";
import { prepare } from "./ubuntu/prepare.ts";
import { removeTunnel, setUpTunnel } from "./ubuntu/tunnel.ts";
import { applyUrls, guardRelease } from "./workloads.ts";

type Run<Input> = (input: Input, folder: PrivateFolder) => Promise<void> | void;

function contextOf<Input>(input: Input, access: KubeAccess, folder: PrivateFolder): Context<Input> {
  const report = progressReporter();
  return { input, kube: kubectl(access, folder), clock: systemClock, report, warn: report };
}

const onKube =
  <Input extends { access: KubeAccess }>(act: (context: Context<Input>) => Promise<void>): Run<Input> =>
  (input, folder) =>
    act(contextOf(input, input.access, folder));

const onTalos =
  <Input extends TalosAccess>(act: (context: TalosContext<Input>) => Promise<void>): Run<Input> =>
  (input, folder) =>
    act({ ...contextOf(input, input, folder), talos: talosctl(input, folder), proxmox });

const onUbuntu =
  <Input extends Payload<"ubuntu-wipe">>(act: (context: UbuntuContext<Input>) => Promise<void>): Run<Input> =>
  (input, folder) =>
    act({ ...contextOf(input, input.access, folder), ssh: openSsh(input.login, folder) });

/** Pulumi shows a Command's lines only while it runs. So the warnings are its answer too, and the program logs them. */
const reconciling = <Input extends DesiredState>(
  act: (context: TalosContext<Input>) => Promise<object | void>,
): Run<Input> =>
  onTalos(async (context) => {
    const answer: Warnings = { at: Date.now(), warnings: [] };
    const warn = (line: string): void => {
      context.report(line);
      answer.warnings.push(line);
    };
    const result = await act({
      ...context,
      warn,
      input: { ...context.input, sync: process.env[SYNC_VARIABLE]?.split(",") },
    });
    // The command provider cannot read a line of over 64 KB.
    if (result ?? answer.warnings.length > 0) console.log(JSON.stringify({ ...answer, ...result }, null, 1));
  });

/** The command provider passes on what this Command printed in its last run. */
const previousOutput = process.env.PULUMI_COMMAND_STDOUT;

const printMemory = (memory: CheckMemory): void => console.log(JSON.stringify(packInput(memory)));

/** A deletion reads only the old state, so its guard cannot be turned off by a setting. */
const unlessForced =
  <Input extends { name: string }>(guard: Run<Input>): Run<Input> =>
  (input, folder) =>
    process.env[FORCE_VARIABLE]?.split(/[ ,]+/).includes(input.name) ? undefined : guard(input, folder);

const ACTIONS: { [A in Action]: Run<Payload<A>> } = {
  "first-check": onTalos(async (context) => printMemory(await firstCheck(context))),
  check: onTalos(async (context) =>
    printMemory(await check(context, checkMemory.parse(unpackInput(previousOutput ?? "")))),
  ),
  preflight: onTalos((context) => preflight(context)),
  rollout: reconciling(rollout),
  "deliver-first-config": onTalos(deliverFirstConfig),
  "wipe-etcd": reconciling(wipeEtcd),
  "recover-etcd": reconciling(recoverEtcd),
  bootstrap: onTalos(bootstrap),
  "await-api": onTalos(awaitApi),
  settle: reconciling(settle),
  // Only one URL is tried, so that a destroy stays quick when everything is off.
  "check-services": (input, folder) => checkServices(kubectl({ ...input, apiUrls: input.apiUrls.slice(0, 1) }, folder)),
  "check-before-pools": (input, folder) => checkBeforePools(kubectl(input, folder)),
  reset: onTalos(resetMachines),
  "guard-removal": unlessForced(onKube(guardRemoval)),
  "guard-etcd": unlessForced(onTalos(guardEtcd)),
  "ubuntu-contact": onUbuntu(contact),
  "ubuntu-tunnel": onUbuntu(setUpTunnel),
  "ubuntu-remove-tunnel": onUbuntu(removeTunnel),
  "ubuntu-drain": onUbuntu(async (context) => void (await drain(context))),
  "ubuntu-stay": onUbuntu(stay),
  "ubuntu-prepare": onUbuntu(prepare),
  "ubuntu-admit": onUbuntu(admit),
  "ubuntu-leave": onUbuntu(leave),
  "ubuntu-wipe": onUbuntu(wipe),
  "await-crds": onKube(awaitCrds),
  "apply-urls": onKube(applyUrls),
  "guard-release": unlessForced(onKube(guardRelease)),
  "initialize-nodes": onKube(initializeNodes),
  "append-only": (input) =>
    console.log(JSON.stringify(appendOnly(JSON.parse(previousOutput ?? "[]") as string[], input))),
  repeat: () => console.log(previousOutput),
  count: () => console.log(String(Number(previousOutput || 0) + 1)),
};

export function runAction<A extends Action>(action: A, stdin: string): Promise<void> {
  const input = readPayload(action, stdin);
  return PrivateFolder.during((folder) => ACTIONS[action](input, folder));
}
