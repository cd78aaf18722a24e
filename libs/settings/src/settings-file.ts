import { readFileSync } from 'node:fs';
import { Document, isMap, isNode, isScalar, LineCounter, parseAllDocuments } from 'yaml';
import type * as z from 'zod';
import { SettingsError } from './settings-error';

export type SettingPath = readonly PropertyKey[];

/** interlock.yaml as written: plain data in which every scalar is text, and where each part is. */
export class SettingsFile {
  readonly data: Record<string, unknown>;
  private readonly lines = new LineCounter();
  private readonly document: Document;

  constructor(readonly path: string) {
    const documents = parseAllDocuments(this.read(), {
      schema: 'failsafe',
      merge: true,
      lineCounter: this.lines,
      // A pretty error quotes the line, which may hold a secret.
      prettyErrors: false,
    });
    const faults = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings]);
    if (faults.length > 0) {
      throw new SettingsError(faults.map(({ pos, message }) => this.at(pos[0], message)));
    }
    const [first, second] = documents.filter(
      ({ contents }) => !isScalar(contents) || contents.value,
    );
    if (second) {
      throw new SettingsError([this.at(second.range[0], 'the file must hold one YAML document')]);
    }
    this.document = first ?? new Document({});
    this.data = this.sections();
  }

  /** One line about a setting, placed at the nearest part of it that the file has. */
  describe(setting: SettingPath, message: string, place: SettingPath = setting): string {
    return this.at(this.offsetOf(place), `${setting.join('.') || 'the file'} ${message}`);
  }

  describeIssue(issue: z.core.$ZodIssue): string {
    const key = issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
    return this.describe(issue.path, issue.message, [...issue.path, ...key]);
  }

  private read(): string {
    try {
      return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(this.path));
    } catch (error) {
      throw new SettingsError([`${this.path}: cannot be read: ${(error as Error).message}`]);
    }
  }

  /** A heading with nothing under it counts as left out. */
  private sections(): Record<string, unknown> {
    let data: unknown;
    try {
      data = this.document.toJS();
    } catch (error) {
      throw new SettingsError([this.at(0, (error as Error).message)]);
    }
    if (typeof data !== 'object' || data === null || Array.isArray(data)) {
      throw new SettingsError([this.describe([], 'must be a mapping')]);
    }
    return Object.fromEntries(
      Object.entries(data).map(([name, section]) => [name, section || undefined]),
    );
  }

  private offsetOf(place: SettingPath): number {
    if (place.length === 0) return 0;
    const above = place.slice(0, -1);
    const parent = this.document.getIn(above, true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === place.at(-1))?.key
      : this.document.getIn(place, true);
    return isNode(node) && node.range ? node.range[0] : this.offsetOf(above);
  }

  private at(offset: number, message: string): string {
    const { line, col } = this.lines.linePos(offset);
    return `${this.path}:${line}:${col}: INVALID_SETTING ${message}`;
  }
}
