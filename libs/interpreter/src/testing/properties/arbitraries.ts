import fc from 'fast-check';

/** One of the values in about `percent` of the cases, and otherwise nothing. */
export const sometimes = (percent: number, value: fc.Arbitrary<any> = fc.constant(true)) =>
  fc.oneof(
    { withCrossShrink: true },
    { weight: 100 - percent, arbitrary: fc.constant(undefined) },
    { weight: percent, arbitrary: value },
  );

export const oneOf = (...values: any[]) => fc.constantFrom(...values);

export const sparse = (fields: Record<string, fc.Arbitrary<any>>) =>
  fc
    .record(fields)
    .map((all): any => Object.fromEntries(Object.entries(all).filter(([, value]) => value)));

export const upTo = (maxLength: number, item: fc.Arbitrary<any>, minLength = 0) =>
  fc.array(item, { minLength, maxLength, size: 'max' });
