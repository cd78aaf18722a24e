import type { internal } from '@interlock/proto';
import type { Peer } from '@interlock/service';

export type Catalogue = Peer<typeof internal.CatalogueServiceService>;

export const CATALOGUE = Symbol('catalogue');
export const SETTINGS = Symbol('settings');
