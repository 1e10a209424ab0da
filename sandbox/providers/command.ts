/** pulumi-command 1.2. Local commands run for real. */
import { randomBytes } from "node:crypto";
import { at, type Data, refuse } from "../data.ts";
import type { Processes } from "../engine/processes.ts";
import type { Turns } from "../engine/turns.ts";
import { runOverSsh } from "../world/ssh.ts";
import type { World } from "../world/world.ts";
import type { Context, ProviderModel, ResourceModel } from "./model.ts";

/** Runs a remote Command's script on a real machine, given the Command's inputs, and gives its standard output. */
export type LiveSsh = (script: string, inputs: Data) => Promise<string>;

type Runner = (script: string, inputs: Data, context: Context) => Promise<Data>;

function commandResource(world: World, run: Runner): ResourceModel {
  const runIfSet = async (script: unknown, inputs: Data, context: Context): Promise<Data> => {
    if (typeof script !== "string") return { stdout: "", stderr: "" };
    world.onCommand?.(inputs);
    return run(script, inputs, context);
  };
  return {
    replacedBy: ["triggers"],
    create: async (inputs, context) => ({
      id: randomBytes(4).toString("hex"),
      ...(await runIfSet(inputs.create, inputs, context)),
    }),
    update: (_id, state, inputs, context) => {
      const previous =
        inputs.addPreviousOutputInEnv !== false && state.stdout ? { PULUMI_COMMAND_STDOUT: state.stdout } : {};
      const environment = { ...at<Data>(inputs, "environment"), ...previous };
      return runIfSet(inputs.update ?? inputs.create, { ...inputs, environment }, context);
    },
    delete: (_id, state, context) => runIfSet(state.delete, state, context),
  };
}

export function commandProvider(
  world: World,
  processes: Processes,
  turns: Turns,
  programFolder: () => string,
  live?: LiveSsh,
): ProviderModel {
  const runLocally: Runner = async (script, inputs, { log }) => {
    const [shell = "", ...flags] = at<string[]>(inputs, "interpreter") ?? ["/bin/sh", "-c"];
    let logged = Promise.resolve();
    const onLine = (line: string, stream: string): void => {
      if (line.length > 65_536) refuse("a line of over 64 KB hangs the command provider");
      if ((at(inputs, "logging") ?? stream) === stream) logged = logged.then(() => log(line));
    };
    const options = {
      cwd: at(inputs, "dir") ?? programFolder(),
      env: at<NodeJS.ProcessEnv>(inputs, "environment"),
      stdin: at(inputs, "stdin"),
      onLine,
    };
    const { code, stdout, output } = await turns.during((env) =>
      processes.run(shell, [...flags, script], { ...options, env: { ...options.env, ...env } }),
    );
    await logged;
    if (code !== 0) refuse(`exit status ${code}: running ${JSON.stringify(script)}:\n${output}`);
    return { stdout: stdout.replace(/\n$/, ""), stderr: "" };
  };
  const runRemotely: Runner = async (script, inputs) => ({
    stdout: live
      ? await live(script, inputs)
      : runOverSsh(
          world,
          at(inputs, "connection.host") ?? "",
          script,
          at(inputs, "stdin") ?? "",
          at(inputs, "connection.hostKey"),
        ),
    stderr: "",
  });
  const resources = {
    "command:local:Command": commandResource(world, runLocally),
    "command:remote:Command": commandResource(world, runRemotely),
  };
  return { name: "command", version: "1.2.1", resources };
}
