import type { Call, Outcome } from '@interlock/interpreter';
import {
  type Attributes,
  type Context,
  propagation,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';

export interface SpanDescription {
  readonly name: string;
  /** Only what a definition or a setting says. A path or a body could hold users' data. */
  readonly attributes: Attributes;
}

const tracer = trace.getTracer('interlock');

/** Starts a call's span and adds its context to `headers`. Returns the function that ends it. */
export function startCallSpan(
  { name, attributes }: SpanDescription,
  call: Call,
  runId: string,
  parent: Context,
  headers: Record<string, string>,
): (outcome: Outcome) => void {
  const span = tracer.startSpan(name, { kind: SpanKind.CLIENT, attributes }, parent);
  propagation.inject(trace.setSpan(parent, span), headers);
  return (outcome) => {
    if (!span.isRecording()) return;
    const attributes = outcomeAttributes(outcome);
    span.setAttributes({
      'interlock.run_id': runId,
      'interlock.step': call.step,
      'interlock.purpose': call.purpose,
      'interlock.attempt': call.attempt,
      ...attributes,
    });
    if ('error.type' in attributes) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end();
  };
}

function outcomeAttributes(outcome: Outcome): Attributes {
  switch (outcome.kind) {
    case 'replied':
      return {};
    case 'completed':
      return {
        'gen_ai.response.finish_reasons': [outcome.finish],
        'gen_ai.usage.input_tokens': outcome.tokens?.input,
        'gen_ai.usage.output_tokens': outcome.tokens?.output,
      };
    case 'exited':
      return {
        'process.exit.code': outcome.exitCode,
        ...(outcome.exitCode !== 0 && { 'error.type': 'SCRIPT_FAILED' }),
      };
    case 'failed':
      return { 'error.type': outcome.code, 'interlock.failure': outcome.how };
  }
}
