import {
  type Failure,
  mask,
  maskText,
  type Outcome,
  type Run,
  type RunEvent,
} from '@interlock/interpreter';

const redactFailure = <F extends Failure>(run: Run, failure: F): F => ({
  ...failure,
  message: maskText(run, failure.message),
  detail: failure.detail && mask(run, failure.detail),
});

function redactOutcome(run: Run, outcome: Outcome): Outcome {
  const text = (value: string): string => maskText(run, value);
  switch (outcome.kind) {
    case 'replied':
      return { ...outcome, body: mask(run, outcome.body) };
    case 'exited':
      return { ...outcome, stdout: text(outcome.stdout), stderr: text(outcome.stderr) };
    case 'failed':
      return redactFailure(run, outcome);
    case 'completed': {
      const toolCalls = outcome.toolCalls?.map((tool) => ({
        ...tool,
        arguments: text(tool.arguments),
      }));
      return { ...outcome, text: text(outcome.text), toolCalls };
    }
  }
}

function redacted(run: Run, event: RunEvent): RunEvent {
  switch (event.type) {
    case 'started':
      return { ...event, goal: mask(run, event.goal), secrets: undefined };
    case 'remembered':
      return { ...event, notes: event.notes.map((note) => maskText(run, note)) };
    case 'call_ended':
      return { ...event, outcome: redactOutcome(run, event.outcome) };
    case 'child_ended':
      return {
        ...event,
        result: mask(run, event.result),
        secrets: undefined,
        evidence: event.evidence?.map(({ sent, reply, ...rest }) => ({
          ...rest,
          sent: mask(run, sent),
          reply: mask(run, reply),
        })),
        error: event.error && redactFailure(run, event.error),
      };
    case 'moved':
      return {
        ...event,
        arguments: event.arguments && mask(run, event.arguments),
        comment: event.comment && maskText(run, event.comment),
      };
    default:
      return event;
  }
}

/** The event for an export. It is the very same object when it holds nothing that the run redacts. */
export function redactEvent(run: Run, event: RunEvent): RunEvent {
  if (run.secrets.size === 0) return event;
  const shown = redacted(run, event);
  return JSON.stringify(shown) === JSON.stringify(event) ? event : shown;
}
