import {
  type CelInput,
  celList,
  celMap,
  celType,
  celUint,
  type CelValue,
  isCelList,
  isCelMap,
  isCelUint,
} from '@bufbuild/cel';
import {
  arrayOf,
  type JsonNode,
  type JsonText,
  kindOf,
  objectOf,
  trustJson,
} from '@interlock/json';
import Big from 'big.js';
import { ExpressionError } from './expression-error';

const converted = new WeakMap<JsonNode, CelInput>();

/** Objects and lists that pass through an expression whole are written back as they came. */
const sources = new WeakMap<object, JsonText>();

/** CEL refuses this the moment that it reads it, so an expression fails only if it uses the number. */
class TooPrecise {
  constructor(private readonly digits: string) {}

  toString(): string {
    return `${this.digits.slice(0, 40)}: it has more digits than an expression can compute with`;
  }
}

function numberOf(digits: string): CelInput {
  if (/^-?\d{1,20}$/.test(digits)) {
    const whole = BigInt(digits);
    if (BigInt.asIntN(64, whole) === whole) return whole;
    if (BigInt.asUintN(64, whole) === whole) return celUint(whole);
  }
  const double = Number(digits);
  const exact = Number.isFinite(double) && new Big(double).eq(digits);
  return exact ? double : (new TooPrecise(digits) as unknown as CelInput);
}

export const toCelFields = (fields: Iterable<readonly [string, JsonNode]>): CelInput =>
  celMap(new Map(Array.from(fields, ([name, node]) => [name, toCel(node)])));

export function toCel(node: JsonNode): CelInput {
  const kind = kindOf(node.json);
  if (kind === 'number') return numberOf(node.json);
  if (kind !== 'object' && kind !== 'array') return JSON.parse(node.json) as CelInput;
  let value = converted.get(node);
  if (!value) {
    value = kind === 'object' ? toCelFields(node.fields) : celList(node.items.map(toCel));
    converted.set(node, value);
    sources.set(value as object, node.json);
  }
  return value;
}

export function fromCel(value: CelValue): JsonText {
  if (typeof value === 'bigint') return trustJson(String(value));
  if (typeof value === 'number' && !Number.isFinite(value)) {
    throw new ExpressionError(`JSON has no number ${value}`);
  }
  if (typeof value !== 'object' || value === null) return trustJson(JSON.stringify(value));
  const source = sources.get(value);
  if (source) return source;
  if (isCelUint(value)) return trustJson(String(value.value));
  if (isCelList(value)) return arrayOf(Array.from(value, fromCel));
  if (isCelMap(value)) {
    const fields = Array.from(value, ([key, field]): [string, JsonText] => {
      if (typeof key !== 'string') throw new ExpressionError('a JSON key must be a string');
      return [key, fromCel(field)];
    });
    return objectOf(fields);
  }
  throw new ExpressionError(`JSON has no ${celType(value).name}; wrap the value in string()`);
}
