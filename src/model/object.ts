import type { Data } from "../util/data.ts";

export interface KubernetesObject extends Data {
  apiVersion: string;
  kind: string;
  metadata: Data & { name: string; namespace?: string };
}
