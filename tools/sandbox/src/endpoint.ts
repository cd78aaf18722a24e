import type { FastifyInstance } from 'fastify';
import * as z from 'zod';
import { HttpError } from './http-error';

export type SandboxEndpoint = (server: FastifyInstance) => void;

interface EndpointOptions {
  /** A repeat of an `Idempotency-Key` gets the first answer, and changes nothing. */
  readonly idempotent?: boolean;
}

/** `handle` gets the path, query and body fields as one checked object. */
export function endpoint<Shape extends z.ZodRawShape>(
  route: `${'GET' | 'POST'} /${string}`,
  shape: Shape,
  handle: (
    fields: z.infer<z.ZodObject<Shape>>,
    key: string | undefined,
  ) => object | Promise<object>,
  { idempotent }: EndpointOptions = {},
): SandboxEndpoint {
  const [method = '', url = ''] = route.split(' ');
  const schema = z.object(shape);
  const answers = new Map<string, object>();

  return (server) =>
    server.route({
      method,
      url,
      handler: ({ body, query, params, headers }) => {
        const fields = schema.safeParse(Object.assign({}, body, query, params));
        if (!fields.success) throw new HttpError(400, z.prettifyError(fields.error));

        const key = headers['idempotency-key']?.toString();
        if (!idempotent || key === undefined) return handle(fields.data, key);
        const answer = answers.get(key) ?? handle(fields.data, key);
        answers.set(key, answer);
        return answer;
      },
    });
}
