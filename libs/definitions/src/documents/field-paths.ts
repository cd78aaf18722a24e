import type { FieldPath } from '@interlock/plan';

/** Reads `card.number` or `$.lines[*].price`. Lists need no mark, so their marks are dropped. */
export function fieldPathOf(text: string): FieldPath | undefined {
  const names = text
    .replace(/\[\*?\]/g, '')
    .replace(/^\$\./, '')
    .split('.');
  return names.every((name) => name === '*' || /^[^[\]/*]+$/.test(name)) ? names : undefined;
}

export const FIELD_PATH_HINT = 'must be names with dots between them, such as card.number';
