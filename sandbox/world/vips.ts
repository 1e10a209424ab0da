/** Talos' shared addresses, after internal/app/machined/pkg/controllers/network/operator/vip.go. */
import type { Machine } from "./machine.ts";

/** The holder wins an election in etcd. Unless it resigns, the next one has to wait for the end of its lease. */
const LEASE_SECONDS = 60;

export class Vips {
  readonly #elections = new Map<string, { holder: Machine; lease: number }>();

  holderOf(address: string): Machine | undefined {
    const election = this.#elections.get(address);
    return election?.lease === LEASE_SECONDS ? election.holder : undefined;
  }

  heldBy(machine: Machine): string[] {
    return [...this.#elections.keys()].filter((address) => this.holderOf(address) === machine);
  }

  /** `candidates` are the control planes whose etcd works. */
  elect(candidates: Machine[], seconds: number): void {
    for (const [address, election] of this.#elections) {
      const { holder } = election;
      const wantsIt = holder.config?.vips.includes(address);
      const resigns = this.holderOf(address) && holder.powered && (holder.reboot !== undefined || !wantsIt);
      // A moment's loss is a loss, so the lease is no longer whole even if no time has passed.
      election.lease = candidates.includes(holder) && wantsIt ? LEASE_SECONDS : election.lease - (seconds || 0.001);
      if (resigns || election.lease <= 0) this.#elections.delete(address);
    }
    for (const holder of candidates)
      for (const address of holder.config?.vips ?? [])
        if (!this.#elections.has(address)) this.#elections.set(address, { holder, lease: LEASE_SECONDS });
  }
}
