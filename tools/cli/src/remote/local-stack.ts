import { dirname } from 'node:path';
import { DataFolder } from '@interlock/dev-identity';
import { findUpward } from '../files/upward';

/** The folder that was named, or else the nearest that holds `file`. */
export function findDataFolder(named: string | undefined, file: string): DataFolder {
  const found = named ? undefined : findUpward(`.interlock/${file}`);
  return new DataFolder(named || (found ? dirname(found) : '.interlock'));
}
