/** A control plane's API server, controller manager and scheduler, from their definition by Talos to their readiness. */
import type { Data } from "../data.ts";

const COMPONENTS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];

/** In seconds, as seen on real nodes. */
const UNTIL_FIRST_STATUS = 30;
const UNTIL_OLD_PODS_END = 50;
const PENDING = 15;
const UNTIL_TLS = 5;
const UNTIL_READY = 15;
const CRASH_LOOP = 20;

interface Definition {
  spec: string;
  /** The API server exits at its start, as it does on a flag that it does not know. */
  crashes: boolean;
  definedAt: number;
  /** When the kubelet replaces the pods before with these. */
  takenAt: number;
}

const stamp = (seconds: number): string => new Date(seconds * 1000).toISOString().replace(/\.\d+/, "");

/** Times are in seconds since 1970. */
export class StaticPods {
  #now = 0;
  #defined?: Definition;
  #taken?: Definition;

  follow(spec: string, crashes: boolean, now: number, pullSeconds: number): void {
    this.#now = now;
    if (this.#defined?.spec !== spec || this.#defined.crashes !== crashes) {
      const takenAt = now + (this.#taken ? UNTIL_OLD_PODS_END : UNTIL_FIRST_STATUS + pullSeconds);
      this.#defined = { spec, crashes, definedAt: now, takenAt };
    }
    if (now >= this.#defined.takenAt) this.#taken = this.#defined;
  }

  /** Seconds since the containers first started; negative while they are pending. */
  get #age(): number {
    return this.#taken ? this.#now - this.#taken.takenAt - PENDING : -1;
  }

  /** What a client meets on port 6443. */
  get apiServer(): "refused" | "no-tls" | "unready" | "ready" {
    if (this.#age < 0 || this.#taken?.crashes) return "refused";
    return this.#age < UNTIL_TLS ? "no-tls" : this.#age < UNTIL_READY ? "unready" : "ready";
  }

  /** When each StaticPod resource was last written. */
  get definitions(): { id: string; updated: string }[] {
    const defined = this.#defined;
    return defined ? COMPONENTS.map((id) => ({ id, updated: stamp(defined.definedAt) })) : [];
  }

  /** Each pod's status. The API server has no probe, so it is ready whenever its container runs. */
  get statuses(): { name: string; ready: boolean; pending: boolean; status: Data }[] {
    const age = this.#age;
    return (this.#taken ? COMPONENTS : []).map((name) => {
      const crashes = name === "kube-apiserver" && this.#taken?.crashes === true && age >= 0;
      const uptime = crashes ? age % CRASH_LOOP : age;
      const ready = age >= 0 && !(crashes && uptime >= CRASH_LOOP * 0.75);
      const state = ready
        ? { running: { startedAt: stamp(Math.round(this.#now - uptime)) } }
        : { waiting: { reason: crashes ? "CrashLoopBackOff" : "ContainerCreating" } };
      const status = {
        conditions: [{ type: "Ready", status: ready ? "True" : "False" }],
        containerStatuses: [{ name, ready, restartCount: crashes ? Math.floor(age / CRASH_LOOP) : 0, state }],
        phase: age < 0 ? "Pending" : "Running",
      };
      return { name, ready, pending: age < 0, status };
    });
  }
}
