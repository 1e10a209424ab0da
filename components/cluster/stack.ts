/** Reads the stack's config for index.ts. The library itself never imports this file. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { misreadNumbers } from "../../src/cluster/misread-numbers.ts";
import { planCluster } from "../../src/cluster/plan.ts";
import { findSecrets, markSecrets } from "../../src/cluster/secret-settings.ts";
import { configSizeWarnings, nestingIssues } from "../../src/cluster/sizes.ts";
import { readStackConfig } from "../../src/cluster/stack-config.ts";
import { checkStackFile } from "../../src/cluster/stack-file.ts";
import { STACK_FILE_VARIABLE } from "../../src/protocol/environment.ts";
import { throwIfAny, warnOnce } from "../../src/pulumi/errors.ts";
import { declareSecret } from "../../src/pulumi/secrets.ts";
import { readText } from "../../src/util/text.ts";
import type { ClusterArgs } from "./cluster.ts";

/** The SDK captures a stack trace for every promise. From this many nodes on, that is much of a preview's time. */
const LARGE_STACK = 50;

/** The arguments of `Cluster`. For a large stack, this also turns stack traces off. */
export function argsFromStackConfig(): ClusterArgs {
  const { env } = process;
  const project = pulumi.getProject();
  // An older CLI does not set this variable, and runs the program in the project's folder.
  const ownFile = join(env.PULUMI_NODEJS_ROOT_DIRECTORY ?? ".", `Pulumi.${pulumi.getStack()}.yaml`);
  const stackFile = env[STACK_FILE_VARIABLE] ?? ownFile;
  const source = (existsSync(stackFile) && readText(stackFile)) || "";
  const secretKeys = JSON.parse(env.PULUMI_CONFIG_SECRET_KEYS ?? "[]") as string[];
  const config = pulumi.runtime.allConfig();

  const { args, issues, warnings } = readStackConfig(config, project);
  throwIfAny(nestingIssues(args));
  const file = checkStackFile(source, project);
  const secrets = Object.keys(args).filter((key) => secretKeys.includes(`${project}:${key}`));
  const found = findSecrets(args, secrets, file.written);
  found.texts.forEach(declareSecret);
  warnOnce(...file.warnings, ...warnings, ...misreadNumbers(source), ...configSizeWarnings(config), ...found.warnings);
  // The config is not what the user has written, so any further issue would mislead.
  throwIfAny(file.issues);

  // Validate while the secrets are still plain values, so that one message can list every issue.
  const { build } = planCluster(args, pulumi.getStack(), issues);
  if (build && build.nodes.length >= LARGE_STACK && !env.TALOS_ANYWHERE_TRACES) Error.stackTraceLimit = 0;
  return markSecrets(args, secrets) as ClusterArgs;
}
