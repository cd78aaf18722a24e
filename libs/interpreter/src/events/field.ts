// Every field of an event is declared with one of the functions here. The declaration decides whether
// erasure removes the field, and how an export redacts it.
import type { JsonText } from '@interlock/json';
import { JsonTextSchema } from '@interlock/plan';
import * as z from 'zod';

/** Hides a run's redacted values. */
export interface Masker {
  json(json: JsonText): JsonText;
  text(text: string): string;
}

export interface Field<Schema extends z.ZodType = z.ZodType> {
  readonly schema: Schema;
  /** It outlives erasure. This counts only for an event's own fields, not for those nested in them. */
  readonly isFact: boolean;
  /** Gives the value for an export. It is never called for an absent value. */
  redact(value: unknown, masker: Masker): unknown;
}

type Fields = Readonly<Record<string, Field>>;
type ShapeOf<F extends Fields> = { -readonly [Name in keyof F]: F[Name]['schema'] };
type ObjectOf<F extends Fields> = z.ZodObject<ShapeOf<F>, z.core.$strict>;

export interface ObjectField<F extends Fields = Fields> extends Field<ObjectOf<F>> {
  readonly fields: F;
}

const data = <S extends z.ZodType>(
  schema: S,
  redact: (value: z.infer<S>, masker: Masker) => unknown,
): Field<S> => ({ schema, isFact: false, redact });

/** Who did what, and when. It is kept for ever and exported as it is, so it must hold no users' data. */
export const fact = <S extends z.ZodType>(schema: S): Field<S> => ({
  schema,
  isFact: true,
  redact: (value) => value,
});

/** It is erased with the run, but cannot hold a redacted value: a name, a code, a number or a digest. */
export const label = <S extends z.ZodType>(schema: S): Field<S> => data(schema, (value) => value);

/** It is erased with the run, and left out of an export that redacts anything. */
export const secret = <S extends z.ZodType>(schema: S): Field<S> => data(schema, () => undefined);

/** Users' data. It is erased with the run, and masked in an export. */
export const userJson = data(JsonTextSchema, (json, masker) => masker.json(json));
export const userText = data(z.string(), (text, masker) => masker.text(text));

export const optional = <S extends z.ZodType>(field: Field<S>): Field<z.ZodOptional<S>> => ({
  ...field,
  schema: field.schema.optional(),
});

export const list = <S extends z.ZodType>(item: Field<S>): Field<z.ZodArray<S>> =>
  data(z.array(item.schema), (items, masker) => items.map((each) => item.redact(each, masker)));

export function object<F extends Fields>(fields: F): ObjectField<F> {
  const shape = Object.entries(fields).map(([name, field]) => [name, field.schema] as const);
  const schema = z.strictObject(Object.fromEntries(shape)) as ObjectOf<F>;
  // A field that nobody declared is left out.
  const redact = (value: unknown, masker: Masker): unknown =>
    Object.fromEntries(
      Object.entries(value as object).map(([name, each]) => [
        name,
        each === undefined ? undefined : fields[name]?.redact(each, masker),
      ]),
    );
  return { schema, isFact: false, redact, fields };
}

type Variants<Key extends string> = readonly ObjectField<
  Readonly<Record<Key, Field<z.ZodLiteral<string>>>>
>[];

export interface UnionField<V extends Variants<never>> extends Field<
  z.ZodType<z.infer<V[number]['schema']>>
> {
  /** The fields of each variant, by the value that tells it from the others. */
  readonly variants: ReadonlyMap<string, Fields>;
}

/** One of several objects, told apart by their field `key`. */
export function oneOf<Key extends string, const V extends Variants<Key>>(
  key: Key,
  variants: V,
): UnionField<V> {
  const byName = new Map(variants.map((variant) => [variant.fields[key].schema.value, variant]));
  const schemas = variants.map(({ schema }) => schema) as unknown as [z.ZodObject];
  return {
    schema: z.discriminatedUnion(key, schemas) as unknown as UnionField<V>['schema'],
    isFact: false,
    redact: (value, masker) =>
      byName.get((value as Record<Key, string>)[key])?.redact(value, masker),
    variants: new Map([...byName].map(([name, { fields }]) => [name, fields])),
  };
}
