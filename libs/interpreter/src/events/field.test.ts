import { expect, it } from 'vitest';
import * as z from 'zod';
import { EVENT } from './event';
import { fact, label, list, object, optional, secret, userJson, userText } from './field';

const masker = { json: () => '"masked json"' as any, text: () => 'masked text' };

it('a field is redacted as it was declared, at any depth, and an undeclared one is left out', () => {
  const declared = object({
    at: fact(z.number()),
    code: label(z.string()),
    keys: secret(z.array(z.string())),
    absent: optional(userText),
    parts: list(object({ body: userJson, comment: optional(userText) })),
  });
  const value = { at: 1, code: 'A', keys: ['k'], parts: [{ body: '1', comment: 'c' }], extra: 'x' };
  expect(JSON.parse(JSON.stringify(declared.redact(value, masker)))).toEqual({
    at: 1,
    code: 'A',
    parts: [{ body: '"masked json"', comment: 'masked text' }],
  });
});

// Facts are hashed as they are, so a field that changed sides would break the chains already stored.
it('these fields outlive erasure, and no others', () => {
  const facts = [...EVENT.variants].map(([type, fields]) => [
    type,
    Object.keys(fields)
      .filter((name) => fields[name].isFact)
      .join(' '),
  ]);
  expect(Object.fromEntries(facts)).toEqual({
    started:
      'type at run initiator barred unattended agentGoal memories parent budget private parentWrote keyPrefix restoredAt',
    remembered: 'type at from',
    call_sent: 'type at call effect offered provider model price',
    call_withheld: 'type at call price duplicate held',
    call_ended: 'type at call',
    worker_lost: 'type at',
    child_started: 'type at call child',
    child_ended:
      'type at call status usage reserved wrote approvedWrite lastingWrite diverged private',
    moved: 'type at by decision move',
    claimed: 'type at by decision',
    released: 'type at by decision',
    timer_fired: 'type at',
    signal_received: 'type at id signal sender arrivedAt',
    cancel_requested: 'type at by',
    resumed: 'type at by limits budget',
    upgraded: 'type at by from to version redoesStep',
    rebuilt: 'type at',
    restored: 'type at foundAt cause',
    hold_lifted: 'type at liftedBy nothingLost',
    parked: 'type at',
  });
});
