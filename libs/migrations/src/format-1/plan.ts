// A plan of format 1, as release 0.1.0 stored it.
import type { JsonText } from '@interlock/json';

export type FieldPath = string[];
export type Inputs = [name: string, expression: string][];
export type Effect = 'read' | 'idempotent' | 'write';
export type Actor = 'deterministic' | 'agent' | 'human';

/** `attempts` counts the first. The wait doubles after each one. */
export interface Retry {
  attempts: number;
  backoffMs: number;
}

export interface Tool {
  id: string;
  endpoint:
    | {
        protocol: 'http';
        service: string;
        method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
        url: string;
      }
    | { protocol: 'grpc'; service: string; rpc: string };
  effect: Effect;
  timeoutMs: number;
  retry: Retry;
  fields?: string[];
  inputSchema?: JsonText;
  outputSchema?: JsonText;
  reconcile?: string;
  redact?: FieldPath[];
}

export interface ToolExecutor {
  kind: 'tool';
  tool: string;
  input: Inputs;
  query?: boolean;
  corpus?: { id: string; collection: string; budget: number };
}

export interface ModelExecutor {
  kind: 'model';
  role: 'query_formulation' | 'classify' | 'synthesis';
  system: string;
  input: Inputs;
  labels?: string[];
  outputSchema?: JsonText;
}

export interface ChildExecutor {
  kind: 'child';
  tool: string;
  route: string;
  input: Inputs;
  fields: string[];
  inputSchema?: JsonText;
  join: boolean;
}

export interface Task {
  name: string;
  executor:
    | ToolExecutor
    | ModelExecutor
    | ChildExecutor
    | { kind: 'script'; script: string; input: Inputs };
  private?: boolean;
  compensate?: { tool: string; input: Inputs };
}

export type Work =
  | { kind: 'single'; task: Task }
  | { kind: 'parallel'; tasks: Task[] }
  | { kind: 'for_each'; list: string; concurrency: number; maxItems: number; task: Task }
  | {
      kind: 'prefetch';
      corpora: { id: string; tool: string; collection: string }[];
      budget: number;
      allowEmpty: boolean;
    };

export interface Gate {
  roles: string[];
  claims: string[];
  approvals: number;
  allowInitiator: boolean;
  exclude?: string;
}

export interface Wait {
  timeout?: { afterMs: number; target: string };
  notify?: string[];
}

export interface Approval extends Wait {
  gate: Gate;
  onReject: string;
  form?: { schema: JsonText; output: string };
}

export interface Transition {
  name: string;
  step: string;
  actor: Actor;
  target: string;
  title?: string;
  silent?: boolean;
  guard?: string;
  when?: string;
  unlessAnswered?: boolean;
  argumentsSchema?: JsonText;
  gate?: Gate;
  approvesTarget?: boolean;
  approval?: Approval;
  work?: Work;
  private?: boolean;
}

export interface Ending {
  status: 'completed' | 'rejected' | 'failed';
  result?: string;
}

export interface State {
  id: string;
  name: string;
  goal?: string;
  guidance?: string;
  switch?: string;
  transitions: Transition[];
  wait?: Wait;
  onFailure:
    | { kind: 'fail' }
    | { kind: 'escalate' }
    | { kind: 'goto'; target: string }
    | { kind: 'ask'; moves: Transition[] };
  private?: boolean;
  /** No tool, script, child or wait lies here or ahead, so a failure here undid no write. */
  onlyModelsRemain?: boolean;
  ending?: Ending;
}

export interface Limits {
  maxSteps: number;
  maxModelCalls?: number;
  maxTokens?: number;
  timeoutMs?: number;
}

export interface Workflow {
  route: string;
  version: number;
  requiredClaims: string[];
  goalSchema?: JsonText;
  model: {
    provider: string;
    name?: string;
    temperature?: number;
    maxOutputTokens?: number;
    retry: Retry;
  };
  decider?: { system: string };
  session?: { ttlMs: number };
  longTerm?: { key: string; recall: number; shared: boolean };
  limits: Limits;
  redact?: FieldPath[];
  initial: string;
  states: State[];
  tools: Tool[];
}

export interface Plan {
  format: 1;
  workflow: Workflow;
  children: Workflow[];
}
