import {
  arrayOf,
  type JsonNode,
  type JsonText,
  kindOf,
  objectOf,
  quote,
  textOf,
  trustJson,
} from '@interlock/json';
import { spend, spendOnText } from '../budget';
import { fail } from '../expression-error';
import { Fraction } from './fraction';
import { Duration, Timestamp } from './time';
import { describeType, type Key, ListValue, MapValue, Uint, type Value } from './value';

// Both classes convert a part only when it is read, and only once. So an expression's cost does not
// grow with the run, and a number that is too long fails only the expression that uses it.

class JsonList extends ListValue {
  readonly json: JsonText;
  private values?: (Value | undefined)[];

  constructor(private readonly node: JsonNode) {
    super();
    this.json = node.json;
  }

  get size(): number {
    return this.node.items.length;
  }

  at(index: number): Value {
    const item = this.node.items[index];
    this.values ??= new Array<Value | undefined>(this.size);
    return item ? (this.values[index] ??= convert(item)) : null;
  }
}

export class JsonMap extends MapValue {
  readonly json?: JsonText;
  private values?: Map<string, Value>;

  /** With no `json`, the source is a variable such as `outputs`, which is no single JSON text. */
  constructor(private readonly source: Pick<JsonNode, 'fields'> & { readonly json?: JsonText }) {
    super();
    this.json = source.json;
  }

  get size(): number {
    return this.source.fields.size;
  }

  keys(): Iterable<string> {
    return this.source.fields.keys();
  }

  has(key: Key): boolean {
    return typeof key === 'string' && this.source.fields.has(key);
  }

  get(key: Key): Value | undefined {
    if (typeof key !== 'string') return undefined;
    let value = this.values?.get(key);
    if (value !== undefined) return value;
    const field = this.source.fields.get(key);
    if (!field) return undefined;
    value = this.json ? convert(field) : fromJson(field);
    (this.values ??= new Map()).set(key, value);
    return value;
  }
}

function numberOf(digits: string): Value {
  if (/^-?\d{1,19}$/.test(digits)) {
    const whole = BigInt(digits);
    if (BigInt.asIntN(64, whole) === whole) return whole;
  }
  return Fraction.parse(digits) ?? fail('a number is not JSON');
}

function convert(node: JsonNode): Value {
  const kind = kindOf(node.json);
  if (kind === 'object') return new JsonMap(node);
  if (kind === 'array') return new JsonList(node);
  if (kind === 'string') return textOf(node.json);
  if (kind === 'number') return numberOf(node.json);
  return kind === 'null' ? null : node.json === 'true';
}

const converted = new WeakMap<JsonNode, Value>();

export function fromJson(node: JsonNode): Value {
  if (!converted.has(node)) converted.set(node, convert(node));
  return converted.get(node) ?? null;
}

/** Charges the budget for text that becomes part of an expression's value. */
export function paidText(json: JsonText): JsonText {
  spendOnText(json.length);
  return json;
}

function quoted(text: string): JsonText {
  spendOnText(text.length);
  return paidText(quote(text));
}

export function toJson(value: Value): JsonText {
  spend(4);
  if (typeof value === 'string') return quoted(value);
  if (typeof value !== 'object' || value === null) return trustJson(String(value));
  if (value instanceof Fraction) return trustJson(value.toText());
  if (value instanceof Uint) return trustJson(String(value.whole));
  if (value instanceof Timestamp || value instanceof Duration) return quote(value.toText());
  if (value instanceof ListValue) {
    return value.json ? paidText(value.json) : arrayOf(value.toArray().map(toJson));
  }
  if (value instanceof MapValue) {
    if (value.json) return paidText(value.json);
    return objectOf(
      Array.from(value.entries(), ([key, field]) => {
        spend(4);
        return [typeof key === 'string' ? key : fail('a JSON key must be a string'), toJson(field)];
      }),
    );
  }
  return fail(`JSON has no ${describeType(value)}; wrap the value in string()`);
}
