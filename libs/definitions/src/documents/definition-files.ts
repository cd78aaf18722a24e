import { checkJson, fieldsOf, itemsOf } from '@interlock/json';
import type { SourceFile } from '../yaml/read-yaml';
import { KINDS } from './document';

const OTHER_FILES = /^interlock\.ya?ml$|\.test\.\w+$|^goal([.-].*)?\.json$|(^|\.)goal\.\w+$/i;

/** With these, a document whose type key is misspelt is still taken, and so reported. */
const TELLING_KEYS = [...KINDS, 'workflow_id', 'stages', 'states', 'invoke', 'by_llm_role'];

/** Whether a file that was found in a folder is to be read as definitions. */
export function isDefinitionFile({ path, text }: SourceFile): boolean {
  const name = path.split(/[\\/]/).at(-1) ?? '';
  if (OTHER_FILES.test(name)) return false;
  if (!/\.json$/i.test(name)) return /\.ya?ml$/i.test(name);

  const checked = checkJson(text.replace(/^\uFEFF/, ''));
  if (!checked.ok) {
    const visible = text.replaceAll('\0', '');
    return TELLING_KEYS.some((key) => visible.includes(`"${key}"`));
  }
  return [checked.json, ...itemsOf(checked.json)]
    .map(fieldsOf)
    .some((fields) => TELLING_KEYS.some((key) => fields.has(key)));
}
