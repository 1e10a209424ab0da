// Loaded into the program and its commands. A request that is signed for S3 goes to the simulated storage, whatever its host.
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
