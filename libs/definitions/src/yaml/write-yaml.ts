import { type ScalarTag, stringify } from 'yaml';
import { TypedScalar } from './scalars';

const asTyped: ScalarTag = {
  tag: '!typed',
  default: true,
  identify: (value) => value instanceof TypedScalar,
  resolve: (text) => text,
  stringify: ({ value }) => (value as TypedScalar).typed,
};

/** Text from which `readYaml` gets the same value again. */
export const writeYaml = (value: unknown): string =>
  stringify(value, {
    customTags: (tags) => [asTyped, ...tags],
    aliasDuplicateObjects: false,
    lineWidth: 0,
  });
