import { fieldsOf, type JsonText, kindOf, NULL, RawJson } from '@interlock/json';
import { invalidRequest, type ServiceError } from '@interlock/service';
import { didYouMean, quoted } from '@interlock/text';
import * as z from 'zod';
import { required, SignalKey, UserObject, UserValue } from './fields';
import type { Operation } from './operation';

export type RequestFields = Record<string, unknown>;

export function unknownField(kind: string, name: string, known: readonly string[]): ServiceError {
  const hint = didYouMean(name, known) || '; this call takes none';
  return invalidRequest(`Unknown ${kind} ${quoted(name)}${hint}`);
}

function valueOf(type: z.core.$ZodType | undefined, json: JsonText): unknown {
  if (type === UserObject || type === UserValue) return new RawJson(json);
  return type === SignalKey && kindOf(json) === 'number' ? json : JSON.parse(json);
}

/** The fields of a JSON object. Users' data stays text, and null leaves an optional field unset. */
export function fieldsFromJson(
  json: JsonText,
  { request }: Operation,
  known: readonly string[],
): RequestFields {
  if (kindOf(json) !== 'object') throw invalidRequest('The request must be a JSON object.');
  const fields: RequestFields = {};
  for (const [name, value] of fieldsOf(json)) {
    if (!known.includes(name)) throw unknownField('field', name, known);
    const type = request.shape[name] as z.ZodType;
    if (value === NULL && type instanceof z.ZodOptional) continue;
    fields[name] = valueOf(required(type), value);
  }
  return fields;
}

export function parseInput({ request }: Operation, fields: RequestFields): RequestFields {
  const { data, error } = request.safeParse(fields);
  if (!error) return data;
  const faults = error.issues.slice(0, 3).map(({ path, message }) => {
    const missing = path.length === 1 && fields[String(path[0])] === undefined;
    return `${z.core.toDotPath(path)}${missing ? ' is required' : `: ${message.slice(0, 200)}`}`;
  });
  throw invalidRequest(`${faults.join('; ')}.`);
}
