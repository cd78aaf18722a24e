import type { RouteDetail, RouteList } from '@interlock/api';
import { type Access, OPERATOR } from './personas';
import type { Identity } from './tokens';

type Get = <Reply>(path: string) => Promise<Reply>;

/** The values at every path in `value` that ends with these keys. */
function valuesAt(value: unknown, ...keys: string[]): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const own = keys.reduce<unknown>((at, key) => (at as Record<string, unknown>)?.[key], value);
  const inner = Object.values(value).flatMap((each) => valuesAt(each, ...keys));
  return Array.isArray(own) ? [...own.map(String), ...inner] : inner;
}

const unique = (...lists: string[][]): string[] => [...new Set(lists.flat())];

const claimsOf = ({ routes }: RouteList): string[] =>
  unique(routes.flatMap((route) => route.required_claims));

/** The documents of these kinds that the routes pin, parsed. */
async function pinnedDocuments(
  get: Get,
  { routes }: RouteList,
  kinds: string[],
): Promise<unknown[]> {
  const details = await Promise.all(
    routes.map(({ route_id }) => get<RouteDetail>(`/v1/routes/${route_id}`)),
  );
  const { parse } = await import('yaml');
  const documents = details.flatMap((detail) => detail.documents);
  return documents
    .filter(({ kind }) => kinds.includes(kind))
    .map(({ text }): unknown => parse(text));
}

/** Reads, through `get`, the claims and roles that the published routes require. */
export async function publishedAccess(get: Get): Promise<Access> {
  const list = await get<RouteList>('/v1/routes');
  const workflows = await pinnedDocuments(get, list, ['workflow', 'route']);
  return {
    claims: claimsOf(list),
    roles: unique(
      valuesAt(workflows, 'gate', 'roles'),
      valuesAt(workflows, 'ask', 'who'),
      valuesAt(workflows, 'who', 'roles'),
      valuesAt(workflows, 'add_roles'),
    ),
  };
}

/** The claims and roles that may send the signals which the published routes wait for. */
export async function senderAccess(get: Get): Promise<Access> {
  const signals = await pinnedDocuments(get, await get<RouteList>('/v1/routes'), ['signal']);
  return {
    claims: unique(valuesAt(signals, 'senders', 'claims')),
    roles: unique(valuesAt(signals, 'senders', 'roles')),
  };
}

/** The operator. If the files may hold a schedule, it also has every route's claims, as that takes. */
export async function publisherOf(files: readonly { text: string }[], get: Get): Promise<Identity> {
  if (!files.some(({ text }) => /\bschedule["']?\s*:/.test(text))) return OPERATOR;
  const { parseAllDocuments } = await import('yaml');
  const written = files.flatMap(({ text }) => {
    try {
      const documents = parseAllDocuments(text, { merge: true, logLevel: 'silent' });
      return valuesAt(
        documents.map((document) => document.toJS() as unknown),
        'required_claims',
      );
    } catch {
      return []; // The apply reports what is wrong with the file.
    }
  });
  return { ...OPERATOR, claims: unique(written, claimsOf(await get<RouteList>('/v1/routes'))) };
}
