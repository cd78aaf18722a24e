import { STATUS_CODES } from 'node:http';
import { PROBLEMS } from '@interlock/api';
import { fieldsOf, type JsonText, objectOf, writeJson } from '@interlock/json';
import type { ServiceError } from '@interlock/service';
import type { FastifyReply } from 'fastify';
import { attachmentsOf, retryAfterSeconds } from '../refusals';

export function problemJson(error: ServiceError): JsonText {
  const status = PROBLEMS[error.code].http;
  const words = { title: STATUS_CODES[status], status, code: error.code, detail: error.message };
  return objectOf([...fieldsOf(writeJson(words)), ...attachmentsOf(error)]);
}

export function sendProblem(reply: FastifyReply, error: ServiceError): void {
  const retryAfter = retryAfterSeconds(error);
  if (retryAfter) reply.header('retry-after', retryAfter);
  if (error.code === 'UNAUTHENTICATED' && !reply.hasHeader('www-authenticate')) {
    reply.header('www-authenticate', 'Bearer');
  }
  reply.code(PROBLEMS[error.code].http).type('application/problem+json').send(problemJson(error));
}
