import type { JsonNode } from '@interlock/json';
import type { Request } from './request';

/** One request of a step. */
export interface Unit {
  readonly name: string;
  readonly request: Request;
  readonly item?: JsonNode;
  /** Its task is private, or its input read a private value. */
  readonly private?: boolean;
  /** The people who entered a value that is in it. */
  readonly suppliers?: readonly string[];
}
