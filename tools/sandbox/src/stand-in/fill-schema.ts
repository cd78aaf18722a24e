import { keywordsOf } from '../search/keywords';

export interface AnswerSchema {
  readonly type?: string | readonly string[];
  readonly enum?: readonly unknown[];
  readonly const?: unknown;
  readonly anyOf?: readonly AnswerSchema[];
  readonly properties?: Readonly<Record<string, AnswerSchema>>;
  readonly items?: AnswerSchema;
  readonly minItems?: number;
  readonly minimum?: number;
}

/** The last `name: value` in the text, whether it stands on a line of its own or in JSON. */
function statedValue(name: string, text: string): string | undefined {
  const stated = [...text.matchAll(/(\w+)"?: ?"?([^"\n,}]+)/g)];
  return stated.findLast(([, key]) => key?.toLowerCase() === name.toLowerCase())?.[2]?.trim();
}

/** The choice whose words the text uses most, or the first. */
function bestChoice(choices: readonly unknown[], text: string): unknown {
  const words = keywordsOf(text);
  const mentions = (choice: unknown): number => {
    const own = keywordsOf(JSON.stringify(choice));
    return words.filter((word) => own.includes(word)).length;
  };
  return choices.toSorted((a, b) => mentions(b) - mentions(a))[0];
}

/** A value of the schema's shape, with each field read from the text by its name. */
export function fillSchema(schema: AnswerSchema, text: string, name = ''): unknown {
  if (schema.const !== undefined) return schema.const;
  if (schema.enum) return bestChoice(schema.enum, text);
  if (schema.anyOf?.[0]) return fillSchema(schema.anyOf[0], text, name);

  const stated = statedValue(name, text);
  const number = Number.parseFloat(stated ?? '') || (schema.minimum ?? 0);
  switch ([schema.type].flat()[0] ?? (schema.properties && 'object')) {
    case 'object': {
      const fields = Object.entries(schema.properties ?? {});
      return Object.fromEntries(fields.map(([key, field]) => [key, fillSchema(field, text, key)]));
    }
    case 'array':
      return Array.from({ length: schema.minItems ?? 0 }, () =>
        fillSchema(schema.items ?? {}, text, name),
      );
    case 'number':
      return number;
    case 'integer':
      return Math.round(number);
    case 'boolean':
      return stated === 'true';
    case 'null':
      return null;
    case undefined:
    default:
      return stated ?? 'not stated';
  }
}
