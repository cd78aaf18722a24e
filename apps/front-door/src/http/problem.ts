import { STATUS_CODES } from 'node:http';
import { PROBLEMS } from '@interlock/api';
import { type JsonText, writeJson } from '@interlock/json';
import type { ServiceError } from '@interlock/service';
import type { FastifyReply } from 'fastify';
import { retryAfterSeconds } from '../retry-after';

export function problemJson({ code, message, run, problems }: ServiceError): JsonText {
  const status = PROBLEMS[code].http;
  return writeJson({ title: STATUS_CODES[status], status, code, detail: message, run, problems });
}

export function sendProblem(reply: FastifyReply, error: ServiceError): void {
  const retryAfter = retryAfterSeconds(error);
  if (retryAfter) reply.header('retry-after', retryAfter);
  if (error.code === 'UNAUTHENTICATED' && !reply.hasHeader('www-authenticate')) {
    reply.header('www-authenticate', 'Bearer');
  }
  reply.code(PROBLEMS[error.code].http).type('application/problem+json').send(problemJson(error));
}
