// The public messages have the fields of the HTTP shapes, under the same names. Where a name ends in
// `_json`, the message holds that field's JSON text. So their descriptors are all the mapping needed.
import type { DescField, DescMessage } from '@bufbuild/protobuf';
import { fieldsOf, itemsOf, type JsonText, NULL, RawJson } from '@interlock/json';
import type { LimitSettings } from '@interlock/settings';
import { admitJson, goalLimit, withinSize } from '../operations/limits';
import type { Fields } from '../operations/parse-input';

const JSON_SUFFIX = '_json';

const holdsJson = ({ name }: DescField): boolean => name.endsWith(JSON_SUFFIX);

/** The name that a message's field has in the HTTP API. */
export function httpName(field: DescField): string {
  if (field.name === 'wait_seconds') return 'wait';
  return holdsJson(field) ? field.name.slice(0, -JSON_SUFFIX.length) : field.name;
}

/** A reply message, from the fields of its HTTP shape. */
export function toMessage(type: DescMessage, fields: ReadonlyMap<string, JsonText>): Fields {
  const message: Fields = {};
  for (const field of type.fields) {
    const json = fields.get(httpName(field));
    if (json !== undefined) message[field.localName] = fieldValue(field, json);
  }
  return message;
}

function fieldValue(field: DescField, json: JsonText): unknown {
  if (holdsJson(field))
    return field.fieldKind === 'map' ? Object.fromEntries(fieldsOf(json)) : json;
  if (json === NULL) return undefined;
  const { message } = field;
  if (!message) return JSON.parse(json);
  if (message.typeName === 'google.protobuf.Timestamp') return new Date(JSON.parse(json) as string);
  const nested = (item: JsonText): Fields => toMessage(message, fieldsOf(item));
  return field.fieldKind === 'list' ? itemsOf(json).map(nested) : nested(json);
}

/** The fields of a request message, as HTTP would have given them. An empty string is unset. */
export function fromMessage(type: DescMessage, message: Fields, limits: LimitSettings): Fields {
  const fields: Fields = {};
  for (const field of type.fields) {
    const value = message[field.localName];
    if (value === undefined || value === '') continue;
    fields[httpName(field)] = holdsJson(field) ? userData(field, value as string, limits) : value;
  }
  return fields;
}

function userData({ name }: DescField, text: string, limits: LimitSettings): RawJson {
  withinSize(name, text, goalLimit(limits));
  const code = name === 'goal_json' ? 'INVALID_GOAL' : 'INVALID_ARGUMENTS';
  return new RawJson(admitJson(text, { what: name, code, envelope: 0 }, limits));
}

/** About how much memory a request's text takes. */
export function sizeOf(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 0;
  return Object.values(value).reduce((sum: number, part) => sum + sizeOf(part), 0);
}
