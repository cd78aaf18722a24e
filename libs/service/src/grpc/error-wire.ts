// How a ServiceError crosses a hop. Trailers hold only a few kilobytes, so between our own services
// an error that does not fit them travels as the reply's body.
import { Metadata, status, type StatusObject } from '@grpc/grpc-js';
import { type ProblemCode, PROBLEMS } from '@interlock/api';
import { ServiceError } from '../service-error';

const CODE_TRAILER = 'interlock-code';
const LONGEST_MESSAGE = 1000;
const LONE_SURROGATE = /\p{Surrogate}/gu;

/** No protobuf message starts with a zero byte, since field numbers start at 1. */
const ERROR_MARK = 0;

const fitted = (message: string): string =>
  message.slice(0, LONGEST_MESSAGE).replace(LONE_SURROGATE, '\ufffd');

export const fitsInTrailers = ({ message, detailJson }: ServiceError): boolean =>
  detailJson === undefined && fitted(message) === message;

export function toStatus({ code, message }: ServiceError): StatusObject {
  const metadata = new Metadata();
  metadata.set(CODE_TRAILER, code);
  return { code: status[PROBLEMS[code].grpc], details: fitted(message), metadata };
}

/** The error that a peer's handler threw; undefined when the failure is the transport's. */
export function fromStatus({ details, metadata }: StatusObject): ServiceError | undefined {
  const [code] = metadata.get(CODE_TRAILER);
  return code ? new ServiceError(code as ProblemCode, details) : undefined;
}

export function encodeError({ code, message, detailJson }: ServiceError): Buffer {
  return Buffer.concat([
    Buffer.of(ERROR_MARK),
    Buffer.from(JSON.stringify({ code, message, detailJson })),
  ]);
}

export function decodeError(body: Buffer): ServiceError | undefined {
  if (body[0] !== ERROR_MARK) return undefined;
  const { code, message, detailJson } = JSON.parse(body.toString('utf8', 1)) as ServiceError;
  return new ServiceError(code, message, { detailJson });
}
