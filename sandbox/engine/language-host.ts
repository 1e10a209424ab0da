/** Stands in for `pulumi-language-nodejs`, which conda-forge's CLI lacks. It starts the SDK's own runner. */
import { createRequire } from "node:module";
import { join } from "node:path";
import languageGrpc from "@pulumi/pulumi/proto/language_grpc_pb.js";
import language from "@pulumi/pulumi/proto/language_pb.js";
import plugin from "@pulumi/pulumi/proto/plugin_pb.js";
import { type Listener, serve } from "./grpc.ts";
import type { Processes } from "./processes.ts";

/** The runner's exit code for a failure that it has reported itself. */
const ALREADY_REPORTED = 32;

/** Linux starts no process with a longer environment variable. */
const MAX_VARIABLE_BYTES = 128 * 1024;

const tooLarge = (bytes: number): string =>
  `argument list too long: the stack's config takes ${Math.ceil(bytes / 1024)} KiB, and Pulumi on Linux can pass a program less than 128 KiB. Move patches into files, and what nodes have in common to their pool.`;

/** `engineAddress` gives what the engine has passed to the plugin's launcher. */
export function serveLanguageHost(
  processes: Processes,
  engineAddress: () => string,
  onLine: (line: string) => void,
): Promise<Listener> {
  return serve(languageGrpc.LanguageRuntimeService, {
    getPluginInfo: () => new plugin.PluginInfo(),
    getRequiredPlugins: () => new language.GetRequiredPluginsResponse(),
    run: async (request: language.RunRequest) => {
      const flags = {
        monitor: request.getMonitorAddress(),
        engine: engineAddress(),
        organization: request.getOrganization(),
        project: request.getProject(),
        stack: request.getStack(),
        "root-directory": request.getInfo()?.getRootDirectory(),
        pwd: request.getPwd(),
        parallel: request.getParallel(),
        ...(request.getDryrun() && { "dry-run": true }),
      };
      const env = {
        PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
        PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
        PULUMI_NODEJS_TYPESCRIPT: String(request.getInfo()?.getOptions()?.toJavaScript().typescript !== false),
      };
      const size = Buffer.byteLength(`PULUMI_CONFIG=${env.PULUMI_CONFIG}`);
      if (size >= MAX_VARIABLE_BYTES) return new language.RunResponse().setError(tooLarge(size));
      const runner = createRequire(join(request.getPwd(), "index.js")).resolve("@pulumi/pulumi/cmd/run");
      const args = [
        runner,
        ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
        request.getInfo()?.getEntryPoint() || ".",
      ];
      const { code } = await processes.run("node", args, { cwd: request.getPwd(), env, onLine });
      const error = code === 0 || code === ALREADY_REPORTED ? "" : `Program exited with non-zero exit code: ${code}`;
      return new language.RunResponse().setBail(code === ALREADY_REPORTED).setError(error);
    },
  });
}
