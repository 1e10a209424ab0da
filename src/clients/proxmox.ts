/** The one thing that the provider cannot do in step with a rollout: restarting a VM. */
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import type { ProxmoxAccess } from "../protocol/payloads.ts";
import { ToolError } from "../util/errors.ts";

export interface Vm {
  name: string;
  vmid: number;
  node: string;
}

/** A call that fails throws a `ToolError`. */
export interface ProxmoxClient {
  vms(): Promise<Vm[]>;
  /** Has Proxmox shut the VM down and start it with its pending hardware. It gives the id of that task. */
  reboot(vm: Vm): Promise<string>;
  /** `OK` or the error of a task that has ended. */
  outcome(vm: Vm, task: string): Promise<string | undefined>;
}

export function proxmox(access: ProxmoxAccess): ProxmoxClient {
  const { env } = process;
  const {
    endpoint = env.PROXMOX_VE_ENDPOINT,
    apiToken = env.PROXMOX_VE_API_TOKEN,
    insecure = ["true", "1"].includes(env.PROXMOX_VE_INSECURE ?? ""),
  } = access;

  async function send<T>(method: string, path: string): Promise<T> {
    const url = new URL(`/api2/json/${path}`, endpoint);
    const headers = { authorization: `PVEAPIToken=${apiToken}`, "content-length": 0 };
    const options = { method, headers, rejectUnauthorized: !insecure, signal: AbortSignal.timeout(60_000) };
    const request = (url.protocol === "http:" ? http : https).request(url, options).end();
    const [response] = (await once(request, "response")) as [IncomingMessage];
    const body = await text(response);
    // Proxmox gives its reason in the status line.
    if (response.statusCode !== 200) throw new Error(`${response.statusCode} ${response.statusMessage}`);
    return (JSON.parse(body) as { data: T }).data;
  }
  const call = <T>(method: string, path: string): Promise<T> =>
    send<T>(method, path).catch((error: Error) => {
      throw new ToolError(`Proxmox: ${method} ${path}: ${error.message}`);
    });

  return {
    vms: () => call("GET", "cluster/resources?type=vm"),
    reboot: ({ node, vmid }) => call("POST", `nodes/${node}/qemu/${vmid}/status/reboot?timeout=600`),
    outcome: async ({ node }, task) =>
      (await call<{ exitstatus?: string }>("GET", `nodes/${node}/tasks/${encodeURIComponent(task)}/status`)).exitstatus,
  };
}
