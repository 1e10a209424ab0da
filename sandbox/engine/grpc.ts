import * as grpc from "@grpc/grpc-js";
import { Refusal } from "../data.ts";

/** `peer` tells the engine's connections apart: it opens one for each provider instance. */
export type Handlers = Record<string, (request: never, peer: string) => unknown>;

export interface Listener {
  port: number;
  close: () => void;
}

const LARGE_MESSAGES = { "grpc.max_receive_message_length": 400 * 1024 * 1024 };

/** Serves a gRPC service on loopback. A method without a handler answers that it is not implemented. */
export async function serve(service: object, handlers: Handlers): Promise<Listener> {
  const server = new grpc.Server(LARGE_MESSAGES);
  const methods = Object.entries(handlers).map(([name, handle]) => {
    const method: grpc.handleUnaryCall<unknown, unknown> = (call, respond) => {
      new Promise((resolve) => resolve(handle(call.request as never, call.getPeer()))).then(
        (response) => respond(null, response),
        (error: Error & { metadata?: grpc.Metadata }) =>
          respond({
            metadata: error.metadata,
            code: grpc.status.UNKNOWN,
            details: (error instanceof Refusal ? error.message : error.stack)?.slice(-3000),
          }),
      );
    };
    return [name, method] as const;
  });
  server.addService(service as grpc.ServiceDefinition, Object.fromEntries(methods));
  const port = await new Promise<number>((resolve, reject) => {
    server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, bound) =>
      error ? reject(error) : resolve(bound),
    );
  });
  return { port, close: () => server.forceShutdown() };
}
