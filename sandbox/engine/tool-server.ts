/** The other end of tool.sh. */
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { Hang, Refusal } from "../data.ts";
import { kubectl } from "../world/kubectl.ts";
import { ssh } from "../world/ssh.ts";
import { talosctl } from "../world/talosctl.ts";
import type { World } from "../world/world.ts";
import type { Listener } from "./grpc.ts";
import type { Turns } from "./turns.ts";

/** Each takes the arguments, and its config file or standard input. */
const TOOLS = { talosctl, kubectl, ssh };

export async function serveTools(world: World, turns: Turns): Promise<Listener> {
  const server = createServer((socket) => {
    let received = "";
    // An interrupted run takes its tools with it.
    socket.on("error", () => {});
    socket.setEncoding("utf8").on("data", (chunk: string) => {
      received += chunk;
      const [count, ahead, command = "", tool, context = "", ...args] = received.split("\0").slice(0, -1);
      if (tool === undefined || args.length !== Number(count)) return;
      turns
        .reach(command, Number(ahead))
        .then(() => TOOLS[tool as keyof typeof TOOLS](world, args, context))
        .then(
          (output) => socket.end(`0\n${output}`),
          (error: Error) =>
            socket.end(
              `${error instanceof Hang ? 124 : 1}\n${error instanceof Refusal ? error.message : error.stack}\n`,
            ),
        );
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { port: (server.address() as AddressInfo).port, close: () => server.close() };
}
