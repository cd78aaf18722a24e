import { invalidRequest, Service, ServiceError } from '@interlock/service';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { sendProblem } from './problem';

/** Turns what the framework refuses before an operation is reached into a problem like any other. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly service: Service) {}

  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse<FastifyReply>(), this.named(error));
  }

  named(error: unknown): ServiceError {
    const status =
      error instanceof HttpException
        ? error.getStatus()
        : ((error as { statusCode?: number }).statusCode ?? 500);
    if (status === 404) {
      return new ServiceError('NOT_FOUND', 'There is no such call; /openapi.json lists them all.');
    }
    return status < 500 ? invalidRequest((error as Error).message) : this.service.classify(error);
  }
}
