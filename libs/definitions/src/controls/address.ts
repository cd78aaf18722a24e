import {
  type Aliases,
  type Endpoint,
  PLACEHOLDER,
  placeholdersOf,
  type Tool,
} from '@interlock/plan';
import { endpointOf } from '../compile/tools';
import type { CapabilityDocument } from '../documents/tools';
import type { CallSite } from '../flow/call-sites';
import type { ServiceNames } from '../settings';

/** What a capability reaches: an endpoint, or a child route. */
export interface CallAddress {
  /** The same for two capabilities that surely make the same call. */
  readonly key: string;
  /** The same for two capabilities that might make the same call. */
  readonly family: string;
  /**
   * The path's segments, normalised as servers commonly do: in lower case, with ASCII escapes
   * decoded.
   */
  readonly segments: readonly string[];
  /** The fields that fill each segment. */
  readonly fields: readonly (readonly string[])[];
}

const pathless = (key: string): CallAddress => ({
  key,
  family: key.toLowerCase(),
  segments: [],
  fields: [],
});

export const childAddress = (route: string): CallAddress => ({ ...pathless(route), family: route });

const unescaped = (segment: string): string =>
  segment.replace(/%([0-7][\da-f])/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));

export function endpointAddress(endpoint: Endpoint, services?: ServiceNames): CallAddress {
  const service = services?.get(endpoint.service) ?? endpoint.service;
  switch (endpoint.protocol) {
    case 'grpc':
      return pathless(`${service} ${endpoint.rpc}`);
    case 'http':
      return httpAddress(service, endpoint.method, endpoint.url);
  }
}

function httpAddress(service: string, method: string, url: string): CallAddress {
  const written = url.replace(/\?.*/, '').split('/').filter(Boolean);
  return {
    key: `${service} ${method} ${url.replace(PLACEHOLDER, '{}')}`,
    family: `${service} ${method} ${written.length}`,
    segments: written.map((segment) => unescaped(segment.replace(PLACEHOLDER, '{}')).toLowerCase()),
    fields: written.map(placeholdersOf),
  };
}

export const capabilityAddress = (
  { invoke }: Pick<CapabilityDocument, 'invoke'>,
  services?: ServiceNames,
): CallAddress =>
  invoke.route_id ? childAddress(invoke.route_id) : endpointAddress(endpointOf(invoke), services);

/** `tool` is the plan's tool of the site's id. A child has none. */
export const addressOfSite = (
  { child }: CallSite,
  tool: Tool | undefined,
  services?: ServiceNames,
): CallAddress | undefined =>
  child === undefined ? tool && endpointAddress(tool.endpoint, services) : childAddress(child);

/** The names that `other` gives to the placeholders of `own`, where they differ. */
export const aliasesOf = (own: CallAddress, other: CallAddress): Aliases =>
  own.fields.flatMap((names, index) =>
    names.flatMap((name, position): Aliases => {
      const alias = other.fields[index]?.[position];
      const isAlike = own.segments[index] === other.segments[index];
      return isAlike && alias !== undefined && alias !== name ? [[name, alias]] : [];
    }),
  );

/** The placeholders of `own` for which no one field of `other` holds the value. */
export const unnamedIn = (own: CallAddress, other: CallAddress): string[] =>
  own.fields.filter((_, index) => own.segments[index] !== other.segments[index]).flat();

/** Compares the fixed text before the first placeholder and after the last. */
function segmentsMayMatch(a: string, b: string): boolean {
  const [left, right] = [a.split('{}'), b.split('{}')];
  if (left.length === 1 && right.length === 1) return a === b;
  const [startA = '', endA = '', startB = '', endB = ''] = [
    left[0],
    left.at(-1),
    right[0],
    right.at(-1),
  ];
  return (
    (startA.startsWith(startB) || startB.startsWith(startA)) &&
    (endA.endsWith(endB) || endB.endsWith(endA))
  );
}

/** Whether some values for their placeholders would make the two the same call. */
export const mayMatch = (a: CallAddress, b: CallAddress): boolean =>
  a.family === b.family &&
  a.segments.every((segment, index) => segmentsMayMatch(segment, b.segments[index] ?? ''));
