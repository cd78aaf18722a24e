import { Catch, type ExceptionFilter } from '@nestjs/common';

/**
 * Replaces Nest's default filter, which turns every error into "Internal server error". The error
 * goes on to the transport, which also sees the errors of streams and maps both to a status.
 */
@Catch()
export class RpcErrorFilter implements ExceptionFilter {
  catch(error: unknown): never {
    throw error;
  }
}
