import { checkJson, fieldsOf, itemsOf } from '@interlock/json';
import { nearest } from '@interlock/text';
import type { SourceFile } from '../yaml/read-yaml';
import { KINDS } from './document';

const OTHER_FILES = /^interlock\.ya?ml$|\.test\.\w+$|^goal([.-].*)?\.json$|(^|\.)goal\.\w+$/i;

/**
 * With these keys, a document whose type key is misspelt is still read, so that the typo is
 * reported.
 */
const TELLING_KEYS = [...KINDS, 'workflow_id', 'stages', 'states', 'invoke', 'by_llm_role'];

/** A key at the margin, or one stray space or a byte-order mark away from it. */
const OUTER_KEY = /^[\uFEFF\uFFFD]*\s?["']?([\w-]+)["']? *:/gm;

/** A lock file or a chart may be long, or no YAML until it is rendered, so this parses nothing. */
function isOtherProgramsYaml(text: string): boolean {
  const keys = new Set(Array.from(text.matchAll(OUTER_KEY), ([, key = '']) => key));
  const isOurs = (key: string): boolean =>
    TELLING_KEYS.includes(key) || nearest(key, KINDS) !== undefined;
  return keys.size > 0 && ![...keys].some(isOurs);
}

/** Whether a file that was found in a folder is to be read as definitions. */
export function isDefinitionFile({ path, text }: SourceFile): boolean {
  const name = path.split(/[\\/]/).at(-1) ?? '';
  if (OTHER_FILES.test(name)) return false;
  if (!/\.json$/i.test(name)) return /\.ya?ml$/i.test(name) && !isOtherProgramsYaml(text);

  const checked = checkJson(text.replace(/^\uFEFF/, ''));
  if (!checked.ok) {
    const visible = text.replaceAll('\0', '');
    return TELLING_KEYS.some((key) => visible.includes(`"${key}"`));
  }
  return [checked.json, ...itemsOf(checked.json)]
    .map(fieldsOf)
    .some((fields) => TELLING_KEYS.some((key) => fields.has(key)));
}
