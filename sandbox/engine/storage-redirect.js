// Loaded into the program and its commands. A request that is signed for S3 goes to the simulated storage, whatever its host.
// So does one with a Proxmox token.
import http from "node:http";
import https from "node:https";

globalThis.fetch = new Proxy(globalThis.fetch, {
  async apply(fetch, _this, args) {
    const [request] = args;
    if (!request.headers?.get("authorization")?.includes("/s3/aws4_request")) return fetch(...args);
    const { pathname, search } = new URL(request.url);
    const body = request.body && (await request.arrayBuffer());
    return fetch(`http://127.0.0.1:${process.env.REHEARSAL_STORAGE_PORT}${pathname}${search}`, {
      method: request.method,
      body,
    });
  },
});

const { request } = http;
for (const client of [http, https]) {
  client.request = new Proxy(client.request, {
    apply(send, _this, args) {
      const [url, options] = args;
      if (!options?.headers?.authorization?.startsWith("PVEAPIToken=")) return send(...args);
      const { REHEARSAL_STORAGE_PORT, REHEARSAL_AHEAD } = process.env;
      const headers = { ...options.headers, "rehearsal-ahead": REHEARSAL_AHEAD };
      return request(`http://127.0.0.1:${REHEARSAL_STORAGE_PORT}${url.pathname}${url.search}`, { ...options, headers });
    },
  });
}
