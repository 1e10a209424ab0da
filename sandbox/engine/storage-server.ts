/** The S3 API of the simulated storage, with the bucket in the path. It checks no signature. Proxmox' API shares its port. */
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { proxmoxApi } from "../providers/proxmox-api.ts";
import type { World } from "../world/world.ts";
import type { Listener } from "./grpc.ts";

const error = (code: string): string => `<Error><Code>${code}</Code></Error>`;

async function list({ storage }: World, bucket: string, prefix: string): Promise<string> {
  const found = [...storage].filter(([path]) => path.startsWith(bucket + prefix));
  const entries = found.map(async ([path, { modified, read }]) => {
    const fields = {
      Key: path.slice(bucket.length),
      LastModified: new Date(modified).toISOString(),
      Size: (await read()).length,
    };
    return `<Contents>${Object.entries(fields)
      .map(([tag, value]) => `<${tag}>${value}</${tag}>`)
      .join("")}</Contents>`;
  });
  return `<ListBucketResult><IsTruncated>false</IsTruncated>${(await Promise.all(entries)).join("")}</ListBucketResult>`;
}

async function answer(world: World, request: IncomingMessage): Promise<[number, string | Uint8Array]> {
  const url = new URL(request.url ?? "", "http://storage");
  const { pathname, searchParams } = url;
  if (request.headers.authorization?.startsWith("PVEAPIToken=")) {
    world.keepUpWith(Number(request.headers["rehearsal-ahead"]));
    const [status, data] = proxmoxApi(world, request.method ?? "", url);
    return [status, JSON.stringify({ data })];
  }
  const path = decodeURIComponent(pathname.slice(1));
  const body = await buffer(request);
  world.calls.push(`s3 ${request.method} ${path}`);
  if (world.troubles.storageDenies) return [403, error("AccessDenied")];
  if (searchParams.has("list-type")) return [200, await list(world, path, searchParams.get("prefix") ?? "")];
  if (request.method === "PUT") {
    world.storage.set(path, { modified: world.now, read: () => Promise.resolve(body) });
    return [200, ""];
  }
  const object = world.storage.get(path);
  return object ? [200, await object.read()] : [404, error("NoSuchKey")];
}

export async function serveStorage(world: World): Promise<Listener> {
  const server = createServer((request, response) => {
    answer(world, request).then(
      ([status, body]) => response.writeHead(status, { connection: "close" }).end(body),
      () => response.destroy(),
    );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { port: (server.address() as AddressInfo).port, close: () => server.close() };
}
