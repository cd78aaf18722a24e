import type { JsonNode, JsonText } from '@interlock/json';
import type { Effect, Limits, Task } from '../plan';
import type { StepFailure } from './outcome';

interface DomainRequest {
  readonly tool: string;
  readonly service: string;
  readonly effect: Effect;
  readonly timeoutMs: number;
}

export interface HttpRequest extends DomainRequest {
  readonly kind: 'http';
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Escaped, with its query. It goes after the service's own path, as it is. */
  readonly path: string;
  /** The fields that the path and query were made from. A GET does not send it. */
  readonly body: JsonText;
}

export interface GrpcRequest extends DomainRequest {
  readonly kind: 'grpc';
  readonly rpc: string;
  readonly body: JsonText;
}

export type ToolRequest = HttpRequest | GrpcRequest;

export interface ModelMessage {
  readonly role: 'system' | 'user' | 'assistant';
  readonly content: string;
}

export interface ModelRequest {
  readonly kind: 'model';
  readonly provider: string;
  /** Absent for the provider's own. */
  readonly name?: string;
  readonly temperature?: number;
  readonly maxOutputTokens?: number;
  readonly messages: readonly ModelMessage[];
  /**
   * The JSON Schema that the answer must fit; labels come as `{label: enum}`. The executor passes it
   * on in whatever way the provider understands, and the interpreter validates the answer.
   */
  readonly answerSchema?: JsonText;
  /** For a decision: the legal moves. The model must call exactly one. */
  readonly tools?: readonly { name: string; description: string; parameters: JsonText }[];
}

export interface ScriptRequest {
  readonly kind: 'script';
  readonly script: string;
  /** The object for standard input. */
  readonly body: JsonText;
}

export interface ChildRequest {
  readonly kind: 'child';
  readonly tool: string;
  readonly route: string;
  /** The child's goal. */
  readonly body: JsonText;
  readonly join: boolean;
}

export type Request = ToolRequest | ModelRequest | ScriptRequest | ChildRequest;

export const isToolRequest = (request: Request): request is ToolRequest =>
  request.kind === 'http' || request.kind === 'grpc';

/** One attempt at a request. A retry is a new call with the same key. */
export interface Call<R extends Request = Request> {
  readonly id: number;
  /** The task's name: its stage or transition. */
  readonly step: string;
  readonly purpose: 'task' | 'reconcile' | 'compensate' | 'notify' | 'decide';
  /** Its place among the step's requests, such as the index of a `for_each` item. */
  readonly index: number;
  /** The `Idempotency-Key`. */
  readonly key: string;
  readonly request: R;
  /** 1 for the first. */
  readonly attempt: number;
  /** `sent` from `call_sent` on, and for a joined child from `child_started` on. */
  readonly status: 'ready' | 'sent';
  /** A retry may not be sent before this time. */
  readonly notBefore?: number;
  /** The child run, once it exists. */
  readonly child?: string;
  /** The share of this run's limits that a child may use. It goes on the child's `started` event. */
  readonly budget?: Limits;
  readonly private: boolean;
  /** A script's is known from `call_sent` on. */
  readonly effect: Effect;
  /** An earlier attempt may have applied, so from here on no failure proves that none did. */
  readonly doubtful?: boolean;
  /** This asks the model to mend an answer that did not fit. */
  readonly repair?: boolean;
  /** How often `reconcile` has said that this request never applied. */
  readonly denials?: number;
  /** For a `reconcile` call: the unknown outcome that it asks about. */
  readonly subject?: Halt;
}

/** Its outcome is with the replica that sent it. A child is a run of its own, and outlives any. */
export const isInFlight = ({ status, request }: Call): boolean =>
  status === 'sent' && request.kind !== 'child';

/** One request of a step. */
export interface Unit {
  readonly name: string;
  readonly request: Request;
  /** Absent for a prefetch's searches. */
  readonly task?: Task;
  readonly item?: JsonNode;
}

/** A call that came to no result and will not be retried unasked. */
export interface Halt {
  readonly call: Call;
  readonly failure: StepFailure;
  readonly unknown: boolean;
}
