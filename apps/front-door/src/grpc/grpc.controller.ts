import type { DescMethod } from '@bufbuild/protobuf';
import type { Metadata } from '@grpc/grpc-js';
import { fieldsOf, trustJson } from '@interlock/json';
import { callSignal, type GrpcCall } from '@interlock/service';
import { Controller, Inject } from '@nestjs/common';
import { GrpcMethod } from '@nestjs/microservices';
import type { Place } from '../callers/capacity';
import { Entrance } from '../entrance';
import { OPERATIONS } from '../operations';
import { boundedStream } from '../operations/bounded-stream';
import {
  type Answer,
  type Call,
  type Operation,
  requireRole,
  type StreamOperation,
  type UnaryOperation,
} from '../operations/operation';
import { type Fields, parseInput } from '../operations/parse-input';
import { authorizationIn } from './admit-calls';
import { describeRpc } from './descriptors';
import { fromMessage, sizeOf, toMessage } from './messages';

function replyOf({ output }: DescMethod, { field, json }: Answer): Fields {
  const text = trustJson(json);
  return toMessage(output, field ? new Map([[field, text]]) : fieldsOf(text));
}

/** Serves each operation that has an RPC. Its `@GrpcMethod` handlers are added below. */
@Controller()
export class GrpcController {
  constructor(@Inject(Entrance) private readonly entrance: Entrance) {}

  async answer(operation: UnaryOperation, rpc: DescMethod, grpc: GrpcCall): Promise<Fields> {
    const { call, place } = await this.enter(grpc);
    try {
      return replyOf(rpc, await operation.answer(inputOf(operation, rpc, grpc, call, place), call));
    } finally {
      place.release();
    }
  }

  async *stream(
    operation: StreamOperation,
    rpc: DescMethod,
    grpc: GrpcCall,
  ): AsyncGenerator<Fields> {
    const { call, place } = await this.enter(grpc);
    try {
      const input = inputOf(operation, rpc, grpc, call, place);
      for await (const answer of boundedStream(operation, input, call)) yield replyOf(rpc, answer);
    } finally {
      place.release();
    }
  }

  private async enter(grpc: GrpcCall): Promise<{ call: Call; place: Place }> {
    const { bearer, place } = await this.entrance.enter(authorizationIn(grpc.metadata));
    const call = this.entrance.callOf(bearer, () => callSignal(grpc), Number(grpc.getDeadline()));
    return { call, place };
  }
}

function inputOf(
  operation: Operation,
  rpc: DescMethod,
  grpc: GrpcCall,
  call: Call,
  place: Place,
): Fields {
  requireRole(operation, call);
  place.hold(sizeOf(grpc.request));
  return parseInput(operation, fromMessage(rpc.input, grpc.request as Fields, call.limits));
}

for (const [name, operation] of Object.entries(OPERATIONS)) {
  if (!operation.rpc) continue;
  const rpc = describeRpc(operation.rpc);
  const handler: PropertyDescriptor = {
    value(this: GrpcController, _request: unknown, _metadata: Metadata, grpc: GrpcCall): unknown {
      return 'stream' in operation
        ? this.stream(operation, rpc, grpc)
        : this.answer(operation, rpc, grpc);
    },
  };
  GrpcMethod(rpc.parent.typeName, rpc.name)(GrpcController.prototype, name, handler);
  Object.defineProperty(GrpcController.prototype, name, handler);
}
