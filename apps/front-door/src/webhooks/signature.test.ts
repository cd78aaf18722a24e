import { createHmac } from 'node:crypto';
import { SECTIONS } from '@interlock/settings';
import { describe, expect, test } from 'vitest';
import { expressionProblems } from './expressions';
import { readSignature, verify } from './signature';

const webhookOf = (more) =>
  SECTIONS.webhooks.parse({ a: { signal: 's', key: 'body.id', ...more } })['a'];

function verdict(webhook, headers, body: string, seconds: number): string {
  try {
    verify(readSignature(webhook, headers), Buffer.from(body), seconds * 1000);
    return 'verified';
  } catch (error: any) {
    return error.code;
  }
}

// The test vector of the Standard Webhooks libraries.
const SECRET = 'whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw';
const SIGNATURE = 'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=';
const BODY = '{"test": 2432232314}';
const SENT = 1614265330;

describe('Standard Webhooks', () => {
  const check = (changed = {}, body = BODY, now = SENT) => {
    const headers = {
      'webhook-id': 'msg_p5jXN8AQM9LWM0D4loKWxJek',
      'webhook-timestamp': String(SENT),
      'webhook-signature': SIGNATURE,
    };
    return verdict(webhookOf({ secret: SECRET }), { ...headers, ...changed }, body, now);
  };

  test('one right signature among several is enough', () => {
    expect(check()).toBe('verified');
    expect(check({ 'webhook-signature': `v1,AAAA v1a,BBBB ${SIGNATURE} v1,` })).toBe('verified');
  });

  test('the signature covers the id, the time and every byte of the body', () => {
    expect(check({ 'webhook-id': 'msg_other' })).toBe('SIGNATURE_INVALID');
    expect(check({ 'webhook-timestamp': String(SENT + 1) })).toBe('SIGNATURE_INVALID');
    expect(check({}, BODY.replace(' ', ''))).toBe('SIGNATURE_INVALID');
  });

  test.each(['v1,', 'v1', SIGNATURE.slice(0, 20), SIGNATURE.replace('v1', 'v2')])(
    '%j is not a signature',
    (signature) => expect(check({ 'webhook-signature': signature })).toBe('SIGNATURE_INVALID'),
  );

  test.each(['webhook-id', 'webhook-timestamp', 'webhook-signature'])('%s is required', (name) => {
    expect(check({ [name]: undefined })).toBe('SIGNATURE_MISSING');
  });

  test('the time may be five minutes off either way, and no more', () => {
    const verdicts = [-301, -300, 300, 301].map((off) => check({}, BODY, SENT + off));
    expect(verdicts).toEqual(['SIGNATURE_STALE', 'verified', 'verified', 'SIGNATURE_STALE']);
  });
});

describe('an HMAC in a named header', () => {
  const secret = 'a secret of some length';

  test.each([
    ['sha256', 'hex'],
    ['sha512', 'base64'],
    ['sha1', 'hex'],
  ] as const)('is read as %s in %s, after its prefix', (algorithm, encoding) => {
    const webhook = webhookOf({
      secret,
      hmac: { header: 'X-Sig', algorithm, encoding, prefix: 'p=' },
    });
    const mac = createHmac(algorithm, secret).update(BODY).digest(encoding);
    expect(verdict(webhook, { 'x-sig': `p=${mac}` }, BODY, 0)).toBe('verified');
    expect(verdict(webhook, { 'x-sig': mac }, BODY, 0)).toBe('SIGNATURE_INVALID');
    expect(verdict(webhook, { 'x-sig': `p=${mac}` }, '{}', 0)).toBe('SIGNATURE_INVALID');
  });

  test('covers the time, if the settings name a header for it', () => {
    const webhook = webhookOf({ secret, hmac: { header: 'x-sig', timestamp_header: 'x-at' } });
    const mac = createHmac('sha256', secret).update(`${SENT}.${BODY}`).digest('hex');
    const check = (at, now) => verdict(webhook, { 'x-sig': mac, 'x-at': at }, BODY, now);
    expect(check(String(SENT), SENT)).toBe('verified');
    expect(check(String(SENT), SENT + 301)).toBe('SIGNATURE_STALE');
    expect(check(String(SENT + 301), SENT + 301)).toBe('SIGNATURE_INVALID');
    expect(check(undefined, SENT)).toBe('SIGNATURE_MISSING');
  });
});

test.each([
  ['body.', 'is not an expression'],
  ['goal.id', 'has only body and headers'],
  ["headers['X-Case']", "headers['x-case']"],
])('the key %j is refused when the settings are read', (key, advice) => {
  expect(expressionProblems({ a: webhookOf({ secret: SECRET, key }) })).toEqual([
    expect.stringContaining(advice),
  ]);
});
