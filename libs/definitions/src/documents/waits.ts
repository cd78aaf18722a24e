// The keys with which a step waits: for people, for a time, for a signal or for a poll's answer.
import * as z from 'zod';
import { Duration, durationField, Flag, Text } from '../yaml/fields';
import { Id, JsonSchema, Name, Names, OptionalCount, Target } from './terms';

const SignalKey = Text.describe('An expression that gives the key of the signals to take.');

const WrittenFilter = z.strictObject({ signal: Id, key: SignalKey });
export type WrittenFilter = z.infer<typeof WrittenFilter>;

/** What can end a wait early. */
const WaitEndings = z.strictObject({
  timeout: Duration.optional().describe('How long it waits.'),
  deadline: Text.optional().describe('An expression for the time until which it waits.'),
  on_timeout: Target.optional(),
  interrupt: z
    .array(WrittenFilter.extend({ next: Target }))
    .min(1)
    .max(100)
    .optional()
    .describe('Signals that end the wait.'),
});
export type WaitEndings = z.infer<typeof WaitEndings>;

const Audience = z.strictObject({
  roles: Names.min(1).describe('Any one of these may decide.'),
  allow_initiator: Flag.optional(),
  exclude: Text.optional().describe('An expression that names more barred subjects.'),
});

const WrittenReminder = z.strictObject({
  after: Duration.describe('Counted from when the gate opens.'),
  notify: Id.optional().describe('A tool to call.'),
  add_roles: Names.min(1).optional().describe('More roles that may then decide.'),
});

const ExtraMove = z.strictObject({
  next: Target,
  title: Text.optional(),
  form: JsonSchema.optional().describe("A schema for the move's arguments."),
});

export const WrittenGate = z.strictObject({
  ...Audience.partial().shape,
  approvals: OptionalCount.describe('How many distinct people must approve.'),
  form: JsonSchema.optional().describe('A schema for the arguments of `approve`.'),
  ...WaitEndings.shape,
  on_reject: Target.optional(),
  notify: Id.optional().describe('A tool to call when the gate opens.'),
  remind: z.array(WrittenReminder).min(1).max(100).optional(),
  moves: z
    .record(Name, ExtraMove)
    .optional()
    .describe('More ways out of a `human_gate`. None is an approval.'),
});
export type WrittenGate = z.infer<typeof WrittenGate>;

export const WrittenWait = z.strictObject({
  for: Duration.optional().describe('Waits this long.'),
  until: Text.optional().describe('An expression for the time to wait for.'),
  signal: Id.optional().describe('Waits for this signal.'),
  key: SignalKey.optional(),
  ...WaitEndings.shape,
});
export type WrittenWait = z.infer<typeof WrittenWait>;

export const WrittenPoll = z.strictObject({
  until: Text.describe("An expression over the step's own output that ends the poll when true."),
  every: durationField('1s', '36500d').describe('The time between two calls.'),
  wake: WrittenFilter.optional().describe('A signal that makes it call at once.'),
  ...WaitEndings.shape,
});
export type WrittenPoll = z.infer<typeof WrittenPoll>;

export const WrittenQuestion = z.strictObject({
  question: Text.describe('An expression that gives the text of the question.'),
  form: JsonSchema.optional().describe('A schema for the answer.'),
  who: z
    .union([Names.min(1), Audience])
    .optional()
    .describe('The roles that may answer. Defaults to the initiator.'),
  notify: Id.optional().describe('A tool to call when it is asked.'),
  ...WaitEndings.shape,
});
export type WrittenQuestion = z.infer<typeof WrittenQuestion>;
