import type { FailureView, RequestView, Shortened } from '@interlock/api';
import {
  type Caller,
  describeRequest,
  isPrivileged,
  mask,
  maskText,
  type Run,
  type StepFailure,
  type Unit,
} from '@interlock/interpreter';
import { type JsonText, RawJson } from '@interlock/json';

/** The longest value that a view shows in place, in characters. */
export const VALUE_ROOM = 32_768;
const PREVIEW = 200;

export const timestamp = (at: number): string => new Date(at).toISOString();

interface Framing {
  /** Where, under the run's URL, the values that are shortened can be had whole. */
  readonly path?: string;
  readonly room?: number;
}

/** One caller's sight of one run. Every piece of users' data in a view passes through it. */
export class Lens {
  private readonly privileged: boolean;

  constructor(
    readonly run: Run,
    readonly caller: Caller,
    private readonly framing: Framing = {},
  ) {
    this.privileged = isPrivileged(run, caller);
  }

  /** For the values of one event. */
  static onEvent(run: Run, caller: Caller, seq: number, whole = false): Lens {
    const room = whole ? Infinity : VALUE_ROOM;
    return new Lens(run, caller, { path: `timeline/${seq}`, room });
  }

  sees(isPrivate: boolean | undefined): boolean {
    return this.privileged || !(isPrivate || this.run.private);
  }

  text(text: string): string {
    return maskText(this.run, text);
  }

  value(
    json: JsonText,
    path = this.framing.path,
    room = this.framing.room ?? VALUE_ROOM,
  ): RawJson | Shortened {
    const masked = mask(this.run, json);
    if (masked.length <= room) return new RawJson(masked);
    const url = path && `/v1/runs/${this.run.id}/${path}`;
    return {
      $shortened: { bytes: Buffer.byteLength(masked), preview: masked.slice(0, PREVIEW), url },
    };
  }

  failure({ code, message, step, detail, private: hidden }: StepFailure): FailureView {
    if (!this.sees(hidden))
      return { code, step, message: `${step} failed; the details are private` };
    return { code, step, message: this.text(message), detail: detail && this.value(detail) };
  }

  /** Any request may carry a private output, so once there is one, requests are private too. */
  request(unit: Unit, isPrivate: boolean): RequestView | undefined {
    if (!this.sees(isPrivate || this.run.privateOutputs.size > 0)) return undefined;
    const { url, body, ...target } = describeRequest(unit);
    return { ...target, url: url && this.url(url), body: this.value(body) };
  }

  private url(url: string): string {
    return url.replace(/[^/?&=]+/g, (part) => {
      const text = new URLSearchParams(`part=${part}`).get('part') ?? part;
      return this.text(text) === text ? part : this.text(text);
    });
  }
}
