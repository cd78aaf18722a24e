import { type ScalarTag, stringify } from 'yaml';
import { TypedScalar } from './scalars';

const asTyped: ScalarTag = {
  tag: '!typed',
  default: true,
  identify: (value) => value instanceof TypedScalar,
  resolve: (text) => text,
  stringify: ({ value }) => (value as TypedScalar).typed,
};

/** The library's own styles lose the spaces of a blank line, so such text is written as JSON does. */
const escapedText: ScalarTag = {
  tag: '!escaped',
  default: true,
  identify: (value) => typeof value === 'string' && /^\s|[^\S\n]\n|[^\P{C}\n]/u.test(value),
  resolve: (text) => text,
  stringify: ({ value }) => JSON.stringify(value),
};

/** Text from which `readYaml` gets the same value again. */
export const writeYaml = (value: unknown): string =>
  stringify(value, {
    customTags: (tags) => [asTyped, escapedText, ...tags],
    aliasDuplicateObjects: false,
    lineWidth: 0,
  });
