import { ErrorClassifier, invalidRequest, ServiceError } from '@interlock/service';
import {
  type ArgumentsHost,
  Catch,
  type ExceptionFilter,
  HttpException,
  Inject,
} from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { sendProblem } from './problem';

/** Answers every error of an HTTP request, whether ours or the framework's, with a problem. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(@Inject(ErrorClassifier) private readonly errors: ErrorClassifier) {}

  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse<FastifyReply>(), this.toServiceError(error));
  }

  private toServiceError(error: unknown): ServiceError {
    const status =
      error instanceof HttpException
        ? error.getStatus()
        : ((error as { statusCode?: number }).statusCode ?? 500);
    if (status === 404) {
      return new ServiceError('NOT_FOUND', 'There is no such call; /openapi.json lists them all.');
    }
    return status < 500 ? invalidRequest((error as Error).message) : this.errors.classify(error);
  }
}
