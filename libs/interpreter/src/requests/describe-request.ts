import { type JsonText, RawJson, writeJson } from '@interlock/json';
import { digestOf } from '@interlock/plan';
import type { Unit } from '../unit';

export interface RequestDescription {
  readonly step: string;
  readonly tool?: string;
  readonly service?: string;
  readonly method?: string;
  readonly url?: string;
  readonly rpc?: string;
  readonly script?: string;
  readonly route_id?: string;
  readonly provider?: string;
  readonly body: JsonText;
}

/** All of a request that people are shown, and that their approval covers. */
export function describeRequest({ name: step, request }: Unit): RequestDescription {
  switch (request.kind) {
    case 'http': {
      const { tool, service, method, path, body } = request;
      return { step, tool, service, method, url: path, body };
    }
    case 'grpc': {
      const { tool, service, rpc, body } = request;
      return { step, tool, service, rpc, body };
    }
    case 'script':
      return { step, script: request.script, body: request.body };
    case 'child':
      return { step, tool: request.tool, route_id: request.route, body: request.body };
    case 'model': {
      const tools = request.tools?.map(({ name }) => name);
      return {
        step,
        provider: request.provider,
        body: writeJson({ messages: request.messages, tools }),
      };
    }
  }
}

/** The SHA-256 of the requests as their deciders see them, written as one compact JSON list. */
export const requestDigest = (units: readonly Unit[]): string =>
  digestOf(
    writeJson(
      units.map(describeRequest).map((shown) => ({ ...shown, body: new RawJson(shown.body) })),
    ),
  );
