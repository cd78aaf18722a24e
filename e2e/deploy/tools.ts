import { execa, type Options } from 'execa';
import which from 'which';

export function findTool(name: string): string {
  const path = which.sync(name, { nothrow: true });
  if (path) return path;
  throw new Error(`These tests need ${name} on PATH. deploy/install-tools.sh installs it.`);
}

export const runTool = (name: string, args: string[], options: Options = {}) =>
  execa(findTool(name), args, options) as Promise<any>;
