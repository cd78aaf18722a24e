import { _, type Ajv, type CodeKeywordDefinition } from 'ajv';
import addFormats from 'ajv-formats';
import Big from 'big.js';
import { stringify } from 'safe-stable-stringify';
import { spend } from './json-schema-budget';

const isContainer = (value: unknown): value is object =>
  typeof value === 'object' && value !== null;

/** In binary, 19.99 is no multiple of 0.01. */
function isMultiple(unit: number, value: number): boolean {
  spend(1);
  if (Number.isSafeInteger(unit) && Number.isSafeInteger(value)) return value % unit === 0;
  if (!Number.isFinite(value) || !Number.isFinite(unit)) return false;
  const [top, bottom] = [new Big(value), new Big(unit)];
  const shift = top.e - top.c.length - (bottom.e - bottom.c.length);
  spend(15 + Math.abs(shift) / 4);
  const scaled = ({ c }: Big, zeros: number): bigint =>
    BigInt(c.join('')) * 10n ** BigInt(Math.max(zeros, 0));
  return scaled(top, shift) % scaled(bottom, -shift) === 0n;
}

/** Gives equal values one number. It reads each part once, however many arrays lie around it. */
class ValueInterner {
  private readonly scalars = new Map<unknown, number>();
  private readonly contents = new Map<unknown, number>();
  private readonly containers = new Map<object, number>();

  of(value: unknown): number {
    spend(typeof value === 'string' ? 3 + value.length / 16 : 3);
    if (!isContainer(value)) return this.intern(this.scalars, value);
    const number = this.containers.get(value) ?? this.intern(this.contents, this.contentOf(value));
    this.containers.set(value, number);
    return number;
  }

  private contentOf(value: object): string {
    if (Array.isArray(value)) return `[${value.map((item) => this.of(item)).join()}`;
    const fields = Object.entries(value).map(
      ([name, field]) => `${this.of(name)}:${this.of(field)}`,
    );
    return fields.sort().join();
  }

  private intern(known: Map<unknown, number>, key: unknown): number {
    const number = known.get(key) ?? this.scalars.size + this.contents.size;
    known.set(key, number);
    return number;
  }
}

const numberings = new WeakMap<object, ValueInterner>();

function hasNoRepeats(
  unique: boolean,
  items: unknown[],
  _schema?: unknown,
  context?: { rootData: object },
): boolean {
  if (!unique || items.length < 2) return true;
  const root = context?.rootData ?? items;
  const numbering = numberings.get(root) ?? new ValueInterner();
  numberings.set(root, numbering);
  return new Set(items.map((item) => numbering.of(item))).size === items.length;
}

/** Looks a value up, where Ajv's own code compares it with each option in turn. */
function allowOnly(options: readonly unknown[]): (value: unknown) => boolean {
  if (options.length === 0) throw new Error('enum must have non-empty array');
  const scalars = new Set(options.filter((option) => !isContainer(option)));
  const containers = new Set(options.filter(isContainer).map((option) => stringify(option)));
  return (value) => {
    spend(typeof value === 'string' ? 1 + value.length / 16 : 1);
    if (!isContainer(value) || containers.size === 0) return scalars.has(value);
    const text = stringify(value) ?? '';
    spend(10 + text.length);
    return containers.has(text);
  };
}

/** The library's pattern tries each `:` against each `@`. This one accepts the same, but spaces. */
function linearUrl(): (text: string) => boolean {
  const { source, flags } = addFormats.get('url') as RegExp;
  const url = new RegExp(source.replace(String.raw`\S+(?::\S*)?@`, String.raw`\S+@`), flags);
  return (text) => !/\s/.test(text) && url.test(text);
}

/** Adds the formats, and replaces each keyword of Ajv's that is inexact or slower than linear. */
export function addKeywords(ajv: Ajv): void {
  addFormats(ajv);
  ajv
    .addFormat('url', linearUrl())
    .removeKeyword('multipleOf')
    .addKeyword({
      keyword: 'multipleOf',
      type: 'number',
      validate: isMultiple,
      error: { message: ({ schema }) => `must be a multiple of ${String(schema)}` },
      errors: false,
    })
    .removeKeyword('uniqueItems')
    .addKeyword({
      keyword: 'uniqueItems',
      type: 'array',
      validate: hasNoRepeats,
      error: { message: 'must not repeat an item' },
      errors: false,
    });
  for (const keyword of ['enum', 'const']) {
    (ajv.getKeyword(keyword) as CodeKeywordDefinition).code = (context) => {
      const ref = allowOnly(keyword === 'enum' ? (context.schema as unknown[]) : [context.schema]);
      context.pass(_`${context.gen.scopeValue('keyword', { ref })}(${context.data})`);
    };
  }
}
