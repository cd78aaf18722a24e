// A ServiceError to and from google.rpc.Status. errors.proto, in libs/proto, describes the protocol.
import { Metadata, status, type StatusObject } from '@grpc/grpc-js';
import { PROBLEMS } from '@interlock/api';
import { convert } from '@interlock/messages';
import { internal, rpc } from '@interlock/proto';
import { ServiceError } from '../service-error';

export const DETAILS_TRAILER = 'grpc-status-details-bin';
const CODE_TRAILER = 'interlock-code';
const DETAIL_TYPE = 'type.googleapis.com/interlock.internal.v1.ProblemDetail';

/**
 * Node accepts 64 KiB of trailers, and grpc-js has no option to raise that. A proxy between two
 * services may accept less, so the limit here is far below it.
 */
const MOST_TRAILER_BYTES = 4096;
const LONGEST_MESSAGE = 1000;
const LONE_SURROGATE = /\p{Surrogate}/gu;

/** grpc-js percent-encodes the message, which throws for half of a surrogate pair. */
const shortMessage = (message: string): string =>
  message.slice(0, LONGEST_MESSAGE).replace(LONE_SURROGATE, '\ufffd');

/** The gRPC status and the code of an error, without its details. */
export function toStatus({ code, message }: ServiceError): StatusObject {
  const metadata = new Metadata();
  metadata.set(CODE_TRAILER, code);
  return { code: status[PROBLEMS[code].grpc], details: shortMessage(message), metadata };
}

function toRpcStatus({ code, message, run, problems }: ServiceError): rpc.Status {
  const detail = convert.problem.toReply({ code, detail: message, run, problems });
  const value = Buffer.from(internal.ProblemDetail.encode(detail).finish());
  return {
    code: status[PROBLEMS[code].grpc],
    message: shortMessage(message),
    details: [{ typeUrl: DETAIL_TYPE, value }],
  };
}

/** Undefined for a status that none of our services made. */
function fromRpcStatus({ details }: rpc.Status): ServiceError | undefined {
  const packed = details.find(({ typeUrl }) => typeUrl === DETAIL_TYPE);
  if (!packed) return undefined;
  const problem = convert.problem.toView(internal.ProblemDetail.decode(packed.value));
  return new ServiceError(problem.code, problem.detail, problem);
}

/** The whole error in trailers. Undefined if it is too large: send `encodeErrorReply` instead. */
export function toInternalStatus(error: ServiceError): StatusObject | undefined {
  const details = rpc.Status.encode(toRpcStatus(error)).finish();
  if (details.length > MOST_TRAILER_BYTES) return undefined;
  const result = toStatus(error);
  result.metadata.set(DETAILS_TRAILER, Buffer.from(details));
  return result;
}

/** A reply of any internal RPC, with only its `error` field set. */
export const encodeErrorReply = (error: ServiceError): Buffer =>
  Buffer.from(internal.ErrorReply.encode({ error: toRpcStatus(error) }).finish());

/** The error that a peer's handler threw. Undefined when it is the transport that failed. */
export function errorInTrailers({ metadata }: StatusObject): ServiceError | undefined {
  const [details] = metadata.get(DETAILS_TRAILER);
  return details instanceof Buffer ? fromRpcStatus(rpc.Status.decode(details)) : undefined;
}

export function errorInReply({ error }: internal.ErrorReply): ServiceError | undefined {
  return error && (fromRpcStatus(error) ?? new ServiceError('INTERNAL', error.message));
}
