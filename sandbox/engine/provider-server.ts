/** Serves a simulated provider to the engine. The SDK's own server reports no changed keys, which `replaceOnChanges` needs. */
import * as grpc from "@grpc/grpc-js";
import engineGrpc from "@pulumi/pulumi/proto/engine_grpc_pb.js";
import engine from "@pulumi/pulumi/proto/engine_pb.js";
import plugin from "@pulumi/pulumi/proto/plugin_pb.js";
import providerGrpc from "@pulumi/pulumi/proto/provider_grpc_pb.js";
import rpc from "@pulumi/pulumi/proto/provider_pb.js";
import status from "@pulumi/pulumi/proto/status_pb.js";
import any from "google-protobuf/google/protobuf/any_pb.js";
import empty from "google-protobuf/google/protobuf/empty_pb.js";
import struct from "google-protobuf/google/protobuf/struct_pb.js";
import { type Data, PartialFailure, refuse } from "../data.ts";
import {
  changedFromState,
  changedPaths,
  type Context,
  covers,
  isIgnored,
  type ProviderModel,
  type ResourceModel,
  reveal,
} from "../providers/model.ts";
import { type Listener, serve } from "./grpc.ts";

const decode = (value: struct.Struct | undefined): Data => reveal(value?.toJavaScript() ?? {}) as Data;
const encode = (value: Data): struct.Struct =>
  struct.Struct.fromJavaScript(JSON.parse(JSON.stringify(value)) as Record<string, struct.JavaScriptValue>);

const topKeys = (paths: string[]): string[] => [...new Set(paths.map((path) => path.replace(/[.[].*/, "")))];

function diffResponse(changed: string[], replacing: string[] = [], deleteFirst = false): rpc.DiffResponse {
  const replaces = topKeys(
    changed.filter((path) => replacing.some((pattern) => covers(pattern, path) || covers(path, pattern))),
  );
  const { DIFF_NONE, DIFF_SOME } = rpc.DiffResponse.DiffChanges;
  return new rpc.DiffResponse()
    .setChanges(changed.length > 0 ? DIFF_SOME : DIFF_NONE)
    .setDiffsList(topKeys(changed))
    .setReplacesList(replaces)
    .setDeletebeforereplace(deleteFirst && replaces.length > 0);
}

/** The engine reads what exists of a failed resource from the error's details. */
function withDetails(failure: PartialFailure, inputs: Data): Error {
  const resource = new rpc.ErrorResourceInitFailed()
    .setId(failure.id)
    .setProperties(encode({ ...inputs, ...failure.outputs }))
    .setReasonsList([failure.message]);
  const detail = new any.Any();
  detail.pack(resource.serializeBinary(), "pulumirpc.ErrorResourceInitFailed");
  const answer = new status.Status().setCode(grpc.status.UNKNOWN).setMessage(failure.message).setDetailsList([detail]);
  const metadata = new grpc.Metadata();
  metadata.add("grpc-status-details-bin", Buffer.from(answer.serializeBinary()));
  return Object.assign(failure, { metadata });
}

export function serveProvider(provider: ProviderModel): Promise<Listener> {
  const configs = new Map<string, Data>();
  let host: engineGrpc.EngineClient | undefined;

  const modelOf = (urn: string): ResourceModel => {
    const type = urn.split("::")[2]?.split("$").at(-1) ?? "";
    return (
      provider.resources[type] ??
      provider.otherResources?.(type) ??
      refuse(`the rehearsal does not simulate the resource type ${type}`)
    );
  };
  const contextOf = (urn: string, peer: string): Context => ({
    config: configs.get(peer) ?? {},
    log: (message) =>
      new Promise((resolve) =>
        host?.log(
          new engine.LogRequest().setSeverity(engine.LogSeverity.INFO).setUrn(urn).setMessage(`${message}\n`),
          () => resolve(),
        ),
      ),
  });

  // Declining secrets leaves it to the engine to mark the outputs that echo a secret input.
  return serve(providerGrpc.ResourceProviderService, {
    attach: (request: plugin.PluginAttach) => {
      host?.close();
      host = new engineGrpc.EngineClient(request.getAddress(), grpc.credentials.createInsecure());
      return new empty.Empty();
    },
    cancel: () => new empty.Empty(),
    getPluginInfo: () => new plugin.PluginInfo().setVersion(provider.version),
    checkConfig: (request: rpc.CheckRequest) => new rpc.CheckResponse().setInputs(request.getNews()),
    diffConfig: (request: rpc.DiffRequest) => {
      const [olds, news] = [decode(request.getOldInputs()), decode(request.getNews())];
      return diffResponse(changedPaths(olds, news), provider.replacedBy?.(olds, news));
    },
    configure: (request: rpc.ConfigureRequest, peer) => {
      const config = decode(request.getArgs());
      configs.set(peer, provider.configure?.(config) ?? config);
      return new rpc.ConfigureResponse().setSupportspreview(true);
    },
    invoke: async (request: rpc.InvokeRequest, peer) => {
      const invoke =
        provider.functions?.[request.getTok()] ??
        refuse(`the rehearsal does not simulate the function ${request.getTok()}`);
      return new rpc.InvokeResponse().setReturn(encode(await invoke(decode(request.getArgs()), contextOf("", peer))));
    },
    check: (request: rpc.CheckRequest, peer) => {
      const news = decode(request.getNews());
      const checked = modelOf(request.getUrn()).check?.(
        news,
        decode(request.getOlds()),
        contextOf(request.getUrn(), peer),
        request.getUrn(),
      );
      return new rpc.CheckResponse().setInputs(encode(checked ?? news));
    },
    diff: (request: rpc.DiffRequest) => {
      const model = modelOf(request.getUrn());
      const [state, olds, news] = [
        decode(request.getOlds()),
        decode(request.getOldInputs()),
        decode(request.getNews()),
      ];
      const differing = provider.bridged ? changedFromState(state, olds, news) : changedPaths(olds, news);
      const changed = differing.filter((path) => !isIgnored(request.getIgnorechangesList(), path));
      return diffResponse([...changed, ...(model.outdated?.(state) ?? [])], model.replacedBy, model.deleteFirst);
    },
    create: async (request: rpc.CreateRequest, peer) => {
      const inputs = decode(request.getProperties());
      if (request.getPreview()) return new rpc.CreateResponse().setProperties(encode(inputs));
      try {
        const { id, ...outputs } = await modelOf(request.getUrn()).create(inputs, contextOf(request.getUrn(), peer));
        return new rpc.CreateResponse().setId(id).setProperties(encode({ ...inputs, ...outputs }));
      } catch (error) {
        throw error instanceof PartialFailure ? withDetails(error, inputs) : error;
      }
    },
    update: async (request: rpc.UpdateRequest, peer) => {
      const model = modelOf(request.getUrn());
      const [state, inputs] = [decode(request.getOlds()), decode(request.getNews())];
      const kept = model.kept?.(state, inputs) ?? {};
      const outputs = request.getPreview()
        ? {}
        : await model.update?.(request.getId(), state, inputs, contextOf(request.getUrn(), peer));
      return new rpc.UpdateResponse().setProperties(encode({ ...inputs, ...kept, ...outputs }));
    },
    read: (request: rpc.ReadRequest, peer) => {
      const [state, inputs] = [decode(request.getProperties()), decode(request.getInputs())];
      const read = modelOf(request.getUrn()).read?.(request.getId(), state, inputs, contextOf(request.getUrn(), peer));
      if (read === "gone") return new rpc.ReadResponse();
      if (!read)
        return new rpc.ReadResponse()
          .setId(request.getId())
          .setProperties(request.getProperties())
          .setInputs(request.getInputs());
      return new rpc.ReadResponse()
        .setId(request.getId())
        .setProperties(encode(read.state))
        .setInputs(encode(read.inputs));
    },
    delete: async (request: rpc.DeleteRequest, peer) => {
      await modelOf(request.getUrn()).delete?.(
        request.getId(),
        decode(request.getProperties()),
        contextOf(request.getUrn(), peer),
      );
      return new empty.Empty();
    },
  });
}
