import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { editorSchema } from '@interlock/definitions';
import { CommandError } from '../command-error';
import { STARTER_FILES } from '../starter/files';
import { cyan, dim, green, out } from '../terminal/print';

const shellWord = (text: string): string =>
  /^[\w./@+-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;

export function init(folder: string): void {
  const schema = `${JSON.stringify(editorSchema(), null, 2)}\n`;
  const files = Object.entries({ ...STARTER_FILES, 'interlock.schema.json': schema }).map(
    ([name, text]) => ({ path: join(folder, name), text }),
  );
  const taken = files.map(({ path }) => path).filter(existsSync);
  if (taken.length > 0) {
    throw new CommandError(
      'ALREADY_EXISTS',
      `nothing was written, because that would replace ${taken.join(', ')}`,
    );
  }
  for (const { path } of files) mkdirSync(dirname(path), { recursive: true });
  for (const { path, text } of files) {
    writeFileSync(path, text, { flag: 'wx' });
    out.line(green('created'), path);
  }

  out.line('');
  if (resolve(folder) !== resolve('.')) out.line(' ', cyan(`cd ${shellWord(folder)}`));
  out.line(' ', cyan('interlock test'));
  out.line(' ', cyan('interlock dev'), dim('# leave it running, and in another terminal:'));
  out.line(' ', cyan('interlock run refund --goal @refund/goal.json'));
}
