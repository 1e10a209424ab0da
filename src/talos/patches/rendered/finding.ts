/** What the checks on a rendered config are given, and what they return. */
import type { TalosSettings } from "../../../settings/talos-settings.ts";
import { type Data, isData } from "../../../util/data.ts";
import type { MachineConfig } from "../../config-change.ts";
import type { PatchedNode } from "../assemble.ts";
import { valuesIn } from "../content.ts";

export interface RenderedNode {
  settings: TalosSettings;
  node: PatchedNode;
  /** Every Talos node of the cluster. */
  nodes: PatchedNode[];
  /** Another node that this config stands for, if there is one. */
  twin?: PatchedNode;
  kubeSpan: boolean;
  config: MachineConfig;
  /** What this project's own patches put into the main document. */
  generated: Data;
}

export interface Finding {
  /** A refusal is for a config that cannot work. If some set-up could make it work, it is a warning. */
  level: "refusal" | "warning";
  /** The last patch that has one of these fields or kinds is named as the cause. */
  fields: string[];
  /** Of several such patches, those that contain this text come first. It is hidden if the patch is a secret. */
  value?: string;
  message: string;
}

export type Check = (rendered: RenderedNode) => Finding[];

export const refusal = (fields: string[], message: string, value?: string): Finding => ({
  level: "refusal",
  fields,
  message,
  value,
});

export const warning = (fields: string[], message: string, value?: string): Finding => ({
  ...refusal(fields, message, value),
  level: "warning",
});

/** The values of these fields in all documents of a config, with lists flattened. */
export const valuesOf = ({ main, documents }: MachineConfig, ...fields: string[]): unknown[] =>
  [main, ...Object.values(documents)]
    .flatMap((document) => fields.flatMap((field) => valuesIn(document, field)))
    .flat();

export const mapsOf = (config: MachineConfig, ...fields: string[]): Data[] =>
  valuesOf(config, ...fields).filter(isData);

export const knownAddress = ({ address }: PatchedNode): string | undefined =>
  typeof address === "string" ? address : undefined;
