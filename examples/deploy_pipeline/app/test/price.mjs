import { withTax } from '../src/price.mjs';

const cases = [
  { name: 'adds tax', got: withTax(1000, 20), want: 1200 },
  { name: 'leaves an untaxed price alone', got: withTax(1000, 0), want: 1000 },
  { name: 'rounds to the nearest cent', got: withTax(999, 20), want: 1199 },
];

for (const { name, got, want } of cases) {
  console.log(got === want ? `ok: ${name}` : `FAILED: ${name}: wanted ${want}, got ${got}`);
  if (got !== want) process.exitCode = 1;
}
